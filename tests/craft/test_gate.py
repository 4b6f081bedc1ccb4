import pytest

from storyarc.craft.verdict import judge
from tests.support.values import concluding, progress, structure

MET, UNMET = {"anchor": "in", "met": True}, {"anchor": "out", "met": False}
LEFT_BEHIND = {"structural_position_signal": "CLEARLY_IN_NEXT_BEAT", "objective_anchors": [MET, UNMET]}


def verdict_on(concluded=0, **fields):
    return judge(concluding(**fields), structure(), progress(concluded), depth=7, is_ending=False)


@pytest.mark.parametrize(
    "signals",
    [
        {},
        {"completion_gate_satisfied": False, "commitment_strength": "NONE"},
        LEFT_BEHIND | {"objective_evidence_strength": "NONE"},
    ],
)
def test_a_beat_concludes_when_it_is_clearly_met_or_clearly_left_behind(signals):
    verdict = verdict_on(**signals)
    assert (verdict.concluded_beat_id, verdict.overruled) == ("1.1", "")


@pytest.mark.parametrize(
    "signals",
    [
        {"objective_anchors": []},
        {"objective_anchors": [MET, UNMET]},
        {"objective_evidence_strength": "WEAK_IMPLICIT", "scene_momentum": "MAJOR_PROGRESS"},
        {"objective_evidence_strength": "NONE", "scene_momentum": "SCOPE_SHIFT"},
        LEFT_BEHIND | {"objective_anchors": [UNMET]},
        LEFT_BEHIND | {"completion_gate_satisfied": False},
        LEFT_BEHIND | {"structural_position_signal": "BRIDGING_TO_NEXT_BEAT"},
    ],
)
def test_code_overrules_a_conclusion_that_the_signals_do_not_bear_out_and_says_why(signals):
    verdict = verdict_on(**signals)
    assert (verdict.concluded_beat_id, verdict.resolution) == (None, None)
    assert verdict.overruled


@pytest.mark.parametrize(
    ("commitment", "gate_held", "concluded"),
    [
        ("EXPLICIT_IRREVERSIBLE", False, "1.2"),
        ("EXPLICIT_REVERSIBLE", True, "1.2"),
        ("EXPLICIT_REVERSIBLE", False, None),
        ("TENTATIVE", True, None),
        ("NONE", True, None),
    ],
)
def test_a_turning_point_also_needs_commitment(commitment, gate_held, concluded):
    verdict = verdict_on(1, commitment_strength=commitment, completion_gate_satisfied=gate_held)
    assert verdict.concluded_beat_id == concluded


def test_code_never_concludes_a_beat_that_the_analyst_did_not():
    verdict = verdict_on(beat_concluded=False)
    assert (verdict.concluded_beat_id, verdict.overruled) == (None, "")


def test_nothing_concludes_once_no_beat_is_left():
    assert verdict_on(6).resolution is None


def test_the_summary_stands_in_for_an_empty_resolution():
    assert verdict_on(beat_resolution=" ").resolution == "So far."
    assert verdict_on(beat_resolution="She pays.").resolution == "She pays."
