from typing import Any

from django import forms

from storyarc.craft import setup
from storyarc.craft.setup import NamedCharacter, Setup

LENGTHS = [("", "Let the story decide"), *((pages, f"Up to {pages} pages") for pages in (10, 20, 40, 80))]
MAX_CAST_LIST = setup.MAX_CHARACTERS * (setup.MAX_NAME + setup.MAX_CHARACTER_DESCRIPTION + len(": \n"))


def refuse_if_long(text: str, limit: int, what: str = "That") -> None:
    if len(text) > limit:
        raise forms.ValidationError(f"{what} is {len(text):,} characters. Shorten it to {limit:,}.")


class Writing(forms.CharField):
    """Text with a limit, but no `maxlength`: a browser would cut a long paste without a word."""

    def __init__(self, limit: int, *, rows: int = 1, example: str = "", **options: Any) -> None:
        attrs = {"data-limit": limit, "dir": "auto", "placeholder": example or False}
        widget = forms.Textarea({**attrs, "rows": rows}) if rows > 1 else forms.TextInput(attrs)
        super().__init__(widget=widget, **{"required": False, **options})
        self.validators.append(lambda text: refuse_if_long(text, limit))

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class StoryForm(forms.Form):
    use_required_attribute = False  # our message says what to write; the browser's does not

    character_concept = Writing(
        setup.MAX_CONCEPT,
        rows=4,
        required=True,
        label="Who are you, and what is the trouble? One line is enough.",
        example="For example: a ferry pilot who owes the river a favour",
        error_messages={"required": "Write a line about who you are in this story, or pick a sample idea."},
    )
    length = forms.TypedChoiceField(choices=LENGTHS, coerce=int, empty_value=None, required=False)
    worldbuilding = Writing(setup.MAX_WORLD, rows=3, label="World", help_text="Its place, time and rules.")
    tone = Writing(setup.MAX_TONE, help_text="Such as “dry and funny” or “slow dread, no gore”.")
    starting_situation = Writing(setup.MAX_SITUATION, rows=2, help_text="Where the first page finds you.")
    characters = Writing(MAX_CAST_LIST, rows=3, help_text="One a line, as “Name: description”.")
    open_ended = forms.BooleanField(required=False, label="Open-ended: no three acts, and no set length")

    def clean_characters(self) -> list[NamedCharacter]:
        lines = [line for line in self.cleaned_data["characters"].splitlines() if line.strip()]
        if len(lines) > setup.MAX_CHARACTERS:
            raise forms.ValidationError(
                f"That is {len(lines)} people. Keep the {setup.MAX_CHARACTERS} who matter most, one a line."
            )
        return [_character(line, number) for number, line in enumerate(lines, 1)]

    def details(self) -> list[forms.BoundField]:
        return [self[name] for name in ("worldbuilding", "tone", "starting_situation", "characters")]

    def has_details(self) -> bool:
        return any(field.value() for field in [*self.details(), self["open_ended"]])

    def setup(self) -> Setup:
        chosen = Setup(**self.cleaned_data)
        return chosen.but(length=None) if chosen.open_ended else chosen


def _character(line: str, number: int) -> NamedCharacter:
    name, _, description = (part.strip() for part in line.partition(":"))
    if not name or len(name) > setup.MAX_NAME:
        raise forms.ValidationError(
            f"Start line {number} with a short name and a colon: “Name: description”."
        )
    refuse_if_long(description, setup.MAX_CHARACTER_DESCRIPTION, f"The description of {name}")
    return NamedCharacter(name=name, description=description)


class ActionForm(forms.Form):
    deed = Writing(setup.MAX_ACTION, label="Or do something else", example="In your own words")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["deed"].widget.attrs |= {
            "autofocus": self.is_bound,  # the box is at the foot of the page, where an error would go unseen
            "autocomplete": "off",
            "enterkeyhint": "go",
            "hx-preserve": True,
        }
