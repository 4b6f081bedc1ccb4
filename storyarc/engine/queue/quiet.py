"""Keeping out of the log what DBOS takes for trouble, but is routine here."""

import logging

from dbos import error

ROUTINE = (
    "Asyncio task cancelled",  # the process is stopping
    "no longer owned by this execution",  # a ticket was handed back, or a story deleted
    "exceeds the global concurrency limit",  # a limit was lowered while calls were running
)


def is_news(record: logging.LogRecord) -> bool:
    was_deleted = record.exc_info and isinstance(record.exc_info[1], error.DBOSNonExistentWorkflowError)
    return not was_deleted and not any(phrase in record.getMessage() for phrase in ROUTINE)
