import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from storyarc.craft.analysis import Analysis, clean_analysis
from storyarc.craft.promises import Promise
from storyarc.craft.verdict import screen_deviation
from tests.support.values import analysis, concluding, deviation, pacing_issue, progress, promise, structure

OPEN = [Promise(**promise(f"Gun {number}"), id=f"pr-{number}", made_in_beat="1.1") for number in (1, 2)]


def cleaned(**fields):
    return clean_analysis(analysis(**fields), OPEN, ["td-1"])


def test_evidence_comes_before_verdicts():
    order = [
        "scene_momentum",
        "objective_anchors",
        "objective_evidence_strength",
        "completion_gate_satisfied",
    ]
    order += [
        "beat_concluded",
        "deviation_detected",
        "pacing_issue_detected",
        "tone_adherent",
        "contradictions",
    ]
    order += ["npc_coherence_adherent", "promises_detected", "spine_deviation_detected"]
    assert [name for name in Analysis.model_fields if name in order] == order


def test_missing_and_null_fields_mean_nothing_to_report():
    reply = cleaned(beat_concluded=None, contradictions=None, spine_invalidated_element="none")
    assert (reply.tone_adherent, reply.npc_coherence_adherent, reply.recommended_action) == (
        True,
        True,
        "none",
    )
    assert not any([reply.beat_concluded, reply.deviation_detected, reply.pacing_issue_detected])
    assert not any([reply.contradictions, reply.spine_deviation_detected, reply.spine_invalidated_element])


@pytest.mark.parametrize("field", ["objective_evidence_strength", "narrative_summary"])
@pytest.mark.parametrize("nothing", [None, " "])
def test_a_reply_without_evidence_strength_or_summary_is_invalid(field, nothing):
    with pytest.raises(ValidationError, match=field):
        analysis(**{field: nothing})


def test_text_is_trimmed():
    reply = cleaned(pacing_directive=" Hurry.\n", contradictions=[" Dead man talks ", "", "dead man talks."])
    assert (reply.pacing_directive, reply.contradictions) == ("Hurry.", ("Dead man talks",))


@pytest.mark.parametrize(
    ("fields", "action"),
    [
        (pacing_issue(" Nudge"), "nudge"),
        (pacing_issue("panic"), "none"),
        ({"recommended_action": "rewrite"}, "none"),
    ],
)
def test_an_action_counts_only_when_it_is_known_and_there_is_an_issue(fields, action):
    assert cleaned(**fields).recommended_action == action


@given(st.integers())
def test_a_valence_change_is_clamped_to_three(change):
    reply = cleaned(relationship_shifts_detected=[{"npc_name": "Tam", "suggested_valence_change": change}])
    assert reply.relationship_shifts_detected[0].suggested_valence_change == sorted([-3, change, 3])[1]


def test_two_new_promises_are_kept_and_none_that_is_open_already_or_has_no_hint():
    found = [promise("Mood", resolution_hint=" "), promise("GUN 1"), *map(promise, ("Knife", "Rope", "Key"))]
    assert [kept.description for kept in cleaned(promises_detected=found).promises_detected] == [
        "Knife",
        "Rope",
    ]


def test_unknown_ids_and_assessments_of_what_was_not_resolved_are_dropped():
    reply = cleaned(
        promises_resolved=["[PR-1]", "pr-9"],
        promise_payoff_assessments=[{"id": id_} for id_ in ("pr-1", "pr-1", "pr-2", "pr-9")],
        thread_payoff_assessments=[{"id": "td-2"}, {"id": "TD-1"}],
    )
    assert reply.promises_resolved == ("pr-1",)
    assert [payoff.id for payoff in reply.promise_payoff_assessments] == ["pr-1"]
    assert [payoff.id for payoff in reply.thread_payoff_assessments] == ["td-1"]


def test_a_deviation_keeps_only_the_beats_that_the_gate_leaves_open():
    reply = screen_deviation(concluding(**deviation("1.1", "1.2", "2.1", "7.7")), structure(), progress(1))
    assert (reply.deviation_detected, reply.invalidated_beat_ids) == (True, ("2.1",))


def test_a_beat_whose_conclusion_is_overruled_can_still_be_invalidated():
    reply = screen_deviation(concluding(objective_anchors=[], **deviation("1.2")), structure(), progress(1))
    assert reply.invalidated_beat_ids == ("1.2",)


@pytest.mark.parametrize("fields", [deviation("1.1"), deviation("9.9"), deviation("2.1", reason="")])
def test_a_deviation_needs_a_reason_and_an_open_beat(fields):
    assert not screen_deviation(analysis(**fields), structure(), progress(1)).deviation_detected
