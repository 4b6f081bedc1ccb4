import pytest

from storyarc.engine import actions
from storyarc.stories.branch import Branch
from storyarc.stories.invariants import breaches
from tests.support.playing import page_of
from tests.support.steering import QUIET_PAGE, exactly, planning, start, told, turn
from tests.support.values import deviation, promise, spine_deviation

DEATH = {
    "narrative": "Tam has drowned.",
    "summary": "Tam drowned.",
    "state_changes": {
        "canon_added": [{"character": "Tam", "text": "drowned at the weir"}],
        "inventory_added": ["The drowned man's hat"],
    },
}


def test_a_character_who_dies_on_one_branch_is_alive_on_its_sibling(model):
    model.next("agenda_resolver", exactly({"characters": [{"name": "Tam", "goal": "Mend the nets"}]}))
    fork = start(model, characters=[{"name": "Tam"}])
    model.always("page_planner", planning(characters_present=["Tam"]))
    model.next("agenda_resolver", exactly({"characters": [{"name": "Tam", "gone": True}]}))
    turn(model, turn(model, fork, wrote=DEATH, found={"promises_detected": [promise("Who drowned him")]}))
    assert "Tam: drowned at the weir" in told(model, "page_writer")
    assert "Tam: dead" in told(model, "page_writer")

    before_sibling = len(model.requests)
    sibling = turn(model, turn(model, fork, 1))
    branch = Branch.after(sibling.story, sibling.pk)
    assert (branch.canon, branch.state.inventory, branch.cast) == ([], (), fork.outcome.cast)
    assert "Tam | goal: Mend the nets" in told(model, "page_writer")
    assert [call.name for call in model.requests[before_sibling:] if "drowned" in call.prompt] == []


@pytest.mark.parametrize("found", [deviation(), spine_deviation()], ids=["structure", "spine"])
def test_the_sibling_of_a_rewritten_branch_goes_on_under_the_old_version(model, found):
    model.always("spine_rewrite", {"dramatic_question": "New question?"})
    fork = start(model)
    assert turn(model, fork, found=found).outcome.version != fork.version

    before_sibling = len(model.requests)
    assert turn(model, turn(model, fork, 1)).outcome.version == fork.version
    for call in model.requests[before_sibling:]:
        assert "Old1 beat 1" in call.prompt
        assert fork.version.spine.dramatic_question in call.prompt
        assert "New1-" not in call.prompt


def test_a_rewrite_on_one_branch_does_not_make_its_sibling_wait(model):
    fork = start(model)
    versions = [turn(model, fork, index, found=deviation()).outcome.version for index in (0, 1)]
    assert [version.previous_version for version in versions] == [fork.version] * 2
    assert breaches(fork.story_id) == []


def test_another_take_is_written_from_the_same_prompt_and_inherits_nothing_from_the_first(model):
    first = turn(model, start(model), wrote=DEATH, found=deviation())
    first_prompt = told(model, "page_writer")
    second = page_of(actions.retake(first))
    assert told(model, "page_writer") == first_prompt
    assert (second.narrative, second.outcome.version) == (QUIET_PAGE["narrative"], first.version)
    assert "drowned" not in told(model, "page_planner")
