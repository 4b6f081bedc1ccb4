"""A model that a test can steer, behind real HTTP."""

import threading
from collections import defaultdict, deque

from benchmarks.provider import LocalProvider
from benchmarks.reference import reference_reply

CONCLUDED = {
    "objective_anchors": [{"anchor": "the deed", "evidence": "It is done.", "met": True}],
    "objective_evidence_strength": "CLEAR_EXPLICIT",
    "commitment_strength": "EXPLICIT_IRREVERSIBLE",
    "completion_gate_satisfied": True,
    "beat_concluded": True,
}
NOT_CONCLUDED = {"objective_evidence_strength": "WEAK_IMPLICIT", "beat_concluded": False}


class ScriptedModel(LocalProvider):
    """Gives the reference provider's replies at once, except where a test says otherwise.

    A scripted reply is a dict of fields to lay over the usual reply; a str, Stream or HttpError to send
    in its place; or a function of (received, usual reply) that returns one of those.
    """

    def __init__(self):
        super().__init__(self._respond)
        self._queued, self._standing, self._holds = defaultdict(deque), {}, {}

    def next(self, type_name, *replies):
        """Script the next calls of one type."""
        self._queued[type_name].extend(replies)

    def always(self, type_name, reply):
        """Script every call of one type for which nothing is queued. None ends that."""
        self._standing[type_name] = reply

    def hold(self, type_name):
        """Keep calls of one type waiting until the returned event is set."""
        return self._holds.setdefault(type_name, threading.Event())

    def release_all(self):
        for hold in self._holds.values():
            hold.set()

    def _respond(self, received):
        if hold := self._holds.get(received.name):
            hold.wait()
        queue, usual = self._queued[received.name], reference_reply(received)
        reply = queue.popleft() if queue else self._standing.get(received.name)
        if callable(reply):
            reply = reply(received, usual)
        return usual | (reply or {}) if reply is None or isinstance(reply, dict) else reply
