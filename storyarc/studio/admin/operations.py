from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.decorators import display

from storyarc.engine import jobs
from storyarc.engine.models import Job
from storyarc.operations.models import Operation
from storyarc.studio.admin.base import STATUS_COLOURS
from storyarc.studio.admin.steering import SteersJobs
from storyarc.studio.subjects import scene_or_draft_of, stories_and_lorebooks
from storyarc.studio.templatetags import studio as show


def attach_stories(operations: list[Any]) -> None:
    stories = stories_and_lorebooks(operation.story_key for operation in operations)
    for operation in operations:
        operation.story = stories.get(operation.story_key)


@admin.register(Operation)
class OperationAdmin(SteersJobs):
    change_form_template = "studio/operation.html"
    list_after_template = "studio/figures_note.html"
    list_display = (
        *("label", "story", "state", "its_priority", "model_name"),
        *("prompt", "output", "price", "times", "started"),
    )
    list_filter = ("status", "priority", "type", "created_at")
    search_fields = ("label", "model")
    ordering = ("-id",)
    bulky = ("variables", "result", "notes", "error")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        attach_stories(list(changelist.result_list))
        return changelist

    def details(self, row: Operation) -> dict[str, Any]:
        attach_stories([row])
        job = jobs.of_operation(row)
        return {"attempts": list(row.attempts.all()), "job": job, "subject": scene_or_draft_of(job)}

    def jobs_of(self, rows: QuerySet[Operation]) -> set[Job]:
        unfinished = rows.exclude(status=Operation.Status.COMPLETED)
        return set(filter(None, map(jobs.of_operation, unfinished)))

    @admin.display(description="priority", ordering="priority")
    def its_priority(self, operation: Operation) -> int:
        return operation.priority

    def story(self, operation: Any) -> str | None:
        return show.link_to(operation.story) if operation.story else None

    @display(description="status", ordering="status", label=STATUS_COLOURS)  # type: ignore[untyped-decorator]
    def state(self, operation: Operation) -> str:
        return operation.status

    @admin.display(description="model", ordering="model")
    def model_name(self, operation: Operation) -> str:
        return operation.model

    @admin.display(description="in / context", ordering="prompt_tokens")
    def prompt(self, operation: Operation) -> str:
        return (
            f"{show.tokens(operation.prompt_tokens, operation.tokens_estimated)} / {operation.context_size:,}"
        )

    @admin.display(description="out", ordering="output_tokens")
    def output(self, operation: Operation) -> str:
        return show.tokens(operation.output_tokens, operation.tokens_estimated)

    @admin.display(description="cost", ordering="cost")
    def price(self, operation: Operation) -> str:
        return show.cost(operation)

    @admin.display(description="first / total", ordering="total_s")
    def times(self, operation: Operation) -> str:
        return f"{show.seconds(operation.first_token_s)} / {show.seconds(operation.total_s)}"

    @admin.display(description="started", ordering="created_at")
    def started(self, operation: Operation) -> str:
        return f"{operation.created_at:%d %b %H:%M}"
