"""Asking the model where scenes end: in the open pages, or backwards through a backlog."""

from collections.abc import Sequence

from storyarc.craft.scenes import Closing, SceneBreak, backlog_window, break_in, with_cap, within
from storyarc.engine.memory.scheduling import close_scenes
from storyarc.engine.models import Job
from storyarc.memory.recollection import Recollection
from storyarc.operations.calls import Call, Cleaned
from storyarc.operations.memory_variables import SceneMessage, SceneTextVariables
from storyarc.operations.recipes import recipe_for
from storyarc.operations.record import stored_results
from storyarc.stories.models import Page


def scene_text(pages: Sequence[Page]) -> SceneTextVariables:
    return SceneTextVariables(
        scene_messages=tuple(
            SceneMessage(
                page=page.depth, action=page.choice.text if page.parent_id else "", narrative=page.narrative
            )
            for page in pages
        )
    )


def _search(job: Job) -> tuple[list[Closing], range | None]:
    """The breaks found so far, newest first, and the window to look at next."""
    first_depth, page, found = int(job.subject), job.choice.page, list[Closing]()
    replies = stored_results("auto_scene_break", job.key_prefix, SceneBreak)
    window = backlog_window(first_depth, page.depth)
    while window and (reply := replies.get(f"{job.key_prefix}{window[-1]}")):
        closing = break_in(window, reply)
        found += [closing] if closing else []
        goes_on = closing and job.kind == Job.Kind.BACKLOG
        window = backlog_window(first_depth, found[-1].last_depth) if goes_on else None
    return found, window


def scene_break_call(job: Job) -> Call | None:
    _, window = _search(job)
    if window is None:
        return None
    pages = Page.objects.branch(job.choice.page).filter(depth__in=window).select_related("choice")
    return Call(
        recipe_for("auto_scene_break", job.story.preset_id),
        scene_text(list(pages)),
        job.story.key,
        f"{job.key_prefix}{window[-1]}",
        f"pages {window[0]} to {window[-1]}",
        lambda reply: Cleaned(within(reply, window)),
    )


def save_scenes(job: Job) -> None:
    page = job.choice.page
    recollection, breaks = Recollection.at(job.story, page), with_cap(_search(job)[0], page.depth)
    # An author may have closed some of these pages meanwhile.
    if found := [closing for closing in breaks if closing.last_depth >= recollection.first_open_depth]:
        close_scenes(recollection, page, found)
