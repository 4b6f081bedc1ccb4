import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from storyarc.llm.builtin.server import CONTEXT_SIZE, SLOTS, running, stop
from storyarc.llm.builtin.store import prepare
from storyarc.llm.errors import LastingFault
from tests.llm.test_builtin_convert import converted, tiny_model

PARENT = """
import pathlib, sys, time
from storyarc.llm.builtin.server import running
print(running(pathlib.Path(sys.argv[1])).base_url, flush=True)
time.sleep(60)
"""


@pytest.fixture(autouse=True)
def stop_afterwards():
    yield
    stop()


@pytest.fixture
def model_file(tmp_path):
    return converted(tiny_model(), tmp_path)


@pytest.fixture
def real_server(models_folder):
    return running(prepare("HuggingFaceTB/SmolLM2-135M-Instruct", models_folder, lambda progress: None))


def send(server, prompt, headers=(), **options):
    body = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 1, "temperature": 0} | options
    headers = {"Authorization": f"Bearer {server.api_key}"} | dict(headers)
    return urlopen(
        Request(f"{server.base_url}/chat/completions", json.dumps(body).encode(), headers), None, 60
    )


def ask(server, prompt, **options):
    with send(server, prompt, **options) as response:
        return json.load(response)


def is_listening(base_url):
    try:
        urlopen(f"{base_url}/health", timeout=5).close()
    except OSError:
        return False
    return True


def test_the_server_answers_on_loopback_and_prints_nothing(model_file, capfd):
    server = running(model_file)

    assert server.base_url.startswith("http://127.0.0.1:")
    assert ask(server, "Hello")["usage"]["completion_tokens"] == 1
    assert capfd.readouterr() == ("", "")


def test_the_server_needs_its_key_which_is_not_on_its_command_line(model_file):
    server = running(model_file)

    with pytest.raises(HTTPError, match="401"):
        ask(server, "Hello", headers={"Authorization": "Bearer wrong"})
    assert server.api_key not in f"{server.process.args} {server}"


def test_browsers_get_no_page_and_no_cross_origin_access(model_file):
    server = running(model_file)

    with send(server, "Hello", headers={"Origin": "https://example.com"}) as response:
        assert not response.headers["Access-Control-Allow-Origin"]
    with pytest.raises(HTTPError, match="404"):
        urlopen(
            Request(server.base_url.removesuffix("v1"), None, {"Authorization": f"Bearer {server.api_key}"})
        )


def test_callers_at_the_same_time_share_one_server(model_file):
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(running, [model_file] * 4))) == 1


def test_a_server_that_died_is_started_again(model_file):
    first = running(model_file)
    first.process.kill()
    first.process.wait()

    assert is_listening(running(model_file).base_url)


def test_another_file_replaces_the_server(model_file, tmp_path):
    other_file = tmp_path / "änother model.gguf"
    other_file.write_bytes(model_file.read_bytes())

    first, second = running(model_file), running(other_file)

    assert first.process.poll() is not None
    assert is_listening(second.base_url)


def test_ctrl_c_is_left_to_the_parent(model_file):
    server = running(model_file)

    server.process.send_signal(signal.SIGINT)

    assert ask(server, "Hello")["choices"]
    assert running(model_file) is server


def test_the_server_ends_when_its_parent_is_killed(model_file):
    with subprocess.Popen([sys.executable, "-c", PARENT, model_file], stdout=subprocess.PIPE) as parent:
        base_url = parent.stdout.readline().decode().strip()
        was_listening = is_listening(base_url)
        parent.kill()

    deadline = time.monotonic() + 10
    while is_listening(base_url) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert was_listening
    assert not is_listening(base_url)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:-5000], "damaged or incomplete"),
        (lambda content: content[:100], "damaged or incomplete"),
        (lambda content: content.replace(b"llama", b"lemur"), "cannot run"),
    ],
)
def test_a_model_that_will_not_load_names_the_cause(model_file, spoil, cause):
    model_file.write_bytes(spoil(model_file.read_bytes()))

    with pytest.raises(LastingFault, match=cause):
        running(model_file)


def test_one_call_may_use_the_whole_context_and_no_more(model_file):
    server = running(model_file)

    assert ask(server, "x" * (CONTEXT_SIZE - 10))["usage"]["total_tokens"] > CONTEXT_SIZE - 10
    with pytest.raises(HTTPError, match="400"):
        ask(server, "x" * CONTEXT_SIZE)


def test_each_slot_keeps_its_prefix_while_kinds_of_prompt_alternate(model_file):
    server = running(model_file)
    for slot in range(SLOTS):
        ask(server, f"{slot}" * 2500 + "first", id_slot=slot)

    replies = [ask(server, f"{slot}" * 2500 + "second", id_slot=slot) for slot in range(SLOTS)]

    assert [reply["usage"]["prompt_tokens_details"]["cached_tokens"] for reply in replies] == [2500] * SLOTS


@pytest.mark.real_model
def test_a_real_model_talks_sense(real_server):
    reply = ask(real_server, "What is the capital of France?", max_tokens=20)

    assert "Paris" in reply["choices"][0]["message"]["content"]


@pytest.mark.real_model
def test_a_real_model_streams_json_that_fits_a_schema(real_server):
    schema = {"properties": {"mood": {"enum": ["glad", "sad"]}}, "required": ["mood"], "type": "object"}
    wanted = {"type": "json_schema", "json_schema": {"name": "mood", "schema": schema}}

    with send(real_server, "How do you feel?", max_tokens=60, stream=True, response_format=wanted) as stream:
        events = [json.loads(line[5:]) for line in stream if line.startswith(b"data: {")]

    text = "".join(event["choices"][0]["delta"].get("content") or "" for event in events)
    assert json.loads(text)["mood"] in ("glad", "sad")


@pytest.mark.real_model
def test_closing_a_stream_frees_its_slot(real_server):
    with send(
        real_server, "Tell a story.", max_tokens=8000, ignore_eos=True, stream=True, id_slot=0
    ) as stream:
        stream.readline()
    closed_at = time.monotonic()

    ask(real_server, "Hello", id_slot=0)

    assert time.monotonic() - closed_at < 10  # 8,000 tokens would take minutes
