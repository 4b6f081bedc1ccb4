import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyarc.craft.pacing import pace
from storyarc.craft.pages import PageDraft, settle_choices
from storyarc.craft.values import UnusableReply, one_each
from storyarc.craft.verdict import judge, progress_after
from tests.support.values import analysis, concluding, pacing_issue, progress, structure

STILL = {"scene_momentum": "STASIS"}


def after(reply, before, depth, most=30):
    verdict = judge(reply, structure(most=most), before, depth=depth, is_ending=False)
    return progress_after(before, verdict, depth=depth, rewritten=False, is_ending=False)


def settled(choices, *, is_ending=False, must_end=False, is_opening=False):
    draft = PageDraft(narrative="Prose.", summary="A line.", choices=choices, is_ending=is_ending)
    page = settle_choices(draft, must_end=must_end, is_opening=is_opening)
    return page.is_ending, page.choices


def test_the_average_is_rounded_and_the_stall_limit_is_its_ceiling_plus_two():
    figures = pace(structure(most=20), progress(2, pages_in_current_beat=3), 9)
    assert (figures.average_pages_per_beat, figures.stall_limit) == (3, 6)
    assert (figures.depth, figures.pages_in_current_beat, figures.beats, figures.beats_left) == (9, 3, 6, 4)


def test_a_page_counts_toward_its_beat_and_one_that_concludes_it_hands_on_a_zero():
    before = progress(pages_in_current_beat=2)
    assert after(analysis(), before, 3).pages_in_current_beat == 3
    assert after(concluding(), before, 3).pages_in_current_beat == 0


@pytest.mark.parametrize(
    ("pages_before", "signals", "nudged"),
    [(7, STILL, True), (7, {"objective_evidence_strength": "NONE"}, True), (6, STILL, False), (7, {}, False)],
)
def test_code_nudges_a_beat_that_is_over_its_limit_of_seven_and_unmoved(pages_before, signals, nudged):
    before = progress(pages_in_current_beat=pages_before)
    assert bool(after(analysis(**signals), before, pages_before + 1).pacing_nudge) is nudged


@pytest.mark.parametrize(("concluded", "depth", "nudged"), [(1, 15, False), (1, 16, True), (2, 16, False)])
def test_code_nudges_a_story_that_is_over_half_spent_with_no_turning_point(concluded, depth, nudged):
    assert bool(after(analysis(), progress(concluded), depth).pacing_nudge) is nudged


def test_a_turning_point_on_this_very_page_is_in_time():
    assert after(concluding(), progress(1), 16).pacing_nudge == ""


def test_the_analysts_reason_is_the_nudge_and_it_fires_once():
    nudged = after(analysis(**pacing_issue("nudge")), progress(), 1)
    assert nudged.pacing_nudge == "Too much talk."
    assert after(analysis(), nudged, 2).pacing_nudge == ""


@pytest.mark.parametrize(
    ("concluded", "depth", "must_finish_beat", "must_end"),
    [
        (2, 25, False, False),
        (2, 26, True, False),
        (2, 29, True, False),
        (2, 30, False, True),
        (6, 7, False, True),
    ],
)
def test_pages_hurry_when_few_are_left_and_end_at_the_last(concluded, depth, must_finish_beat, must_end):
    figures = pace(structure(), progress(concluded), depth)
    assert (figures.must_finish_beat, figures.must_end) == (must_finish_beat, must_end)


@pytest.mark.parametrize(("concluded", "depth", "is_short"), [(0, 1, False), (2, 3, True), (2, 7, False)])
def test_a_story_runs_short_when_its_pace_would_end_it_below_the_minimum(concluded, depth, is_short):
    assert pace(structure(), progress(concluded), depth).running_short is is_short


@given(st.integers(10, 80), st.randoms(use_true_random=False), st.floats(0, 1))
def test_a_branch_ends_within_its_budget_however_seldom_beats_conclude(most, lot, rate):
    built, so_far, depth = structure(most=most), progress(), 1
    while not pace(built, so_far, depth).must_end:
        so_far = after(concluding() if lot.random() < rate else analysis(), so_far, depth, most)
        depth += 1
        assert depth <= most
    assert depth == most or so_far.active(built) is None


def test_a_page_that_must_end_loses_its_choices():
    assert settled(["Go", "Stay"], must_end=True) == (True, ())


def test_the_writer_may_end_sooner_by_saying_so_but_not_on_the_opening():
    assert settled([], is_ending=True) == (True, ())
    assert settled(["Go", "Stay"], is_ending=True, is_opening=True) == (False, ("Go", "Stay"))


def test_a_page_offers_five_different_choices_at_most():
    assert settled(["a", "A.", "", "b", "c", "d", "e", "f"]) == (False, ("a", "b", "c", "d", "e"))


@pytest.mark.parametrize(
    ("choices", "is_ending"), [([], False), (["Go"], False), (["Go", "go!"], False), (["Go", "Stay"], True)]
)
def test_too_few_choices_or_an_ending_with_choices_is_refused(choices, is_ending):
    with pytest.raises(UnusableReply, match="choices"):
        settled(choices, is_ending=is_ending)


def test_spare_plans_are_dropped_and_too_few_are_refused():
    assert one_each(["First", "Second"], 1, "plans") == ("First",)
    with pytest.raises(UnusableReply, match="2 plans where 3 were asked for"):
        one_each(["First", "Second"], 3, "plans")


@pytest.mark.parametrize(
    ("depth", "before", "is_due"),
    [
        (1, {}, True),
        (4, {"pages_in_current_beat": 3}, False),
        (5, {"pages_in_current_beat": 4}, True),
        (6, {"pages_in_current_beat": 5}, False),
        (24, {}, True),
    ],
)
def test_a_milestone_is_due_on_the_opening_once_after_its_share_of_pages_or_when_pages_run_out(
    depth, before, is_due
):
    assert pace(structure(most=30), progress(**before), depth).milestone_is_due == is_due


def test_a_branch_whose_beats_never_conclude_is_given_each_milestone_once():
    plan = structure((3, 3, 3), most=10)
    told = [pace(plan, progress(pages_in_current_beat=depth - 1), depth).milestone for depth in range(1, 10)]
    assert told == [beat.objective for beat in plan.beats]
