from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    """How far one stage has come, in bytes."""

    stage: Literal["downloading", "converting"]
    done: int
    total: int


OnProgress = Callable[[Progress], None]
