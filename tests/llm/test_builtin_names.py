from pathlib import Path

import pytest

from storyarc.llm.builtin.gguf_files import choose
from storyarc.llm.builtin.names import HubModel, locate
from storyarc.llm.builtin.store import prepare, ready_file
from storyarc.llm.errors import LastingFault

GB = 10**9


@pytest.fixture
def model_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "my models" / "a.gguf"
    file.parent.mkdir()
    file.write_bytes(b"GGUF")
    return file


@pytest.mark.parametrize(
    "name",
    [
        "{home}/my models/a.gguf",
        ' "{home}/my models/a.gguf"\n',
        "'~/my models/a.gguf'",
        r"~/my\ models/a.gguf",
        "file://{home}/my%20models/a.gguf",
        "my models/a.gguf",
    ],
)
def test_a_pasted_path_is_used_where_it_lies(model_file, tmp_path, name):
    name = name.format(home=tmp_path)

    assert ready_file(name, tmp_path / "store") == model_file
    assert prepare(name, tmp_path / "store", print) == model_file


@pytest.mark.parametrize(
    ("name", "model"),
    [
        (" owner/Model-1.5B/ ", HubModel("owner/Model-1.5B")),
        ("owner/repo/q4/a.gguf", HubModel("owner/repo", "q4/a.gguf")),
        ("https://huggingface.co/owner/repo", HubModel("owner/repo")),
        ("huggingface.co/owner/repo/tree/main", HubModel("owner/repo")),
        ("hf.co/owner/repo?library=transformers", HubModel("owner/repo")),
        ("https://huggingface.co/o/r/resolve/main/a%20b.gguf?download=true", HubModel("o/r", "a b.gguf")),
        ("https://huggingface.co/o/r/blob/v2/a.gguf", HubModel("o/r", "a.gguf", "v2")),
    ],
)
def test_a_place_on_the_hub_is_recognised(name, model):
    assert locate(name) == model


@pytest.mark.parametrize("name", ["models/a.gguf", "../owner/repo", "gpt-4", "~nobody-here/a", "x" * 5000])
def test_anything_else_is_a_missing_file(tmp_path, name):
    assert isinstance(locate(name), Path)
    assert ready_file(name, tmp_path) is None
    with pytest.raises(LastingFault, match="no model file"):
        prepare(name, tmp_path, print)


def test_a_file_that_is_not_gguf_is_refused(model_file, tmp_path):
    model_file.write_bytes(b"<html>")

    assert ready_file(str(model_file), tmp_path) is None
    with pytest.raises(LastingFault, match="not a GGUF"):
        prepare(str(model_file), tmp_path, print)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(LastingFault, match="is a folder"):
        prepare(str(tmp_path), tmp_path, print)


@pytest.mark.parametrize(
    ("sizes", "chosen"),
    [
        ({"m-Q2_K.gguf": GB, "m-Q4_K_M.gguf": 2 * GB, "m-Q8_0.gguf": 4 * GB}, "m-Q4_K_M.gguf"),
        ({"m-f16.gguf": 8 * GB, "m-Q8_0.gguf": 4 * GB, "mmproj-Q4_0.gguf": 1}, "m-Q8_0.gguf"),
        ({"tiny-q4_0.gguf": GB // 10, "tiny-q8_0.gguf": GB // 5}, "tiny-q8_0.gguf"),
        ({"README.md": 1}, None),
    ],
)
def test_a_sensible_gguf_file_is_chosen(sizes, chosen):
    assert choose(sizes) == chosen
