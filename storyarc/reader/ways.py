"""The ways on, across and back from a page. Each takes one query, at any depth."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Count, F, Q

from storyarc.stories.models import Choice, Page

MOST_FORKS = 6


def choices_of(page: Page) -> Sequence[Any]:
    """Those offered, then those typed. A retake is reached from the page that it retakes."""
    choices = page.choices.exclude(kind=Choice.Kind.RETAKE)
    return list(choices.values("id", "kind", "text", page_id=F("page")))


def takes_of(choice: Choice) -> Sequence[Any]:
    """Every take of the choice's action, the first one first."""
    takes = Choice.objects.filter(story=choice.story_id, source=choice.source_id, text=choice.text)
    return list(takes.values("id", page_id=F("page")))


def forks_before(page: Page) -> Sequence[Any]:
    """Earlier pages that still have an untaken choice, spread over the branch from first to last."""
    untaken = Count("choices", filter=Q(choices__kind=Choice.Kind.OFFERED, choices__page=None))
    pages = Page.objects.branch(page).values("id", "depth", "summary")
    forks = list(pages.annotate(untaken=untaken).filter(untaken__gt=0).order_by("depth"))
    if len(forks) <= MOST_FORKS:
        return forks
    return [forks[step * (len(forks) - 1) // (MOST_FORKS - 1)] for step in range(MOST_FORKS)]
