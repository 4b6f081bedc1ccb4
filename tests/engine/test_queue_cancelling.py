import pytest
from dbos import DBOS

from benchmarks.provider import HttpError
from storyarc.engine import actions, jobs
from storyarc.engine.models import Job
from storyarc.operations.models import Connection, Operation
from storyarc.stories.models import Page, Story
from tests.support.factories import SetupFactory
from tests.support.playing import begin, page_of, settle, wait_until
from tests.support.values import deviation


@pytest.fixture(params=[None, 1], ids=["no limit", "one slot"])
def either_limit(request, model):
    Connection.objects.update(parallel_calls=request.param)


def start_until(model, type_name):
    hold = model.hold(type_name)
    root = actions.begin_story(SetupFactory(), None)
    return root, hold, wait_until(lambda: model.calls(type_name))[0]


def cancel_and_wait(job):
    actions.cancel(job)
    wait_until(lambda: DBOS.get_workflow_status(job.workflow_id()).status != "PENDING")


def test_cancelling_closes_the_call_and_trying_again_goes_on_from_it(model, either_limit):
    root, writer, call = start_until(model, "page_writer")
    job = jobs.of_operation(Operation.objects.get(type="page_writer"))
    cancel_and_wait(job)
    wait_until(call.ended.is_set)
    job.refresh_from_db()
    assert (job.status, job.cancelled, job.error) == ("failed", True, actions.CANCELLED)
    assert Operation.objects.get(type="page_writer").status == "cancelled"
    before = len(model.requests)
    writer.set()
    actions.try_again(job)
    assert page_of(root)
    assert model.requests[before].name == "page_writer"


def test_a_cancelled_operation_that_was_queued_is_never_sent(model):
    Connection.objects.update(parallel_calls=1)
    first, spine, _ = start_until(model, "story_spine")
    actions.begin_story(SetupFactory(), None)
    queued = wait_until(Operation.objects.filter(status="pending").first)
    cancel_and_wait(jobs.of_operation(queued))
    spine.set()
    assert page_of(first)
    queued.refresh_from_db()
    assert (queued.status, len(model.calls("story_spine"))) == ("cancelled", 1)


def test_cancelling_ends_the_wait_before_a_retry(model):
    model.next("story_spine", HttpError(429, headers={"Retry-After": "60"}))
    actions.begin_story(SetupFactory(), None)
    waiting = wait_until(Operation.objects.filter(status="retrying").first)
    cancel_and_wait(jobs.of_operation(waiting))
    waiting.refresh_from_db()
    assert (waiting.status, waiting.attempts.count()) == ("cancelled", 1)


def test_nothing_follows_a_cancelled_rewrite_though_a_failed_one_is_passed_over(model):
    model.next("analyst", deviation())
    root, _, _ = start_until(model, "structure_rewrite")
    actions.take(choice := root.page.choices.first())
    cancel_and_wait(Job.objects.get(kind="follow_up"))
    assert model.requests[-1].name == "structure_rewrite"
    assert Job.objects.get(choice=choice).status == "waiting"


def test_a_job_cancelled_while_it_waited_waits_again_when_tried_again(model):
    root, spine, _ = start_until(model, "story_spine")
    write = Job.objects.get(kind="write")
    actions.cancel(write)
    assert (write.status, write.cancelled) == ("failed", True)
    actions.try_again(write)
    assert (write.status, write.cancelled) == ("waiting", False)
    spine.set()
    assert page_of(root)


def test_cancelling_a_finished_job_changes_nothing(model):
    begin()
    actions.cancel(Job.objects.get(kind="write"))
    assert set(Job.objects.values_list("status", flat=True)) == {"done"}


def test_a_job_without_a_story_can_be_cancelled(site):
    job = Job.objects.create(kind=Job.Kind.POPULATE, subject="lorebook:1")
    actions.cancel(job)
    assert Job.objects.get().cancelled


def test_deleting_a_story_closes_its_call_and_leaves_no_record(model, either_limit):
    _, writer, call = start_until(model, "page_writer")
    job_ids = [str(job.pk) for job in Job.objects.all()]
    Story.objects.all().delete()
    wait_until(call.ended.is_set)
    assert DBOS.list_workflows(workflow_id_prefix=job_ids) == []
    assert not Operation.objects.exists()
    writer.set()
    survivor = begin()
    settle()
    assert Page.objects.get() == survivor
