from benchmarks.provider import HttpError
from storyarc.craft.progress import marked_beats
from storyarc.stories.invariants import breaches
from storyarc.stories.models import Outcome
from tests.support.model import CONCLUDED
from tests.support.playing import failed_job, play_to_the_end
from tests.support.steering import active_beat, exactly, start, told, turn
from tests.support.values import deviation, structure_fields


def test_a_structure_that_breaks_the_rules_is_asked_for_again_with_the_error(model):
    model.next("story_structure", exactly(structure_fields((2, 5, 2))))
    opening = start(model, length=12)
    assert "act 2 has 5 beats" in model.calls("story_structure")[1].prompt
    assert (len(opening.version.structure.beats), opening.version.structure.max_pages) == (6, 12)


def test_a_story_ends_within_its_budget_though_the_analyst_never_concludes_a_beat(model):
    ending = play_to_the_end(start(model, length=10))
    writers = model.calls("page_writer")
    assert (ending.depth, ending.choices.count()) == (10, 0)
    assert ["must finish the active beat" in call.prompt for call in writers] == [False] * 3 + [True] * 6 + [
        False
    ]
    assert ["choices" in call.schema["properties"] for call in writers] == [True] * 9 + [False]
    assert {beat.status for beat in marked_beats(ending.version.structure, ending.outcome.progress)} == {
        "unreached"
    }


def test_the_summary_stands_in_for_an_empty_resolution(model):
    opening = start(
        model, found=CONCLUDED | {"beat_resolution": "", "narrative_summary": "She has the boat."}
    )
    assert opening.outcome.progress.resolutions == ("She has the boat.",)


def test_a_conclusion_that_code_overrules_is_stored_with_the_reason(model):
    opening = start(model, found=CONCLUDED | {"objective_anchors": []})
    assert opening.outcome.analysis.beat_concluded
    assert "anchor" in opening.outcome.verdict.overruled
    assert active_beat(opening).id == "1.1"


def test_a_failed_analyst_is_a_visible_failure_and_not_a_page_without_progress(model):
    model.next("analyst", HttpError(401, "Who are you?"))
    opening = start(model)
    assert (failed_job().stage, failed_job().choice) == ("analyst", opening.choice)
    assert failed_job().error
    assert not Outcome.objects.exists()


def test_act_one_survives_two_rewrites_of_act_two_while_a_sibling_keeps_the_first_plan(model):
    fork = turn(model, start(model, found=CONCLUDED), found=CONCLUDED)
    page = first_deviation = turn(model, fork, found=deviation("2.1"))
    for found in (CONCLUDED, None, None, deviation("2.2", reason="The mill has burnt.")):
        page = turn(model, page, found=found)
    versions = [fork.version, first_deviation.outcome.version, page.outcome.version]
    for _ in ("2.2", "3.1", "3.2"):
        page = turn(model, page, found=CONCLUDED)
    ending = turn(model, page)

    assert (ending.is_ending, ending.depth, ending.version) == (True, 11, versions[2])
    assert [version.previous_version for version in versions] == [None, *versions[:2]]
    assert [version.structure.acts[0] for version in versions] == [fork.version.structure.acts[0]] * 3
    assert [version.preserved_beat_ids for version in versions] == [[], ["1.1", "1.2"], ["1.1", "1.2", "2.1"]]
    assert [beat.description for beat in versions[2].structure.acts[1].beats] == [
        "New1-2 beat 1",
        "New2-2 beat 1",
    ]
    assert ending.outcome.progress.resolutions[:2] == fork.outcome.progress.resolutions

    sibling = turn(model, turn(model, fork, 1, found=CONCLUDED))
    assert (sibling.version, active_beat(sibling).description) == (versions[0], "Old2 beat 2")
    assert "New" not in told(model, "page_writer")
    assert breaches(ending.story_id) == []
