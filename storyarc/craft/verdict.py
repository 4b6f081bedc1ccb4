"""What code makes of an analysis: whether the beat is over, and whether to nudge or rewrite."""

from storyarc.craft import gate, pacing
from storyarc.craft.analysis import Analysis
from storyarc.craft.progress import Progress
from storyarc.craft.rewrite import RewriteOrder, rooms
from storyarc.craft.structure import Structure
from storyarc.craft.values import Value, known_ids

PAGES_BETWEEN_REWRITES = 3

STALL_NUDGE = "This beat has gone on too long without moving. Bring its objective to a head now."
MIDPOINT_NUDGE = "Half the story is spent and nothing has turned. Force a decision that cannot be undone."
PACING_NUDGE = "The story is losing pace. Make something happen that changes the situation."
ENDING_NUDGE = "Few pages are left: steer from here toward the ending."


class Verdict(Value):
    concluded_beat_id: str | None = None
    resolution: str | None = None
    overruled: str = ""  # why the gate refused a conclusion that the analyst claimed
    deviation: RewriteOrder | None = None
    stalled: bool = False
    missing_midpoint: bool = False
    nudge: str = ""  # stands unless the structure is rewritten
    rewrite: RewriteOrder | None = None
    rewrite_withheld: str = ""


def judge(
    analysis: Analysis, structure: Structure, before: Progress, *, depth: int, is_ending: bool
) -> Verdict:
    verdict = _conclusion(analysis, structure, before)
    counted = before.after_page(verdict.resolution)
    if is_ending or counted.active(structure) is None:
        return verdict
    verdict = verdict.but(
        deviation=_deviation(screen_deviation(analysis, structure, before)),
        stalled=pacing.is_stalled(structure, counted, analysis),
        missing_midpoint=pacing.misses_midpoint(structure, counted, depth),
    )
    verdict = verdict.but(nudge=_nudge(analysis, verdict))
    order = verdict.deviation
    if order is None and analysis.recommended_action == "rewrite":
        order = RewriteOrder(kind="pacing", reason=verdict.nudge)
    return _ordered(verdict, order, structure, counted, depth) if order else verdict


def screen_deviation(analysis: Analysis, structure: Structure, before: Progress) -> Analysis:
    """The analysis as it is stored: a deviation needs a reason, and names only beats that are still open."""
    counted = before.after_page(_conclusion(analysis, structure, before).resolution)
    broken = known_ids(analysis.invalidated_beat_ids, (beat.id for beat in counted.remaining(structure)))
    holds = analysis.deviation_detected and bool(analysis.deviation_reason and broken)
    return analysis.but(deviation_detected=holds, invalidated_beat_ids=broken)


def progress_after(
    before: Progress, verdict: Verdict, *, depth: int, rewritten: bool, is_ending: bool
) -> Progress:
    counted = before.after_page(verdict.resolution).but(ended=is_ending)
    if rewritten:
        return counted.but(pages_in_current_beat=0, rewritten_at_depth=depth)
    return counted.but(pacing_nudge=verdict.nudge)


def _conclusion(analysis: Analysis, structure: Structure, before: Progress) -> Verdict:
    beat = before.active(structure)
    if beat is None or not analysis.beat_concluded:
        return Verdict()
    if objection := gate.objection(analysis, beat):
        return Verdict(overruled=objection)
    return Verdict(
        concluded_beat_id=beat.id, resolution=analysis.beat_resolution or analysis.narrative_summary
    )


def _deviation(screened: Analysis) -> RewriteOrder | None:
    broken, element = screened.invalidated_beat_ids, screened.spine_invalidated_element
    if screened.spine_deviation_detected and element:
        reason = screened.spine_deviation_reason or screened.deviation_reason or screened.narrative_summary
        return RewriteOrder(kind="spine", reason=reason, invalidated_beat_ids=broken, spine_element=element)
    if screened.deviation_detected:
        return RewriteOrder(kind="deviation", reason=screened.deviation_reason, invalidated_beat_ids=broken)
    return None


def _nudge(analysis: Analysis, verdict: Verdict) -> str:
    if analysis.recommended_action != "none":
        return analysis.pacing_issue_reason or analysis.pacing_directive or PACING_NUDGE
    if verdict.stalled:
        return STALL_NUDGE
    return MIDPOINT_NUDGE if verdict.missing_midpoint else ""


def _ordered(
    verdict: Verdict, order: RewriteOrder, structure: Structure, counted: Progress, depth: int
) -> Verdict:
    if not rooms(structure, counted, depth):
        return verdict.but(nudge=f"{order.reason} {ENDING_NUDGE}", rewrite_withheld="Too few pages are left.")
    last = counted.rewritten_at_depth
    if order.kind != "spine" and last is not None and depth - last <= PAGES_BETWEEN_REWRITES:
        return verdict.but(rewrite_withheld=f"The structure was rewritten on page {last}.")
    return verdict.but(rewrite=order)
