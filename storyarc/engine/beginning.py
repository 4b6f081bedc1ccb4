"""Beginning a story: its spine, its first structure and its first cast."""

from django.utils.text import Truncator

from storyarc.craft.cast import Cast, update_cast
from storyarc.craft.spine import Spine, TitledSpine
from storyarc.craft.structure import Structure, beat_cap, build_structure
from storyarc.engine.context import story_variables
from storyarc.engine.models import Job
from storyarc.operations.calls import Call, Cleaned
from storyarc.operations.recipes import recipe_for
from storyarc.operations.record import stored_result
from storyarc.operations.variables import ResolverVariables, StoryVariables, StructureVariables, Variables
from storyarc.stories.models import Story, StructureVersion

LONGEST_TITLE = 120


def _call(story: Story, type_name: str, variables: Variables) -> Call:
    return Call(recipe_for(type_name, story.preset_id), variables, story.key, story.key, "new story")


def _spine(story: Story) -> TitledSpine | None:
    return stored_result("story_spine", story.key, TitledSpine)


def spine_call(job: Job) -> Call | None:
    if job.story.setup.open_ended:
        return None
    return _call(job.story, "story_spine", StoryVariables(**story_variables(job.story)))


def save_title(job: Job) -> None:
    spine = _spine(job.story)
    title = " ".join((spine.title if spine else str(job.story)).split())
    Story.objects.filter(pk=job.story.pk, title="").update(title=Truncator(title).chars(LONGEST_TITLE))


def structure_call(job: Job) -> Call | None:
    story, length = job.story, job.story.setup.length
    if story.setup.open_ended:
        return None
    variables = StructureVariables(
        **story_variables(story), spine=_spine(story), title=story.title, beat_cap=beat_cap(length)
    )
    return _call(story, "story_structure", variables).cleaned_by(
        lambda draft: Cleaned(build_structure(draft, length))
    )


def first_agendas_call(job: Job) -> Call | None:
    story = job.story
    if not story.setup.characters:
        return None
    names = tuple(character.name for character in story.setup.characters)
    variables = ResolverVariables(**story_variables(story), spine=_spine(story), names=names)
    return _call(story, "agenda_resolver", variables).cleaned_by(
        lambda reply: Cleaned(update_cast(Cast(), reply))
    )


def save_beginning(job: Job) -> None:
    story = job.story
    story.opening_cast = stored_result("agenda_resolver", story.key, Cast) or Cast()
    story.save(update_fields=["opening_cast"])
    if not story.setup.open_ended:
        StructureVersion.objects.create(
            story=story,
            spine=stored_result("story_spine", story.key, Spine),
            structure=stored_result("story_structure", story.key, Structure),
        )
