import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from benchmarks.provider import HttpError
from storyarc.engine.models import Job
from storyarc.stories.models import Outcome, Page
from tests.support.factories import UserFactory
from tests.support.playing import begin, choose, failed_job, page_of, settle


@pytest.fixture(autouse=True)
def signed_in(client, owner, model):
    client.force_login(owner)


def url(name, row):
    return reverse(name, args=[row.pk])


def test_looking_at_a_choice_calls_no_model_and_taking_it_twice_writes_once(client, owner, model):
    choice = begin(owner).choices.first()
    calls = len(model.requests)
    assert "not taken this choice" in client.get(url("choice", choice)).text
    settle()
    assert len(model.requests) == calls
    assert {client.post(url("choice", choice)).url for _ in range(2)} == {url("choice", choice)}
    page = page_of(choice)
    assert client.get(url("choice", choice)).url == url("page", page)
    assert len(model.calls("page_writer")) == 2


def test_a_page_takes_the_same_queries_at_any_depth(client, owner):
    def queries(page):
        with CaptureQueriesContext(connection) as made:
            assert client.get(url("page", page)).status_code == 200
        return len(made)

    opening = begin(owner)
    assert queries(choose(choose(choose(opening)))) == queries(opening)


def test_a_page_gives_away_nothing_of_the_plan(client, owner):
    page = begin(owner)
    beats = [beat.description for act in page.version.structure.acts for beat in act.beats]
    plans = [choice.plan.scene_intent for choice in page.choices.all()]
    notes = [page.outcome.analysis.pacing_directive, page.version.spine.dramatic_question]
    shown = client.get(url("page", page)).text
    assert not [secret for secret in beats + plans + notes if secret in shown]


@pytest.mark.parametrize(
    ("deed", "advice"), [("…", "Say what you do next"), ("x" * 501, "Shorten it to 500")]
)
def test_a_refused_action_says_why_and_keeps_its_text(client, owner, deed, advice):
    shown = client.post(url("page", begin(owner)), {"deed": deed}).text
    assert advice in shown
    assert f'value="{deed}"' in shown


def test_takes_lead_to_each_other_and_are_not_listed_as_choices(client, owner):
    opening = begin(owner)
    for first in (opening, choose(opening)):
        client.post(url("retake", first))
        settle()
        second = Page.objects.latest("pk")
        assert f'href="{url("page", second)}"' in client.get(url("page", first)).text
        assert f'href="{url("page", first)}"' in client.get(url("page", second)).text
    assert len(client.get(url("page", opening)).context["choices"]) == 3


def test_a_failed_follow_up_is_shown_and_the_reader_may_go_on_without_it(client, owner, model):
    model.next("analyst", HttpError(402))
    page = begin(owner)
    choice = page.choices.first()
    client.post(url("choice", choice))
    for address in (url("page", page), url("follow_up", page), url("choice", choice)):
        shown = client.get(address).text
        assert "out of credit" in shown
        assert "does not count that page as progress" in shown
    answer = {"without_stage": "", "next": url("choice", choice)}
    assert client.post(url("try_again", failed_job()), answer).url == url("choice", choice)
    assert page_of(choice)
    assert Outcome.objects.get(page=page).unanalysed


def test_a_failed_opening_keeps_the_concept_and_cannot_be_skipped(client, model):
    client.force_login(reader := UserFactory())
    model.next("story_spine", HttpError(401))
    begin(reader, character_concept=(concept := "A very long idea. " * 40).strip())
    job = failed_job()
    shown = client.post(url("try_again", job), {"without_stage": "", "next": "//elsewhere"}, follow=True).text
    assert concept.strip() in shown
    assert "cannot go on without this step" in shown
    assert "Go on without it" not in shown
    assert reverse("model_settings") not in shown


def test_a_stranger_gets_nothing(client, owner, model):
    page = begin(owner)
    choice, job, calls = page.choices.first(), Job.objects.first(), len(model.requests)
    gets = [
        ("story", page.story),
        ("page", page),
        ("follow_up", page),
        ("choice", choice),
        ("stream", choice),
    ]
    posts = [("page", page), ("retake", page), ("choice", choice), ("try_again", job)]

    def responses():
        return [client.get(url(*to)) for to in gets] + [client.post(url(*to), {"deed": "Go"}) for to in posts]

    client.force_login(UserFactory())
    assert {response.status_code for response in responses()} == {404}
    client.logout()
    assert {response.url.partition("?")[0] for response in responses()} == {reverse("sign_in")}
    assert len(model.requests) == calls
