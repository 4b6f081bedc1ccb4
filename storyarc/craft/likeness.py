"""Whether two lorebook entries might be about the same thing."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from rapidfuzz import fuzz

from storyarc.craft.keys import folded, is_whole
from storyarc.craft.terms import terms
from storyarc.craft.values import normalised

ARTICLES = ("the", "a", "an")
# Sharing one of these makes no two names alike.
TITLES = terms("old young little great sir lady lord mr mrs ms miss dr captain master king queen saint")
NEARLY_THE_SAME = 80


@lru_cache(maxsize=8_192)
def name_form(name: str) -> str:
    """A name without its case, Unicode form, punctuation or leading article."""
    return _without_article(normalised(name))


def _without_article(form: str) -> str:
    first, _, rest = form.partition(" ")
    return rest if rest and first in ARTICLES else form


@dataclass(frozen=True, slots=True)
class Profile:
    names: frozenset[str]
    name_words: frozenset[str]
    keywords: frozenset[str]
    text: str

    @classmethod
    def of(cls, names: Iterable[str], keywords: Iterable[str], text: str) -> Self:
        forms = _forms(names)
        words = frozenset(word for form in forms for word in terms(form))
        return cls(forms, words - TITLES, _forms(keywords), folded(text))


def _forms(phrases: Iterable[str]) -> frozenset[str]:
    return frozenset(_without_article(folded(phrase)) for phrase in phrases) - {""}


def likeness(one: Profile, other: Profile) -> float:
    """Zero for things that have nothing in common. Names count for more than keywords and mentions."""
    return (
        4 * _spelling(one, other)
        + 3 * _overlap(one.name_words, other.name_words)
        + 2 * _overlap(one.keywords, other.keywords)
        + 2 * bool(one.names & other.keywords or one.keywords & other.names)
        + _mentions(one.text, other.names)
        + _mentions(other.text, one.names)
    )


def _spelling(one: Profile, other: Profile) -> float:
    ratios = [fuzz.ratio(a, b, score_cutoff=NEARLY_THE_SAME) for a in one.names for b in other.names]
    return max(ratios, default=0) / 100


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 0 if one.isdisjoint(other) else len(one & other) / len(one | other)


def _mentions(text: str, names: Iterable[str]) -> bool:
    for name in names:
        at = -1
        while (at := text.find(name, at + 1)) >= 0:
            if is_whole(text, at, at + len(name)):
                return True
    return False
