"""Finding text from other branches in what an erratic model was sent."""

from collections import defaultdict

from storyarc.memory.models import Correction, RecapDraft
from storyarc.operations.models import Attempt
from tests.support.erratic import MARK


class Provenance:
    """Where in one story each marked text belongs: at a choice's page, or at None, above them all."""

    def __init__(self, story):
        self.choices = {choice.pk: choice for choice in story.choices.all()}
        self.choice_of_page = dict(story.pages.values_list("pk", "choice_id"))
        self.choice_of_scene = dict(story.scenes.values_list("pk", "closed_at__choice_id"))
        self.choice_of_job = {job.pk.hex: job.choice_id for job in story.jobs.all()}
        self.calls, self.marks_at = {}, defaultdict(set)
        for place, text in self._written_by_people(story):
            self.marks_at[place].update(MARK.findall(text))
        attempts = Attempt.objects.filter(operation__story_key=story.key)
        for *call, reply, error in attempts.values_list(
            "operation__type", "operation__subject_key", "raw_reply", "error"
        ):
            mark = MARK.search(reply or error)[0]
            self.calls[mark] = call
            self.marks_at[self._place(*call)].add(mark)

    def leaks(self, prompts):
        """A line for each call whose prompt holds a mark from off its own branch."""
        return [
            f"{type_name} for {subject} was sent {sorted(foreign)}"
            for mark, (type_name, subject) in self.calls.items()
            if (foreign := set(MARK.findall(prompts[mark])) - self._allowed(type_name, subject))
        ]

    def _written_by_people(self, story):
        yield from ((choice.pk, choice.text) for choice in self.choices.values())
        yield from Correction.objects.filter(page__story=story).values_list("page__choice_id", "text")
        for draft in RecapDraft.objects.filter(scene__story=story).exclude(applied_as=None):
            yield self.choice_of_scene[draft.scene_id], draft.content.scene_name

    def _place(self, type_name, subject):
        kind, pk, *_ = subject.split(":")
        # A scene's calls may see only what is above its closing, and be seen only below it.
        if kind == "scene":
            return self.choice_of_scene[int(pk)]
        if type_name == "auto_scene_break":
            return self.choice_of_job[kind]
        if kind != "choice":
            return self.choice_of_page[int(pk)] if kind == "page" else None
        # A plan is made before its page, and serves every take of it. It echoes its action's mark.
        return self._above(int(pk)) if type_name == "page_planner" else int(pk)

    def _above(self, choice_id):
        return self.choice_of_page.get(self.choices[choice_id].source_id)

    def _allowed(self, type_name, subject):
        place, allowed = self._place(type_name, subject), set(self.marks_at[None])
        if type_name == "page_planner":
            offered = (choice.text for pk, choice in self.choices.items() if self._above(pk) == place)
            allowed.update(MARK.findall(" ".join(offered)))
        while place is not None:
            allowed |= self.marks_at[place]
            place = self._above(place)
        return allowed
