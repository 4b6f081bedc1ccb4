"""How far each scene's remembering has come, worked out in the query that lists the scenes."""

from typing import Any

from django.db.models import Case, CharField, OuterRef, QuerySet, Subquery, TextChoices, Value, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Concat

from storyarc.engine.models import Job
from storyarc.memory.models import Recap, Scene


class State(TextChoices):
    WAITING = "waiting"
    WORKING = "working"
    REMEMBERED = "remembered"
    SUMMARIES = "summaries", "Failed: summaries stand in"
    FAILED = "failed", "Failed later on"
    CANCELLED = "cancelled"


FAILURES = (State.SUMMARIES, State.FAILED, State.CANCELLED)


def _newest_jobs(choice: Any, subject_start: Any) -> QuerySet[Job]:
    jobs = Job.objects.filter(choice=choice, kind=Job.Kind.REMEMBER, subject__startswith=subject_start)
    return jobs.order_by("-created_at")


def job_of(scene: Scene) -> Job | None:
    return _newest_jobs(scene.closed_at.choice_id, f"{scene.pk}:").first()


def with_states(scenes: QuerySet[Any]) -> QuerySet[Any]:
    """Adds `state`, and the `name` that the standing recap gives."""
    jobs = _newest_jobs(OuterRef("closed_at__choice"), Concat(Cast(OuterRef("pk"), CharField()), Value(":")))
    manual_first = Case(When(source=Recap.Source.MANUAL, then=0), default=1)
    recaps = Recap.objects.filter(scene=OuterRef("pk")).order_by(manual_first, "-pk")
    stated: QuerySet[Any] = scenes.alias(
        job_status=Subquery(jobs.values("status")[:1]),
        job_cancelled=Subquery(jobs.values("cancelled")[:1]),
        source=Subquery(recaps.values("source")[:1]),
    ).annotate(name=Subquery(recaps.values(name=KT("content__scene_name"))[:1]), state=_state())
    return stated


def _state() -> Case:
    return Case(
        When(job_cancelled=True, then=Value(State.CANCELLED.value)),
        When(job_status=Job.Status.FAILED, then=Value(State.FAILED.value)),
        When(job_status=Job.Status.RUNNING, then=Value(State.WORKING.value)),
        When(job_status=Job.Status.DONE, source=Recap.Source.SUMMARIES, then=Value(State.SUMMARIES.value)),
        When(job_status=Job.Status.DONE, then=Value(State.REMEMBERED.value)),
        default=Value(State.WAITING.value),
    )
