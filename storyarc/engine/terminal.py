"""What the commands that call a model have in common."""

import re
from collections.abc import Callable

from django.core.management.base import CommandError
from tqdm import tqdm

from storyarc.llm.builtin import store
from storyarc.llm.builtin.progress import Progress
from storyarc.llm.errors import ModelError
from storyarc.operations.builtin import model_file, models_folder
from storyarc.operations.models import Preset
from storyarc.operations.recipes import default_connection

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Story text must not be able to steer a terminal."""
    return CONTROL_CHARACTERS.sub("", text)


def preset_named(name: str | None) -> Preset | None:
    presets = {preset.name: preset for preset in Preset.objects.all()}
    if name is not None and name not in presets:
        raise CommandError(f"There is no preset “{name}”. The presets are: {', '.join(presets)}.")
    return presets.get(name or "")


def fetch_builtin_if_needed(say: Callable[[str], None]) -> None:
    connection = default_connection()
    if not connection.is_builtin or model_file(connection.model):
        return
    say(f"No provider is set, so the built-in model {connection.model} is fetched, once.")
    with tqdm(unit="B", unit_scale=True, disable=None) as bar:

        def show(progress: Progress) -> None:
            bar.desc, bar.total = progress.stage, progress.total
            bar.update(progress.done - bar.n)

        try:
            store.prepare(connection.model, models_folder(), show)
        except ModelError as error:
            raise CommandError(str(error)) from None
