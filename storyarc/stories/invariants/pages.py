"""The tree of pages, and what each page takes from its parent."""

from collections.abc import Iterator

from storyarc.craft.world import WorldState, apply_changes
from storyarc.stories.invariants.rows import Rows
from storyarc.stories.models import Page


def hangs_in_the_tree(page: Page, rows: Rows) -> Iterator[str]:
    parent, choice = rows.pages.get(page.parent_id or 0), rows.choices.get(page.choice_id)
    if page.parent_id and parent is None:
        yield "its parent is not a page of this story"
    elif page.depth != (parent.depth if parent else 0) + 1:  # which also rules out a loop
        yield f"its depth of {page.depth} does not follow from its parent's"
    if choice is None or choice.source_id != page.parent_id:
        yield "the choice that led to it is not one of its parent's"
    if parent and parent.pk not in rows.outcomes:
        yield "its parent has no outcome"


def ends_when_it_has_no_choices(page: Page, rows: Rows) -> Iterator[str]:
    if page.is_ending == bool(rows.choices_by_page[page.pk]):
        yield "it is an ending, and has choices" if page.is_ending else "it has no choices, and is no ending"


def is_within_its_budget(page: Page, rows: Rows) -> Iterator[str]:
    if version := rows.versions.get(page.version_id or ""):
        most = version.structure.max_pages
        if page.depth > most:
            yield f"it is deeper than its budget of {most} pages"
        elif page.depth == most and not page.is_ending:
            yield f"it is the last of a budget of {most} pages, and is no ending"


def has_the_version_it_inherits(page: Page, rows: Rows) -> Iterator[str]:
    inherited = rows.outcomes.get(page.parent_id or 0)
    if rows.story.setup.open_ended:
        if page.version_id:
            yield "it has a version in an open-ended story"
    elif page.version_id not in rows.versions:
        yield "it points to no version of this story"
    elif page.parent_id is None and page.version_id != rows.first_version_id:
        yield "it is an opening, and is not under the first version"
    elif inherited and page.version_id != inherited.version_id:
        yield "its version is not the one that its parent's outcome names"


def has_the_state_it_inherits(page: Page, rows: Rows) -> Iterator[str]:
    parent = rows.pages.get(page.parent_id or 0)
    if page.state != apply_changes(parent.state if parent else WorldState(), page.changes):
        yield "its state does not follow from its parent's and its own changes"


RULES = (
    hangs_in_the_tree,
    ends_when_it_has_no_choices,
    is_within_its_budget,
    has_the_version_it_inherits,
    has_the_state_it_inherits,
)
