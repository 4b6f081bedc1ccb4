"""Recognise a GGUF file, and choose among those of a repository."""

import re
from pathlib import Path

from storyarc.llm.errors import LastingFault

# Four bits a weight is the usual balance of speed and quality. After those, the nearest.
PREFERRED = ("q4_k_m", "q4_0", "q4_k", "q4", "fp4", "q5", "q6", "q8", "q3")
TINY_BYTES = 1_000_000_000  # a model this small at eight bits is fast anyway, and four bits ruin it
NOT_A_MODEL = re.compile(r"mmproj|imatrix\.gguf", re.IGNORECASE)
PART_NUMBER = re.compile(r"-\d{5}(?=-of-\d{5}\.gguf$)")


def is_gguf(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"GGUF"
    except (OSError, ValueError):
        return False


def require_gguf(path: Path) -> None:
    try:
        path.open("rb").close()
    except IsADirectoryError as error:
        raise LastingFault(f"{path} is a folder. Name the .gguf file itself.") from error
    except PermissionError as error:
        raise LastingFault(f"storyarc may not read {path}. Check the file's permissions.") from error
    except (OSError, ValueError) as error:
        raise LastingFault(
            f"There is no model file at {path}. Give the full path of a .gguf file, or the name of a model "
            "on Hugging Face in the form owner/model."
        ) from error
    if not is_gguf(path):
        raise LastingFault(f"{path.name} is not a GGUF model file. Choose a model in the GGUF format.")


def choose(sizes: dict[str, int]) -> str | None:
    """The file that suits an ordinary computer best, if the repository has any GGUF models."""
    models = [file for file in sizes if file.lower().endswith(".gguf") and not NOT_A_MODEL.search(file)]
    whole_size = {file: sum(sizes[part] for part in parts_of(file, sizes)) for file in models}
    return min(models, key=lambda file: (_rank(file, whole_size[file]), whole_size[file]), default=None)


def parts_of(file: str, sizes: dict[str, int]) -> list[str]:
    """A large model comes in numbered parts, and llama.cpp finds the rest beside the first."""
    return sorted(other for other in sizes if PART_NUMBER.sub("", other) == PART_NUMBER.sub("", file))


def _rank(file: str, size: int) -> int:
    if "q8_0" in file.lower() and size < TINY_BYTES:
        return -1
    return next((rank for rank, kind in enumerate(PREFERRED) if kind in file.lower()), len(PREFERRED))
