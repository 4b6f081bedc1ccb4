import re

from tests.support.model import CONCLUDED
from tests.support.steering import start, told, turn
from tests.support.values import promise


def test_a_promise_is_marked_overdue_for_the_planner_once_its_beat_has_ended(model):
    opening = start(model, found={"promises_detected": [promise("A locked chest", scope="BEAT")]})
    assert re.search(r"pr-1 \(.*age 0\) A locked chest", told(model, "page_planner"))
    turn(model, opening, found=CONCLUDED)
    assert re.search(r"pr-1 \(.*age 1, OVERDUE\) A locked chest", told(model, "page_planner"))


def test_a_promise_closes_on_the_branch_that_answers_it_and_a_rushed_payoff_reaches_the_planner(model):
    opening = start(model, found={"promises_detected": [promise("A locked chest")]})
    rushed = {"id": "pr-1", "satisfaction_level": "RUSHED", "reasoning": "It was opened off stage."}
    page = turn(
        model, opening, found={"promises_resolved": ["pr-1", "pr-8"], "promise_payoff_assessments": [rushed]}
    )
    assert page.outcome.promises.open == ()
    assert "It was opened off stage." in told(model, "page_planner")
    assert [each.id for each in turn(model, opening, 1).outcome.promises.open] == ["pr-1"]


def test_the_page_after_the_last_beat_is_an_ending_that_is_asked_to_settle_the_story_promises(model):
    detected = [promise("The river's price", scope="STORY"), promise("A locked chest", scope="ACT")]
    page = start(model, found=CONCLUDED | {"promises_detected": detected})
    for _ in range(5):
        page = turn(model, page, found=CONCLUDED)
    assert "The river's price" not in told(model, "page_writer")
    assert turn(model, page).is_ending
    assert re.search(
        r"The river's price.*settle the story's open promises", told(model, "page_writer"), re.DOTALL
    )
    assert "A locked chest" not in told(model, "page_writer")
