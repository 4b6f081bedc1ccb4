"""The words of a text that say what it is about, each in one form."""

from collections.abc import Iterable, Set
from functools import lru_cache

import regex
from Stemmer import Stemmer

from storyarc.craft.english import BASE_FORMS, STOP_WORDS
from storyarc.craft.keys import UNSPACED, folded

UNSPACED_RUN = regex.compile(rf"[{UNSPACED}]+")
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:'\p{L}+)?")
LONE_KANJI = regex.compile(r"(?<!\p{Han})\p{Han}(?!\p{Han})")
JAPANESE_GRAMMAR = regex.compile(r"\p{Hiragana}{1,2}")
# What the stemmer leaves on: "burial", "smuggler", "wooden", "salty".
ENDING = regex.compile(r"(?<=.{4})(?:al|er|or|en|ish|less|i|e)$")
DOUBLED = regex.compile(r"(?<=.{2}([bdgmnpt]))\1$")
LONGEST_REMEMBERED = 2_000
SHORTEST_HEAD, SHORTEST_TAIL = 4, 3


def terms(text: str) -> frozenset[str]:
    # Facts and recaps come back on every click. Whole pages do not, and would only fill the cache.
    return _remembered_terms(text) if len(text) <= LONGEST_REMEMBERED else _terms(text)


def _terms(text: str) -> frozenset[str]:
    form = folded(text)
    pieces = {piece for run in UNSPACED_RUN.findall(form) for piece in _pieces(run)}
    words = {
        word.partition("'")[0] for word in WORD.findall(UNSPACED_RUN.sub(" ", form)) if word[-2:] != "'t"
    }
    return frozenset(pieces | {root(word) for word in words - STOP_WORDS})


_remembered_terms = lru_cache(maxsize=16_384)(_terms)


def _pieces(run: str) -> list[str]:
    """Without a dictionary, each pair of characters stands in for a word."""
    pairs = [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    return [pair for pair in pairs if not JAPANESE_GRAMMAR.fullmatch(pair)] + LONE_KANJI.findall(run)


@lru_cache(maxsize=32_768)
def root(word: str) -> str:
    # A stemmer must not be shared among threads, and without a cache of its own is cheap to make.
    stem: str = Stemmer("english", 0).stemWord(BASE_FORMS.get(word, word))
    return DOUBLED.sub("", ENDING.sub("", stem))


def kindred(wanted: Set[str], vocabulary: Iterable[str]) -> set[str]:
    """The other terms that begin a wanted compound, or that a wanted term begins ("pawn", "pawnbroker")."""
    by_head: dict[str, list[str]] = {}
    for term in wanted:
        by_head.setdefault(term[:SHORTEST_HEAD], []).append(term)
    pairs = ((term, other) for term in vocabulary for other in by_head.get(term[:SHORTEST_HEAD], ()))
    return {term for term, other in pairs if _begins(term, other) or _begins(other, term)} - wanted


def _begins(head: str, compound: str) -> bool:
    return compound.startswith(head) and len(compound) - len(head) >= SHORTEST_TAIL
