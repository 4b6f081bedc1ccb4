"""What every value in the rules is built from."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Item = TypeVar("Item")


class UnusableReply(ValueError):
    """A well-formed reply that breaks a rule. The message goes back to the model."""


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Reply(Value):
    """A value that a model writes. Keys of its own are ignored, and a null counts as left out."""

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value is not None}
        return fields


def _spelled(case: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(
        lambda label: case(re.sub(r"[\s-]+", "_", label.strip())) if isinstance(label, str) else label
    )


UPPER, LOWER = _spelled(str.upper), _spelled(str.lower)
Text = Annotated[str, Field(min_length=1)]


def sized(least: int, most: int) -> dict[str, Any]:
    """List sizes for the reply's schema only: the rules decide what a wrong size leads to."""
    return {"minItems": least, "maxItems": most}


def clamp(number: int, low: int, high: int) -> int:
    return max(low, min(high, number))


def normalised(text: str) -> str:
    """The form in which names and facts are compared: no case, Unicode form, spacing or punctuation."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join("".join(" " if unicodedata.category(c)[0] == "P" else c for c in folded).split())


def distinct(items: Iterable[Item], key: Callable[[Item], str], known: Iterable[Item] = ()) -> list[Item]:
    """The items that are neither blank, known already, nor a repeat of an earlier one."""
    seen = {"", *(normalised(key(item)) for item in known)}
    kept = []
    for item in items:
        if (form := normalised(key(item))) not in seen:
            seen.add(form)
            kept.append(item)
    return kept


def known_ids(named: Iterable[str], known: Iterable[str]) -> tuple[str, ...]:
    """The known ids among those that a model named, however it bracketed or capitalised them."""
    forms = {normalised(name) for name in named}
    return tuple(id_ for id_ in known if normalised(id_) in forms)


def one_each(answers: Sequence[Item], asked: int, what: str) -> tuple[Item, ...]:
    """One answer for each thing asked, in order. Spare ones are dropped; with too few, the order is lost."""
    if len(answers) < asked:
        raise UnusableReply(
            f"there are {len(answers)} {what} where {asked} were asked for; give one for each"
        )
    return tuple(answers[:asked])
