"""Picks the canon and the old scenes that a page needs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from itertools import chain

from storyarc.craft.cast import is_named
from storyarc.craft.terms import kindred, terms
from storyarc.craft.world import Fact

# All that the recent pages share with a text counts for at most this much of one unique word in the focus.
RECENT_WEIGHT = 1 / 3
KINDRED_WEIGHT = 1 / 2
# A word is rare while no more than this share of the texts have it, or no more than two of them.
RARE_SHARE = 0.1

Worded = Sequence[frozenset[str]]  # the terms of each text


def pick_canon(
    canon: Sequence[Fact],
    *,
    focus: str,
    recent: str,
    names: Sequence[str],
    budget: int,
    cost: Callable[[str], int],
) -> tuple[Fact, ...]:
    """The facts that fit, in story order.

    First come those about whoever is named, then those that share rare words with the focus (the plan
    and the action) or the recent pages, then the newest.
    """
    texts = [str(fact) for fact in canon]
    costs = [cost(text) for text in texts]
    if sum(costs) <= budget:
        return tuple(canon)
    ranked = _ranked([terms(text) for text in texts], focus, recent)
    named = {who for who in {fact.character for fact in canon} if who and is_named(who, names)}
    first = [place for place in ranked if canon[place].character in named]
    if sum(costs[place] for place in first) > budget:
        # They cannot all be shown anyway, so they must not crowd out what the action is about.
        first = _fitting(first, costs, (budget + 1) // 2)
    return tuple(canon[place] for place in sorted(_fitting(dict.fromkeys(first + ranked), costs, budget)))


def recall(texts: Sequence[str], *, focus: str, recent: str, most: int) -> list[int]:
    """The places, ascending, of the texts that best share rare words with the focus."""
    return sorted(reminders([terms(text) for text in texts], focus, recent)[: max(0, most)])


def reminders(worded: Worded, focus: str, recent: str = "") -> list[int]:
    """The places of the texts that share a rare word with the focus, the most relevant first."""
    shared = _shared(worded, terms(focus))
    counts = Counter(chain.from_iterable(shared))
    rare = {term for term, count in counts.items() if count <= max(2, RARE_SHARE * len(worded))}
    return [place for place in _ranked(worded, focus, recent) if shared[place] & rare] if rare else []


def _shared(worded: Worded, wanted: Set[str]) -> Worded:
    return [words & wanted for words in worded]


def _ranked(worded: Worded, focus: str, recent: str) -> list[int]:
    """Places, the most relevant first, and the newest first among equals."""
    kin = kindred(terms(focus), set(chain.from_iterable(worded)))
    direct, related, lately = (
        _rarities(_shared(worded, each)) for each in (terms(focus), kin, terms(recent))
    )
    # Pages are long and share something with nearly everything, so their sum is scaled down.
    scale = RECENT_WEIGHT / max([1.0, *lately])
    scores = [a + KINDRED_WEIGHT * b + scale * c for a, b, c in zip(direct, related, lately, strict=True)]
    return sorted(range(len(worded)), key=lambda place: (scores[place], place), reverse=True)


def _rarities(shared: Worded) -> list[float]:
    """For each text, the sum over its shared words, of which one that no other text has counts 1."""
    counts = Counter(chain.from_iterable(shared))
    weights = {term: math.log(1 + len(shared) / n, 1 + len(shared)) ** 2 for term, n in counts.items()}
    return [math.fsum(map(weights.__getitem__, words)) for words in shared]


def _fitting(places: Iterable[int], costs: Sequence[int], budget: int) -> list[int]:
    picked = []
    for place in places:
        if costs[place] <= budget:
            budget -= costs[place]
            picked.append(place)
    return picked
