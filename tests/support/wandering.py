"""A reader who does anything that a reader can, at random, through the real engine."""

from collections import Counter

from storyarc.engine import actions
from storyarc.engine.models import Job
from storyarc.stories.models import Page
from tests.support.erratic import new_mark
from tests.support.factories import SetupFactory
from tests.support.playing import page_of, settle

MOST_TRIES = 30
PAGE_WORK = (Job.Kind.BEGIN, Job.Kind.WRITE, Job.Kind.FOLLOW_UP, Job.Kind.PLAN)  # all that a reader sees


class Wanderer:
    def __init__(self, lot, **setup):
        self.lot, self.moves = lot, Counter()
        root = actions.begin_story(SetupFactory(**setup), None)
        self.story, self.page = root.story, None
        self._follow(root, insist=True)

    def wander(self, steps):
        moves = [self.choose] * 5 + [self.type, self.retake, self.go_back, self.open_two_tabs]
        for _ in range(steps):
            move = self.lot.choice([self.go_back, self.retake] if self.page.is_ending else moves)
            self.moves[move.__name__] += 1
            move()

    def play_to_the_end(self, most_pages):
        """The last page, once the branch has ended or is as deep as it may be."""
        while not self.page.is_ending and self.page.depth < most_pages:
            self.choose(insist=True)
        self._recover(insist=True)
        return self.page

    def choose(self, insist=False):
        choice = self.lot.choice(self.page.choices.all())
        actions.take(choice)
        self._follow(choice, insist)

    def open_two_tabs(self):
        actions.take(self.page.choices.first())
        self.choose()

    def type(self):
        self._follow(actions.type_action(self.page, new_mark("action", self.lot)))

    def retake(self):
        self._follow(actions.retake(self.page))

    def go_back(self):
        pages = Page.objects.filter(story=self.story, is_ending=False)
        # Not by id, which depends on which tab was first.
        self.page = self.lot.choice(sorted(pages, key=lambda page: page.narrative))
        self.choose()

    def _follow(self, choice, insist=False):
        self._recover(insist)
        self.page = page_of(choice) or self.page

    def _recover(self, insist):
        """Try failed work again or go on without it. A reader who does not insist may leave it for later."""
        for _ in range(MOST_TRIES):
            settle()
            failed = self.story.jobs.filter(status=Job.Status.FAILED, kind__in=PAGE_WORK)
            job = min(failed, key=lambda job: (job.choice.text, job.choice.kind, job.kind), default=None)
            if job is None:
                return
            assert job.stage, f"the engine itself failed: {job.error}"
            if not insist and self.lot.random() < 0.3:
                return
            going_on = job.can_go_on_without and self.lot.random() < 0.5
            self.moves["go_on" if going_on else "try_again"] += 1
            actions.try_again(job, without_stage=going_on)
        raise AssertionError("the story is stuck")
