from django.contrib import admin

from storyarc.studio.admin import (
    connections,
    drafts,
    entries,
    jobs,
    lorebooks,
    operations,
    pages,
    people,
    prompts,
    scenes,
    stories,
)

__all__ = [
    "connections",
    "drafts",
    "entries",
    "jobs",
    "lorebooks",
    "operations",
    "pages",
    "people",
    "prompts",
    "scenes",
    "stories",
]

admin.site.index_title = "Studio"
