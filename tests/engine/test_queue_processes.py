"""One slot, shared by processes that start, stop and die."""

import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from tests.support import commands
from tests.support.model import ScriptedModel
from tests.support.playing import wait_until

PLAY = ("play", "--premise", "A ferry pilot who owes the river a favour", "--pages", 1)


@pytest.fixture
def scripted():
    with ScriptedModel() as model:
        yield model
        model.release_all()


@pytest.fixture
def start(tmp_path, scripted):
    @contextmanager
    def start_(*arguments):
        with commands.start(
            tmp_path, *arguments, provider=scripted, STORYARC_LLM_PARALLEL_CALLS="1"
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    return start_


def rows(home, query, file="storyarc.sqlite3"):
    with closing(sqlite3.connect(home / file)) as database:
        return database.execute(query).fetchall()


def statuses(home):
    return sorted(status for [status] in rows(home, "SELECT status FROM operations_operation"))


def test_an_interrupted_play_leaves_no_call_and_no_workflow_record(tmp_path, scripted, start):
    scripted.hold("page_writer")
    with start(*PLAY) as process:
        wait_until(lambda: scripted.calls("page_writer"))
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert errors == "CommandError: Stopped. The pages so far are saved.\n"
    assert statuses(tmp_path) == ["cancelled", "completed", "completed", "completed"]
    assert rows(tmp_path, "SELECT name FROM workflow_status", "storyarc.workflows.sqlite3") == []


def test_work_that_was_running_or_queued_at_a_crash_goes_on(tmp_path, scripted, start):
    writer = scripted.hold("page_writer")
    with start(*PLAY):
        wait_until(lambda: scripted.calls("page_writer"))
        with start(*PLAY):
            wait_until(lambda: "pending" in statuses(tmp_path))
    writer.set()
    planned = "SELECT * FROM engine_job WHERE kind = 'plan' AND status = 'done'"
    with start("serve", "--port", 0):
        wait_until(lambda: len(rows(tmp_path, planned)) == 2)
    assert len(scripted.calls("story_structure")) == 2
    assert set(statuses(tmp_path)) == {"completed"}


def test_lower_work_gives_way_to_a_reader_in_another_process(scripted, start):
    analyst = scripted.hold("analyst")
    with start(*PLAY) as first:
        [lower] = wait_until(lambda: scripted.calls("analyst"))
        with start(*PLAY) as second:
            wait_until(lambda: len(scripted.calls("page_writer")) == 2)
            assert lower.ended.is_set()
            analyst.set()
            errors = [process.communicate(timeout=120)[1] for process in (first, second)]
    assert (first.returncode, second.returncode, errors) == (0, 0, ["", ""])


def test_the_slot_of_a_process_that_dies_is_freed(tmp_path, scripted, start):
    scripted.hold("story_spine")
    with start(*PLAY) as first:
        wait_until(lambda: scripted.requests)
        with start(*PLAY):
            wait_until(lambda: statuses(tmp_path) == ["pending", "running"])
            assert len(scripted.requests) == 1
            first.kill()
            wait_until(lambda: len(scripted.requests) == 2)
