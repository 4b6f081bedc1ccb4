import json

import pytest

from storyarc.craft.pacing import pace
from storyarc.craft.progress import Progress, outline
from storyarc.craft.verdict import judge
from storyarc.engine.passages.loading import HALVES, load_passages
from storyarc.operations.compact.analysis import BREAKS, ShortAnalysis
from storyarc.operations.defaults import shipped_version
from storyarc.operations.templating import render

PROMPT = shipped_version("compact", "analyst")
PASSAGES = {passage.name: passage for passage in load_passages(*HALVES)}
PAGE, OPENING = PASSAGES["tune/regency/the-refusal"], PASSAGES["tune/lighthouse/the-diary"]
STRUCTURE = PAGE.story.structure
ALL_DONE = Progress(resolutions=("Done.",) * 6)
ENDING = PAGE.variables.but(outline=outline(STRUCTURE, ALL_DONE), pace=pace(STRUCTURE, ALL_DONE, 13))
SUMMARY = "You give your cousin his answer."


def analysis(variables=PAGE.variables, **fields):
    return ShortAnalysis(**{"narrative_summary": SUMMARY, "objective": "not_met"} | fields).expand(variables)


def verdict(**fields):
    return judge(analysis(**fields), STRUCTURE, PAGE.progress, depth=PAGE.depth, is_ending=False)


def user_prompt(variables):
    return render(PROMPT["user_template"], variables.model_dump(mode="json"))


def test_a_met_objective_passes_the_gate_even_for_a_turning_point():
    assert PAGE.variables.outline.active_beat.role == "turning_point"
    met = verdict(objective="met")
    assert (met.concluded_beat_id, met.resolution) == ("1.2", SUMMARY)


@pytest.mark.parametrize("objective", ["not_met", "partly_met"])
def test_anything_less_concludes_nothing(objective):
    assert verdict(objective=objective).concluded_beat_id is None


@pytest.mark.parametrize("plan", ["holds", "setback"])
def test_a_setback_is_no_deviation(plan):
    assert verdict(plan=plan).deviation is None


@pytest.mark.parametrize("plan", BREAKS)
def test_a_broken_plan_orders_a_rewrite_with_what_happened_as_its_reason(plan):
    order = verdict(plan=plan).rewrite
    assert order.reason == SUMMARY
    assert order.invalidated_beat_ids == ("1.2", "2.1", "2.2", "3.1", "3.2")


def test_a_lost_tone_is_described():
    assert analysis().tone_adherent
    lost = analysis(tone="lost", style="silly")
    assert not lost.tone_adherent
    assert "silly" in lost.tone_drift_description


def test_an_ending_has_no_beat_to_conclude():
    ended = analysis(ENDING, objective="met")
    assert (ended.beat_concluded, ended.objective_anchors, ended.narrative_summary) == (False, (), SUMMARY)
    assert "Objective: The story ends.\n" in user_prompt(ENDING)
    assert "Later:" not in user_prompt(ENDING)


def test_what_changes_with_each_page_comes_last_in_the_prompt():
    stable, _, changing = user_prompt(PAGE.variables).partition("\nAction: ")
    assert PAGE.story.opponent in stable
    assert all(beat.objective in stable for beat in PAGE.story.beats[2:])
    assert changing.startswith(f'"{PAGE.action}"\nPage: {PAGE.narrative}\nObjective: You refuse')


def test_an_opening_page_is_shown_without_an_action():
    assert "Action:" not in user_prompt(OPENING.variables)


def test_the_prompts_examples_are_whole_replies_in_the_order_that_is_asked_for():
    examples = [json.loads(line) for line in PROMPT["system_template"].splitlines() if line.startswith("{")]
    assert examples
    for example in examples:
        assert list(example.items()) == list(ShortAnalysis(**example))
