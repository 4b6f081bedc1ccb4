"""Say why llama.cpp would not load a model, from what it left in its log."""

import re
from pathlib import Path

from storyarc.llm.errors import LastingFault

OUT_OF_MEMORY = (
    "this computer has too little free memory. Close other programs, or choose a smaller or a hosted model."
)
CAUSES = {
    r"failed to allocate|out of memory|bad_alloc|cannot allocate": OUT_OF_MEMORY,
    r"unknown (model architecture|pre-tokenizer)": (
        "it is of a kind that this version of storyarc cannot run. Update storyarc, or choose another model."
    ),
    r"corrupted or incomplete|gguf_init|failed to read": (
        "the file is damaged or incomplete. Delete it and download it again, or choose another model."
    ),
    r"ImportError|ModuleNotFoundError": (
        "the program that runs models (xllamacpp) does not work on this computer. Install storyarc again, "
        "or choose a hosted model."
    ),
}
# The signals that Linux sends when memory runs out, and when the processor lacks an instruction.
EXIT_CAUSES = {
    -9: OUT_OF_MEMORY,
    -4: "this computer's processor is too old to run it. Choose a hosted model.",
}
UNKNOWN = "the program that runs it stopped. Choose another model."


def load_fault(model_file: Path, exit_code: int, log: str) -> LastingFault:
    for pattern, cause in CAUSES.items():
        if line := _line_matching(pattern, log):
            return _fault(model_file, cause, line)
    detail = _line_matching("error", log) or f"exit code {exit_code}"
    return _fault(model_file, EXIT_CAUSES.get(exit_code, UNKNOWN), detail)


def _line_matching(pattern: str, log: str) -> str | None:
    return next((line.strip() for line in log.splitlines() if re.search(pattern, line, re.IGNORECASE)), None)


def _fault(model_file: Path, cause: str, detail: str) -> LastingFault:
    return LastingFault(f"The model {model_file} could not be started: {cause} (Details: {detail[:200]})")
