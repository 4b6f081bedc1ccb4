from storyarc.operations.models.artifact import Artifact, ArtifactVersion, Preset, PresetEntry
from storyarc.operations.models.connection import Connection
from storyarc.operations.models.operation import Attempt, Operation

__all__ = ["Artifact", "ArtifactVersion", "Attempt", "Connection", "Operation", "Preset", "PresetEntry"]
