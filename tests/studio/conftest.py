import pytest

from storyarc.operations.models import Connection
from tests.support.playing import begin, choose
from tests.support.remembering import end_scene, item, open_story, scene_ending_at

MARKUP = "<img src=x>"


@pytest.fixture
def studio(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def played(model, owner):
    """The second page of a story in which much went wrong, and markup turns up everywhere."""
    connection = Connection.default()
    connection.set_key("sk-very-secret")
    connection.save()
    model.next("story_spine", f"{MARKUP} no JSON", {"title": f"The Ferry {MARKUP}"})
    model.always(
        "page_writer", lambda _, usual: {"narrative": f"{MARKUP} {usual['narrative']}", "summary": MARKUP}
    )
    model.next(
        "analyst",
        {"beat_concluded": True, "contradictions": [f"The boat sank before {MARKUP}"]},
        {
            "deviation_detected": True,
            "deviation_reason": f"The ferry burned {MARKUP}",
            "invalidated_beat_ids": ["2.1"],
            "tone_adherent": False,
            "tone_drift_description": "Too jolly",
            "promises_resolved": ["pr-1"],
            "promise_payoff_assessments": [{"id": "pr-1", "satisfaction_level": "RUSHED"}],
        },
    )
    return choose(begin(owner, character_concept=f"A pilot {MARKUP}"))


@pytest.fixture
def scene(model):
    """A remembered scene of two pages, which introduced Tam."""
    opening = open_story(model)
    return scene_ending_at(
        end_scene(model, opening, "Tam takes the coin.", item("Tam", "He rows the ferry."))
    )
