"""A scene's recap in two stages, one that extracts and one that sorts, and the running recap."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal

from pydantic import Field

from storyarc.craft.values import LOWER, Reply, Text, UnusableReply, clamp, distinct, known_ids, sized

FALLBACK_ENTRY_TYPE = "lore"
MOST_KEYWORDS = 8

ItemType = Annotated[Literal["event", "entity_mention", "setting_detail", "quote", "tone_shift"], LOWER]


class ChronologicalItem(Reply):
    page: int = 0
    type: ItemType = "event"
    content: Text = Field(description="who, and what")


class Extraction(Reply):
    chronological_items: tuple[ChronologicalItem, ...] = Field(min_length=1)


class RecapText(Reply):
    developments: Text = Field(description="what happened and what it changed, in order")
    tone: str = Field("", description="a few words")
    pending: str = Field("", description="what is left open")

    def __str__(self) -> str:
        return f"{self.developments} Still open: {self.pending}" if self.pending else self.developments


class LoreItem(Reply):
    type: str = FALLBACK_ENTRY_TYPE
    name: Text
    content: Text
    keywords: tuple[str, ...] = Field(
        (),
        description="other names for it, and words that should call it up",
        json_schema_extra=sized(0, MOST_KEYWORDS),
    )
    uid: str | None = Field(None, description="of the known entry that this certainly is; else null")


class SortedRecap(Reply):
    scene_name: Text
    recap: RecapText
    setting_lore: tuple[LoreItem, ...] = ()


class RecapCheck(Reply):
    reasoning: str = Field("", description="one sentence")
    verdict: Annotated[Literal["recap", "refusal", "continuation", "other"], LOWER]


class RunningRecap(Reply):
    running_recap: Text


def clean_extraction(extraction: Extraction, pages: range) -> Extraction:
    items = (item.but(page=clamp(item.page, pages[0], pages[-1])) for item in extraction.chronological_items)
    return extraction.but(chronological_items=tuple(items))


def entry_type(named: str, types: Sequence[str]) -> str:
    fallback = FALLBACK_ENTRY_TYPE if FALLBACK_ENTRY_TYPE in types or not types else types[0]
    return next(iter(known_ids([named], types)), fallback)


def clean_recap(recap: SortedRecap, shown_uids: Collection[str], types: Sequence[str]) -> SortedRecap:
    """Drops a uid that was not in the prompt, and files an unknown type under a known one."""
    items = (
        item.but(
            type=entry_type(item.type, types),
            keywords=tuple(distinct(item.keywords, str)[:MOST_KEYWORDS]),
            uid=next(iter(known_ids([item.uid or ""], shown_uids)), None),
        )
        for item in recap.setting_lore
    )
    return recap.but(setting_lore=tuple(items))


def from_summaries(summaries: Sequence[str], pages: range) -> SortedRecap:
    """What stands in for a recap that failed for good."""
    name = f"Pages {pages[0]} to {pages[-1]}" if len(pages) > 1 else f"Page {pages[0]}"
    return SortedRecap(scene_name=name, recap=RecapText(developments=" ".join(summaries).strip() or name))


def require_within(tokens: int, budget: int) -> None:
    if tokens > budget:
        raise UnusableReply(f"the text is too long; cut it to {int(75 * budget / tokens)}% of its length")
