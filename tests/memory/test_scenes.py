"""Each way in which a scene is closed."""

import pytest

from storyarc.engine import actions
from storyarc.engine.actions import ActionRefused
from storyarc.engine.memory.actions import close_scene, find_scenes
from storyarc.engine.models import Job
from storyarc.stories.models import Outcome, Page
from tests.support.deepening import deepen
from tests.support.model import CONCLUDED
from tests.support.playing import page_of, settle, wait_until
from tests.support.remembering import (
    REFUSED,
    end_scene,
    go_on,
    open_story,
    pages_in,
    scene_ending_at,
    scenes_at,
)
from tests.support.steering import exactly, turn


def go_on_for(model, page, pages):
    for _ in range(pages):
        page = go_on(model, page)
    return page


def move(model, page, place, index=0):
    return turn(model, page, index, wrote={"state_changes": {"location": place}})


def backlog(model, pages):
    return deepen(open_story(model, open_ended=True), pages - 1)


def breaking_at(*depths):
    return lambda call, usual: exactly({"last_page": max({*pages_in(call)[:-1]} & {*depths}, default=None)})


def test_a_concluded_beat_closes_the_scene_and_six_pages_close_the_next(model):
    page = go_on_for(model, end_scene(model, open_story(model)), 5)
    assert scenes_at(page) == [(1, 2, "beat")]
    assert scenes_at(go_on(model, page)) == [(1, 2, "beat"), (3, 8, "length")]


def test_a_move_closes_a_scene_of_three_pages_only_for_the_branch_that_moved(model):
    third = move(model, move(model, open_story(model), "The quay"), "The mill")
    assert scenes_at(third) == []
    moved = move(model, third, "The far bank")
    assert scenes_at(moved) == [(1, 3, "location")]
    assert scene_ending_at(third).closed_at == moved
    assert scenes_at(move(model, third, "the MILL", 1)) == []


def test_in_an_open_ended_story_the_model_names_the_last_page(model):
    third = go_on_for(model, open_story(model, open_ended=True), 2)
    assert not model.calls("auto_scene_break")
    model.next("auto_scene_break", exactly({"last_page": 2}))
    assert scenes_at(go_on(model, third)) == [(1, 2, "model")]
    assert [pages_in(call) for call in model.calls("auto_scene_break")] == [[1, 2, 3, 4]]
    assert [pages_in(call) for call in model.calls("scene_recap")] == [[1, 2]]


def test_the_cap_closes_an_open_ended_scene_whatever_the_model_says(model):
    model.next("auto_scene_break", exactly({"last_page": 99}), REFUSED)
    page = go_on_for(model, open_story(model, open_ended=True), 7)
    assert scenes_at(page) == [(1, 8, "length")]


def test_a_backlog_is_searched_newest_first_and_remembered_oldest_first(model):
    last = backlog(model, 19)
    model.always("auto_scene_break", breaking_at(5, 11, 17))
    assert scenes_at(go_on(model, last)) == [(1, 5, "model"), (6, 11, "model"), (12, 17, "model")]
    assert [pages_in(call)[-1] for call in model.calls("auto_scene_break")] == [20, 17, 11, 5]
    assert [pages_in(call)[0] for call in model.calls("scene_recap")] == [1, 6, 12]
    names = [call.name for call in model.requests]
    assert "auto_scene_break" not in names[names.index("scene_recap") :]


def test_a_backlog_without_breaks_does_not_go_on_in_scenes_of_one_page(model):
    page = go_on(model, backlog(model, 11))
    assert scenes_at(go_on_for(model, page, 2)) == [(1, 4, "length"), (5, 12, "length")]


def test_a_branch_off_the_end_of_a_backlog_shares_all_but_its_last_scene(model):
    last = backlog(model, 19)
    model.always("auto_scene_break", breaking_at(5, 11, 17))
    assert page_of(actions.retake(go_on(model, last)))
    assert [pages_in(call)[0] for call in model.calls("scene_recap")] == [1, 6, 12, 12]


def test_a_search_that_failed_can_be_asked_for_again(model):
    last = backlog(model, 6)
    model.next("auto_scene_break", REFUSED, exactly({"last_page": 3}))
    find_scenes(last)
    assert scenes_at(last) == []
    find_scenes(last)
    assert scenes_at(last) == [(1, 3, "model")]


def test_an_author_closes_a_scene_at_a_page_that_is_not_yet_in_one(model):
    opening = open_story(model)
    second = go_on(model, opening)
    third = go_on(model, second)
    close_scene(second)
    assert scenes_at(end_scene(model, third)) == [(1, 2, "hand"), (3, 4, "beat")]
    for page in (opening, second, third):
        with pytest.raises(ActionRefused, match="already in the scene"):
            close_scene(page)


def test_a_whole_backlog_cannot_be_closed_by_hand_as_one_scene(model):
    with pytest.raises(ActionRefused, match="25 pages"):
        close_scene(backlog(model, 25))


def test_closing_by_hand_just_before_the_beat_concludes_there_harms_nothing(model):
    choice = open_story(model).choices.first()
    analyst = model.hold("analyst")
    model.next("analyst", CONCLUDED)
    actions.take(choice)
    close_scene(page := wait_until(Page.objects.filter(choice=choice).first))
    analyst.set()
    settle()
    assert Outcome.objects.get(page=page).verdict.concluded_beat_id
    assert not Job.objects.filter(status=Job.Status.FAILED).exists()
    assert scenes_at(page) == [(1, 2, "hand")]
