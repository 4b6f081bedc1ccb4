"""Manual recaps."""

import pytest

from storyarc.craft.recap import SortedRecap
from storyarc.engine.actions import ActionRefused
from storyarc.engine.memory.actions import apply_draft, draft_recap
from storyarc.operations.models import Operation
from storyarc.stories.models import Page
from tests.support.playing import settle
from tests.support.remembering import (
    REFUSED,
    end_scene,
    go_on,
    item,
    lore_below,
    memory_calls,
    open_story,
    recap_below,
    scene_ending_at,
    sorting,
    tagged,
    told_below,
)


def drafted(page):
    draft = draft_recap(scene_ending_at(page))
    settle()
    draft.refresh_from_db()
    return draft


def apply_edited(page, developments, *lore):
    draft = drafted(page)
    draft.content = SortedRecap(scene_name="Edited", recap={"developments": developments}, setting_lore=lore)
    draft.save()
    apply_draft(draft, None)
    settle()
    return draft


def test_a_draft_runs_both_stages_each_time_and_touches_nothing(model):
    page = end_scene(model, open_story(model), "Tam rows.", item("Tam", "He limps."))
    model.requests.clear()
    model.always("parse_scene_recap", sorting(item("Tam", "He is a spy.")))
    assert [drafted(page).content.setting_lore[0].content for _ in range(2)] == ["He is a spy."] * 2
    assert memory_calls(model) == ["scene_recap", "parse_scene_recap"] * 2
    assert Operation.objects.filter(label__endswith="manual").count() == 4
    prompt = told_below(model, page)
    assert "He limps." in prompt
    assert "spy" not in prompt


def test_applying_makes_one_new_revision_that_replaces_the_scenes_recap_and_lore(model):
    page = end_scene(model, open_story(model), "Tam rows.", item("Tam", "He limps."))
    apply_draft(apply_edited(page, "Tam swims.", item("Tam", "He is a spy.")), None)
    assert sorted(scene_ending_at(page).recaps.values_list("source", flat=True)) == ["automatic", "manual"]
    prompt = told_below(model, page)
    assert tagged("recap", prompt) == ["Tam swims."]
    assert tagged("lore", prompt) == ["## Tam\nHe is a spy."]


def test_applying_rebuilds_later_scenes_only_when_their_branch_continues(model):
    first = end_scene(model, open_story(model), "Tam rows.")
    left = end_scene(model, first, "Left.", item("Tam", "He limps."))
    end_scene(model, first, "Right.", index=1)
    written = list(Page.objects.order_by("pk").values())
    model.requests.clear()
    apply_edited(first, "Tam swims.")
    assert memory_calls(model) == ["scene_recap", "parse_scene_recap", "running_scene_recap"]
    assert list(Page.objects.order_by("pk").values()) == written
    model.requests.clear()
    below = go_on(model, left)
    assert "In short: Left." in model.calls("page_writer")[0].prompt
    assert memory_calls(model) == ["running_scene_recap"]
    assert recap_below(model, below) == "Tam swims. Left."
    assert "He limps." in lore_below(model, below, "Find Tam")


def test_applied_lore_outlives_a_rebuild_in_a_story_that_learns_none_by_itself(model):
    first = end_scene(model, open_story(model, learns_lore=False))
    second = end_scene(model, first)
    apply_edited(second, "Tam rows.", item("Tam", "He limps."))
    apply_edited(first, "The ferry leaves.")
    assert "He limps." in lore_below(model, go_on(model, second))


def test_a_draft_that_could_not_be_written_cannot_be_applied(model):
    page = end_scene(model, open_story(model))
    model.next("scene_recap", REFUSED)
    with pytest.raises(ActionRefused, match="not written"):
        apply_draft(drafted(page), None)
