"""Each branch remembers its own pages, and no others."""

from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from storyarc.engine import actions
from storyarc.engine.memory.actions import apply_draft, draft_recap, find_scenes
from storyarc.engine.models import Job
from storyarc.engine.past import remembered
from storyarc.llm.tokens import estimate_tokens
from storyarc.memory.models import Correction
from storyarc.operations.models import Connection, Operation, Preset
from storyarc.operations.recipes import recipe_for
from storyarc.stories.branch import Branch
from tests.support.deepening import deepen
from tests.support.playing import page_of, settle
from tests.support.remembering import (
    attach,
    end_scene,
    go_on,
    item,
    open_story,
    pages_in,
    recap_below,
    recollection,
    saying,
    scene_ending_at,
    scenes_at,
    sorting,
    tagged,
    told_below,
)
from tests.support.steering import QUIET_PAGE, exactly


def was_sent(model, word):
    return any(word in call.prompt for call in model.requests)


def test_a_character_who_dies_on_one_branch_is_alive_on_its_sibling(model):
    fork = end_scene(model, open_story(model), "Tam rows.", item("Tam", "He is alive."))
    dead = told_below(model, end_scene(model, fork, "Tam drowns.", item("Tam", "He is dead, drowned.")))
    assert tagged("lore", dead) == ["## Tam\nHe is dead, drowned."]
    assert tagged("recap", dead) == ["The ferry waits. Tam rows. Tam drowns."]
    model.requests.clear()
    alive = told_below(model, end_scene(model, fork, "Tam sings.", index=1))
    assert tagged("lore", alive) == ["## Tam\nHe is alive."]
    assert tagged("recap", alive) == ["The ferry waits. Tam rows. Tam sings."]
    assert not was_sent(model, "drown")


def test_the_other_take_of_a_page_reaches_no_recap_on_this_branch(model):
    first_take = end_scene(model, open_story(model), "Tam drowns.", item("Tam", "He drowned."))
    model.requests.clear()
    model.next("page_writer", exactly(QUIET_PAGE | saying("Tam swims.")))
    page = end_scene(model, page_of(actions.retake(first_take)), "You land.")
    assert recap_below(model, page) == "The ferry waits. Tam swims. You land."
    assert not was_sent(model, "drown")


def test_a_branch_that_starts_inside_a_recapped_scene_gets_no_events_from_after_the_fork(model):
    fork = go_on(model, open_story(model), "Tam rows.")
    end_scene(model, go_on(model, fork, "Tam drowns."), "You mourn.", item("Tam", "He drowned."))
    model.requests.clear()
    page = end_scene(model, fork, "You land.", index=1)
    assert scenes_at(page) == [(1, 3, "beat")]
    assert recap_below(model, page) == "The ferry waits. Tam rows. You land."
    assert not was_sent(model, "drown")
    assert not was_sent(model, "mourn")


def test_a_scene_that_branches_share_is_processed_once(model):
    fork = end_scene(model, open_story(model), "Tam rows.")
    for index in range(2):
        end_scene(model, fork, index=index)
    assert [pages_in(call) for call in model.calls("scene_recap")] == [[1, 2], [3], [3]]
    assert len(model.calls("running_scene_recap")) == 3


def test_an_old_scene_returns_when_the_action_shares_a_rare_word_with_it(model):
    opening = open_story(model, "You bury an astrolabe.")
    model.always("running_scene_recap", exactly({"running_recap": "Much has happened."}))
    page = end_scene(model, end_scene(model, opening), "Years pass.")
    assert "You bury an astrolabe." in told_below(model, page, "Dig up the astrolabe")
    assert "astrolabe" not in told_below(model, page, "Sleep")


def test_the_prompt_stays_within_the_context_when_recap_and_lore_outgrow_it(model):
    Preset.objects.filter(name="standard").update(is_site_preset=True)
    opening = open_story(model)
    for number in range(40):
        attach(opening, f"Law {number}", "The river takes its toll. " * 20, constant=True)
    model.next("running_scene_recap", exactly({"running_recap": "Much has happened here.\n" * 140}))
    page = end_scene(model, opening, "The rope snaps.")
    roomy = told_below(model, page, "Row on")
    context = estimate_tokens(model.calls("page_writer")[-1].prompt) + 600
    Connection.objects.update(context_size=context)
    tight, call = told_below(model, page, "Swim for it"), model.calls("page_writer")[-1]
    assert len(tight) < len(roomy)
    assert estimate_tokens(call.prompt) + call.body["max_tokens"] <= context
    assert all(text in tight for text in ("Swim for it", "The rope snaps.", "Old1 beat 2"))
    notes = " ".join(Operation.objects.filter(type="page_writer").last().notes)
    assert "Lore left out for lack of room" in notes
    assert "Left out to fit the context" in notes


def queries_to_gather(page):
    branch, recipe = Branch.after(page.story, page.pk), recipe_for("page_writer")
    with CaptureQueriesContext(connection) as queries:
        variables, _ = remembered(branch, recipe, focus="Look for Tam")
    assert variables["running_recap"]
    assert variables["lore"]
    return len(queries)


def test_a_branchs_memory_is_gathered_in_the_same_number_of_queries_at_any_depth(model):
    shallow = deepen(open_story(model, open_ended=True), 9)
    deep = deepen(shallow, 46)
    model.always("parse_scene_recap", sorting(item("Tam", "He rows.")))
    for page in (shallow, deep):
        find_scenes(page)
        settle()
    assert len(scenes_at(deep)) > len(scenes_at(shallow)) + 4
    assert queries_to_gather(deep) == queries_to_gather(shallow)


def test_deleting_a_story_deletes_all_of_its_memory_and_leaves_its_lorebooks(model):
    opening = open_story(model)
    entry = attach(opening, "Tam", "He rows.")
    page = end_scene(model, end_scene(model, opening), "Tam falls.", item("Tam", "He limps."))
    draft = draft_recap(scene_ending_at(page))
    Correction.objects.create(page=page, uid=entry.uid, text="He runs.")
    assert recollection(page).lore.learned
    apply_draft(draft, None)
    settle()
    tables = [*apps.get_app_config("memory").get_models(), Job, Operation]
    assert all(table.objects.exists() for table in tables)
    page.story.delete()
    left = {table.__name__ for table in tables if table.objects.exists()}
    assert left == {"EntryType", "Lorebook", "AuthoredEntry"}
