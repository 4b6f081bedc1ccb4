"""Turning a model's text into paragraphs of safe HTML, for the stream and the stored page alike."""

import re
from functools import lru_cache
from html import escape

from django.utils.safestring import SafeString

SCENE_BREAK = re.compile(r"([*_-] ?){3,}")
# No span crosses a mark of its own kind, so the time taken grows in step with the text.
EMPHASIS = (
    (re.compile(r"(?<![*\\])\*\*\*(?=[^\s*])([^*]+)(?<=\S)\*\*\*"), r"<strong><em>\1</em></strong>"),
    (re.compile(r"(?<![*\\])\*\*(?=[^\s*])([^*<]+)(?<=\S)\*\*"), r"<strong>\1</strong>"),
    (re.compile(r"(?<![*\\A-Za-z0-9])\*(?=[^\s*])([^*<]+)(?<=\S)\*"), r"<em>\1</em>"),
    (re.compile(r"(?<!\w)_(?=[^\s_])([^_<]+)(?<=\S)_(?!\w)"), r"<em>\1</em>"),
)
MARKS = re.compile(r"\*+")
STILL_OPEN = re.compile(r"(?<![*\w])(\*{1,3})(?![\s*])([^*]*)\**$")


def paragraphs(text: str, *, unfinished: bool = False) -> list[SafeString]:
    """The inner HTML of each paragraph. Every line is one."""
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    if unfinished and lines and len(MARKS.findall(lines[-1])) % 2:
        lines[-1] = STILL_OPEN.sub(_closed, lines[-1])
    return [_rendered(line) for line in lines if line]


def _closed(opened: re.Match[str]) -> str:
    """Emphasis that is still arriving shows as emphasis, not as a stray asterisk."""
    mark, words = opened[1], opened[2].rstrip()
    return f"{mark}{words}{mark}" if words else ""


@lru_cache(maxsize=4096)  # a stream renders the same paragraphs again with every word
def _rendered(line: str) -> SafeString:
    if SCENE_BREAK.fullmatch(line):
        return SafeString('<span class="break">* * *</span>')
    html = escape(line)
    for pattern, tags in EMPHASIS:
        html = pattern.sub(tags, html)
    return SafeString(html)
