"""Keys written as JavaScript patterns, `/pattern/flags`. They come from strangers' files."""

import math
import time
from dataclasses import dataclass, field

import regex

WRITTEN = regex.compile(r"/((?:[^\\/]|\\.)+)/([gimsuy]*)", regex.DOTALL)
FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
ESCAPE_OR_ANYTHING = regex.compile(r"\\k(?=<)|\\u\{([0-9a-fA-F]{1,6})\}|\\.|\[\^\]")
PYTHON_ONLY_GROUP = regex.compile(r"(?<!\\)(?:\\\\)*\(\?[^:=!<]")
REPEAT = regex.compile(r"\{(\d+)[,}]|\)\+")
LONGEST, MOST_COPIES = 1_000, 20_000
SCAN_SECONDS, PATTERN_SECONDS = 0.1, 0.02


@dataclass(frozen=True)
class Pattern:
    text: str
    compiled: regex.Pattern[str] = field(compare=False)


def pattern_key(text: str) -> Pattern | None:
    """The pattern that a key spells, or None if it is to be taken literally."""
    written = WRITTEN.fullmatch(text) if text.startswith("/") and len(text) <= LONGEST else None
    if not written or not _is_safe_to_compile(written[1]):
        return None
    source, flags = ESCAPE_OR_ANYTHING.sub(_in_python, written[1]), written[2]
    options = sum(flag for letter, flag in FLAGS.items() if letter in flags)
    try:
        anchored = rf"\A(?:{source})" if "y" in flags else source
        return Pattern(text, regex.compile(anchored, options, cache_pattern=False))
    except (regex.error, RecursionError, ValueError, OverflowError):
        return None


def _is_safe_to_compile(source: str) -> bool:
    """Compiling has no time limit, and copies a repeated part once for each time that it must match."""
    copies = math.prod(int(least or 1) + 1 for least in REPEAT.findall(source))
    return copies <= MOST_COPIES and not PYTHON_ONLY_GROUP.search(source)


def _in_python(piece: regex.Match[str]) -> str:
    if piece[1]:
        return rf"\U{piece[1]:0>8}"
    return {r"\k": r"\g", "[^]": r"[\s\S]"}.get(piece[0], piece[0])


class PatternClock:
    """One scan's time for patterns. Each has a limit too, so that one slow pattern cannot starve the rest."""

    def __init__(self) -> None:
        self.seconds_left = SCAN_SECONDS
        self.given_up: dict[Pattern, None] = {}

    def matches(self, pattern: Pattern, text: str) -> bool:
        if self.seconds_left <= 0 or pattern in self.given_up:
            self.given_up[pattern] = None
            return False
        # Processor time, so that a busy machine does not change what a story remembers.
        started = time.thread_time()
        try:
            return bool(pattern.compiled.search(text, timeout=min(PATTERN_SECONDS, self.seconds_left)))
        except (TimeoutError, MemoryError):
            self.given_up[pattern] = None
            return False
        finally:
            self.seconds_left -= time.thread_time() - started
