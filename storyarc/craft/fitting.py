"""Makes room for entries that must be in a prompt, by shortening the longest of them."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from storyarc.craft.lore import LoreEntry


def fitted(entries: Sequence[LoreEntry], budget: int, price: Callable[[LoreEntry], int]) -> list[LoreEntry]:
    """The entries within the budget. One is dropped only if its share would hold no text at all."""
    kept = []
    for waiting, entry in zip(range(len(entries), 0, -1), sorted(entries, key=price), strict=True):
        if shown := _within(entry, budget // waiting, price):
            budget -= price(shown)
            kept.append(shown)
    return kept


def _within(entry: LoreEntry, share: int, price: Callable[[LoreEntry], int]) -> LoreEntry | None:
    if price(entry) <= share:
        return entry
    length = bisect_right(range(1, len(entry.text)), share, key=lambda length: price(_cut(entry, length)))
    return _cut(entry, length) if length else None


def _cut(entry: LoreEntry, length: int) -> LoreEntry:
    """Each part is cut alike, so that long authored text cannot push out what the story changed."""
    parts = {"authored": entry.authored, "learned": entry.learned, "correction": entry.correction}
    return entry.but(**{part: text[:length] + "…" for part, text in parts.items() if len(text) > length})
