import json
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from storyarc.llm.errors import InvalidReply
from storyarc.llm.replies import parse_reply, streamed_field

REPLY = '{"prose": "A door.", "choices": [{"prose": "Knock"}]}'
WRAPPINGS = [
    "REPLY",
    "```json\nREPLY\n```",
    "Here is {the} page:\nREPLY\nI hope {} it suits.",
    '<think>Perhaps {"prose": "A draft that is much longer than the reply itself is."}</think>REPLY',
    "Only the closing tag shows.</think>\nREPLY",
    '{"prose": "A draft that is much longer than the reply itself is."} No.</think>REPLY',
    'I could start {"prose": "A gate... no.</think>REPLY',
]
PIECES = [
    "<think>",
    "</think>",
    "```",
    "{",
    "}",
    "[",
    '"',
    "\\",
    "\\u",
    "\\ud83d",
    "\n",
    ":",
    '"prose"',
    "😀",
]
prose = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_reasoning_fences_and_chatter_are_stripped(wrapping):
    text = wrapping.replace("REPLY", REPLY)
    assert parse_reply(text) == json.loads(REPLY)
    assert streamed_field(text, "prose") == ("A door.", True)
    assert streamed_field(text[: text.index("oor.")], "prose") == ("A d", False)


def test_a_think_tag_inside_a_string_is_story_text():
    assert parse_reply('<think>Hm.</think>{"prose": "a </think> {} b"}') == {"prose": "a </think> {} b"}


def test_raw_newlines_inside_strings_are_kept():
    assert parse_reply('{\n"prose": "One.\n\nTwo."\n}') == {"prose": "One.\n\nTwo."}
    assert streamed_field('{\n"prose": "One.\n\nTw', "prose") == ("One.\n\nTw", False)


def test_what_postgresql_refuses_is_removed():
    text = r'{"prose": "a\u0000b\ud83d c\ud83d\ude00", "k\u0000": ["\udc00", NaN]}'
    assert parse_reply(text) == {"prose": "ab c😀", "k": ["", None]}
    assert streamed_field(text[:-3], "prose") == ("ab c😀", True)


def test_a_refusal_in_prose_is_quoted_without_its_reasoning():
    with pytest.raises(InvalidReply, match="It began: “I cannot write") as raised:
        parse_reply("<think>Hm.</think> I cannot write that. " + "Sorry. " * 500)
    assert len(str(raised.value)) < 300


@pytest.mark.parametrize("text", ["", " \n", f"<think>{REPLY}"])
def test_a_reply_with_nothing_but_reasoning_is_empty(text):
    with pytest.raises(InvalidReply, match="empty"):
        parse_reply(text)


@pytest.mark.parametrize("text", [REPLY[:-1], '{"a": ' + "[" * 5000], ids=["unclosed", "bottomless"])
def test_broken_json_is_invalid_even_if_an_inner_object_is_whole(text):
    with pytest.raises(InvalidReply, match="not valid JSON") as raised:
        parse_reply(text)
    assert raised.value.text == text


def test_reasoning_is_never_streamed():
    assert streamed_field('<think>Say {"prose": "A draft', "prose") == ("", False)


def test_a_draft_is_retracted_when_it_turns_out_to_be_reasoning():
    assert streamed_field('{"prose": "A draft"}', "prose") == ("A draft", True)
    assert streamed_field('{"prose": "A draft"} No.</think>', "prose") == ("", False)


@pytest.mark.parametrize("text", ['{"inner": {"prose": "no"', '{"prose": 3}', '{"prose": null', "Sorry"])
def test_only_a_top_level_string_is_streamed(text):
    assert streamed_field(text, "prose") == ("", False)


@given(prose, st.booleans())
def test_every_prefix_of_a_reply_streams_a_growing_prefix_of_its_prose(text, ascii_only):
    reply = json.dumps({"plan": "x", "prose": text, "after": [1]}, ensure_ascii=ascii_only)
    final, before = parse_reply(reply)["prose"], ""
    assert final == text.replace("\x00", "")
    for end in range(len(reply) + 1):
        so_far, whole = streamed_field(reply[:end], "prose")
        assert final.startswith(so_far)
        assert so_far.startswith(before)
        assert whole == (end >= reply.rindex(', "after"'))
        before = so_far


@given(prose)
@example('{"prose": "\ud83d')
def test_any_text_gives_a_result_or_an_invalid_reply(text):
    assert isinstance(streamed_field(text, "prose")[0], str)
    with suppress(InvalidReply):
        assert isinstance(parse_reply(text), dict)
