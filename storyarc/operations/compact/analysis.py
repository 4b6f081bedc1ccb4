"""The analyst. Each verdict is one enum, asked for after its evidence; code derives the signals."""

from typing import Literal

from pydantic import Field

from storyarc.craft.analysis import Analysis, Anchor, Evidence
from storyarc.craft.values import Text
from storyarc.operations.compact.base import CompactReply
from storyarc.operations.variables import AnalystVariables

EVIDENCE: dict[str, Evidence] = {"not_met": "NONE", "partly_met": "WEAK_IMPLICIT", "met": "CLEAR_EXPLICIT"}


class ShortAnalysis(CompactReply):
    narrative_summary: Text = Field(description="one sentence: what happened on the page")
    objective: Literal["not_met", "partly_met", "met"]
    what_was_lost: str = Field("", description="who died, changed sides or left for good; or: nothing")
    plan: Literal["holds", "detour", "broken"] = "holds"
    tone: Literal["kept", "lost"] = "kept"

    def expand(self, variables: AnalystVariables) -> Analysis:
        outline, met = variables.outline, self.objective == "met"
        beat = outline.active_beat if outline else None
        anchor = Anchor(anchor=beat.objective if beat else "", evidence=self.narrative_summary, met=met)
        broken = self.plan == "broken"
        return Analysis(
            scene_momentum="MAJOR_PROGRESS" if met else "INCREMENTAL_PROGRESS",
            objective_anchors=(anchor,),
            objective_evidence_strength=EVIDENCE[self.objective],
            commitment_strength="EXPLICIT_IRREVERSIBLE" if met else "NONE",
            completion_gate_satisfied=met,
            beat_concluded=met,
            deviation_detected=broken,
            deviation_reason=self.what_was_lost if broken else "",
            invalidated_beat_ids=outline.remaining_beat_ids if broken and outline else (),
            narrative_summary=self.narrative_summary,
            tone_adherent=self.tone == "kept",
            tone_drift_description="" if self.tone == "kept" else "The last page lost the story's tone.",
        )
