"""Steering a story's memory. The model echoes what it is sent, so a page's words show wherever they went."""

import re

from benchmarks.provider import HttpError
from storyarc.engine import actions
from storyarc.engine.models import Job
from storyarc.memory.models import Scene
from storyarc.memory.recollection import Recollection
from storyarc.stories.models import Page, Story
from tests.support.model import CONCLUDED
from tests.support.playing import act, settle, wait_until
from tests.support.steering import QUIET_PAGE, exactly, start, told, turn
from tests.support.values import QUIET_ANALYSIS

REFUSED = HttpError(403, {"error": {"message": "Not today."}})


def material(call):
    return call.body["messages"][1]["content"]


def tagged(tag, text):
    """What stands inside each such tag."""
    return [found.strip() for found in re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", text, re.DOTALL)]


def numbered_in(call):
    return re.findall(r"^\d+\. (.*)", material(call), re.MULTILINE)


def pages_in(call):
    return [int(number) for number in re.findall(r'<page number="(\d+)"', call.prompt)]


def item(name, content, **fields):
    return {"type": "character", "name": name, "content": content} | fields


def extracting(call, usual):
    lines = [page.splitlines()[-1] for page in tagged("page", material(call))]
    return exactly({"chronological_items": [{"content": line} for line in lines]})


def sorting(*lore):
    def reply(call, usual):
        events = " ".join(re.findall(r"^p\d+ event: (.*)", material(call), re.MULTILINE))
        return exactly({"scene_name": "Scene", "recap": {"developments": events}, "setting_lore": lore})

    return reply


def merging(call, usual):
    return exactly({"merges": [{"text": news} for news in tagged("new", material(call))]})


def combining(call, usual):
    parts = [*tagged("recap_so_far", material(call)), *tagged("new_scene", material(call))]
    return exactly({"running_recap": " ".join(parts)})


def saying(text):
    return {"narrative": text, "summary": f"In short: {text}"}


def open_story(model, text="The ferry waits.", *, open_ended=False, **switches):
    """The opening of a story that has closed no scene yet."""
    model.always("auto_scene_break", exactly({}))
    model.always("scene_recap", extracting)
    model.always("parse_scene_recap", sorting())
    model.always("lorebook_entry_merge", merging)
    model.always("running_scene_recap", combining)
    opening = start(model, (4, 4, 4), 80, wrote=saying(text), open_ended=open_ended)
    switch(opening, **switches)
    return opening


def switch(page, **switches):
    Story.objects.filter(pk=page.story_id).update(**switches)


def go_on(model, page, text="The river runs.", index=0):
    return turn(model, page, index, wrote=saying(text))


def end_scene(model, page, text="The river runs.", *lore, index=0):
    """A page that concludes a beat, and so closes a scene that reveals this lore."""
    if lore:
        model.next("parse_scene_recap", sorting(*lore))
    return turn(model, page, index, found=CONCLUDED, wrote=saying(text))


def hurry_on(model, page, text, index=0):
    """A page that closes a scene, as soon as it has its outcome and while other work is under way."""
    model.next("analyst", exactly(QUIET_ANALYSIS | CONCLUDED))
    model.next("page_writer", exactly(QUIET_PAGE | saying(text)))
    actions.take(choice := page.choices.all()[index])
    return wait_until(Page.objects.filter(choice=choice, outcome__isnull=False).first)


def told_below(model, page, action="Look for Tam"):
    """What the writer is told for a new page below this one."""
    act(page, action)
    return told(model, "page_writer")


def recap_below(model, page):
    return " ".join(tagged("recap", told_below(model, page)))


def lore_below(model, page, action="Look for Tam"):
    return " ".join(tagged("lore", told_below(model, page, action)))


def recollection(page):
    settle()
    return Recollection.at(Story.objects.get(pk=page.story_id), page)


def scenes_at(page):
    return [(r.scene.first_depth, r.scene.last_depth, r.scene.reason) for r in recollection(page).scenes]


def scene_ending_at(page):
    return Scene.objects.get(last_page=page)


def remembering_jobs():
    return list(Job.objects.filter(kind=Job.Kind.REMEMBER).order_by("created_at"))


def memory_calls(model):
    return [call.name for call in model.requests if re.search("scene|lore", call.name)]


def attach(page, name, content, **fields):
    """An authored entry, in a lorebook of the page's story."""
    book, _ = page.story.lorebooks.get_or_create(name="River")
    return book.entries.create(name=name, content=content, **{"type": "character", "keys": name} | fields)
