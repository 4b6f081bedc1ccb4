"""Get a model from the hub as GGUF: ready-made if its repository has one, and otherwise converted."""

import re
from pathlib import Path

from storyarc.llm.builtin import disk, gguf_files
from storyarc.llm.builtin.convert import convert
from storyarc.llm.builtin.hub import Repository, look_up
from storyarc.llm.builtin.names import HubModel
from storyarc.llm.builtin.progress import OnProgress
from storyarc.llm.builtin.shape import read_shape
from storyarc.llm.builtin.tokenizer import read_tokenizer
from storyarc.llm.errors import LastingFault

WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def fetch(model: HubModel, download: Path, result: Path, on_progress: OnProgress) -> None:
    """Leave the model's GGUF files, and nothing else, in the new folder `result`."""
    repo = look_up(model)
    download.mkdir(parents=True, exist_ok=True)
    result.mkdir()
    if file := model.file or gguf_files.choose(repo.sizes):
        _fetch_gguf(repo, file, download, result, on_progress)
    else:
        _fetch_and_convert(repo, download, result, on_progress)


def _fetch_gguf(repo: Repository, file: str, download: Path, result: Path, on_progress: OnProgress) -> None:
    parts = gguf_files.parts_of(file, repo.sizes)
    if not parts:
        raise LastingFault(
            f"{repo.name} has no file called {file}. Check the spelling, or name only {repo.name} to have "
            "a file chosen for you."
        )
    disk.require_room(download.parent.parent, repo.bytes_to_download(parts, download))
    repo.download(parts, download, on_progress)
    for part in (download / part for part in parts):
        gguf_files.require_gguf(part)
        part.rename(result / part.name)


def _fetch_and_convert(repo: Repository, download: Path, result: Path, on_progress: OnProgress) -> None:
    weights = _weight_files(repo)
    # The small files come first, so that a model we cannot use costs seconds and not gigabytes.
    repo.download(["config.json"], download)
    shape = read_shape(download)
    disk.require_room(download.parent.parent, repo.bytes_to_download(weights, download) + shape.file_size)
    repo.download([file for file in TOKENIZER_FILES if file in repo.sizes], download)
    tokenizer = read_tokenizer(download, shape.vocab_size)
    repo.download(weights, download, on_progress)
    target = result / f"{repo.name.partition('/')[2]}-{shape.quantization.name}.gguf"
    convert([download / file for file in weights], shape, tokenizer, target, on_progress)


def _weight_files(repo: Repository) -> list[str]:
    weights = sorted(filter(WEIGHTS.fullmatch, repo.sizes))
    if not weights or "config.json" not in repo.sizes:
        raise LastingFault(
            f"{repo.name} holds no model in a format that storyarc can read (GGUF or safetensors). Search "
            "Hugging Face for its name followed by GGUF, and use that name instead."
        )
    return weights
