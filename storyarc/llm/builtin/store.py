"""Turn a model's name into a GGUF file on this machine. Each fetched model has a folder of its own."""

import shutil
from pathlib import Path

from storyarc.llm.builtin import disk
from storyarc.llm.builtin.gguf_files import is_gguf, require_gguf
from storyarc.llm.builtin.names import HubModel, locate
from storyarc.llm.builtin.progress import OnProgress, Progress

__all__ = ["DEFAULT_MODEL", "Progress", "prepare", "ready_file"]

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"


def ready_file(name: str, folder: Path) -> Path | None:
    """The model's file, if it can be served at once. Never uses the network."""
    model = locate(name)
    file = model if isinstance(model, Path) else _first_file(folder / model.folder_name)
    return file if file and is_gguf(file) else None


def prepare(name: str, folder: Path, on_progress: OnProgress) -> Path:
    """The model's file, downloaded and converted if need be. `on_progress` may be called on any thread."""
    from filelock import FileLock

    model = locate(name)
    if isinstance(model, Path):
        require_gguf(model)
        return model
    if file := ready_file(name, folder):
        return file
    with disk.writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f"{model.folder_name}.lock"):
            # Whoever held the lock may have just done the work.
            return ready_file(name, folder) or _install(model, folder, on_progress)


def _install(model: HubModel, folder: Path, on_progress: OnProgress) -> Path:
    from storyarc.llm.builtin.fetch import fetch  # brings in numpy, gguf and huggingface_hub

    home, workshop = folder / model.folder_name, folder / f"{model.folder_name}.partial"
    download, result = workshop / "download", workshop / "result"
    _sweep(workshop, result)
    try:
        fetch(model, download, result, on_progress)
        shutil.rmtree(home, ignore_errors=True)
        result.rename(home)  # one step, so that nobody sees half a model
    finally:
        _sweep(workshop, result)
    shutil.rmtree(workshop)
    return min(home.iterdir())


def _sweep(workshop: Path, result: Path) -> None:
    """A try that fails or is killed leaves gigabytes of half-written files, which cannot be carried on."""
    shutil.rmtree(result, ignore_errors=True)
    for file in workshop.rglob("*.incomplete"):
        file.unlink()


def _first_file(home: Path) -> Path | None:
    return min(home.glob("[!.]*.[gG][gG][uU][fF]"), default=None)
