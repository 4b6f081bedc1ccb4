from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator

from storyarc.engine.actions import ActionRefused
from storyarc.stories.models import Story, StructureVersion
from storyarc.studio.admin.base import DeletesWholeStories, RecordAdmin
from storyarc.studio.admin.buttons import HasButtons
from storyarc.studio.forms.memory import StoryMemoryForm
from storyarc.studio.templatetags.studio import link_to, list_link


@admin.register(Story)
class StoryAdmin(HasButtons, DeletesWholeStories, RecordAdmin):
    change_form_template = "studio/story.html"
    list_display = ("__str__", "owner", "its_pages", "its_operations", "created_at")
    list_select_related = ("owner",)
    search_fields = ("title", "owner__username")
    ordering = ("-id",)
    bulky = ("opening_cast",)
    buttons = {"set_memory": "stories.change_story"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        stories: QuerySet[Any] = super().get_queryset(request).annotate(page_count=Count("pages"))
        return stories

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("stories.delete_story")

    def details(self, row: Story) -> dict[str, Any]:
        scenes = list_link("memory_scene", "Scenes", story__id__exact=row.pk)
        return {
            "lists": [self.its_pages(row), scenes, self.its_operations(row)],
            "memory_form": StoryMemoryForm(instance=row),
            "setup": row.setup.model_dump(mode="json", exclude_defaults=True),
            "versions": row.versions.defer("structure", "spine").order_by("created_at"),
        }

    def set_memory(self, request: HttpRequest, story: Story) -> None:
        form = StoryMemoryForm(request.POST, instance=story)
        if not form.is_valid():
            raise ActionRefused("One of those lorebooks has been deleted. Nothing was saved.")
        form.save()
        self.message_user(request, "The story's memory settings are saved.")

    @admin.display(description="pages", ordering="page_count")
    def its_pages(self, story: Any) -> str:
        count = f"{story.page_count} page{'' if story.page_count == 1 else 's'}"
        return list_link("stories_page", count, story__id__exact=story.pk)

    @admin.display(description="operations")
    def its_operations(self, story: Story) -> str:
        return list_link("operations_operation", "Operations", story_key=story.key)


@admin.register(StructureVersion)
class StructureVersionAdmin(RecordAdmin):
    change_form_template = "studio/version.html"
    list_display = ("id", "its_story", "kind", "reason", "created_at")
    list_filter = ("kind",)
    list_select_related = ("story",)
    search_fields = ("story__title", "rewrite_reason")
    ordering = ("-created_at",)
    bulky = ("structure", "spine", "story__opening_cast")

    def details(self, row: StructureVersion) -> dict[str, Any]:
        return {
            "spine": row.spine.model_dump(mode="json"),
            "next_versions": row.next_versions.defer("structure", "spine"),
        }

    @admin.display(description="story", ordering="story")
    def its_story(self, version: StructureVersion) -> str:
        return link_to(version.story)

    def reason(self, version: StructureVersion) -> str:
        return Truncator(version.rewrite_reason).chars(90)
