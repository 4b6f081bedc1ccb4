"""Plays the story through the real engine. Django must be set up before this is imported."""

import asyncio
import time
from collections.abc import Sequence

from benchmarks.provider import LocalProvider
from benchmarks.recall_story import LAST_PAGE
from benchmarks.recall_story.model import Teller
from storyarc.craft.setup import Setup
from storyarc.engine import actions
from storyarc.engine.models import Job
from storyarc.engine.runtime import engine_running
from storyarc.stories.models import Choice, Page

SETUP = Setup(character_concept="A courier who has come home to a port town", open_ended=True)
PATIENCE_S, POLL_S = 300, 0.05


async def last_prompts(teller: Teller, provider: LocalProvider, typed: Sequence[str]) -> dict[str, str]:
    """For each action, what the writer was sent when it was typed on the last page."""
    async with engine_running("benchmark"):
        return await asyncio.to_thread(_play, teller, provider, typed)


def _play(teller: Teller, provider: LocalProvider, typed: Sequence[str]) -> dict[str, str]:
    page = _written(actions.begin_story(SETUP, None))
    while page.depth < LAST_PAGE:
        page = _act(teller, page, "Go on.")
    prompts = {}
    for action in typed:
        _act(teller, page, action)
        prompts[action] = provider.calls("page_writer")[-1].prompt
    return prompts


def _act(teller: Teller, page: Page, action: str) -> Page:
    teller.depth, teller.action = page.depth + 1, action
    return _written(actions.type_action(page, action))


def _written(choice: Choice) -> Page:
    """Waits for memory too, as a reader's reading does."""
    deadline = time.monotonic() + PATIENCE_S
    while Job.objects.filter(status=Job.Status.RUNNING).exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"The engine did not come to rest after “{choice}”.")
        time.sleep(POLL_S)
    if failed := Job.objects.filter(status=Job.Status.FAILED).first():
        raise RuntimeError(f"{failed} at {failed.stage}: {failed.error}")
    return Page.objects.get(choice=choice)
