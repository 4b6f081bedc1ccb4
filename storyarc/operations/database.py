"""Reaching the ORM from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_pool = ThreadPoolExecutor(max_workers=4, thread_name_prefix="storyarc-db")


async def in_database(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run `work` on a small pool, without the caller's context: no request or workflow leaks into it."""
    return await asyncio.get_running_loop().run_in_executor(
        _pool, _then_release, partial(work, *args, **kwargs)
    )


def _then_release(work: Callable[[], Result]) -> Result:
    try:
        return work()
    finally:
        # PostgreSQL's goes back to its pool. SQLite's stays open, since opening one costs more than a query.
        if connection.vendor != "sqlite":
            connection.close()
