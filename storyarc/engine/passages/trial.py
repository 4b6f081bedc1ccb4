"""Putting one passage to the analyst, by the path that a story's page takes."""

from contextlib import AbstractAsyncContextManager, nullcontext
from uuid import uuid4

from storyarc.craft.analysis import Analysis, clean_analysis
from storyarc.craft.values import Value
from storyarc.craft.verdict import judge
from storyarc.engine.passages.loading import Labels, Passage
from storyarc.llm.errors import ModelError
from storyarc.operations.calls import Call, Cleaned
from storyarc.operations.models import Connection, Operation
from storyarc.operations.perform import perform
from storyarc.operations.recipes import Recipe

STORY_KEY = "measure_analyst"


class Trial(Value):
    passage: str
    kind: str
    expected: Labels
    found: Labels | None = None  # None when the call failed
    error: str = ""
    summary: str = ""
    overruled: str = ""
    deviation_reason: str = ""
    seconds: float | None = None
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None


class Unqueued:
    """The turn of a call that belongs to no job. Passages go one at a time, with no engine running."""

    run_id = ""
    priority = Operation.Priority.BULK

    def slot(self, operation: Operation, connection: Connection) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def interruptible(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()


async def try_passage(passage: Passage, recipe: Recipe) -> Trial:
    trial = Trial(passage=passage.name, kind=passage.kind, expected=passage.labels)
    try:
        operation = await perform(_call(passage, recipe), Unqueued())
    except ModelError as error:
        return trial.but(error=str(error))
    return _measured(_judged(trial, passage, Analysis.model_validate(operation.result)), operation)


def _call(passage: Passage, recipe: Recipe) -> Call:
    return Call(
        recipe,
        passage.variables,
        story_key=STORY_KEY,
        subject_key=f"passage-{uuid4().hex}",  # a known key would get the stored reply, and call no model
        subject_label=passage.name,
        clean=lambda analysis: Cleaned(clean_analysis(analysis, open_promises=(), threads_resolved=())),
    )


def _judged(trial: Trial, passage: Passage, analysis: Analysis) -> Trial:
    verdict = judge(analysis, passage.story.structure, passage.progress, depth=passage.depth, is_ending=False)
    return trial.but(
        found=Labels(
            concluded=verdict.concluded_beat_id is not None,
            deviation=verdict.deviation is not None,
            tone_kept=analysis.tone_adherent,
        ),
        summary=analysis.narrative_summary,
        overruled=verdict.overruled,
        deviation_reason=verdict.deviation.reason if verdict.deviation else "",
    )


def _measured(trial: Trial, operation: Operation) -> Trial:
    return trial.but(
        seconds=operation.total_s,
        prompt_tokens=operation.prompt_tokens,
        cached_tokens=operation.cached_tokens,
        output_tokens=operation.output_tokens,
    )
