"""A scene's recap: extract, sort, and if the story asks for it, check and sort once more."""

from pydantic import ValidationError

from storyarc.craft.recap import (
    Extraction,
    RecapCheck,
    SortedRecap,
    clean_extraction,
    clean_recap,
    from_summaries,
)
from storyarc.engine.context import lore_budget
from storyarc.engine.memory.breaks import scene_text
from storyarc.engine.memory.work import SceneWork, scene_key
from storyarc.engine.models import Job
from storyarc.engine.steps import StageFailed
from storyarc.llm.tokens import estimate_tokens
from storyarc.memory.models import EntryType, Recap, RecapDraft
from storyarc.operations.calls import Call, Cleaned
from storyarc.operations.memory_variables import RecapCheckVariables, SortVariables
from storyarc.operations.record import stored_result
from storyarc.operations.variables import ShownEntry

AGAIN = ":again"


def _is_wanted(work: SceneWork) -> bool:
    return work.manual or work.remembered.recap is None


def _earlier_extraction(work: SceneWork) -> Extraction | None:
    """When only the sorting failed, redoing the recap by hand does not extract again."""
    recap = work.remembered.recap
    if work.manual and recap and recap.source == Recap.Source.SUMMARIES:
        return stored_result("scene_recap", scene_key(work.scene.pk), Extraction)
    return None


def _extraction(work: SceneWork) -> Extraction:
    try:
        extraction = work.result("scene_recap", Extraction) or _earlier_extraction(work)
    except ValidationError:
        raise StageFailed(
            "parse_scene_recap", "The scene's extraction is misshapen, so it was not sorted."
        ) from None
    if extraction is None:
        raise StageFailed("parse_scene_recap", "The scene's extraction is missing, so it was not sorted.")
    return extraction


def extract_call(job: Job) -> Call | None:
    work = SceneWork(job)
    if not _is_wanted(work) or _earlier_extraction(work):
        return None
    call = work.call(work.recipe("scene_recap"), scene_text(work.scene.pages()))
    return call.cleaned_by(lambda reply: Cleaned(clean_extraction(reply, work.scene.depths)))


def sort_call(job: Job) -> Call | None:
    work = SceneWork(job)
    return _sort_call(work) if _is_wanted(work) else None


def _sort_call(work: SceneWork, rejection: str = "") -> Call:
    recipe, items = work.recipe("parse_scene_recap"), _extraction(work).chronological_items
    text = "\n".join(page.narrative for page in work.scene.pages())
    active = work.before.lore.activate(
        [text], budget=2 * lore_budget(recipe), cost=estimate_tokens, seed=work.key
    )
    types = tuple(EntryType.objects.values_list("name", flat=True))
    variables = SortVariables(
        extracted_data=items,
        active_setting_lore=tuple(map(ShownEntry.of, active.entries)),
        lorebook_entry_types=types,
        rejection=rejection,
    )
    uids = [entry.uid for entry in active.entries]
    call = work.call(recipe, variables, AGAIN if rejection else "")
    return call.cleaned_by(lambda reply: Cleaned(clean_recap(reply, uids, types)))


def check_call(job: Job) -> Call | None:
    work = SceneWork(job)
    if not (work.story.checks_recaps and _is_wanted(work)):
        return None
    recap = work.result("parse_scene_recap", SortedRecap)
    variables = RecapCheckVariables(extracted_data=_extraction(work).chronological_items, scene_recap=recap)
    return work.call(work.recipe("scene_recap_error_detection"), variables)


def _rejection(work: SceneWork) -> str:
    check = work.result("scene_recap_error_detection", RecapCheck)
    return f"{check.verdict}. {check.reasoning}" if check and check.verdict != "recap" else ""


def sort_again_call(job: Job) -> Call | None:
    work = SceneWork(job)
    rejection = _rejection(work)
    return _sort_call(work, rejection) if rejection and _is_wanted(work) else None


def _final(work: SceneWork) -> SortedRecap | None:
    return work.result("parse_scene_recap", SortedRecap, AGAIN if _rejection(work) else "")


def save_recap(job: Job) -> None:
    work = SceneWork(job)
    if not _is_wanted(work):
        return
    recap, source = _final(work), Recap.Source.AUTOMATIC
    if recap is None:
        summaries = [page.summary for page in work.scene.pages()]
        recap, source = from_summaries(summaries, work.scene.depths), Recap.Source.SUMMARIES
    automatic = Recap.objects.exclude(source=Recap.Source.MANUAL)
    automatic.get_or_create(scene=work.scene, defaults={"source": source, "content": recap})


def save_draft(job: Job) -> None:
    RecapDraft.objects.filter(pk=job.subject, content__isnull=True).update(content=_final(SceneWork(job)))
