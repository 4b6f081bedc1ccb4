"""What must be true of every story's memory. Each rule compares a scene with the one before it alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from storyarc.memory.models import Fold, Scene
from storyarc.stories import invariants
from storyarc.stories.invariants.rows import one_moment
from storyarc.stories.models import Page


@dataclass(frozen=True)
class Rows:
    scenes: dict[int, Scene]
    depths: dict[int, int]  # by page
    parents: dict[int, int | None]
    folded: set[int]  # scenes

    def descends(self, page_id: int | None, ancestor_id: int) -> bool:
        """Whether a page is this one or below it. The steps are counted, as damaged pages may form a loop."""
        if page_id not in self.depths or ancestor_id not in self.depths:
            return False
        for _ in range(min(self.depths[page_id] - self.depths[ancestor_id], len(self.depths))):
            page_id = self.parents.get(page_id or 0)
        return page_id == ancestor_id


def breaches(story_id: int) -> list[str]:
    """A line for each breach in a story or its memory. It only reads, in a fixed number of queries."""
    rows = _read_rows(story_id)
    return invariants.breaches(story_id) + [
        invariants.line(story_id, f"scene {scene.pk}", fault)
        for scene in rows.scenes.values()
        for rule in RULES
        for fault in rule(scene, rows)
    ]


def _read_rows(story_id: int) -> Rows:
    with one_moment():
        pages = list(Page.objects.filter(story=story_id).values_list("pk", "depth", "parent_id"))
        return Rows(
            scenes=Scene.objects.filter(story=story_id).order_by("pk").in_bulk(),
            depths={pk: depth for pk, depth, _ in pages},
            parents={pk: parent_id for pk, _, parent_id in pages},
            folded=set(Fold.objects.filter(scene__story=story_id).values_list("scene_id", flat=True)),
        )


def lies_along_one_branch(scene: Scene, rows: Rows) -> Iterator[str]:
    if rows.depths.get(scene.last_page_id) != scene.last_depth:
        yield f"its last page is not a page of this story at depth {scene.last_depth}"
    elif not rows.descends(scene.closed_at_id, scene.last_page_id):
        yield "it was closed neither at its last page nor below it"
    if not scene.depths:
        yield "it has no pages"


def follows_the_scene_before(scene: Scene, rows: Rows) -> Iterator[str]:
    previous = rows.scenes.get(scene.previous_id or 0)
    if scene.previous_id and not (previous and rows.descends(scene.closed_at_id, previous.closed_at_id)):
        yield "the scene before it was not closed on its branch"
    elif scene.first_depth != (expected := previous.last_depth + 1 if previous else 1):
        yield f"it begins at page {scene.first_depth}, and should begin at page {expected}"


def is_folded_in_its_turn(scene: Scene, rows: Rows) -> Iterator[str]:
    if scene.pk in rows.folded and scene.previous_id and scene.previous_id not in rows.folded:
        yield "it is folded in, and the scene before it is not"


RULES = (lies_along_one_branch, follows_the_scene_before, is_folded_in_its_turn)
