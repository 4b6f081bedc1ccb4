#!/usr/bin/env python3
"""Set up a local environment in .venv, then run storyarc in it.

python3 run.py            start the site
python3 run.py test       run the tests (further arguments go to pytest)
python3 run.py COMMAND    run any other storyarc command
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirements: Path) -> None:
    """Install the pinned set, unless this very set is already there."""
    digest = hashlib.sha256(requirements.read_bytes()).hexdigest()
    stamp = ENVIRONMENT / f"installed-{requirements.stem}"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing storyarc into {ENVIRONMENT}. This takes a minute, once.", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-r", str(requirements), "-e", str(ROOT)], stdout=sys.stderr):
        sys.exit("The installation failed, for the reason above. Run the same command to try again.")
    stamp.write_text(digest)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("storyarc needs Python 3.11 or later.")
    if arguments[:1] == ["test"]:
        install(ROOT / "requirements/dev.txt")
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *arguments[1:]]
    else:
        install(ROOT / "requirements/base.txt")
        command = [str(PYTHON), str(ROOT / "manage.py"), *(arguments or ["serve"])]
    if os.name == "nt":  # exec on Windows would hand the console back at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
