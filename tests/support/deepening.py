"""Long branches, stored directly, where playing them would take minutes."""

from django.db import transaction

from storyarc.craft.world import StateChanges, WorldState
from storyarc.stories.models import Choice, Outcome, Page


@transaction.atomic
def deepen(page, pages, index=0):
    """Add uneventful pages below one of a page's untaken choices, and return the last."""
    choice = page.choices.all()[index]
    for _ in range(pages):
        page = _uneventful_child(page, choice)
        choice = Choice.objects.create(
            story=page.story, source=page, kind=Choice.Kind.OFFERED, text="Row", plan=choice.plan
        )
    return page


def _uneventful_child(parent, choice):
    handed = parent.outcome
    page = Page.objects.create(
        story=parent.story,
        parent=parent,
        choice=choice,
        depth=parent.depth + 1,
        version=handed.version,
        narrative="The river runs.",
        summary=f"Day {parent.depth + 1}.",
        changes=StateChanges(),
        state=WorldState(),
    )
    inherited = {name: getattr(handed, name) for name in ("verdict", "promises", "cast", "version")}
    Outcome.objects.create(page=page, progress=handed.progress.after_page(None), **inherited)
    return page
