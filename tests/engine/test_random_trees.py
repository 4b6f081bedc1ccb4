"""Trees grown at random through the real engine.

STORYARC_TEST_TREE_SEEDS=N tries N seeds, and `pytest -s` shows what each run met.
"""

import os
import random
from collections import Counter

import pytest

from storyarc.craft import rewrite
from storyarc.operations.models import Attempt
from storyarc.stories.branch import Branch
from storyarc.stories.invariants import breaches
from storyarc.stories.models import Outcome, Page, StructureVersion
from tests.support.erratic import ErraticModel, Temper
from tests.support.leaks import Provenance
from tests.support.wandering import Wanderer

SEEDS = range(int(os.environ.get("STORYARC_TEST_TREE_SEEDS", "1")))
STALLING = Temper(concludes=0.02, deviates=0.1, errs=0.05, refuses=0.01, ends_early=0, rebudgets=0)
RESTLESS = Temper(concludes=1, deviates=1, errs=0, refuses=0, ends_early=0)

# The reader's length, the model's temper, the reader's moves, and how many branches are then played out.
STORIES = [
    (10, Temper(concludes=0.7), 20, 2),
    (None, Temper(concludes=0.7), 20, 1),
    (25, Temper(), 25, 1),
    (80, STALLING, 3, 1),
]
MUST_MEET = [
    *("deviation rewrites", "pacing rewrites", "spine rewrites", "failed rewrites", "withheld rewrites"),
    *("nudges", "stalls", "overruled conclusions", "invalid replies", "faults"),
    *("endings after the last beat", "endings at the budget", "endings on page 80"),
    *("choose", "type", "retake", "go_back", "open_two_tabs", "try_again", "go_on"),
]


def grow(erratic, length, temper, steps, branches):
    erratic.temper = temper
    reader = Wanderer(random.Random(f"{erratic.seed} {length}"), length=length, characters=[{"name": "Tam"}])
    for _ in range(branches):
        reader.wander(steps // branches)
        last = reader.play_to_the_end(length or 80)
        assert last.is_ending
        assert last.depth <= last.version.structure.max_pages
    return reader


def faults_in(story, erratic):
    return breaches(story.pk) + Provenance(story).leaks(erratic.prompts)


def events_of(outcome):
    page, verdict = outcome.page, outcome.verdict
    return {
        "pages": True,
        "nudges": outcome.progress.pacing_nudge,
        "stalls": verdict.stalled,
        "overruled conclusions": verdict.overruled,
        "failed rewrites": outcome.rewrite_failed,
        "withheld rewrites": verdict.rewrite_withheld,
        "endings": page.is_ending,
        "endings after the last beat": page.is_ending and not outcome.progress.active(page.version.structure),
        "endings at the budget": page.depth == page.version.structure.max_pages,
        "endings on page 80": page.depth == 80,
    }


def tally():
    outcomes = Outcome.objects.select_related("page__version")
    met = Counter(event for outcome in outcomes for event, happened in events_of(outcome).items() if happened)
    met.update(
        f"{kind} rewrites"
        for kind in StructureVersion.objects.exclude(kind="initial").values_list("kind", flat=True)
    )
    names = {"accepted": "accepted replies", "invalid": "invalid replies", "fault": "faults"}
    return met + Counter(names[outcome] for outcome in Attempt.objects.values_list("outcome", flat=True))


@pytest.mark.parametrize("seed", SEEDS)
def test_random_trees_keep_every_invariant_end_in_time_and_leak_nothing(model, seed):
    erratic = ErraticModel(model, seed)
    readers = [grow(erratic, *story) for story in STORIES]
    assert [fault for reader in readers for fault in faults_in(reader.story, erratic)] == []
    assert Attempt.objects.count() == len(erratic.prompts) == len(model.requests)  # so none went unchecked

    met = sum((reader.moves for reader in readers), tally())
    print(dict(sorted(met.items())))
    if seed == 0:  # another seed may miss a rare event and still be sound
        assert [event for event in MUST_MEET if not met[event]] == []


def faults_in_a_small_tree(model):
    erratic = ErraticModel(model, seed=0)
    erratic.temper = RESTLESS
    reader = Wanderer(random.Random(0), length=30)
    for move in (reader.choose, reader.retake, reader.choose):
        move()
    return "\n".join(faults_in(reader.story, erratic))


def test_the_small_tree_is_sound_until_a_fault_is_put_in(model):
    assert faults_in_a_small_tree(model) == ""


def test_a_leak_between_branches_is_caught(model, monkeypatch):
    def every_pages_summary(branch):
        return list(Page.objects.filter(story=branch.story).values_list("summary", flat=True))

    monkeypatch.setattr(Branch, "summaries", property(every_pages_summary))
    assert "page_writer for choice" in faults_in_a_small_tree(model)


def test_a_changed_concluded_beat_is_caught(model, monkeypatch):
    numbered_act = rewrite.numbered_act

    def with_first_beat_changed(number, header, beats):
        return numbered_act(number, header, [beats[0].but(objective="Something else"), *beats[1:]])

    monkeypatch.setattr(rewrite, "numbered_act", with_first_beat_changed)
    assert "concluded beat 1.1 has changed" in faults_in_a_small_tree(model)
