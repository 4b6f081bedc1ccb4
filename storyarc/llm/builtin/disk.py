"""Check for room on the disk, and explain a write that failed."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from storyarc.llm.errors import LastingFault

SPARE_BYTES = 200_000_000  # the stories may live on the same disk
FULL = (errno.ENOSPC, errno.EDQUOT)
FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS)


def require_room(folder: Path, size: int) -> None:
    needed, free = size + SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise LastingFault(
            f"Setting up this model needs {needed / 1e9:.1f} GB of free disk space, and {folder} has "
            f"{free / 1e9:.1f} GB. Make room and try again, or choose a smaller model."
        )


def is_at_fault(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in FULL + FORBIDDEN


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in FULL:
            raise LastingFault(
                f"The disk that holds {folder} is full. Make room and try again: finished downloads are kept."
            ) from error
        raise LastingFault(
            f"The model could not be saved in {folder} ({error.strerror or error}). Check that this is a "
            "folder that you may write to, and try again."
        ) from error
