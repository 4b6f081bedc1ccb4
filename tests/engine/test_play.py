import re
import signal
import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from benchmarks.provider import HttpError
from tests.support import commands
from tests.support.model import ScriptedModel
from tests.support.playing import wait_until

PLAY = ("play", "--premise", "A ferry pilot who owes the river a favour")


@pytest.fixture
def scripted():
    with ScriptedModel() as model:
        yield model
        model.release_all()


def rows(home, query):
    with closing(sqlite3.connect(home / "storyarc.sqlite3")) as database:
        return database.execute(query).fetchall()


def test_play_reports_each_page_of_a_story_to_its_ending(tmp_path, scripted):
    pages = commands.json_lines(commands.run(tmp_path, *PLAY, "--length", 10, "--json", provider=scripted))
    assert [page["depth"] for page in pages] == list(range(1, 11))
    assert [page["parent"] for page in pages] == [None, *(page["page"] for page in pages[:-1])]
    assert [page["ending"] for page in pages] == [False] * 9 + [True]
    assert [page["beat"] for page in pages] == ["1.1"] * 4 + ["1.2"] * 4 + ["1.3"] * 2
    assert all(page["narrative"] and page["first_word_s"] > 0 for page in pages)
    assert re.fullmatch(r"sv-\d{13}-\w+", pages[0]["version"])
    assert rows(tmp_path, "SELECT count(*) FROM stories_outcome") == [(10,)]


def test_play_goes_back_for_more_branches_and_plays_them_to_the_same_depth(tmp_path, scripted):
    options = ("--pages", 3, "--branches", 3, "--seed", 7, "--open-ended", "--json")
    pages = commands.json_lines(commands.run(tmp_path, *PLAY, *options, provider=scripted))
    parents = {page["parent"] for page in pages}
    assert [page["depth"] for page in pages if page["page"] not in parents] == [3, 3, 3]
    assert {(page["version"], page["beat"]) for page in pages} == {(None, None)}


def test_play_stops_with_the_error_and_never_prints_the_key(tmp_path, scripted):
    scripted.next("page_writer", {"narrative": "Fog \x1b[2J rolls in."})
    scripted.next("analyst", HttpError(402, {"error": {"message": "No credit on sk-very-secret"}}))
    result = commands.run(tmp_path, *PLAY, provider=scripted, STORYARC_LLM_API_KEY="sk-very-secret")
    assert result.returncode == 1
    assert "Fog [2J rolls in." in result.stdout
    assert re.fullmatch(r"CommandError: analyst failed: .*credit.*\n", result.stderr)
    assert scripted.requests[0].headers["Authorization"] == "Bearer sk-very-secret"
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"sk-very-secret" not in kept + result.stderr.encode()


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--premise", " "], "--premise is empty"),
        (["--premise", "x" * 2001], "Shorten it to 2,000"),
        (["--premise", "A pilot", "--length", "5"], "from 10 to 80"),
        (["--premise", "A pilot", "--pages", "0"], "--pages must be 1 or more"),
        (["--premise", "A pilot", "--preset", "best"], "no preset “best”"),
    ],
)
def test_play_names_a_bad_option(db, arguments, says):
    with pytest.raises(CommandError, match=says):
        call_command("play", *arguments)


def test_an_interrupted_play_keeps_its_pages_and_leaves_no_work_running(tmp_path, scripted):
    scripted.hold("analyst")
    with commands.start(tmp_path, *PLAY, provider=scripted) as process:
        wait_until(lambda: scripted.calls("analyst"))
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors) == (130, "CommandError: Stopped. The pages so far are saved.\n")
    assert rows(tmp_path, "SELECT count(*) FROM stories_page") == [(1,)]
    assert rows(tmp_path, "SELECT * FROM engine_job WHERE status IN ('running', 'waiting')") == []


def test_a_process_killed_during_the_analyst_goes_on_from_the_analyst(tmp_path, scripted):
    analyst = scripted.hold("analyst")
    with commands.start(tmp_path, *PLAY, "--pages", 1, provider=scripted) as process:
        wait_until(lambda: scripted.calls("analyst"))
        process.kill()
    before = len(scripted.requests)
    analyst.set()
    with commands.start(tmp_path, "serve", "--port", 0, provider=scripted) as server:
        try:
            wait_until(
                lambda: rows(tmp_path, "SELECT * FROM engine_job WHERE kind = 'plan' AND status = 'done'")
            )
        finally:
            server.terminate()
    assert [call.name for call in scripted.requests[before:]] == [
        "analyst",
        "agenda_resolver",
        "page_planner",
    ]
    assert rows(tmp_path, "SELECT count(*) FROM stories_page") == [(1,)]
