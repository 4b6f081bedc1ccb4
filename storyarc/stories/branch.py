"""Everything that the next page on a branch inherits. Prompts are built from this alone."""

from dataclasses import dataclass
from functools import cached_property

from storyarc.craft.cast import Cast
from storyarc.craft.pacing import Pace, pace
from storyarc.craft.progress import Outline, Progress, outline
from storyarc.craft.promises import Promises
from storyarc.craft.world import Fact, WorldState
from storyarc.stories.models import Outcome, Page, Story, StructureVersion


@dataclass(frozen=True)
class Branch:
    story: Story
    last_page: Page | None
    outcome: Outcome | None
    version: StructureVersion | None
    progress: Progress
    promises: Promises
    cast: Cast

    @classmethod
    def after(cls, story: Story, page_id: int | None) -> "Branch":
        """The branch below a page, whose outcome must exist; with no page, the story before its opening."""
        if page_id is None:
            first = story.versions.filter(previous_version=None).first()
            return cls(story, None, None, first, Progress(), Promises(), story.opening_cast or Cast())
        outcome = Outcome.objects.select_related("page__parent", "version").get(page_id=page_id)
        return cls(
            story, outcome.page, outcome, outcome.version, outcome.progress, outcome.promises, outcome.cast
        )

    @property
    def next_depth(self) -> int:
        return self.last_page.depth + 1 if self.last_page else 1

    @property
    def state(self) -> WorldState:
        return self.last_page.state if self.last_page else WorldState()

    @property
    def outline(self) -> Outline | None:
        return outline(self.version.structure, self.progress) if self.version else None

    @property
    def pace(self) -> Pace | None:
        return pace(self.version.structure, self.progress, self.next_depth) if self.version else None

    @property
    def last_pages(self) -> list[str]:
        """The prose of the last two pages, oldest first."""
        pages = (self.last_page.parent, self.last_page) if self.last_page else ()
        return [page.narrative for page in pages if page]

    @cached_property
    def _ancestry(self) -> list[tuple[str, tuple[Fact, ...]]]:
        if self.last_page is None:
            return []
        rows = Page.objects.branch(self.last_page).values_list("summary", "changes")
        return [(summary, changes.canon_added) for summary, changes in rows]

    @property
    def summaries(self) -> list[str]:
        return [summary for summary, _ in self._ancestry]

    @property
    def canon(self) -> list[Fact]:
        return [fact for _, facts in self._ancestry for fact in facts]
