import pytest
from django.core.management import call_command
from django.db.models import QuerySet

from storyarc.memory.invariants import breaches
from storyarc.memory.models import Scene
from tests.support.remembering import end_scene, open_story, scene_ending_at


def overwrite(scene, **columns):
    QuerySet(Scene).filter(pk=scene.pk).update(**columns)  # past the refusal that guards these rows


def test_scenes_that_do_not_chain_along_their_own_branch_are_breaches(model):
    fork = end_scene(model, open_story(model))
    left, right = end_scene(model, fork), end_scene(model, fork, index=1)
    scene, stranger = scene_ending_at(end_scene(model, left)), open_story(model)
    assert breaches(fork.story_id) == []
    for columns, fault in [
        ({"previous_id": scene_ending_at(right).pk}, "the scene before it was not closed on its branch"),
        ({"previous_id": scene_ending_at(fork).pk}, "it begins at page 4, and should begin at page 3"),
        ({"previous_id": None}, "it begins at page 4, and should begin at page 1"),
        ({"first_depth": 3}, "it begins at page 3, and should begin at page 4"),
        ({"first_depth": 5}, "it has no pages"),
        ({"last_depth": 5}, "its last page is not a page of this story at depth 5"),
        ({"last_page_id": stranger.pk}, "its last page is not a page of this story at depth 4"),
        ({"closed_at_id": left.pk}, "it was closed neither at its last page nor below it"),
    ]:
        overwrite(scene, **columns)
        assert f"Story {fork.story_id}, scene {scene.pk}: {fault}." in breaches(fork.story_id)
        overwrite(scene, **{name: getattr(scene, name) for name in columns})


def test_check_stories_reports_a_scene_that_is_folded_in_before_its_turn(model, capsys):
    first = end_scene(model, open_story(model))
    second = scene_ending_at(end_scene(model, first))
    scene_ending_at(first).folds.all().delete()
    with pytest.raises(SystemExit, match="1"):
        call_command("check_stories")
    assert f"scene {second.pk}: it is folded in, and the scene before it is not." in capsys.readouterr().out
