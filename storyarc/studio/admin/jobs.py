from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.decorators import display

from storyarc.engine import actions
from storyarc.engine.models import Job
from storyarc.studio.admin.base import STATUS_COLOURS, RecordAdmin
from storyarc.studio.templatetags.studio import link_to


@admin.register(Job)
class JobAdmin(RecordAdmin):
    """Only the work that is not done: what is done shows as pages and operations."""

    change_form_template = "studio/job.html"
    list_display = ("kind", "its_story", "state", "stage", "error", "created_at")
    list_filter = ("status", "kind")
    list_select_related = ("story",)
    ordering = ("-created_at",)
    actions = ("try_again",)
    bulky = ("story__opening_cast",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).exclude(status=Job.Status.DONE)

    @admin.display(description="story", ordering="story")
    def its_story(self, job: Job) -> str:
        return link_to(job.story)

    @display(description="status", ordering="status", label=STATUS_COLOURS)  # type: ignore[untyped-decorator]
    def state(self, job: Job) -> str:
        return job.status

    @admin.action(description="Try again", permissions=["act"])
    def try_again(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        failed = list(jobs.filter(status=Job.Status.FAILED))
        for job in failed:
            actions.try_again(job)
        self.message_user(request, f"Failed jobs that are being tried again: {len(failed)}.")
