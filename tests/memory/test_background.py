"""Memory runs behind the reader, and in order."""

import pytest

from storyarc.engine import actions
from storyarc.operations.models import Connection, Operation
from storyarc.stories.models import Page
from tests.support.playing import settle, wait_until
from tests.support.remembering import (
    end_scene,
    hurry_on,
    item,
    memory_calls,
    open_story,
    pages_in,
    recap_below,
    sorting,
    tagged,
)
from tests.support.steering import told

PIPELINE = ["scene_recap", "parse_scene_recap", "running_scene_recap"]


@pytest.mark.parametrize("held", PIPELINE)
def test_no_page_waits_for_memory_and_nothing_is_missing_meanwhile(model, held):
    page, hold = open_story(model, "Day 1."), model.hold(held)
    page = hurry_on(model, page, "Day 2.")
    wait_until(lambda: model.calls(held))
    for day in (3, 4, 5):
        page = hurry_on(model, page, f"Day {day}.")
    [so_far] = tagged("story_so_far", told(model, "page_writer"))
    assert so_far.splitlines() == [f"- In short: Day {day}." for day in (1, 2, 3, 4)]
    hold.set()
    settle()
    assert memory_calls(model) == PIPELINE * 4
    assert recap_below(model, page) == "Day 1. Day 2. Day 3. Day 4. Day 5."


def test_the_running_recap_waits_for_the_scenes_lore(model):
    page = end_scene(model, open_story(model), "Tam is taken.", item("Tam", "He is in prison."))
    model.requests.clear()
    model.next("parse_scene_recap", sorting(item("Tam", "He is free.")))
    end_scene(model, page)
    assert memory_calls(model)[2:] == ["lorebook_entry_merge", "running_scene_recap"]


def test_different_branches_and_stories_are_remembered_side_by_side(model):
    opening, other = open_story(model), open_story(model)
    model.hold("scene_recap")
    for page, index in ((opening, 0), (opening, 1), (other, 0)):
        hurry_on(model, page, "Tam rows.", index)
    wait_until(lambda: len(model.calls("scene_recap")) == 3)
    assert [(pages_in(call), call.ended.is_set()) for call in model.calls("scene_recap")] == [
        ([1, 2], False)
    ] * 3


def test_on_one_slot_a_waiting_reader_displaces_a_memory_call(model):
    opening, extractor = open_story(model), model.hold("scene_recap")
    Connection.objects.update(parallel_calls=1)
    page = hurry_on(model, opening, "Tam rows.")
    wait_until(lambda: model.calls("scene_recap"))
    choice = actions.type_action(page, "Swim for it")
    wait_until(Page.objects.filter(choice=choice).exists)
    wait_until(model.calls("scene_recap")[0].ended.is_set)
    extractor.set()
    settle()
    outcomes = [attempt.outcome for attempt in Operation.objects.get(type="scene_recap").attempts.all()]
    assert (outcomes[0], outcomes[-1]) == ("interrupted", "accepted")
    assert recap_below(model, page) == "The ferry waits. Tam rows."
