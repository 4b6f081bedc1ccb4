"""The data folder, and the secret key that is generated into it."""

import os
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock


def prepare_home() -> Path:
    home = Path(os.environ.get("STORYARC_HOME") or platformdirs.user_data_dir("storyarc", appauthor=False))
    home = home.expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"The data folder cannot be made: {error}. Set STORYARC_HOME to another.") from None
    return home


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    # Two first starts must agree on one key: it encrypts the saved API keys.
    with FileLock(home / "secret_key.lock"):
        path.touch(mode=0o600)
        if not path.read_text().strip():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
