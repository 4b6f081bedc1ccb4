from typing import Any

from django.contrib import admin
from django.utils.text import Truncator

from storyarc.craft.analysis import Payoff
from storyarc.engine.memory.actions import scene_holding
from storyarc.operations.models import Operation
from storyarc.stories.models import Outcome, Page
from storyarc.studio.admin.base import RecordAdmin
from storyarc.studio.admin.page_memory import PageMemory
from storyarc.studio.templatetags.studio import gate_result, link_to

FLAGS = ("unanalysed", "cast_unresolved", "rewrite_failed")


def _outcome_of(page: Page) -> Outcome | None:
    return getattr(page, "outcome", None)


def _payoffs(outcome: Outcome | None) -> tuple[Payoff, ...]:
    analysis = outcome.analysis if outcome else None
    return (*analysis.promise_payoff_assessments, *analysis.thread_payoff_assessments) if analysis else ()


@admin.register(Page)
class PageAdmin(PageMemory, RecordAdmin):
    change_form_template = "studio/page.html"
    list_display = ("__str__", "its_story", "what_happens", "gate", "flags")
    list_filter = (*(f"outcome__{flag}" for flag in FLAGS), "is_ending")
    list_select_related = ("story", "outcome")
    search_fields = ("summary", "story__title")
    ordering = ("-id",)
    bulky = (
        *("narrative", "changes", "state", "story__opening_cast"),
        *(f"outcome__{name}" for name in ("analysis", "progress", "promises", "cast")),
    )

    def details(self, row: Page) -> dict[str, Any]:
        operations = Operation.objects.filter(subject_key__in=[row.key, row.choice.key])
        inherited = _outcome_of(row.parent) if row.parent else None
        return {
            "outcome": _outcome_of(row),
            "scene": scene_holding(row),
            "choices": row.choices.select_related("page"),
            "operations": operations.only("label").order_by("id"),
            "payoffs": _payoffs(_outcome_of(row)),
            "promised": inherited.promises.open if inherited else (),
        }

    @admin.display(description="story", ordering="story")
    def its_story(self, page: Page) -> str:
        return link_to(page.story)

    def what_happens(self, page: Page) -> str:
        return Truncator(page.summary).chars(90)

    def gate(self, page: Page) -> str:
        return gate_result(outcome) if (outcome := _outcome_of(page)) else "No outcome yet"

    def flags(self, page: Page) -> str:
        raised = (flag for flag in FLAGS if getattr(_outcome_of(page), flag, False))
        return ", ".join(raised).replace("_", " ")
