"""Which processes are alive on this machine. Each holds a lock named for its DBOS executor id."""

import itertools
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


def _locks() -> Path:
    folder = Path(settings.STORYARC_HOME) / "executors"
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def claim_id(role: str) -> Iterator[str]:
    """The first id that no living process on this machine holds, so a restart gets its old one back."""
    with ExitStack() as held:
        for number in itertools.count():
            name = f"{socket.gethostname()}-{role}-{number}"
            with suppress(Timeout):
                held.enter_context(FileLock(_locks() / name, timeout=0, thread_local=False))
                break
        (_locks() / f"{name}.used").touch()
        yield name


def each_dead() -> Iterator[str]:
    """Each id stays locked until the next is asked for, so no new process takes it meanwhile."""
    for used in _locks().glob("*.used"):
        with suppress(Timeout), FileLock(used.with_suffix(""), timeout=0):
            yield used.stem


def is_dead(executor_id: str) -> bool:
    """False for a process on another machine, of which nothing is known."""
    if (_locks() / f"{executor_id}.used").exists():
        with suppress(Timeout), FileLock(_locks() / executor_id, timeout=0):
            return True
    return False
