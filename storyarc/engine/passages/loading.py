"""The passages: a TOML file for each story, in a folder for each half."""

import tomllib
from pathlib import Path

from storyarc.craft.pacing import pace
from storyarc.craft.progress import Progress, outline
from storyarc.craft.setup import Setup
from storyarc.craft.spine import Spine
from storyarc.craft.structure import ACTS, Act, Beat, PacingBudget, Role, Structure, checked
from storyarc.craft.values import Value
from storyarc.operations.variables import AnalystVariables

HALVES = ("tune", "test")
PAGES_A_BEAT = 2


class Labels(Value):
    concluded: bool
    deviation: bool
    tone_kept: bool


class PlannedBeat(Value):
    id: str
    role: Role
    objective: str


class Story(Value):
    concept: str
    tone: str
    want: str
    need: str
    opponent: str
    beats: tuple[PlannedBeat, ...]

    @property
    def spine(self) -> Spine:
        return Spine(
            dramatic_question=f"Will you {self.want[0].lower()}{self.want[1:]}?",
            need=self.need,
            want=self.want,
            antagonistic_force=self.opponent,
        )

    @property
    def structure(self) -> Structure:
        acts = tuple(self._act(number) for number in range(1, ACTS + 1))
        return checked(
            Structure(overall_theme=self.need, premise=self.concept, pacing_budget=PacingBudget(), acts=acts)
        )

    def _act(self, number: int) -> Act:
        beats = [Beat(**beat.model_dump(), description=beat.objective) for beat in self.beats]
        own = tuple(beat for beat in beats if beat.act == number)
        earlier = [self.concept, *(beat.objective for beat in beats if beat.act < number)]
        return Act(
            name=f"Act {number}",
            objective=own[-1].objective,
            stakes=self.want,
            entry_condition=earlier[-1],
            beats=own,
        )


class Passage(Value):
    name: str
    kind: str
    story: Story
    active_beat: str
    labels: Labels
    action: str  # empty on an opening page
    narrative: str

    @property
    def progress(self) -> Progress:
        """Every earlier beat went as planned."""
        place = [beat.id for beat in self.story.beats].index(self.active_beat)
        return Progress(resolutions=tuple(beat.objective for beat in self.story.beats[:place]))

    @property
    def depth(self) -> int:
        return PAGES_A_BEAT * len(self.progress.resolutions) + (2 if self.action else 1)

    @property
    def variables(self) -> AnalystVariables:
        story = self.story
        return AnalystVariables(
            setup=Setup(character_concept=story.concept, tone=story.tone),
            spine=story.spine,
            outline=outline(story.structure, self.progress),
            pace=pace(story.structure, self.progress, self.depth),
            action=self.action,
            narrative=self.narrative,
        )


def load_passages(*halves: str) -> list[Passage]:
    files = (file for half in halves for file in sorted(Path(__file__).with_name(half).glob("*.toml")))
    return [passage for file in files for passage in _passages_in(file)]


def _passages_in(file: Path) -> list[Passage]:
    fields = tomllib.loads(file.read_text("utf-8"))
    story, prefix = Story.model_validate(fields), f"{file.parent.name}/{file.stem}"
    return [
        Passage.model_validate(passage | {"name": f"{prefix}/{passage['name']}", "story": story})
        for passage in fields["passages"]
    ]
