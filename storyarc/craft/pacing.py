"""Counting pages against the budget: what a page is told, and when a branch has stalled."""

from storyarc.craft.analysis import Analysis
from storyarc.craft.progress import Progress
from storyarc.craft.structure import Structure
from storyarc.craft.values import Value


class Pace(Value):
    """The figures for one page, from the progress that it inherits."""

    depth: int
    target_pages_min: int
    target_pages_max: int
    pages_left: int  # this one included
    beats: int
    beats_left: int
    pages_in_current_beat: int  # before this one
    average_pages_per_beat: int
    stall_limit: int
    turning_point_concluded: bool
    must_end: bool
    must_finish_beat: bool
    # For a model that needs telling what happens. Told the same event twice, it writes the same page twice,
    # so a beat is due only when it has had its share of pages, and is passed over when none are left for it.
    beats_behind: int
    milestone: str  # the objective of the beat to write toward
    milestone_is_due: bool
    running_short: bool


def pace(structure: Structure, progress: Progress, depth: int) -> Pace:
    beats, beats_left = len(structure.beats), len(progress.remaining(structure))
    pages_left = structure.max_pages - depth + 1
    must_end = beats_left == 0 or pages_left <= 1
    hurried = pages_left <= beats_left + 1
    average = round(structure.max_pages / beats)
    has_had_its_share = (progress.pages_in_current_beat + 1) % average == 0
    behind = 0 if must_end else max(0, beats_left - (pages_left - 1))
    return Pace(
        depth=depth,
        **structure.pacing_budget.model_dump(),
        pages_left=pages_left,
        beats=beats,
        beats_left=beats_left,
        pages_in_current_beat=progress.pages_in_current_beat,
        average_pages_per_beat=average,
        stall_limit=structure.stall_limit,
        turning_point_concluded=_has_turned(structure, progress),
        must_end=must_end,
        must_finish_beat=hurried and not must_end,
        beats_behind=behind,
        milestone=progress.remaining(structure)[behind].objective if beats_left else "",
        milestone_is_due=not must_end and (hurried or depth == 1 or has_had_its_share),
        running_short=not hurried and not must_end and _would_end_early(structure, progress, depth),
    )


def _would_end_early(structure: Structure, progress: Progress, depth: int) -> bool:
    if not progress.resolutions:
        return False
    pages_per_beat = (depth - 1) / len(progress.resolutions)
    return pages_per_beat * len(structure.beats) + 1 < structure.pacing_budget.target_pages_min


def _has_turned(structure: Structure, progress: Progress) -> bool:
    return any(beat.role == "turning_point" for beat in progress.concluded(structure))


def is_stalled(structure: Structure, counted: Progress, analysis: Analysis) -> bool:
    """`counted` includes the page that was analysed."""
    unmoved = analysis.scene_momentum == "STASIS" or analysis.objective_evidence_strength == "NONE"
    return unmoved and counted.pages_in_current_beat > structure.stall_limit


def misses_midpoint(structure: Structure, counted: Progress, depth: int) -> bool:
    return depth > structure.max_pages / 2 and not _has_turned(structure, counted)
