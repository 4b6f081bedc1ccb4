"""Running the workflows in this process, on its event loop."""

import asyncio
import contextvars
import itertools
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

from dbos import DBOS, SetWorkflowID
from django.conf import settings
from filelock import FileLock, Timeout

from storyarc.engine import jobs
from storyarc.engine.durable import system_database_url
from storyarc.engine.models import Job
from storyarc.engine.steps import UNEXPECTED, interrupt_workflows
from storyarc.engine.workflows import WORKFLOWS
from storyarc.llm import client
from storyarc.llm.builtin import server
from storyarc.operations.database import in_database

logger = logging.getLogger(__name__)

# Pinned, or an upgrade would orphan the work under way.
APPLICATION_VERSION = "1"


@asynccontextmanager
async def engine_running(role: str) -> AsyncIterator[None]:
    """Run jobs until the block ends. Work that an earlier process of this role left unfinished goes on."""
    loop, starting = asyncio.get_running_loop(), set[asyncio.Task[None]]()

    def start_soon(job: Job, **signal: Any) -> None:
        def start() -> None:
            starting.add(task := loop.create_task(_start(job)))
            task.add_done_callback(starting.discard)

        # A fresh context, so that the workflow belongs neither to a request nor to another workflow.
        loop.call_soon_threadsafe(start, context=contextvars.Context())

    with _executor_id(role) as executor_id:
        await _launch(executor_id)
        jobs.job_due.connect(start_soon)
        try:
            if role == "serve":
                await _adopt_abandoned_work()
            yield
        finally:
            jobs.job_due.disconnect(start_soon)
            await asyncio.gather(*starting)
            await interrupt_workflows()
            await asyncio.to_thread(DBOS.destroy)
            await client.close_clients()
            server.stop()


async def _launch(executor_id: str) -> None:
    DBOS(
        config={
            "name": "storyarc",
            "system_database_url": await in_database(system_database_url),
            "application_version": APPLICATION_VERSION,
            "executor_id": executor_id,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    await client.warm_up()


async def _start(job: Job) -> None:
    try:
        with SetWorkflowID(job.workflow_id()):
            await DBOS.start_workflow_async(WORKFLOWS[job.kind], job.workflow_id())
    except Exception:
        logger.exception("Job %s could not be started", job.id)
        await in_database(jobs.fail, job.workflow_id(), "", UNEXPECTED)


def _locks() -> Path:
    folder = Path(settings.STORYARC_HOME) / "executors"
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def _executor_id(role: str) -> Iterator[str]:
    """The first id that no living process on this machine holds, so a restart gets its old one back."""
    with ExitStack() as held:
        for number in itertools.count():
            name = f"{socket.gethostname()}-{role}-{number}"
            with suppress(Timeout):
                held.enter_context(FileLock(_locks() / name, timeout=0, thread_local=False))
                break
        (_locks() / f"{name}.used").touch()
        yield name


async def _adopt_abandoned_work() -> None:
    for used in _locks().glob("*.used"):
        with suppress(Timeout), FileLock(used.with_suffix(""), timeout=0):
            await DBOS.recover_workflows_async([used.stem])
    # A process can die between saving a job and starting its workflow.
    for job in await in_database(lambda: list(Job.objects.filter(status=Job.Status.RUNNING))):
        if await DBOS.get_workflow_status_async(job.workflow_id()) is None:
            await _start(job)
