from typing import Any

from django.db import models

from storyarc.operations.registry import TYPES, operation_type


def type_choices() -> list[tuple[str, str]]:
    return [(name, name) for name in TYPES]


class OperationTypeField(models.CharField[str, str]):
    """Refuses a type that the registry lacks, on every write and in every query."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": 50, "choices": type_choices, **options})

    def get_prep_value(self, value: Any) -> Any:
        return operation_type(value).name
