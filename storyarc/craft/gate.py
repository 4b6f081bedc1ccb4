"""The completion gate: the analyst proposes that a beat is over, and code decides."""

from storyarc.craft.analysis import Analysis
from storyarc.craft.structure import Beat


def objection(analysis: Analysis, beat: Beat) -> str:
    """Why the analyst's own signals do not bear out a conclusion. Empty when they do."""
    if not any(anchor.met for anchor in analysis.objective_anchors):
        return "No anchor of the objective is met."
    if not (_is_achieved(analysis) or _is_left_behind(analysis)):
        return "The objective is not clearly met in full, and the story has not clearly left it behind."
    if beat.role == "turning_point" and not _is_committed(analysis):
        return "A turning point needs a commitment that cannot be undone, or one with a stated consequence."
    return ""


def _is_achieved(analysis: Analysis) -> bool:
    all_met = all(anchor.met for anchor in analysis.objective_anchors)
    return all_met and analysis.objective_evidence_strength == "CLEAR_EXPLICIT"


def _is_left_behind(analysis: Analysis) -> bool:
    return (
        analysis.structural_position_signal == "CLEARLY_IN_NEXT_BEAT" and analysis.completion_gate_satisfied
    )


def _is_committed(analysis: Analysis) -> bool:
    if analysis.commitment_strength == "EXPLICIT_REVERSIBLE":
        return analysis.completion_gate_satisfied
    return analysis.commitment_strength == "EXPLICIT_IRREVERSIBLE"
