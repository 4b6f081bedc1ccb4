import errno
import hashlib
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from gguf import GGUFReader
from huggingface_hub import constants

from storyarc.llm.builtin.store import prepare, ready_file
from storyarc.llm.errors import LastingFault, PassingFault
from tests.llm.test_builtin_convert import TOKENIZER, tiny_model

NAME = "owner/tiny"
COMMIT = "c" * 40
FIRST, SECOND = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        file = path.partition(f"/resolve/{COMMIT}/")[2]
        if NAME not in path:
            self.answer(401, X_Error_Code="RepoNotFound")
        elif "/tree/" in path:
            tree = [{"type": "file", "path": n, "size": len(c), "oid": n} for n, c in hub.files.items()]
            self.answer(200, json.dumps(tree).encode())
        elif not file:
            self.answer(200, json.dumps({"id": NAME, "sha": COMMIT}).encode())
        elif hub.gated:
            self.answer(401, X_Error_Code="GatedRepo")
        elif self.command == "GET" and file in hub.broken:
            self.answer(503)
        else:
            hub.sent += [file] if self.command == "GET" else []
            content = hub.files[file]
            self.answer(200, content, X_Repo_Commit=COMMIT, ETag=hashlib.sha1(content).hexdigest())

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as hub:
        hub.files, hub.sent, hub.broken, hub.gated = tiny_model(), [], set(), False
        address = f"http://127.0.0.1:{hub.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        yield hub
        hub.shutdown()


def get(folder, name=NAME):
    return prepare(name, folder, lambda progress: None)


def test_a_model_is_converted_silently_and_its_download_deleted(hub, tmp_path, capfd):
    assert ready_file(NAME, tmp_path) is None

    file = get(tmp_path)

    assert GGUFReader(file).fields["general.architecture"].contents() == "llama"
    assert ready_file(f"https://huggingface.co/{NAME}", tmp_path) == file
    assert [path for path in tmp_path.rglob("*") if path.is_file() and path.suffix != ".lock"] == [file]
    assert capfd.readouterr() == ("", "")


def test_progress_counts_bytes_up_to_the_total_of_each_stage(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 50_000)
    reports = []

    prepare(NAME, tmp_path, reports.append)

    for stage in ("downloading", "converting"):
        [total] = {report.total for report in reports if report.stage == stage}
        done = [report.done for report in reports if report.stage == stage]
        assert (done[0], done[-1]) == (0, total)
        assert done == sorted(done)
        assert len(set(done)) > 10
    assert reports[0].total == len(hub.files[FIRST]) + len(hub.files[SECOND])


def test_callers_at_the_same_time_share_one_download(hub, tmp_path):
    with ThreadPoolExecutor() as pool:
        files = set(pool.map(get, [tmp_path] * 3))

    assert files == {ready_file(NAME, tmp_path)}
    assert hub.sent.count(FIRST) == 1


def test_a_failed_download_goes_on_from_the_finished_files(hub, tmp_path):
    hub.broken = {SECOND}
    with pytest.raises(PassingFault, match="Try again"):
        get(tmp_path)
    assert ready_file(NAME, tmp_path) is None

    hub.broken = set()

    assert get(tmp_path) == ready_file(NAME, tmp_path)
    assert hub.sent.count(FIRST) == 1


def test_only_the_chosen_gguf_file_is_downloaded(hub, tmp_path):
    hub.files |= {"m-Q4_K_M.gguf": b"GGUF four", "big/m-F16.gguf": b"GGUF sixteen"}

    assert get(tmp_path).read_bytes() == b"GGUF four"
    assert get(tmp_path, f"{NAME}/big/m-F16.gguf").read_bytes() == b"GGUF sixteen"
    assert hub.sent == ["m-Q4_K_M.gguf", "big/m-F16.gguf"]


def test_a_gguf_model_in_parts_is_downloaded_whole(hub, tmp_path):
    hub.files = {f"m-q4_0-0000{number}-of-00002.gguf": b"GGUF" for number in (2, 1)}

    file = get(tmp_path)

    assert file.name == "m-q4_0-00001-of-00002.gguf"
    assert {part.name for part in file.parent.iterdir()} == set(hub.files)


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("owner/other", {}, "no public model called owner/other"),
        (f"{NAME}/absent.gguf", {}, "no file called absent.gguf"),
        (NAME, {"a.gguf": b"<html>"}, "not a GGUF"),
        (NAME, {"pytorch_model.bin": b"x"}, "no model in a format"),
        (NAME, tiny_model(model_type="mamba"), "architecture is mamba"),
        (NAME, tiny_model(tokenizer=TOKENIZER | {"pre_tokenizer": None}), "tokenizer is of a kind"),
    ],
)
def test_an_unusable_model_is_refused_before_its_weights_are_downloaded(hub, tmp_path, name, files, message):
    hub.files = files

    with pytest.raises(LastingFault, match=message):
        get(tmp_path, name)
    assert FIRST not in hub.sent


def test_a_gated_model_says_how_to_get_access(hub, tmp_path):
    hub.gated = True

    with pytest.raises(LastingFault, match=r"accept their terms.*HF_TOKEN"):
        get(tmp_path)


def test_with_no_network_the_user_is_asked_to_check_it(hub, tmp_path):
    hub.shutdown()
    hub.server_close()

    with pytest.raises(PassingFault, match="is online"):
        get(tmp_path)


def test_too_little_room_is_noticed_before_the_download(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000_000))

    with pytest.raises(LastingFault, match=r"needs 0\.2 GB of free disk space.*has 0\.1 GB"):
        get(tmp_path)
    assert FIRST not in hub.sent


@pytest.mark.parametrize("step", ["hub.hf_hub_download", "convert.quantize"])
def test_a_disk_that_fills_up_is_named_as_the_cause(hub, tmp_path, monkeypatch, step):
    def fill_disk(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(f"storyarc.llm.builtin.{step}", fill_disk)
        with pytest.raises(LastingFault, match="is full"):
            get(tmp_path)

    assert not list(tmp_path.rglob("*.gguf"))
    assert get(tmp_path).is_file()


def test_importing_the_store_and_server_loads_no_heavy_library():
    script = "import sys, storyarc.llm.builtin.store, storyarc.llm.builtin.server; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"numpy", "gguf", "huggingface_hub", "xllamacpp", "django"} & set(loaded)
