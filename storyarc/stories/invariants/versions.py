"""The shape of each structure version, and what it keeps of the one before."""

from collections.abc import Iterator

from storyarc.craft.structure import faults_in
from storyarc.stories.invariants.rows import Rows
from storyarc.stories.models import StructureVersion


def is_well_formed(version: StructureVersion, rows: Rows) -> Iterator[str]:
    yield from faults_in(version.structure)
    setup = rows.story.setup
    if setup.open_ended:
        yield "it belongs to an open-ended story"
    if setup.length and version.structure.max_pages > setup.length:
        yield f"its budget is above the {setup.length} pages that the reader chose"


def is_first_or_a_rewrite(version: StructureVersion, rows: Rows) -> Iterator[str]:
    is_initial = version.kind == StructureVersion.Kind.INITIAL
    if version.previous_version_id:
        if is_initial:
            yield "it is marked as initial, and has a previous version"
    elif version.pk != rows.first_version_id:
        yield "it is a second first version"
    elif not is_initial or version.created_at_page_id or version.rewrite_reason or version.preserved_beat_ids:
        yield "it has no previous version, and has the kind, page, reason or preserved beats of a rewrite"


def follows_its_page(version: StructureVersion, rows: Rows) -> Iterator[str]:
    """With the pages' own rules, this makes the versions a tree, and one chain along any branch."""
    if version.previous_version_id is None:
        return
    page_id = version.created_at_page_id or 0
    page, outcome = rows.pages.get(page_id), rows.outcomes.get(page_id)
    if page is None or outcome is None or outcome.version_id != version.pk:
        yield "it was not made by the outcome of a page of this story"
    elif version.previous_version_id != page.version_id or version.previous_version_id == version.pk:
        yield "its previous version is not the one that it replaced"


def keeps_the_concluded_beats(version: StructureVersion, rows: Rows) -> Iterator[str]:
    previous = rows.versions.get(version.previous_version_id or "")
    outcome = rows.outcomes.get(version.created_at_page_id or 0)
    if previous is None or outcome is None:
        return
    concluded = outcome.progress.concluded(previous.structure)
    kept = outcome.progress.concluded(version.structure)
    yield from (f"concluded beat {beat.id} has changed" for beat in concluded if beat not in kept)
    if version.preserved_beat_ids != [beat.id for beat in concluded]:
        yield "its preserved beats are not those that were concluded"


RULES = (is_well_formed, is_first_or_a_rewrite, follows_its_page, keeps_the_concluded_beats)
