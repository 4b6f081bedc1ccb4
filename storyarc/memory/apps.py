from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.db.models.signals import post_migrate

from storyarc.craft.lore import DEFAULT_ENTRY_TYPES


class MemoryConfig(AppConfig):
    name = "storyarc.memory"

    def ready(self) -> None:
        post_migrate.connect(seed_entry_types, sender=self)


def seed_entry_types(using: str, apps: Apps = installed_apps, **signal: Any) -> None:
    try:
        entry_type = apps.get_model("memory", "EntryType")
    except LookupError:  # migrated to a point before the table
        return
    types = entry_type.objects.using(using)
    if not types.exists():
        types.bulk_create([entry_type(name=name) for name in DEFAULT_ENTRY_TYPES], ignore_conflicts=True)
