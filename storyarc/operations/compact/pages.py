"""The planner, the writer and the agenda resolver."""

from typing import Literal

from pydantic import Field

from storyarc.craft.cast import CastUpdates, CharacterUpdate
from storyarc.craft.pages import PageDraft, Plan, Plans
from storyarc.craft.values import Reply, Text, sized
from storyarc.craft.world import StateChanges
from storyarc.operations.compact.base import CompactReply
from storyarc.operations.variables import PlannerVariables, ResolverVariables, WriterVariables

Attitude = Literal["hostile", "wary", "neutral", "friendly", "devoted", "dead"]
VALENCE: dict[Attitude, int] = {"hostile": -4, "wary": -2, "neutral": 0, "friendly": 2, "devoted": 4}


class ShortPlan(Reply):
    result: Text = Field(description="one sentence: what comes of the action")
    turn: str = Field("", description="one sentence: the event that follows")
    others_present: tuple[str, ...] = Field((), description="names", json_schema_extra=sized(0, 2))


class ShortPlans(CompactReply):
    plans: tuple[ShortPlan, ...]

    def expand(self, variables: PlannerVariables) -> Plans:
        return Plans(
            plans=tuple(
                Plan(scene_intent=f"{plan.result} {plan.turn}", characters_present=plan.others_present)
                for plan in self.plans
            )
        )


class ShortPage(CompactReply):
    narrative: Text = Field(description="three paragraphs")
    choices: tuple[str, ...] = Field((), description="each under 12 words, starting with a verb")
    summary: Text = Field(description="one short sentence: what you did, and what came of it")
    location: str = Field("", description="a few words")

    def expand(self, variables: WriterVariables) -> PageDraft:
        changes = StateChanges(location=self.location)
        return PageDraft(
            narrative=self.narrative, choices=self.choices, summary=self.summary, state_changes=changes
        )


class ShortCharacter(Reply):
    name: Text
    goal: str = Field("", description="a few words")
    attitude: Attitude = "neutral"


class ShortCast(CompactReply):
    characters: tuple[ShortCharacter, ...] = Field((), json_schema_extra=sized(0, 3))

    def expand(self, variables: ResolverVariables) -> CastUpdates:
        return CastUpdates(characters=tuple(map(_update, self.characters)))


def _update(character: ShortCharacter) -> CharacterUpdate:
    if character.attitude == "dead":
        return CharacterUpdate(name=character.name, gone=True)
    return CharacterUpdate(
        name=character.name,
        goal=character.goal,
        dynamic=character.attitude,
        valence=VALENCE[character.attitude],
    )
