from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, overload

from django.db import models

from storyarc.craft.values import Value

Held = TypeVar("Held", bound=Value | None, covariant=True)
Kind = TypeVar("Kind", bound=Value)


class ValueField(models.JSONField[Any, Any], Generic[Held]):
    """A JSON column that is read and written as one `craft` type. What does not fit it raises."""

    @overload
    def __init__(self: "ValueField[Kind]", kind: type[Kind]) -> None: ...
    @overload
    def __init__(self: "ValueField[Kind | None]", kind: type[Kind], *, null: Literal[True]) -> None: ...
    def __init__(self, kind: type[Value], **options: Any) -> None:
        self.kind = kind
        super().__init__(**options)

    def deconstruct(self) -> Any:
        # Migrations see plain JSON, so they keep working when a type is renamed or changed.
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.JSONField", args, options

    def clone(self) -> Any:
        return models.JSONField(**self.deconstruct()[3])

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return None if value is None else self.kind.model_validate_json(value)

    def get_prep_value(self, value: Any) -> Any:
        return None if value is None else self.kind.model_validate(value).model_dump(mode="json")

    if TYPE_CHECKING:

        @overload  # type: ignore[override, no-overload-impl]
        def __get__(self, instance: None, owner: Any) -> Self: ...
        @overload
        def __get__(self, instance: models.Model, owner: Any) -> Held: ...
