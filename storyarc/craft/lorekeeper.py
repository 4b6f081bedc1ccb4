"""Picks the canon and the old scenes that a page needs."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from storyarc.craft.cast import is_named
from storyarc.craft.terms import terms
from storyarc.craft.world import Fact

# All that the recent pages share with a text counts for at most this much of one unique word in the focus.
RECENT_WEIGHT = 1 / 3
# A word is rare while no more than this share of the scenes have it, or no more than two of them.
RARE_SHARE = 0.1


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
    ranked = _ranked(_shared(texts, focus), _shared(texts, recent))
    named = {who for who in {fact.character for fact in canon} if who and is_named(who, names)}
    first = [place for place in ranked if canon[place].character in named]
    if sum(costs[place] for place in first) > budget:
        # They cannot all be shown anyway, so they must not crowd out what the action is about.
        first = _fitting(first, costs, (budget + 1) // 2)
    return tuple(canon[place] for place in sorted(_fitting(dict.fromkeys(first + ranked), costs, budget)))


def recall(texts: Sequence[str], *, focus: str, recent: str, most: int) -> list[int]:
    """The places, ascending, of the texts that best share rare words with the focus."""
    shared = _shared(texts, focus)
    counts = Counter(chain.from_iterable(shared))
    rare = {term for term, count in counts.items() if count <= max(2, RARE_SHARE * len(texts))}
    ranked = _ranked(shared, _shared(texts, recent))
    return sorted([place for place in ranked if shared[place] & rare][: max(0, most)])


def _shared(texts: Sequence[str], other: str) -> list[frozenset[str]]:
    wanted = terms(other)
    return [terms(text) & wanted for text in texts]


def _ranked(with_focus: Sequence[frozenset[str]], with_recent: Sequence[frozenset[str]]) -> list[int]:
    """Places, the most relevant first, and the newest first among equals."""
    focus, recent = _rarities(with_focus), _rarities(with_recent)
    # Pages are long and share something with nearly everything, so their sum is scaled down.
    scale = RECENT_WEIGHT / max([1.0, *recent])
    return sorted(range(len(focus)), key=lambda at: (focus[at] + scale * recent[at], at), reverse=True)


def _rarities(shared: Sequence[frozenset[str]]) -> list[float]:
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
