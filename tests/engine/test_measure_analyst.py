import json
from collections import Counter
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from benchmarks.provider import HttpError, LocalProvider
from storyarc.engine.passages.loading import load_passages
from storyarc.operations.models import Operation
from tests.support import commands
from tests.support.model import CONCLUDED, NOT_CONCLUDED

TUNE, TEST = load_passages("tune"), load_passages("test")
DEVIATED = {"deviation_detected": True, "deviation_reason": "It is over.", "invalidated_beat_ids": ["3.2"]}
REFUSED = HttpError(401, {"error": {"message": "Wrong key."}})


def measure(*arguments):
    call_command("measure_analyst", *arguments, stdout=(output := StringIO()))
    return output.getvalue()


def figures(*arguments):
    score = json.loads(measure("--json", *arguments))["score"]
    return {name: tuple(share.values()) for name, share in score.items()}


def as_labelled(received, usual):
    [labels] = [passage.labels for passage in TUNE + TEST if passage.narrative in received.prompt]
    beat = CONCLUDED if labels.concluded else NOT_CONCLUDED
    return beat | (DEVIATED if labels.deviation else {}) | {"tone_adherent": labels.tone_kept}


def test_the_halves_have_the_same_mix_and_share_no_story():
    assert len(TUNE) == len(TEST) == 24
    assert Counter(passage.kind for passage in TUNE) == Counter(passage.kind for passage in TEST)
    assert Counter(passage.labels for passage in TUNE) == Counter(passage.labels for passage in TEST)
    assert not {passage.story for passage in TUNE} & {passage.story for passage in TEST}


def test_every_passage_is_short_and_stands_at_the_beat_that_it_names():
    for passage in TUNE + TEST:
        assert 80 <= len(passage.narrative.split()) <= 140, passage.name
        assert passage.variables.outline.active_beat.id == passage.active_beat


def test_a_model_that_agrees_with_every_label_has_no_misses(model):
    model.always("analyst", as_labelled)
    report = json.loads(measure("--half", "all", "--json"))
    assert (report["model"], report["prompt"], report["half"]) == ("local-model", "standard", "all")
    assert [trial["misses"] for trial in report["trials"]] == [[]] * 48
    assert report["score"]["conclusion_accuracy"] == {"count": 48, "of": 48}
    assert report["score"]["deviations_caught"] == {"count": 10, "of": 10}
    assert report["score"]["means"]["output_tokens"] > 0


def test_a_model_that_says_yes_to_everything_is_counted_against_the_right_passages(model):
    model.always("analyst", CONCLUDED | DEVIATED | {"tone_adherent": False})
    assert figures().items() >= {
        ("conclusion_accuracy", (10, 24)),
        ("false_conclusions", (14, 14)),
        ("missed_conclusions", (0, 10)),
        ("false_deviations", (19, 19)),
        ("false_tone_alarms", (20, 20)),
        ("tone_losses_caught", (4, 4)),
    }


def test_the_verdict_is_the_one_after_the_gate(model):
    model.always("analyst", CONCLUDED | {"objective_anchors": []})
    report = measure()
    assert "Missed conclusions        10 of 10 (100%)" in report
    assert "No anchor of the objective is met." in report


def test_each_miss_is_printed_with_what_the_analyst_saw(model):
    model.always("analyst", as_labelled)
    model.next("analyst", NOT_CONCLUDED | {"narrative_summary": "You are \x1blost."})
    assert measure().startswith(
        "test/antarctic/the-depot (concluded): missed conclusion\n  You are lost.\n\nModel "
    )


def test_a_second_run_calls_the_model_again(model):
    measure("--half", "tune")
    measure("--half", "tune")
    assert len(model.requests) == Operation.objects.filter(status="completed").count() == 48


def test_a_failed_call_counts_against_accuracy_and_the_run_goes_on(model):
    model.always("analyst", as_labelled)
    model.next("analyst", REFUSED)
    assert figures().items() >= {("failed_calls", (1, 24)), ("conclusion_accuracy", (23, 24))}


def test_a_model_that_cannot_be_used_stops_the_run_early(model):
    model.always("analyst", REFUSED)
    with pytest.raises(CommandError, match="The first 3 calls failed"):
        measure()
    assert len(model.requests) == 3


def test_an_unknown_preset_is_refused_before_any_call(model):
    with pytest.raises(CommandError, match="There is no preset “grand”"):
        measure("--preset", "grand")
    assert not model.requests


def test_the_environment_names_the_model_and_an_option_names_the_prompts(tmp_path):
    reply = {"narrative_summary": "You do it.", "objective": "met"}
    with LocalProvider(lambda received: reply) as local:
        result = commands.run(tmp_path, "measure_analyst", "--preset", "compact", "--json", provider=local)
    [report] = commands.json_lines(result)
    assert (report["model"], report["prompt"]) == ("local-model", "compact")
    assert report["score"]["false_conclusions"] == {"count": 14, "of": 14}


def test_every_passage_is_judged_against_its_own_active_beat():
    for variables in (passage.variables for passage in load_passages("tune", "test")):
        assert variables.pace.milestone == variables.outline.active_beat.objective
