import json
from enum import StrEnum
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from storyarc.llm.schema import BOUNDS, outline, reply_schema, without


class Mood(StrEnum):
    """A docstring."""

    CALM = "calm"
    TENSE = "tense"


class Choice(BaseModel):
    """A docstring."""

    title: str = "Untitled"
    kind: Literal["act"]


class Page(BaseModel):
    """A docstring."""

    description: str = Field(description="What is seen")
    mood: Mood = Field(Mood.CALM, description="The feel")
    echoes: tuple[Mood | None, ...] = ()
    choices: tuple[Choice, ...] = Field((), description="Ways on", json_schema_extra={"maxItems": 4})
    tags: list[str] | None = Field(None, json_schema_extra={"maxItems": 1})
    tension: int = Field(ge=1, le=5)


def test_every_object_is_closed_and_requires_its_fields_in_order():
    schema = reply_schema(Page)
    assert schema["required"] == list(schema["properties"]) == list(Page.model_fields)
    assert schema["additionalProperties"] is False
    assert schema["properties"]["choices"]["items"] == {
        "type": "object",
        "properties": {"title": {"type": "string"}, "kind": {"type": "string", "enum": ["act"]}},
        "required": ["title", "kind"],
        "additionalProperties": False,
    }


@pytest.mark.parametrize("clutter", ["$ref", "$defs", "default", "docstring", "Page"])
def test_references_defaults_titles_and_docstrings_are_left_out(clutter):
    assert clutter not in json.dumps(reply_schema(Page))


def test_fields_can_be_omitted_and_lists_sized_without_affecting_later_calls():
    before = json.dumps(reply_schema(Page))
    sizes = {"choices": (3, 3), "tags": (0, 2), "tension": (1, 1), "absent": (1, 2)}
    schema = reply_schema(Page, omit={"mood", "absent"}, sizes=sizes)
    fields = schema["properties"]
    assert schema["required"] == ["description", "echoes", "choices", "tags", "tension"]
    assert (fields["choices"]["minItems"], fields["choices"]["maxItems"]) == (3, 3)
    assert fields["tags"]["anyOf"][0]["maxItems"] == 2
    assert "minItems" not in fields["tension"]
    assert json.dumps(reply_schema(Page)) == before


def test_bounds_are_removed_at_every_depth():
    assert '"max' not in json.dumps(without(reply_schema(Page), BOUNDS))


def test_a_dict_field_is_refused():
    class Loose(BaseModel):
        anything: dict[str, str]

    with pytest.raises(TypeError, match="dict"):
        reply_schema(Loose)


def test_the_outline_shows_types_descriptions_and_sizes():
    assert outline(reply_schema(Page, sizes={"choices": (3, 3)})).splitlines() == [
        "{",
        ' "description": string // What is seen',
        ' "mood": "calm" | "tense" // The feel',
        ' "echoes": ("calm" | "tense" | null)[]',
        ' "choices": { // exactly 3 items; Ways on',
        '  "title": string',
        '  "kind": "act"',
        " }[]",
        ' "tags": string[] | null // at most 1 item',
        ' "tension": integer // 1 to 5',
        "}",
    ]
