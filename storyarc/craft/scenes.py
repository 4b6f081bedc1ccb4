"""Where one scene ends and the next begins. Pages are named by their depth."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from storyarc.craft.values import Reply, normalised

PAGES_BEFORE_A_MOVE, LONGEST_SCENE = 3, 6
# In an open-ended story the model is asked at these lengths, and the cap closes the scene regardless.
LENGTHS_TO_ASK_AT, LONGEST_OPEN_SCENE = (4, 6), 8
LONGEST_SCENE_BY_HAND = 24

Reason = Literal["beat", "location", "length", "model", "hand"]


class Closing(NamedTuple):
    last_depth: int
    reason: Reason
    # The last page that was read to find it, if that is above the page where the search began.
    seen_depth: int | None = None


class SceneBreak(Reply):
    reasoning: str = Field("", description="one sentence")
    last_page: int | None = Field(None, description="the number of the finished scene's last page, or null")


def closing(first_depth: int, depth: int, *, concluded: bool, was_at: str, is_at: str) -> Closing | None:
    """Whether the page at `depth` closes the open scene of a structured story."""
    if depth < first_depth:
        return None  # an author has just closed it by hand
    if concluded:
        return Closing(depth, "beat")
    has_moved = bool(was_at) and normalised(was_at) != normalised(is_at)
    if has_moved and depth - first_depth >= PAGES_BEFORE_A_MOVE:
        return Closing(depth - 1, "location")  # the page that moved opens the next scene
    return Closing(depth, "length") if depth - first_depth + 1 >= LONGEST_SCENE else None


def within(reply: SceneBreak, window: range) -> SceneBreak:
    """A break counts only between two of the pages that were shown."""
    return reply if reply.last_page in window[:-1] else reply.but(last_page=None)


def backlog_window(first_depth: int, end: int) -> range | None:
    """The pages to look at next, working back from `end`; none once what is left is a scene by itself."""
    window = range(max(first_depth, end - LONGEST_OPEN_SCENE), end + 1)
    return window if len(window) >= min(LENGTHS_TO_ASK_AT) else None


def break_in(window: range, reply: SceneBreak) -> Closing | None:
    if reply.last_page is not None:
        return Closing(reply.last_page, "model", window[-1])
    return Closing(window[0], "length", window[-1]) if len(window) > LONGEST_OPEN_SCENE else None


def with_cap(found: Sequence[Closing], depth: int) -> list[Closing]:
    """The breaks oldest first, and one at `depth` if they would leave a scene open at its longest."""
    breaks = sorted(found)
    is_full = breaks and depth - breaks[-1].last_depth >= LONGEST_OPEN_SCENE
    return [*breaks, Closing(depth, "length")] if is_full else breaks
