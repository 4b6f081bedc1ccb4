"""The entries that a branch knows, as authors find them: by name."""

from collections import Counter

from storyarc.craft.lore import LoreEntry
from storyarc.craft.lorebook import Lore


def entries_of(lore: Lore) -> list[LoreEntry]:
    """Those that the branch has learned about come first, then the rest, each by name."""
    entries = filter(None, map(lore.get, lore.authored.entries | lore.learned))
    return sorted(entries, key=lambda entry: (entry.uid not in lore.learned, entry.name.casefold()))


def mentioning(entries: list[LoreEntry], words: str) -> list[LoreEntry]:
    sought = words.strip().casefold()
    return [e for e in entries if sought in "\n".join((e.name, *e.aliases, e.text)).casefold()]


def _plain(name: str) -> str:
    return " ".join(name.split()).casefold()


class EntryNames:
    """A different name for each entry. Namesakes are told apart by their type, and then by a number."""

    def __init__(self, lore: Lore) -> None:
        entries = entries_of(lore)
        bearers = Counter(_plain(entry.name) for entry in entries)
        self.by_uid: dict[str, str] = {}
        self._uids: dict[str, str] = {}
        for entry in entries:
            is_alone = bearers[_plain(entry.name)] == 1
            self._add(entry.uid, entry.name if is_alone else f"{entry.name} ({entry.type or 'no type'})")

    def _add(self, uid: str, name: str) -> None:
        unique, number = name, 1
        while _plain(unique) in self._uids:
            number += 1
            unique = f"{name} {number}"
        self.by_uid[uid], self._uids[_plain(unique)] = " ".join(unique.split()), uid

    def uid_of(self, name: str) -> str | None:
        return self._uids.get(_plain(name)) if name else None
