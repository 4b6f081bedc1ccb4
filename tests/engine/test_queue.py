"""Limits, order and giving way."""

import json

import pytest

from benchmarks.provider import HttpError, Stream
from storyarc.engine import actions
from storyarc.operations.models import Connection, Operation
from tests.support.factories import ConnectionFactory, SetupFactory
from tests.support.playing import begin, page_of, settle, wait_until

Priority = Operation.Priority


def limit_to(calls):
    Connection.objects.update(parallel_calls=calls)


def click(page):
    actions.take(choice := page.choices.first())
    return choice


def pending(type_name):
    return list(Operation.objects.filter(type=type_name, status="pending"))


def paused(received, usual):
    return Stream(json.dumps(usual), pause_at=20)


def names_since(model, count):
    return [call.name for call in model.requests[count:]]


def next_call(model, type_name, action):
    count = len(model.calls(type_name))
    action()
    return wait_until(lambda: model.calls(type_name)[count:])[0]


def test_one_slot_serves_a_new_story_one_call_at_a_time(model):
    limit_to(1)
    holds = [model.hold("story_structure"), model.hold("agenda_resolver")]
    root = actions.begin_story(SetupFactory(characters=[{"name": "Tam"}]), None)
    wait_until(lambda: len(model.requests) == 2)
    [queued] = wait_until(lambda: pending("story_structure") + pending("agenda_resolver"))
    assert queued.priority == Priority.READER
    assert not model.calls(queued.type)
    for hold in holds:
        hold.set()
    assert page_of(root)


@pytest.mark.parametrize("new_limit", [2, None])
def test_a_changed_limit_reaches_calls_that_are_queued_already(model, new_limit):
    limit_to(1)
    model.hold("story_spine")
    for _ in range(2):
        actions.begin_story(SetupFactory(), None)
    wait_until(lambda: model.requests and pending("story_spine"))
    assert len(model.requests) == 1
    limit_to(new_limit)
    wait_until(lambda: len(model.requests) == 2)
    assert not any(call.ended.is_set() for call in model.requests)


def test_lower_work_gives_way_once_and_stays_out_until_the_reader_has_a_page(model):
    page = begin()
    limit_to(1)
    model.next("analyst", paused)
    lower = next_call(model, "analyst", lambda: click(page))
    before = len(model.requests)
    assert begin()
    assert lower.ended.is_set()
    served = names_since(model, before)
    assert served.index("page_writer") < served.index("analyst")
    analysis = Operation.objects.get(type="analyst", subject_key=page.choices.first().page.key)
    assert [attempt.outcome for attempt in analysis.attempts.all()] == ["interrupted", "accepted"]
    assert (analysis.status, analysis.error) == ("completed", "")


def test_giving_way_uses_up_no_try(model):
    page, other = begin(), begin()
    limit_to(1)
    before = len(model.calls("analyst"))
    model.next("analyst", HttpError(500), HttpError(500), HttpError(500), paused)
    choice = click(page)
    wait_until(lambda: len(model.calls("analyst")) == before + 4)
    assert page_of(click(other))
    analysis = Operation.objects.get(type="analyst", subject_key=page_of(choice).key)
    outcomes = [attempt.outcome for attempt in analysis.attempts.all()]
    assert outcomes == ["fault", "fault", "fault", "interrupted", "accepted"]


def test_lower_work_goes_on_while_there_is_a_slot_for_the_reader(model):
    page, other = begin(), begin()
    limit_to(2)
    model.hold("analyst")
    lower = next_call(model, "analyst", lambda: click(page))
    next_call(model, "analyst", lambda: click(other))
    assert not lower.ended.is_set()


def test_a_click_moves_the_queued_work_that_it_waits_for_to_the_front(model):
    page, other = begin(), begin()
    limit_to(1)
    analyst = model.hold("analyst")
    next_call(model, "analyst", lambda: click(page))
    running = next_call(model, "analyst", lambda: click(other))
    [queued] = wait_until(lambda: pending("analyst"))
    assert queued.priority == Priority.PAGE
    awaited = (page if queued.story_key == page.story.key else other).choices.first().page

    next_call(model, "analyst", lambda: click(awaited))
    queued.refresh_from_db()
    assert (queued.status, queued.priority) == ("running", Priority.READER)
    wait_until(running.ended.is_set)
    before = len(model.requests)
    analyst.set()
    settle()
    assert names_since(model, before)[:3] == ["agenda_resolver", "page_planner", "page_writer"]


def test_a_running_call_that_a_reader_has_come_to_wait_for_does_not_give_way(model):
    page, other = begin(), begin()
    limit_to(1)
    analyst = model.hold("analyst")
    next_call(model, "analyst", lambda: click(page))
    awaited = page.choices.first().page
    click(awaited)
    click(other)
    wait_until(lambda: pending("page_writer"))
    analyst.set()
    settle()
    assert Operation.objects.get(type="analyst", subject_key=awaited.key).attempts.count() == 1


@pytest.mark.parametrize(
    ("kind", "limit"), [("builtin", 1), ("ollama", 1), ("lmstudio", 1), ("llamacpp", 1), ("openai", None)]
)
def test_a_new_connection_has_its_providers_usual_limit_which_can_be_lifted(db, kind, limit):
    connection = ConnectionFactory(provider=kind)
    assert connection.parallel_calls == limit
    connection.parallel_calls = None
    connection.save()
    assert Connection.objects.get().parallel_calls is None


@pytest.mark.parametrize(
    ("port", "variable", "limit"), [(11434, None, 1), (11434, 0, None), (11434, 3, 3), (5000, None, None)]
)
def test_the_environment_sets_the_limit_of_its_connection(settings, port, variable, limit):
    settings.STORYARC_LLM_BASE_URL = f"http://localhost:{port}/v1"
    settings.STORYARC_LLM_PARALLEL_CALLS = variable
    assert Connection.from_environment().parallel_calls == limit
