"""Keep one llama.cpp server running, in a child process so that its crash cannot take the site down."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from storyarc.llm.builtin.gguf_files import require_gguf
from storyarc.llm.builtin.load_faults import load_fault

CONTEXT_SIZE = 8192  # tokens that one call may use, prompt and reply together
SLOTS = 4  # each remembers its last prompt: send every kind of prompt to an `id_slot` of its own

CHILD = Path(__file__).with_name("child.py")
# Waiting threads that only spin crawl on a busy machine. Ones that sleep at once lose a quarter on any other.
SPIN_BRIEFLY = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "1000"}


@dataclass(frozen=True)
class Server:
    base_url: str
    api_key: str = field(repr=False)
    model_file: Path
    process: subprocess.Popen[bytes] = field(repr=False)


_lock = threading.RLock()
_server: Server | None = None


def running(model_file: Path) -> Server:
    """The server for this file. Ask before every call: a new start has a new address and key."""
    global _server
    model_file = model_file.absolute()
    with _lock:
        if _server is None or _server.model_file != model_file or _server.process.poll() is not None:
            require_gguf(model_file)
            stop()  # first, as two models may not fit in memory
            _server = _start(model_file)
        return _server


def stop() -> None:
    global _server
    with _lock:
        if _server is not None:
            _end(_server.process)
            _server = None


def _start(model_file: Path) -> Server:
    api_key = secrets.token_urlsafe()
    with tempfile.TemporaryFile() as log:
        process = _spawn(log)
        address = ""
        try:
            address = _load(process, model_file, api_key)
        finally:
            if not address:
                _end(process)
        if not address:
            log.seek(0)
            raise load_fault(model_file, process.returncode, log.read().decode(errors="replace"))
    return Server(f"{address}/v1", api_key, model_file, process)


def _spawn(log: IO[bytes]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", CHILD],  # -P keeps the script's neighbours from hiding real packages
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        bufsize=0,
        env={**SPIN_BRIEFLY, **os.environ},
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
    )


def _load(process: subprocess.Popen[bytes], model_file: Path, api_key: str) -> str:
    """The child's address once it is ready, or nothing if it died."""
    assert process.stdin is not None
    assert process.stdout is not None
    settings = {
        "model_file": str(model_file),
        "api_key": api_key,  # over stdin, as every user can read a command line
        "context_size": CONTEXT_SIZE,
        "slots": SLOTS,
        "threads": len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count(),
    }
    with suppress(BrokenPipeError):
        process.stdin.write(json.dumps(settings).encode() + b"\n")
    return process.stdout.readline().decode().strip()


def _end(process: subprocess.Popen[bytes]) -> None:
    with process:  # closes the pipes and waits
        process.kill()
