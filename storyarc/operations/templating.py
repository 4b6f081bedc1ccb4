"""Liquid, as prompts use it. Story text is only ever a value."""

import difflib
import json
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from django.core.exceptions import ValidationError
from liquid import BoundTemplate, Environment
from liquid.exceptions import LiquidError

from storyarc.llm.errors import LastingFault

LIQUID_NAMES = {"forloop", "now", "today"}
TAG_LINE = re.compile(r"^[ \t]*((?:\{%[^%\n]*%\})*\{%[^%\n]*[^-%\n])%\}\n", re.MULTILINE)


class LimitedLiquid(Environment):
    loop_iteration_limit = 10_000
    output_stream_limit = 1_000_000
    local_namespace_limit = 1_000_000


LIQUID = LimitedLiquid()
LIQUID.add_filter("quoted", lambda text: json.dumps(str(text or ""), ensure_ascii=False))


@lru_cache(maxsize=256)
def _compiled(source: str) -> BoundTemplate:
    # A line of tags alone leaves no blank line: its line end moves inside the tag, so line numbers hold.
    return LIQUID.from_string(TAG_LINE.sub("\\1\n%}", source))


def render(source: str, values: dict[str, Any]) -> str:
    try:
        text = _compiled(source).render(_empty_as_nil(values))
    except LiquidError as error:
        raise LastingFault(f"A prompt template failed, and an author must mend it: {error.message}") from None
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _empty_as_nil(value: Any) -> Any:
    """Liquid counts empty text and lists as true; as nil, `{% if canon %}` leaves an empty section out."""
    if isinstance(value, dict):
        return {name: _empty_as_nil(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_empty_as_nil(part) for part in value] or None
    return None if value == "" else value


def check_template(source: str, names: Collection[str]) -> None:
    """Refuse bad syntax and unknown variables, naming the line."""
    try:
        used = _compiled(source).analyze().globals
    except LiquidError as error:
        where = f"Line {_line(source, error.token.start_index)}: " if error.token else ""
        raise ValidationError(f"{where}{error.message}") from None
    for name, uses in used.items():
        if name not in names and name not in LIQUID_NAMES:
            [nearest] = difflib.get_close_matches(name, names, n=1, cutoff=0)
            line = _line(source, uses[0].span.index)
            raise ValidationError(f"Line {line}: there is no variable “{name}”. The nearest is “{nearest}”.")


def _line(source: str, index: int) -> int:
    return TAG_LINE.sub("\\1\n%}", source).count("\n", 0, index) + 1
