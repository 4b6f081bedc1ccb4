"""Running the workflows in this process, on its event loop."""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from dbos import DBOS, SetWorkflowID

from storyarc.engine import jobs
from storyarc.engine.durable import delete_workflows, system_database_url
from storyarc.engine.models import Job
from storyarc.engine.queue import executors, quiet, tickets, usher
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

    with executors.claim_id(role) as executor_id:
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
            await usher.dismiss()
            await tickets.stop_holding()
            await asyncio.to_thread(DBOS.destroy)
            await client.close_clients()
            server.stop()


async def _launch(executor_id: str) -> None:
    logging.getLogger("dbos").addFilter(quiet.is_news)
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
    else:
        await in_database(_forget_if_withdrawn, job)


def _forget_if_withdrawn(job: Job) -> None:
    """A job that was stopped while it started would leave a record that no one deletes."""
    if not Job.objects.filter(pk=job.pk, cancelled=False).exists():
        delete_workflows([job])


async def _adopt_abandoned_work() -> None:
    for executor_id in executors.each_dead():
        await DBOS.recover_workflows_async([executor_id])
    # A process can die between saving a job and starting its workflow.
    for job in await in_database(lambda: list(Job.objects.filter(status=Job.Status.RUNNING))):
        if await DBOS.get_workflow_status_async(job.workflow_id()) is None:
            await _start(job)
