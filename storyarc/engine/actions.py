"""What a reader can do. Each returns at once; the work belongs to the server."""

from django.contrib.auth.models import User
from django.db import transaction

from storyarc.craft.setup import MAX_ACTION, Setup
from storyarc.craft.values import normalised
from storyarc.engine import jobs
from storyarc.engine.models import Job
from storyarc.operations.models import Preset
from storyarc.stories.models import Choice, Page, Story

CANCELLED = "This was cancelled before it was done. Try again to go on."


class ActionRefused(Exception):
    """The message says why, in words for the reader."""


@transaction.atomic
def begin_story(setup: Setup, owner: User | None, preset: Preset | None = None) -> Choice:
    """Start a story, and return the choice that its opening will hang from."""
    story = Story.objects.create(owner=owner, setup=setup, preset=preset)
    root = Choice.objects.create(story=story, kind=Choice.Kind.OPENING, text="Begin the story")
    jobs.run(Job(story=story, choice=root, kind=Job.Kind.BEGIN))
    Job.objects.create(story=story, choice=root, kind=Job.Kind.WRITE)
    return root


def take(choice: Choice) -> None:
    """Have the choice's page written, unless it is written or on its way."""
    with jobs.locked(choice.story_id):
        Job.objects.get_or_create(choice=choice, kind=Job.Kind.WRITE, defaults={"story_id": choice.story_id})
        jobs.release_waiting(choice.story_id)


def type_action(page: Page, text: str) -> Choice:
    """Take an action in the reader's own words. The same words again lead to the same page."""
    text = " ".join(text.split())
    if page.is_ending:
        raise ActionRefused("This branch has ended. Go back to an earlier page to take another way.")
    if not normalised(text):
        raise ActionRefused("Say what you do next.")
    if len(text) > MAX_ACTION:
        raise ActionRefused(f"That is {len(text):,} characters. Shorten it to {MAX_ACTION}.")
    with jobs.locked(page.story_id):
        same = (choice for choice in page.choices.all() if choice.text.casefold() == text.casefold())
        choice = next(same, None) or page.choices.create(
            story_id=page.story_id, kind=Choice.Kind.TYPED, text=text
        )
        take(choice)
    return choice


def retake(page: Page) -> Choice:
    """Write a sibling from the same action and plan. While one is on its way, asking again joins it."""
    fields = {"story_id": page.story_id, "source_id": page.parent_id, "text": page.choice.text}
    with jobs.locked(page.story_id):
        unwritten = Choice.objects.filter(**fields, kind=Choice.Kind.RETAKE, page=None).first()
        choice = unwritten or Choice.objects.create(**fields, kind=Choice.Kind.RETAKE, plan=page.choice.plan)
        take(choice)
    return choice


def try_again(job: Job, *, without_stage: bool = False) -> None:
    """Run a failed job again. It goes on from the step that stopped, or past it if the reader asks."""
    with jobs.locked(job.story_id):
        job.refresh_from_db()
        if job.status != Job.Status.FAILED:
            return
        if without_stage:
            if not job.can_go_on_without:
                raise ActionRefused("The story cannot go on without this step.")
            job.skipped.append(job.stage)
        # It may have been cancelled while it waited for another job, which must still come first.
        job.status, job.stage, job.error, job.cancelled = Job.Status.WAITING, "", "", False
        job.save()
        jobs.release_waiting(job.story_id)
        job.refresh_from_db()


def cancel(job: Job) -> None:
    """Stop a job that is waiting or running, and close its calls. Any other is left as it is."""
    with jobs.locked(job.story_id):
        job.refresh_from_db()
        if job.status in (Job.Status.WAITING, Job.Status.RUNNING):
            jobs.cancel(job, CANCELLED)
            jobs.release_waiting(job.story_id)
