"""Picks the canon that a scene needs, within a budget."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

from storyarc.craft.cast import is_named
from storyarc.craft.values import normalised
from storyarc.craft.world import Fact

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
FOCUS_WEIGHT = 3


def terms(text: str) -> set[str]:
    form = normalised(text)
    pairs = {run[at : at + 2] for run in UNSPACED.findall(form) for at in range(max(1, len(run) - 1))}
    return pairs | set(UNSPACED.sub(" ", form).split())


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
    costs = [cost(str(fact)) for fact in canon]
    if sum(costs) <= budget:
        return tuple(canon)
    scores = _relevance(canon, terms(focus), terms(recent))
    named = [is_named(fact.character or "", names) for fact in canon]
    picked = []
    for place in sorted(range(len(canon)), key=lambda at: (named[at], scores[at], at), reverse=True):
        if costs[place] <= budget:
            budget -= costs[place]
            picked.append(place)
    return tuple(canon[place] for place in sorted(picked))


def _relevance(canon: Sequence[Fact], focus: set[str], recent: set[str]) -> list[float]:
    worded = [terms(str(fact)) for fact in canon]
    counts = Counter(term for words in worded for term in words)

    def rarity(shared: set[str]) -> float:
        return sum(math.log(len(canon) / counts[term]) ** 2 for term in shared)

    return [FOCUS_WEIGHT * rarity(words & focus) + rarity(words & recent) for words in worded]
