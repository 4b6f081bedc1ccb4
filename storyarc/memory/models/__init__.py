from storyarc.memory.models.lorebook import AuthoredEntry, EntryType, Lorebook
from storyarc.memory.models.scene import Correction, Fold, LoreRevision, Recap, RecapDraft, Scene

__all__ = [
    "AuthoredEntry",
    "Correction",
    "EntryType",
    "Fold",
    "LoreRevision",
    "Lorebook",
    "Recap",
    "RecapDraft",
    "Scene",
]
