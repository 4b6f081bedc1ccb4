"""Text that is still being written, and the readers who are watching it, in this process."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Watcher:
    def __init__(self, choice_id: int) -> None:
        self.choice_id = choice_id
        self.is_stale = True  # the database has news
        self._loop, self._woken = asyncio.get_running_loop(), asyncio.Event()

    def wake(self) -> None:
        with suppress(RuntimeError):  # its loop has closed
            self._loop.call_soon_threadsafe(self._woken.set)

    async def wait(self, seconds: float) -> None:
        """Return when there is news. Another process wakes no one here, so a quiet spell counts as news."""
        try:
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        except TimeoutError:
            self.is_stale = True
        self._woken.clear()


_watchers: defaultdict[int, set[Watcher]] = defaultdict(set)
_texts: dict[tuple[int, str], str] = {}
_lock = threading.Lock()


@contextmanager
def watching(story_id: int, choice_id: int) -> Iterator[Watcher]:
    watcher = Watcher(choice_id)
    with _lock:
        _watchers[story_id].add(watcher)
    try:
        yield watcher
    finally:
        with _lock:
            _watchers[story_id].discard(watcher)
            if not _watchers[story_id]:
                del _watchers[story_id]


def _watchers_of(story_id: int) -> list[Watcher]:
    with _lock:
        return list(_watchers.get(story_id, ()))


def text(choice_id: int, field: str) -> str:
    return _texts.get((choice_id, field), "")


def show(story_id: int, choice_id: int, field: str, so_far: str) -> None:
    if so_far != text(choice_id, field):
        _texts[choice_id, field] = so_far
        for watcher in _watchers_of(story_id):
            if watcher.choice_id == choice_id:
                watcher.wake()


def forget(choice_id: int) -> None:
    for field in ("title", "narrative"):
        _texts.pop((choice_id, field), None)


def announce(story_id: int) -> None:
    """Tell a story's watchers that its jobs have moved on."""
    for watcher in _watchers_of(story_id):
        watcher.is_stale = True
        watcher.wake()
