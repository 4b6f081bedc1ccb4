import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from storyarc.craft.progress import marked_beats, outline
from storyarc.craft.structure import beat_cap
from storyarc.craft.values import UnusableReply
from tests.support.values import act_fields, budget, progress, structure


def with_roles(*roles):
    beats = [{"description": "It happens", "objective": "It is seen", "role": role} for role in roles]
    return structure(acts=[act_fields("Act", 0, beats=beats[at : at + 2]) for at in (0, 2, 4)])


def roles_of(built):
    return [beat.role for beat in built.beats]


def test_code_numbers_the_beats_from_one_in_each_act():
    ids = [beat.id for beat in structure((2, 4, 3)).beats]
    assert ids == ["1.1", "1.2", "2.1", "2.2", "2.3", "2.4", "3.1", "3.2", "3.3"]


@pytest.mark.parametrize("premise", [None, "", "  "])
def test_the_theme_stands_in_for_a_missing_premise(premise):
    assert structure(premise=premise).premise == "What is owed"


@pytest.mark.parametrize(
    ("given_budget", "length", "expected"),
    [
        (None, None, budget(15, 50)),
        (budget(2, 500), None, budget(10, 80)),
        (budget(40, 20), None, budget(20, 40)),
        (budget(30, 60), 12, budget(12, 12)),
        (budget(15, 20), 70, budget(15, 70)),
    ],
)
def test_a_budget_is_defaulted_clamped_and_ordered_and_the_readers_length_wins(
    given_budget, length, expected
):
    assert structure(pacing_budget=given_budget, length=length).pacing_budget.model_dump() == expected


def test_a_missing_role_is_an_escalation_and_other_roles_are_read_in_any_spelling():
    built = with_roles("Setup", None, "Turning Point", None, "turning-point", "RESOLUTION")
    assert roles_of(built) == [
        "setup",
        "escalation",
        "turning_point",
        "escalation",
        "turning_point",
        "resolution",
    ]


@pytest.mark.parametrize("first", ["escalation", "turning_point"])
def test_code_supplies_the_setup_and_a_missing_turning_point(first):
    assert roles_of(with_roles(first, *[None] * 5)) == ["setup", "turning_point", *["escalation"] * 4]


def test_an_unknown_role_is_invalid():
    with pytest.raises(ValidationError, match="role"):
        with_roles("setup", "climax", *[None] * 4)


def test_empty_text_is_invalid():
    with pytest.raises(ValidationError, match="stakes"):
        structure(acts=[act_fields("Act", 2, stakes=" ")] * 3)


@pytest.mark.parametrize(
    ("counts", "error"),
    [
        ((), "0 acts"),
        ((2, 2), "2 acts"),
        ((2, 2, 2, 2), "4 acts"),
        ((2, 1, 2), "act 2 has 1 beats"),
        ((2, 2, 5), "act 3 has 5 beats"),
    ],
)
def test_a_wrong_number_of_acts_or_beats_is_refused_with_the_reason(counts, error):
    with pytest.raises(UnusableReply, match=error):
        structure(counts)


def test_there_is_a_page_for_each_beat_and_one_for_the_ending():
    assert (beat_cap(10), beat_cap(13), beat_cap(None)) == (9, 12, 12)
    assert len(structure((3, 3, 3), length=10).beats) == 9
    with pytest.raises(UnusableReply, match="10 beats do not fit"):
        structure((3, 4, 3), length=10)


@given(st.integers(-100, 1000), st.integers(-100, 1000), st.none() | st.integers(10, 80))
def test_any_budget_comes_out_ordered_and_within_bounds(least, most, length):
    built = structure(pacing_budget=budget(least, most), length=length)
    assert 10 <= built.pacing_budget.target_pages_min <= built.max_pages <= 80
    assert length in (None, built.max_pages)


def test_an_outline_marks_each_beat_and_parts_the_acts():
    seen = outline(structure((2, 3, 2)), progress(3))
    assert [(beat.status, beat.resolution) for beat in seen.act.beats] == [
        ("concluded", "Done 3"),
        ("active", ""),
        ("pending", ""),
    ]
    assert [act.number for act in (*seen.finished_acts, seen.act, *seen.later_acts)] == [1, 2, 3]
    assert (seen.previous_resolution, seen.remaining_beat_ids) == ("Done 3", ("2.2", "2.3", "3.1", "3.2"))


def test_beats_still_open_at_the_ending_are_unreached():
    statuses = [beat.status for beat in marked_beats(structure(), progress(4, ended=True))]
    assert statuses == ["concluded"] * 4 + ["unreached"] * 2
