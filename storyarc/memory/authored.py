"""The index of a story's authored entries, built once in each process and again when they change."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Sequence

from django.db.models import Count, Sum

from storyarc.craft.lorebook import LoreIndex
from storyarc.memory.models.lorebook import AuthoredEntry
from storyarc.stories.models import Story

# Each lorebook's id, number of entries and sum of stamps. Stories with the same lorebooks share an index.
Fingerprint = frozenset[tuple[int, int, int]]

MOST_BYTES = 100_000_000
BYTES_AN_INDEX, BYTES_AN_ENTRY = 100_000, 4_000  # roughly, besides the text


class IndexCache:
    """Drops the least recently used when it is full, but keeps the newest whatever its size."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._kept: OrderedDict[Fingerprint, tuple[LoreIndex, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, fingerprint: Fingerprint) -> LoreIndex | None:
        with self._lock:
            if fingerprint not in self._kept:
                return None
            self._kept.move_to_end(fingerprint)
            return self._kept[fingerprint][0]

    def put(self, fingerprint: Fingerprint, index: LoreIndex) -> None:
        size = BYTES_AN_INDEX + sum(BYTES_AN_ENTRY + len(entry.authored) for entry in index.entries.values())
        with self._lock:
            self._kept[fingerprint] = index, size
            while len(self._kept) > 1 and sum(held for _, held in self._kept.values()) > self._most_bytes:
                self._kept.popitem(last=False)


_NO_ENTRIES = LoreIndex([])
_cache = IndexCache(MOST_BYTES)
_building = threading.Lock()


def authored_index(story: Story) -> LoreIndex:
    entries = AuthoredEntry.objects.filter(lorebook__stories=story)
    fingerprint = frozenset(entries.values_list("lorebook").annotate(Count("stamp"), Sum("stamp")))
    if not fingerprint:
        return _NO_ENTRIES
    if index := _cache.get(fingerprint):
        return index
    # Readers who click together after an edit wait for one build, rather than each making their own.
    with _building:
        return _cache.get(fingerprint) or _build(list(entries.order_by("pk")))


def _build(rows: Sequence[AuthoredEntry]) -> LoreIndex:
    index = LoreIndex([row.as_entry() for row in rows])
    # Filed under what was read, which an edit may have changed since the first query.
    _cache.put(_fingerprint(rows), index)
    return index


def _fingerprint(rows: Sequence[AuthoredEntry]) -> Fingerprint:
    counts = Counter(row.lorebook_id for row in rows)
    sums = Counter[int]()
    for row in rows:
        sums[row.lorebook_id] += row.stamp
    return frozenset((lorebook, count, sums[lorebook]) for lorebook, count in counts.items())
