from django.contrib import admin

from storyarc.studio.admin import connections, jobs, operations, pages, people, prompts, stories

__all__ = ["connections", "jobs", "operations", "pages", "people", "prompts", "stories"]

admin.site.index_title = "Studio"
