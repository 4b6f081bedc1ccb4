"""An author who does anything to a story's memory that an author can, at random."""

from collections import Counter

from storyarc.engine import actions
from storyarc.engine.memory.actions import apply_draft, close_scene, draft_recap, find_scenes
from storyarc.engine.models import Job
from storyarc.memory.models import Correction, RecapDraft
from tests.support.erratic import new_mark
from tests.support.playing import settle
from tests.support.remembering import attach, recollection
from tests.support.wandering import MOST_TRIES, PAGE_WORK


class Meddler:
    """It draws its own lots, so that what it does never changes which pages the reader goes to."""

    def __init__(self, lot, reader):
        self.lot, self.reader, self.story, self.moves = lot, reader, reader.story, Counter()
        self.entry = attach(reader.page, "Una", "She keeps bees.", constant=True)

    def meddle(self):
        moves = [self.close, self.draft, self.apply, self.correct, self.hide, self.search, self.catch_up]
        move = self.lot.choice(moves)
        if move():
            self.moves[move.__name__] += 1
        settle()

    def close(self):
        try:
            return close_scene(self.reader.page)
        except actions.ActionRefused:
            return None

    def search(self):
        return find_scenes(self.reader.page)

    def draft(self):
        scenes = recollection(self.reader.page).scenes
        return scenes and draft_recap(self.lot.choice(scenes).scene)

    def apply(self):
        if not (draft := self.draft()):
            return None
        settle()
        draft = RecapDraft.objects.get(pk=draft.pk)
        if draft.content is None:
            return None
        draft.content = draft.content.but(scene_name=new_mark("author", self.lot))
        draft.save()
        return apply_draft(draft, None)

    def correct(self, uid=None):
        text = new_mark("author", self.lot)
        return Correction.objects.create(page=self.reader.page, uid=uid or self._any_uid(), text=text)

    def hide(self):
        return Correction.objects.create(page=self.reader.page, uid=self._any_uid(), hidden=True)

    def _any_uid(self):
        return self.lot.choice([self.entry.uid, *recollection(self.reader.page).lore.learned])

    def catch_up(self):
        """Try failed memory work again until all of it is done, and say how many tries that took."""
        unfinished = self.story.jobs.exclude(kind__in=PAGE_WORK).exclude(status=Job.Status.DONE)
        for tries in range(MOST_TRIES):
            settle()
            if not unfinished.exists():
                return tries
            for job in unfinished.filter(status=Job.Status.FAILED):
                actions.try_again(job)
        raise AssertionError("memory is stuck")
