"""Who gives way to whom. DBOS orders a queue and keeps its limit, but never takes a slot back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from storyarc.engine.queue.priorities import Priority
from storyarc.engine.queue.tickets import Ticket


@dataclass(frozen=True)
class Line:
    """One connection's queue at one moment."""

    limit: int | None
    tickets: Sequence[Ticket]
    priorities: Mapping[str, Priority]  # of the running jobs, by run id
    between_calls: Sequence[Priority]  # of the running jobs that are about to need a slot

    @property
    def can_move(self) -> bool:
        return bool(self._waiting) and not self._shortfall(1)

    def must_stop_for_a_reader(self, ticket: Ticket) -> bool:
        """The least urgent calls stop, and of those the newest, but no more than the readers need."""
        readers = sum(other.priority == Priority.READER for other in self._waiting)
        lower = [other for other in self.tickets if other.has_slot and self._urgency(other) > Priority.READER]
        last_first = sorted(lower, key=self._urgency)[::-1]
        return readers > 0 and ticket in last_first[: self._shortfall(readers)]

    def is_overtaken(self, ticket: Ticket) -> bool:
        """More urgent work is queued for the slot that this ticket has been given."""
        ahead = sum(other.priority < self._urgency(ticket) for other in self._waiting)
        return ahead > 0 and self._shortfall(ahead) > 0

    def is_about_to_be_overtaken(self, ticket: Ticket) -> bool:
        coming = [*self.between_calls, *map(self._urgency, self._waiting)]
        ahead = sum(priority < self._urgency(ticket) for priority in coming)
        return ahead > 0 and self._shortfall(ahead) > 0

    @property
    def _waiting(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets if not ticket.has_slot]

    def _shortfall(self, wanted: int) -> int:
        taken = sum(ticket.has_slot for ticket in self.tickets)
        return max(0, taken + wanted - self.limit) if self.limit else 0

    def _urgency(self, ticket: Ticket) -> Priority:
        """Its job's priority now, which a click may have raised since the ticket was taken."""
        return self.priorities.get(ticket.run_id, Priority.BULK)
