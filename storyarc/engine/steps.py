"""The DBOS plumbing of a job: its stages as steps, and its failure as a record.

Steps pass only ids. Replies stay with their operations, so a workflow's record holds no story and no key.
"""

import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial, wraps
from typing import Any
from uuid import UUID

from dbos import DBOS

from storyarc.engine import hub, jobs
from storyarc.engine.models import Job
from storyarc.llm.errors import InvalidReply, ModelError
from storyarc.operations.calls import Call
from storyarc.operations.database import in_database
from storyarc.operations.perform import perform
from storyarc.operations.record import completed

logger = logging.getLogger(__name__)

Step = Callable[[UUID], Coroutine[Any, Any, None]]
UNEXPECTED = (
    "Something went wrong inside storyarc. Try again; if it happens again, the server's log has the cause."
)


class StageFailed(Exception):
    """Its arguments are the stage, and a message for the reader."""


def stage(name: str, make_call: Callable[[Job], Call | None]) -> Step:
    """A step that performs one operation, unless it is not needed, done already, or skipped by the reader."""

    def prepare(job_id: UUID) -> tuple[Job, Call | None]:
        job = jobs.load(job_id)
        is_wanted = job.status == Job.Status.RUNNING and name not in job.skipped
        call = make_call(job) if is_wanted else None
        if call is None or completed(name, call.subject_key):
            return job, None
        jobs.enter_stage(job, name)
        return job, call

    async def step(job_id: UUID) -> None:
        job, call = await in_database(prepare, job_id)
        if call is None:
            return
        try:
            await perform(
                call, partial(hub.show, job.story_id, job.choice_id, call.recipe.type.streamed_field)
            )
        except InvalidReply as error:
            advice = "Try again, or choose a stronger model."
            raise StageFailed(
                name, f"The model kept giving replies that cannot be used. {error} {advice}"
            ) from None
        except ModelError as error:
            raise StageFailed(name, str(error)) from None

    return DBOS.step(name=make_call.__name__)(step)


def saving(save: Callable[[Job], None]) -> Step:
    """A step that stores something midway. It may run twice."""

    async def step(job_id: UUID) -> None:
        await in_database(lambda: save(jobs.load(job_id)))

    return DBOS.step(name=save.__name__)(step)


def finishing(save: Callable[[Job], None]) -> Step:
    async def step(job_id: UUID) -> None:
        await in_database(jobs.finish, job_id, save)

    return DBOS.step(name=f"finish_with_{save.__name__}")(step)


@DBOS.step()
async def record_failure(job_id: UUID, stage_name: str, message: str) -> None:
    await in_database(jobs.fail, job_id, stage_name, message)


def job_workflow(body: Callable[[UUID], Awaitable[None]]) -> Step:
    @wraps(body)
    async def workflow(job_id: UUID) -> None:
        try:
            await body(job_id)
        except StageFailed as failure:
            await record_failure(job_id, *failure.args)
        except Exception:
            if await in_database(Job.objects.filter(pk=job_id).exists):  # else its story was deleted
                logger.exception("Job %s failed", job_id)
                await record_failure(job_id, "", UNEXPECTED)

    return DBOS.workflow(name=body.__name__)(workflow)
