"""Finds a lorebook's plain keys in a text, all in one pass."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex
from ahocorasick_rs import AhoCorasick

# These put no spaces between words. Korean has spaces, but joins its particles to the noun.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Myanmar}\p{Khmer}\p{Tibetan}"
INSIDE_A_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}_]--[{UNSPACED}\p{{Variation_Selector}}]]{{2}}")


class Key(NamedTuple):
    text: str
    case_sensitive: bool = False
    whole_words: bool = True


def folded(text: str, case_sensitive: bool = False) -> str:
    """The form in which keys and text are compared. Unlike a name's, it keeps its symbols."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode()).replace("’", "'")
    return " ".join((text if case_sensitive else text.casefold()).split())


def plain_key(text: str, *, case_sensitive: bool = False, whole_words: bool = True) -> Key:
    return Key(folded(text, case_sensitive), case_sensitive, whole_words)


def is_whole(text: str, start: int, end: int) -> bool:
    return not any(edge and INSIDE_A_WORD.match(text, edge - 1) for edge in (start, end))


class KeyFinder:
    def __init__(self, keys: Iterable[Key]) -> None:
        by_case: dict[bool, list[Key]] = {}
        for key in dict.fromkeys(keys):
            if key.text:
                by_case.setdefault(key.case_sensitive, []).append(key)
        self._automata = [(group, AhoCorasick([key.text for key in group])) for group in by_case.values()]

    def find(self, text: str) -> Iterator[Key]:
        for keys, automaton in self._automata:
            form = folded(text, keys[0].case_sensitive)
            for place, start, end in automaton.find_matches_as_indexes(form, overlapping=True):
                if not keys[place].whole_words or is_whole(form, start, end):
                    yield keys[place]
