import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyarc.craft.lorekeeper import pick_canon, recall
from storyarc.craft.world import Fact

SCENES = [f"You wait at the ford on day {number}." for number in range(10)]


def recalled(texts, focus, recent="", most=3):
    return recall(texts, focus=focus, recent=recent, most=most)


@pytest.mark.parametrize(
    ("text", "focus"),
    [
        ("Tam buried it", "Ask about the burial"),
        ("The burial was quick", "bury him"),
        ("It was stolen", "Find the thief"),
        ("Smugglers landed", "try smuggling"),
        ("Odile's knives", "a knife"),
        ("剣を埋めた", "その剣は"),
        ("灯台には幽霊が出る", "古い灯台へ"),
    ],
)
def test_a_scene_is_recalled_by_another_form_of_its_words(text, focus):
    assert recalled([text, *SCENES], focus) == [0]


def test_nothing_is_recalled_by_common_words_or_by_the_recent_pages_alone():
    assert recalled(["Bells crack", *SCENES], "Wait at the ford", recent="Bells") == []


def test_grammar_is_not_rare_even_when_there_are_few_scenes():
    assert recalled(["She didn't go with them", "それはです"], "I didn't go with her. それです") == []


def test_the_best_scenes_are_kept_in_story_order_and_recent_pages_settle_ties():
    texts = ["bell rope", "bell", "eel", "bell rope tower", *SCENES]
    assert recalled(texts, "bell rope tower", most=2) == [0, 3]
    assert recalled(["eel pie", "eel trap", *SCENES], "eel", recent="pie", most=1) == [0]


def test_a_long_last_page_does_not_outweigh_the_action():
    canon = [Fact(text="Eels bite"), Fact(text="Bells crack in frost, rain, fog, hail and snow")]
    scene = {"focus": "an eel", "recent": canon[1].text, "names": []}
    assert pick_canon(canon, **scene, budget=1, cost=lambda text: 1) == (canon[0],)


def test_someone_with_more_canon_than_fits_does_not_crowd_out_what_the_action_is_about():
    canon = [Fact(text="Eels bite"), *(Fact(character="Tam", text=f"habit {n}") for n in range(9))]
    picked = pick_canon(canon, focus="an eel", recent="", names=["Tam"], budget=4, cost=lambda text: 1)
    assert picked == (canon[0], *canon[-3:])


@given(st.lists(st.text("ab 灯", max_size=8), max_size=12), st.text("ab 灯", max_size=8), st.integers(0, 4))
def test_recall_gives_places_in_ascending_order_and_no_more_than_asked(texts, focus, most):
    places = recalled(texts, focus, most=most)
    assert len(places) <= most
    assert places == [place for place in range(len(texts)) if place in places]


@pytest.mark.parametrize(("text", "focus"), [("The gatekeeper naps", "a gate"), ("A gate", "gatekeepers")])
def test_a_compound_and_its_first_word_bring_each_other_to_mind(text, focus):
    canon = [Fact(text=text), Fact(text="Eels bite")]
    assert pick_canon(canon, focus=focus, recent="", names=[], budget=1, cost=lambda text: 1) == (canon[0],)
