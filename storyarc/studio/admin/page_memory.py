"""What an author does to memory from a page: closing scenes, and correcting what the branch has learned."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.views.decorators.http import require_safe

from storyarc.craft.lorebook import Lore
from storyarc.engine.actions import ActionRefused
from storyarc.engine.memory import actions
from storyarc.engine.models import Job
from storyarc.memory.recollection import Recollection
from storyarc.stories.models import Page
from storyarc.studio.admin.buttons import HasButtons
from storyarc.studio.forms.memory import LONGEST_CORRECTION, CorrectionForm
from storyarc.studio.known import entries_of, mentioning
from storyarc.studio.templatetags.studio import admin_url

ENTRIES_A_SHEET = 25
DONE = {"correct": "is corrected", "hide": "is hidden", "lift": "stands again"}


def _sheet(request: HttpRequest, lore: Lore) -> dict[str, Any]:
    entries = mentioning(entries_of(lore), request.GET.get("q", ""))
    sheet = Paginator(entries, ENTRIES_A_SHEET).get_page(request.GET.get("p"))
    return {"sheet": sheet, "entries": [(entry, lore.learned.get(entry.uid)) for entry in sheet]}


def _correct(page: Page, form: CorrectionForm, author: User) -> str:
    if not form.is_valid():
        raise ActionRefused(" ".join(str(error) for errors in form.errors.values() for error in errors))
    uid, change, text = (form.cleaned_data[name] for name in ("uid", "change", "text"))
    entry = Recollection.at(page.story, page).lore.get(uid)
    if entry is None:
        raise ActionRefused("This branch no longer knows that entry.")
    page.corrections.create(uid=uid, text=text, hidden=change == "hide", author=author)
    return f"What was learned about {entry.name} {DONE[change]}, from this page down."


class PageMemory(HasButtons):
    buttons = {
        "close_scene": "memory.add_scene",
        "find_scenes": "memory.add_scene",
        "correct": "memory.add_correction",
    }

    def get_urls(self) -> list[URLPattern]:
        return [self.route("memory", require_safe(self.memory)), *super().get_urls()]

    def memory(self, request: HttpRequest, pk: int) -> HttpResponse:
        page = self.permitted_row(request, pk, "memory.view_scene")
        recollection = Recollection.at(page.story, page)
        context = {
            "title": f"Memory at page {page.depth}",
            "recollection": recollection,
            "uncombined": [
                r for r in recollection.scenes if r.scene.last_depth > recollection.combined_through
            ],
            "longest_correction": LONGEST_CORRECTION,
        }
        return self.screen(request, page, "studio/memory.html", context | _sheet(request, recollection.lore))

    def close_scene(self, request: HttpRequest, page: Page) -> HttpResponse | None:
        scene = actions.close_scene(page)
        self.message_user(request, f"The scene of {scene} is closed, and will be remembered.")
        return redirect(admin_url(scene)) if request.user.has_perm("memory.view_scene") else None

    def find_scenes(self, request: HttpRequest, page: Page) -> None:
        if holding := actions.scene_holding(page):
            raise ActionRefused(f"This page is already in the scene of {holding}.")
        if actions.find_scenes(page).status == Job.Status.DONE:
            raise ActionRefused("These pages have been searched already. You can close a scene by hand.")
        self.message_user(request, "The scenes are being found. They will show among the story's scenes.")

    def correct(self, request: HttpRequest, page: Page) -> HttpResponse:
        try:
            messages.success(request, _correct(page, CorrectionForm(request.POST), cast(User, request.user)))
        except ActionRefused as refusal:
            messages.error(request, str(refusal))
        return redirect(f"{admin_url(page, 'memory')}?{request.GET.urlencode()}")
