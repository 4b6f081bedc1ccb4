"""Read tensors from safetensors files, a few rows at a time."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from storyarc.llm.builtin.unsupported import cannot_convert

Rows = NDArray[np.float32]
NUMBER_TYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}  # numpy has no bfloat16


@dataclass(frozen=True)
class Weights:
    file: Path
    offset: int
    number_type: str
    dimensions: tuple[int, ...]

    def in_chunks(self, rows: int) -> Iterator[Rows]:
        width, count = self.dimensions[-1], math.prod(self.dimensions)
        with self.file.open("rb") as file:
            file.seek(self.offset)
            for start in range(0, count, rows * width):
                numbers = np.fromfile(file, NUMBER_TYPES[self.number_type], min(rows * width, count - start))
                if self.number_type == "BF16":  # the upper half of a float32
                    numbers = (numbers.astype(np.uint32) << 16).view(np.float32)
                yield numbers.astype(np.float32, copy=False).reshape(-1, width)


def index_weights(files: list[Path]) -> dict[str, Weights]:
    try:
        return {name: weights for file in files for name, weights in _index(file)}
    except (ValueError, KeyError) as error:
        raise cannot_convert("its weights are damaged") from error


def _index(path: Path) -> Iterator[tuple[str, Weights]]:
    size = path.stat().st_size
    with path.open("rb") as file:
        header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), size, 100_000_000)))
        data_start = file.tell()
    header.pop("__metadata__", None)
    for name, entry in header.items():
        start, end = (data_start + offset for offset in entry["data_offsets"])
        if end > size:
            raise ValueError(f"{path.name} ends in the middle of {name}")
        yield name, Weights(path, start, entry["dtype"], tuple(entry["shape"]))
