"""A reader reaches only the rows of their own stories. Anyone else's do not exist."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from storyarc.stories.models import Choice, Page, Story


def own_choice(request: HttpRequest, choice_id: int) -> Choice:
    choices = Choice.objects.filter(story__in=Story.objects.of(request.user))
    return get_object_or_404(choices, pk=choice_id)


def own_page(request: HttpRequest, page_id: int) -> Page:
    pages = Page.objects.filter(story__in=Story.objects.of(request.user))
    return get_object_or_404(pages.select_related("story", "choice").defer("changes", "state"), pk=page_id)
