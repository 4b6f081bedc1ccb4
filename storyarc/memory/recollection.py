"""What one branch remembers, gathered in a fixed number of queries at any depth."""

from dataclasses import dataclass
from functools import cached_property

from storyarc.craft.lore import Learned
from storyarc.craft.lorebook import Lore
from storyarc.memory.authored import authored_index
from storyarc.memory.models import Correction, Fold, LoreRevision, Recap, Scene
from storyarc.stories.models import Page, Story


@dataclass(frozen=True)
class Remembered:
    """A scene on the branch, and how far its remembering has come."""

    scene: Scene
    generation: int
    recap: Recap | None
    fold_id: int | None


@dataclass(frozen=True)
class Recollection:
    story: Story
    page: Page | None
    scenes: list[Remembered]  # oldest first, with no gap between them

    @classmethod
    def at(cls, story: Story, page: Page | None) -> "Recollection":
        """The memory that a page's children inherit."""
        scenes = _scenes_above(page) if page else {}
        # A scene closed by hand can overlap one that a later page had closed. The longer reach wins.
        last = max(scenes.values(), key=lambda scene: (scene.last_depth, -scene.pk), default=None)
        return cls(story, page, _remembered(_chain(scenes, last)))

    @classmethod
    def through(cls, scene: Scene, generation: int | None = None) -> "Recollection":
        """The memory up to and including a scene, leaving out recaps applied after `generation`."""
        chain = _chain(_scenes_above(scene.closed_at), scene)
        return cls(scene.story, scene.closed_at, _remembered(chain, generation))

    def before_its_last_scene(self) -> "Recollection":
        return Recollection(self.story, self.page, self.scenes[:-1])

    @property
    def last_scene(self) -> Scene | None:
        return self.scenes[-1].scene if self.scenes else None

    @property
    def first_open_depth(self) -> int:
        return self.last_scene.last_depth + 1 if self.last_scene else 1

    @property
    def _fold_ids(self) -> list[int]:
        return [remembered.fold_id for remembered in self.scenes if remembered.fold_id]

    @cached_property
    def fold(self) -> Fold | None:
        return Fold.objects.get(pk=self._fold_ids[-1]) if self._fold_ids else None

    @property
    def combined_through(self) -> int:
        return self.fold.combined_through if self.fold else 0

    @cached_property
    def lore(self) -> Lore:
        revisions = LoreRevision.objects.filter(fold__in=self._fold_ids)
        oldest_first = revisions.order_by("fold__scene__last_depth", "pk").values_list("learned", flat=True)
        learned = {text.uid: text for text in oldest_first}
        authored = authored_index(self.story)
        for correction in self._corrections():
            if correction.uid not in learned and (entry := Lore(authored, ()).get(correction.uid)):
                learned[entry.uid] = Learned(uid=entry.uid, type=entry.type, name=entry.name)
            if known := learned.get(correction.uid):
                learned[known.uid] = known.but(correction=correction.text, hidden=correction.hidden)
        return Lore(authored, list(learned.values()))

    def _corrections(self) -> list[Correction]:
        if self.page is None:
            return []
        above = Correction.objects.filter(page__in=Page.objects.branch(self.page))
        return list(above.order_by("page__depth", "pk"))


def _scenes_above(page: Page) -> dict[int, Scene]:
    return {scene.pk: scene for scene in Scene.objects.filter(closed_at__in=Page.objects.branch(page))}


def _chain(scenes: dict[int, Scene], last: Scene | None) -> list[Scene]:
    chain = []
    while last:
        chain.append(last)
        last = scenes[last.previous_id] if last.previous_id else None
    return chain[::-1]


def _remembered(chain: list[Scene], newest_generation: int | None = None) -> list[Remembered]:
    # Folds are read before recaps: a fold that is seen then always has its recap.
    rows = Fold.objects.filter(scene__in=chain).values_list("scene_id", "generation", "pk")
    folds = {(scene_id, generation): pk for scene_id, generation, pk in rows}
    recaps = _standing_recaps(chain, newest_generation)
    remembered, generation = [], 0
    for scene in chain:
        recap = recaps.get(scene.pk)
        if recap and recap.source == Recap.Source.MANUAL:
            generation = max(generation, recap.pk)
        remembered.append(Remembered(scene, generation, recap, folds.get((scene.pk, generation))))
    return remembered


def _standing_recaps(chain: list[Scene], newest_generation: int | None) -> dict[int, Recap]:
    recaps = Recap.objects.filter(scene__in=chain)
    if newest_generation is not None:
        recaps = recaps.exclude(source=Recap.Source.MANUAL, pk__gt=newest_generation)
    in_order = sorted(recaps, key=lambda recap: (recap.source == Recap.Source.MANUAL, recap.pk))
    return {recap.scene_id: recap for recap in in_order}
