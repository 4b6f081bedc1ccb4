"""Which artifact and connection serve a type of operation."""

import builtins
from dataclasses import dataclass

from django.db.models import Q

from storyarc.craft.values import Reply
from storyarc.llm.builtin.store import DEFAULT_MODEL
from storyarc.operations.defaults import COMPACT, STANDARD
from storyarc.operations.models import ArtifactVersion, Connection, Preset, PresetEntry
from storyarc.operations.registry import OperationType, operation_type

# Below this, the standard analyst and its reply may not fit.
SMALLEST_STANDARD_CONTEXT = 6_000


@dataclass(frozen=True)
class Recipe:
    type: OperationType
    version: ArtifactVersion
    shared_instructions: str
    connection: Connection

    @property
    def compact(self) -> bool:
        return self.version.compact_reply

    @property
    def reply(self) -> builtins.type[Reply]:
        return (self.type.compact_reply if self.compact else None) or self.type.reply


def default_connection() -> Connection:
    return Connection.default() or Connection.builtin(DEFAULT_MODEL)


def recipe_for(type_name: str, preset_id: int | None = None) -> Recipe:
    """The story's preset, then the site's, then the shipped one that suits the default connection."""
    connection = default_connection()
    is_cramped = connection.usable_context < SMALLEST_STANDARD_CONTEXT
    fallback = COMPACT if connection.small_model or is_cramped else STANDARD
    presets = sorted(
        Preset.objects.filter(Q(pk=preset_id) | Q(is_site_preset=True) | Q(name=fallback)),
        key=lambda preset: (preset.pk != preset_id, not preset.is_site_preset),
    )
    entries = PresetEntry.objects.filter(preset__in=presets, type=type_name)
    current = {
        e.preset_id: e.artifact.current for e in entries.select_related("artifact__current__connection")
    }
    version = next(version for preset in presets if (version := current.get(preset.pk)))
    return Recipe(
        type=operation_type(type_name),
        version=version,
        shared_instructions=presets[0].shared_instructions if version.uses_shared_instructions else "",
        connection=version.connection or connection,
    )
