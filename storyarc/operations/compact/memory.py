"""The extraction. Given one list for everything, a small model fills it with bare names."""

from pydantic import Field

from storyarc.craft.recap import ChronologicalItem, Extraction
from storyarc.craft.values import Reply, Text, sized
from storyarc.operations.compact.base import CompactReply
from storyarc.operations.memory_variables import SceneTextVariables


class ShortEvent(Reply):
    page: int = 0
    in_brief: Text = Field(description="under 15 words")


class ShortPerson(Reply):
    name: Text
    who: Text = Field(description="their role, as the pages give it")


class ShortExtraction(CompactReply):
    events: tuple[ShortEvent, ...] = ()
    people: tuple[ShortPerson, ...] = Field((), json_schema_extra=sized(0, 3))

    def expand(self, variables: SceneTextVariables) -> Extraction:
        first_page = variables.scene_messages[0].page
        mentions = (
            ChronologicalItem(page=first_page, type="entity_mention", content=f"{person.name}: {person.who}")
            for person in self.people
        )
        events = (ChronologicalItem(page=event.page, content=event.in_brief) for event in self.events)
        return Extraction(chronological_items=(*mentions, *events))
