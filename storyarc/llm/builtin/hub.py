"""List and download a repository's files on Hugging Face, and explain in plain words why that failed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from huggingface_hub import HfApi, RepoFile, errors, hf_hub_download, logging
from huggingface_hub.utils.tqdm import tqdm

from storyarc.llm.builtin import disk
from storyarc.llm.builtin.names import HubModel
from storyarc.llm.builtin.progress import OnProgress, Progress
from storyarc.llm.errors import LastingFault, ModelError, PassingFault

ANSWER_TIMEOUT = 30  # seconds

# The library warns on stderr at every retry. What matters reaches the user as a ModelError.
logging.set_verbosity_error()  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Repository:
    """A repository held at one commit, so that its files belong together."""

    name: str
    commit: str | None
    sizes: dict[str, int]

    def download(self, files: list[str], folder: Path, on_progress: OnProgress = lambda _: None) -> None:
        """Files that an earlier try finished are not fetched again."""
        meter = _Meter(sum(self.sizes[file] for file in files), on_progress)
        for file in files:
            meter.start_file(self.sizes[file])
            bar = cast("type[tqdm]", partial(_SilentBar, meter.reach))
            with _explained(self.name):
                hf_hub_download(self.name, file, revision=self.commit, local_dir=folder, tqdm_class=bar)
            meter.reach(self.sizes[file])

    def bytes_to_download(self, files: list[str], folder: Path) -> int:
        return sum(self.sizes[file] for file in files if not (folder / file).exists())


def look_up(model: HubModel) -> Repository:
    api = HfApi()
    with _explained(model.repo):
        commit = api.model_info(model.repo, revision=model.revision, timeout=ANSWER_TIMEOUT).sha
        entries = list(api.list_repo_tree(model.repo, revision=commit, recursive=True))
    sizes = {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}
    return Repository(model.repo, commit, sizes)


class _Meter:
    """Adds up several files. It never goes back, as a file can have two bars or be started again."""

    def __init__(self, total: int, on_progress: OnProgress) -> None:
        self.total, self.on_progress = total, on_progress
        self.done = self.file_start = self.file_size = 0

    def start_file(self, size: int) -> None:
        self.file_start, self.file_size = self.done, size
        self.reach(0)

    def reach(self, bytes_of_file: int) -> None:
        self.done = max(self.done, self.file_start + min(bytes_of_file, self.file_size))
        self.on_progress(Progress("downloading", self.done, self.total))


class _SilentBar(tqdm):
    """The library tells of its progress only through a progress bar."""

    def __init__(self, report: Callable[[int], None], **options: Any) -> None:
        super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
        self.report = report

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        self.report(int(self.n))


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the two transports raise anything from OSError to RuntimeError
        if disk.is_at_fault(error):
            raise
        raise _fault(repo, error) from error


def _fault(repo: str, error: Exception) -> ModelError:
    match error:
        case errors.GatedRepoError():
            return LastingFault(
                f"The makers of {repo} ask you to accept their terms first. Do that at "
                f"https://huggingface.co/{repo}, put an access token from your account in the HF_TOKEN "
                "environment variable and start storyarc again, or choose another model."
            )
        case errors.RepositoryNotFoundError() | errors.RevisionNotFoundError() | errors.HFValidationError():
            return LastingFault(
                f"Hugging Face has no public model called {repo}, or not in that version. Check the "
                "spelling. If you meant a file on this computer, give its full path."
            )
        case errors.OfflineModeIsEnabled():
            return LastingFault(
                f"{repo} cannot be downloaded while the HF_HUB_OFFLINE environment variable is set. "
                "Remove it and start storyarc again, or name a GGUF file on this computer."
            )
        case errors.HfHubHTTPError() if error.response.status_code in (401, 403, 404):
            return LastingFault(
                f"Hugging Face refused to hand over {repo} (error {error.response.status_code}). Check the "
                "model's name, and your HF_TOKEN if you have set one, or choose another model."
            )
        case errors.HfHubHTTPError():
            return PassingFault(
                f"Hugging Face is busy or out of order (error {error.response.status_code}). Try again in "
                "a few minutes: finished files are kept."
            )
    return PassingFault(
        f"{repo} could not be downloaded, because the connection to Hugging Face failed. Check that this "
        "computer is online and try again: finished files are kept."
    )
