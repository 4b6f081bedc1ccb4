import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyarc.craft.lorekeeper import pick_canon
from storyarc.craft.world import Fact

FILLER = [Fact(text=f"The ford number {number} is shallow") for number in range(10)]


def picked(*facts, most=1, focus="", recent="", names=()):
    canon = [*facts, *FILLER]
    return list(pick_canon(canon, focus=focus, recent=recent, names=names, budget=most, cost=lambda text: 1))


def test_all_canon_is_kept_while_it_fits_and_the_newest_when_nothing_tells_it_apart():
    assert picked(most=10) == FILLER
    assert picked(most=2) == FILLER[-2:]


def test_whoever_is_named_comes_first_then_the_plan_then_the_recent_pages():
    facts = [Fact(character="Old Tam", text="limps"), Fact(text="Bells crack"), Fact(text="Eels bite")]
    scene = {"names": ["TAM"], "focus": "Ring bells", "recent": "Eels!"}
    assert [picked(*facts, most=most, **scene) for most in (1, 2, 3)] == [facts[:1], facts[:2], facts]


def test_one_rare_word_outweighs_several_common_ones():
    fact = Fact(text="Lanterns lure eels")
    assert picked(fact, focus="The ford is shallow, so bring lanterns") == [fact]


@pytest.mark.parametrize(
    ("text", "focus", "matches"),
    [
        ("Al drowned", "Also wait", False),
        ("#7 floods", "Open cell #7", True),
        ("灯台には幽霊が出る", "古い灯台へ", True),
        ("白露是掌门的女儿", "去找白露问话", True),
        ("ประภาคารมีผี", "ไปที่ประภาคาร", True),
        ("台所は寒い", "古い灯台へ", False),
    ],
)
def test_whole_words_match_and_so_do_words_in_scripts_without_spaces(text, focus, matches):
    assert (picked(Fact(text=text), focus=focus, most=2)[0].text == text) is matches


@given(st.lists(st.text(max_size=20), unique=True, max_size=20), st.text(max_size=20), st.integers(0, 100))
def test_the_pick_is_within_its_budget_in_story_order_and_leaves_out_nothing_that_fits(texts, focus, budget):
    canon = [Fact(text=f"{number} {text}") for number, text in enumerate(texts)]
    pick = pick_canon(canon, focus=focus, recent="", names=[], budget=budget, cost=len)
    spare = budget - sum(len(str(fact)) for fact in pick)
    assert spare >= 0
    assert list(pick) == [fact for fact in canon if fact in pick]
    assert all(len(str(fact)) > spare for fact in canon if fact not in pick)
