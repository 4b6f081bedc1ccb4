"""Rows never change, so each still agrees with the reply that it was made from, where that is on record."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import ValidationError

from storyarc.craft.pages import PageDraft
from storyarc.craft.rewrite import Rewritten
from storyarc.craft.values import Value
from storyarc.stories.invariants.rows import Rows
from storyarc.stories.models import Choice, Page, StructureVersion

Read = TypeVar("Read", bound=Value)


def read_as(kind: type[Read], recorded: Any) -> Read | None:
    try:
        return kind.model_validate(recorded)
    except ValidationError:
        return None


def _changed(stored: Value, type_name: str, subject_key: str, rows: Rows) -> bool:
    record = rows.records.get((type_name, subject_key))
    return record is not None and read_as(type(stored), record.result) != stored


def page_is_as_written(page: Page, rows: Rows) -> Iterator[str]:
    offered = (choice.text for choice in rows.choices_by_page[page.pk] if choice.kind == Choice.Kind.OFFERED)
    stored = PageDraft.model_construct(
        narrative=page.narrative,
        is_ending=page.is_ending,
        choices=tuple(offered),
        summary=page.summary,
        state_changes=page.changes,
    )
    if _changed(stored, "page_writer", Choice(pk=page.choice_id).key, rows):
        yield "it is no longer what the writer wrote"


def outcome_is_as_written(page: Page, rows: Rows) -> Iterator[str]:
    if outcome := rows.outcomes.get(page.pk):
        if outcome.analysis and _changed(outcome.analysis, "analyst", page.key, rows):
            yield "its analysis is no longer what the analyst gave"
        if _changed(outcome.cast, "agenda_resolver", page.key, rows):
            yield "its cast is no longer what the resolver gave"


def version_is_as_written(version: StructureVersion, rows: Rows) -> Iterator[str]:
    previous = rows.versions.get(version.previous_version_id or "")
    if previous is None:
        structure_changed = _changed(version.structure, "story_structure", rows.story.key, rows)
        spine_changed = _changed(version.spine, "story_spine", rows.story.key, rows)
    else:
        key = Page(pk=version.created_at_page_id).key
        structure_changed = _rewrite_changed(version, key, rows)
        is_new = version.kind == StructureVersion.Kind.SPINE
        spine_changed = (
            _changed(version.spine, "spine_rewrite", key, rows) if is_new else version.spine != previous.spine
        )
    if structure_changed:
        yield "its structure is no longer the one that was planned"
    if spine_changed:
        yield "its spine is no longer the one that was planned"


def _rewrite_changed(version: StructureVersion, page_key: str, rows: Rows) -> bool:
    record = rows.records.get(("structure_rewrite", page_key))
    if record is None:
        return False
    written = read_as(Rewritten, record.result)
    stored = (version.structure, version.theme_evolution)
    return written is None or (written.structure, written.theme_evolution) != stored
