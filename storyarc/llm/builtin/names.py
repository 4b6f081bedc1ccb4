"""Read a model's name as people paste it: a file on this machine, or a place on Hugging Face."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

QUOTES = "\"'“”‘’`"
REPO = r"(?P<repo>\w[\w.-]*/\w[\w.-]*)"
HUB_NAME = re.compile(rf"{REPO}(?<!\.gguf)(?:/(?P<file>.+\.gguf))?/?", re.IGNORECASE)
HUB_URL = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/{REPO}"
    r"(?:/(?:blob|resolve|tree)/(?P<revision>[^/?#]+))?"
    r"(?:/(?P<file>[^?#]+\.gguf))?(?:[/?#].*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class HubModel:
    repo: str
    file: str = ""
    revision: str = "main"

    @property
    def folder_name(self) -> str:
        revision = "" if self.revision == "main" else self.revision
        parts = filter(None, [self.repo, revision, self.file.removesuffix(".gguf")])
        return re.sub(r"[^\w.-]", "--", "/".join(parts))


def locate(name: str) -> Path | HubModel:
    """Whatever does not look like a place on the hub is taken for a file, even a missing one."""
    text = name.strip().strip(QUOTES).strip()
    path = _as_path(text)
    match = HUB_URL.fullmatch(text) or HUB_NAME.fullmatch(text)
    if match is None or os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return path
    return HubModel(**{part: unquote(value) for part, value in match.groupdict().items() if value})


def _as_path(text: str) -> Path:
    if text.startswith("file://"):
        text = unquote(text.removeprefix("file://"))
    if os.sep == "/":
        text = re.sub(r"\\(\W)", r"\1", text)  # a terminal escapes the spaces in a dropped file's path
    return Path(os.path.expanduser(text)).absolute()  # noqa: PTH111 (Path.expanduser raises on `~nobody`)
