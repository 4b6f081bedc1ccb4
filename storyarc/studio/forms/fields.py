from collections.abc import Iterable
from typing import Any

from django import forms

from storyarc.memory.models import EntryType


class LongTextField(forms.CharField):
    def __init__(self, *, rows: int, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **options)

    def to_python(self, value: Any) -> str:
        # A browser counts a line break as one character, but sends two.
        return (super().to_python(value) or "").replace("\r\n", "\n")


def type_choices(in_use: Iterable[str]) -> list[tuple[str, str]]:
    """A type that has been taken off the list can still be kept where it is in use."""
    names = dict.fromkeys([*EntryType.objects.values_list("name", flat=True), *in_use])
    return [("", "–"), *((name, name) for name in names if name)]
