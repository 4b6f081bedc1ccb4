"""Places in a connection's DBOS queue.

A ticket is a workflow that only holds a slot, from when DBOS starts it until its owner deletes it. Any
process may start it, so the call is made elsewhere: in the job's own step, beside the reader who watches.
These functions must run outside any workflow, as they do through `in_database`.
"""

import asyncio
import uuid
from dataclasses import dataclass

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from storyarc.engine.durable import TICKET_WORKFLOW
from storyarc.engine.jobs import work_changed
from storyarc.operations.database import in_database
from storyarc.operations.models import Connection

RECHECK_SECONDS = 1.0

_holding: set[asyncio.Task[object]] = set()


@dataclass(frozen=True)
class Ticket:
    id: str
    queue: str
    priority: int
    has_slot: bool

    @property
    def run_id(self) -> str:
        return self.id.split("/")[0]

    @property
    def owner(self) -> str:
        """The executor id of the process that makes the call."""
        return self.id.split("/")[1]


def new_id(run_id: str) -> str:
    return f"{run_id}/{DBOS.executor_id}/{uuid.uuid4().hex}"


def set_limit(connection: Connection) -> None:
    limit = connection.parallel_calls or None
    DBOS.register_queue(connection.queue_name, global_concurrency=limit, on_conflict="always_update")


def enqueue(ticket_id: str, connection: Connection, priority: int) -> None:
    set_limit(connection)
    with SetWorkflowID(ticket_id), SetEnqueueOptions(priority=int(priority)):
        DBOS.enqueue_workflow(connection.queue_name, hold_slot, ticket_id)
    DBOS.wake_queue(connection.queue_name)
    work_changed.send(None)


def hand_back(ticket_id: str, queue: str) -> None:
    DBOS.delete_workflow(ticket_id)
    DBOS.wake_queue(queue)


def outstanding() -> list[Ticket]:
    """The tickets of every process, oldest first."""
    found = DBOS.list_queued_workflows(name=TICKET_WORKFLOW, load_input=False, load_output=False)
    return [
        Ticket(row.workflow_id, row.queue_name or "", row.priority or 0, has_slot=row.status == "PENDING")
        for row in found
    ]


@DBOS.workflow(name=TICKET_WORKFLOW)
async def hold_slot(ticket_id: str) -> None:
    if task := asyncio.current_task():
        _holding.add(task)
        task.add_done_callback(_holding.discard)
    work_changed.send(None)
    # Its owner may be another process, so no event can tell of its end.
    while await in_database(DBOS.get_workflow_status, ticket_id):  # noqa: ASYNC110
        await asyncio.sleep(RECHECK_SECONDS)


async def stop_holding() -> None:
    """For a process that is stopping. Other processes' tickets keep their slots until handed back."""
    for task in _holding:
        task.cancel()
    await asyncio.gather(*_holding, return_exceptions=True)
