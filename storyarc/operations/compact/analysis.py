"""The analyst. Each verdict is one enum, asked for after its evidence; code derives the signals."""

from typing import Literal

from pydantic import Field

from storyarc.craft.analysis import Analysis, Anchor, Evidence
from storyarc.craft.values import Text
from storyarc.operations.compact.base import CompactReply
from storyarc.operations.variables import AnalystVariables

EVIDENCE: dict[str, Evidence] = {"not_met": "NONE", "partly_met": "WEAK_IMPLICIT", "met": "CLEAR_EXPLICIT"}
# A small model often names the wrong kind of break, so a rewrite's reason is the summary, never the kind.
BREAKS = ("joined_enemy", "ally_dead", "goal_destroyed", "quit_forever")


class ShortAnalysis(CompactReply):
    narrative_summary: Text = Field(description="one short sentence")
    check: str = Field("", description="a few words: the objective against the page")
    objective: Literal["not_met", "partly_met", "met"]
    plan: Literal["holds", "setback", "joined_enemy", "ally_dead", "goal_destroyed", "quit_forever"] = "holds"
    style: str = Field("", description="two words")
    tone: Literal["kept", "lost"] = "kept"

    def expand(self, variables: AnalystVariables) -> Analysis:
        outline, pace = variables.outline, variables.pace
        milestone = pace.milestone if pace else ""
        met, broken = self.objective == "met" and bool(milestone), self.plan in BREAKS
        # It was asked about the milestone. If that is a later beat's, the active one has been left behind.
        moved_on = met and pace is not None and pace.beats_behind > 0
        return Analysis(
            scene_momentum="MAJOR_PROGRESS" if met else "INCREMENTAL_PROGRESS",
            objective_anchors=(Anchor(anchor=milestone, evidence=self.check, met=met),) if milestone else (),
            objective_evidence_strength=EVIDENCE[self.objective],
            commitment_strength="EXPLICIT_IRREVERSIBLE" if met else "NONE",
            structural_position_signal="CLEARLY_IN_NEXT_BEAT" if moved_on else "WITHIN_ACTIVE_BEAT",
            completion_gate_satisfied=met,
            beat_concluded=met,
            deviation_detected=broken,
            deviation_reason=self.narrative_summary if broken else "",
            invalidated_beat_ids=outline.remaining_beat_ids if broken and outline else (),
            narrative_summary=self.narrative_summary,
            tone_adherent=self.tone == "kept",
            tone_drift_description="" if self.tone == "kept" else self._drift(),
        )

    def _drift(self) -> str:
        return f"The last page lost the story's tone, and read as {self.style or 'another kind of book'}."
