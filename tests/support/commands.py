"""Running `storyarc` as its user does: another process, with a data folder of its own."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

MANAGE = Path(__file__).parents[2] / "manage.py"


def start(home, *arguments, provider=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    if provider:
        environment |= {"STORYARC_LLM_BASE_URL": provider.url, "STORYARC_LLM_MODEL": "local-model"}
    return subprocess.Popen(
        [sys.executable, MANAGE, *map(str, arguments)],
        env=environment | {"STORYARC_HOME": str(home)} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts background jobs with Ctrl-C ignored, and their children would inherit that.
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL) if os.name == "posix" else None,
    )


def run(home, *arguments, **options):
    with start(home, *arguments, **options) as process:
        output, errors = process.communicate(timeout=900)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def json_lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]
