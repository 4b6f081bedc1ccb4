"""The analyst's reply. Its fields are in working order, so that evidence comes before verdicts."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from storyarc.craft.promises import MOST_NEW_PROMISES, NewPromise, Promise
from storyarc.craft.spine import SpineElement
from storyarc.craft.values import LOWER, UPPER, Reply, Text, clamp, distinct, known_ids

LARGEST_SHIFT = 3

Momentum = Annotated[
    Literal["STASIS", "INCREMENTAL_PROGRESS", "MAJOR_PROGRESS", "REVERSAL_OR_SETBACK", "SCOPE_SHIFT"], UPPER
]
Evidence = Annotated[Literal["NONE", "WEAK_IMPLICIT", "CLEAR_EXPLICIT"], UPPER]
Commitment = Annotated[Literal["NONE", "TENTATIVE", "EXPLICIT_REVERSIBLE", "EXPLICIT_IRREVERSIBLE"], UPPER]
Position = Annotated[Literal["WITHIN_ACTIVE_BEAT", "BRIDGING_TO_NEXT_BEAT", "CLEARLY_IN_NEXT_BEAT"], UPPER]
Readiness = Annotated[Literal["NOT_READY", "PARTIAL", "READY"], UPPER]
Satisfaction = Annotated[Literal["RUSHED", "ADEQUATE", "WELL_EARNED"], UPPER]


class Anchor(Reply):
    anchor: str = ""
    evidence: str = ""
    met: bool = False


class RelationshipShift(Reply):
    npc_name: str = ""
    shift_description: str = ""
    suggested_valence_change: int = Field(0, description="-3 to 3")
    suggested_new_dynamic: str = Field("", description="empty if unchanged")


class Payoff(Reply):
    id: str = ""
    reasoning: str = ""
    satisfaction_level: Satisfaction = "ADEQUATE"


class Analysis(Reply):
    scene_momentum: Momentum = "INCREMENTAL_PROGRESS"
    objective_anchors: tuple[Anchor, ...] = ()
    objective_evidence_strength: Evidence
    commitment_strength: Commitment = "NONE"
    structural_position_signal: Position = "WITHIN_ACTIVE_BEAT"
    entry_condition_readiness: Readiness = "NOT_READY"

    completion_gate_satisfied: bool = False
    completion_gate_failure_reason: str = ""
    beat_concluded: bool = False
    beat_resolution: str = ""

    deviation_detected: bool = False
    deviation_reason: str = ""
    invalidated_beat_ids: tuple[str, ...] = ()
    narrative_summary: Text

    pacing_issue_detected: bool = False
    pacing_issue_reason: str = ""
    recommended_action: Literal["none", "nudge", "rewrite"] = "none"
    pacing_directive: str = ""

    tone_adherent: bool = True
    tone_drift_description: str = ""

    contradictions: tuple[str, ...] = ()

    npc_coherence_adherent: bool = True
    npc_coherence_issues: str = ""
    relationship_shifts_detected: tuple[RelationshipShift, ...] = ()

    promises_detected: tuple[NewPromise, ...] = ()
    promises_resolved: tuple[str, ...] = Field((), description="ids")
    promise_payoff_assessments: tuple[Payoff, ...] = ()
    thread_payoff_assessments: tuple[Payoff, ...] = ()

    spine_deviation_detected: bool = False
    spine_deviation_reason: str = ""
    spine_invalidated_element: Annotated[SpineElement, LOWER] | None = None

    @field_validator("recommended_action", mode="before")
    @classmethod
    def _unknown_action_is_none(cls, action: Any) -> str:
        spelled = str(action).strip().lower()
        return spelled if spelled in ("nudge", "rewrite") else "none"

    @field_validator("spine_invalidated_element", mode="before")
    @classmethod
    def _blank_element_is_null(cls, element: Any) -> Any:
        return None if str(element).strip().lower() in ("", "none", "null") else element

    @property
    def rushed_payoffs(self) -> tuple[str, ...]:
        payoffs = (*self.promise_payoff_assessments, *self.thread_payoff_assessments)
        return tuple(payoff.reasoning for payoff in payoffs if payoff.satisfaction_level == "RUSHED")


def clean_analysis(
    analysis: Analysis, open_promises: Sequence[Promise], threads_resolved: Sequence[str]
) -> Analysis:
    resolved = known_ids(analysis.promises_resolved, (promise.id for promise in open_promises))
    hinted = [promise for promise in analysis.promises_detected if promise.resolution_hint]
    detected = distinct(hinted, lambda promise: promise.description, known=open_promises)
    return analysis.but(
        recommended_action=analysis.recommended_action if analysis.pacing_issue_detected else "none",
        tone_drift_description="" if analysis.tone_adherent else analysis.tone_drift_description,
        npc_coherence_issues="" if analysis.npc_coherence_adherent else analysis.npc_coherence_issues,
        contradictions=tuple(distinct(analysis.contradictions, str)),
        relationship_shifts_detected=_clamped(analysis.relationship_shifts_detected),
        promises_detected=tuple(detected[:MOST_NEW_PROMISES]),
        promises_resolved=resolved,
        promise_payoff_assessments=_assessing(analysis.promise_payoff_assessments, resolved),
        thread_payoff_assessments=_assessing(analysis.thread_payoff_assessments, threads_resolved),
    )


def _clamped(shifts: Sequence[RelationshipShift]) -> tuple[RelationshipShift, ...]:
    return tuple(
        shift.but(
            suggested_valence_change=clamp(shift.suggested_valence_change, -LARGEST_SHIFT, LARGEST_SHIFT)
        )
        for shift in shifts
        if shift.npc_name
    )


def _assessing(payoffs: Sequence[Payoff], resolved: Sequence[str]) -> tuple[Payoff, ...]:
    once_each = distinct(payoffs, lambda payoff: payoff.id)
    return tuple(payoff.but(id=id_) for payoff in once_each for id_ in known_ids([payoff.id], resolved))
