"""Writing down an operation and each of its attempts."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Sum

from storyarc.craft.values import Value
from storyarc.llm.endpoint import Endpoint
from storyarc.llm.prices import estimate_cost
from storyarc.llm.tokens import estimate_tokens
from storyarc.llm.values import Usage
from storyarc.operations.calls import Call, Cleaned
from storyarc.operations.models import Attempt, Connection, Operation
from storyarc.operations.prompt import Messages, Prompt, count_tokens

Result = TypeVar("Result", bound=Value)

SUMMED = ("prompt_tokens", "cached_tokens", "output_tokens", "cost", "total_s")


def completed(type_name: str, subject_key: str) -> Operation | None:
    status = Operation.Status.COMPLETED
    return Operation.objects.filter(type=type_name, subject_key=subject_key, status=status).first()


def stored_result(type_name: str, subject_key: str, as_type: type[Result]) -> Result | None:
    operation = completed(type_name, subject_key)
    return as_type.model_validate(operation.result) if operation else None


def required_result(type_name: str, subject_key: str, as_type: type[Result]) -> Result:
    return as_type.model_validate(Operation.objects.get(type=type_name, subject_key=subject_key).result)


def open_operation(call: Call) -> Operation:
    """The call's one record: a completed one as it is, any other set running."""
    kind, connection = call.recipe.type, call.recipe.connection
    return (
        completed(kind.name, call.subject_key)
        or Operation.objects.update_or_create(
            type=kind.name,
            subject_key=call.subject_key,
            defaults={
                "story_key": call.story_key,
                "label": f"{kind.label}: {call.subject_label}",
                "status": Operation.Status.RUNNING,
                "artifact_version": call.recipe.version,
                "model": connection.model,
                "context_size": connection.usable_context,
                "error": "",
            },
        )[0]
    )


@transaction.atomic
def begin_attempt(operation: Operation, call: Call, prompt: Prompt, messages: Messages) -> Attempt:
    operation.variables = prompt.variables.model_dump(mode="json", exclude_defaults=True)
    operation.notes = [*call.notes, *prompt.left_out]
    operation.save(update_fields=["variables", "notes"])
    return Attempt.objects.create(operation=operation, messages=messages)


def measure(attempt: Attempt, usage: Usage | None, connection: Connection, endpoint: Endpoint) -> None:
    """Fill in tokens and cost from the provider's figures, or from estimates that are marked as such."""
    usage = usage or Usage()
    if usage.prompt_tokens is None and not attempt.raw_reply:
        return  # refused at the door: nothing is known to have been used
    prompt_tokens = usage.prompt_tokens or count_tokens(attempt.messages)
    output_tokens = usage.output_tokens or estimate_tokens(attempt.raw_reply)
    attempt.prompt_tokens, attempt.output_tokens = prompt_tokens, output_tokens
    attempt.cached_tokens = usage.cached_tokens
    attempt.tokens_estimated = not (usage.prompt_tokens and usage.output_tokens)
    attempt.cost = usage.cost
    if attempt.cost is None:
        attempt.cost = connection.price(prompt_tokens, output_tokens)
    if attempt.cost is None:
        attempt.cost = estimate_cost(endpoint, Usage(prompt_tokens, usage.cached_tokens, output_tokens))
    attempt.cost_estimated = usage.cost is None and attempt.cost is not None


@transaction.atomic
def end_attempt(attempt: Attempt, cleaned: Cleaned | None, warnings: Sequence[str] = ()) -> None:
    attempt.save(force_update=True)
    operation, attempts = attempt.operation, attempt.operation.attempts
    changes: dict[str, Any] = attempts.aggregate(**{name: Sum(name) for name in SUMMED})
    changes |= {
        "tokens_estimated": operation.tokens_estimated or attempt.tokens_estimated,
        "cost_estimated": operation.cost_estimated or attempt.cost_estimated,
        "first_token_s": attempt.first_token_s,
        "error": attempt.error,
        "status": Operation.Status.COMPLETED if cleaned else Operation.Status.RETRYING,
        "result": cleaned.value.model_dump(mode="json") if cleaned else None,
        "notes": [*operation.notes, *warnings, *(cleaned.notes if cleaned else ())],
    }
    for name, value in changes.items():
        setattr(operation, name, value)
    operation.save(update_fields=list(changes))


def fail(operation: Operation, message: str) -> None:
    Operation.objects.filter(pk=operation.pk).update(status=Operation.Status.FAILED, error=message)
