import pytest
from pydantic import ValidationError

from storyarc.craft.recap import (
    Extraction,
    SortedRecap,
    clean_extraction,
    clean_recap,
    entry_type,
    from_summaries,
    require_within,
)
from storyarc.craft.values import UnusableReply


def cleaned_item(**fields):
    item = {"name": "Tam", "content": "He rows."} | fields
    recap = SortedRecap(scene_name="Crossing", recap={"developments": "You cross."}, setting_lore=[item])
    return clean_recap(recap, ["a1"], ["character", "lore"]).setting_lore[0]


def test_an_extraction_keeps_its_order_and_repeats_and_stays_within_the_scenes_pages():
    items = [{"page": page, "type": "Tone Shift", "content": "It darkens."} for page in (9, 5, 1)]
    cleaned = clean_extraction(Extraction(chronological_items=items), range(4, 7)).chronological_items
    assert [(item.page, item.type) for item in cleaned] == [(page, "tone_shift") for page in (6, 5, 4)]


@pytest.mark.parametrize("items", [[], [{"content": " "}], [{"type": "gossip", "content": "x"}], "none"])
def test_an_empty_or_misshapen_extraction_is_refused(items):
    with pytest.raises(ValidationError):
        Extraction(chronological_items=items)


@pytest.mark.parametrize(("uid", "kept"), [("a1", "a1"), ("[A1]", "a1"), ("a12", None), ("", None)])
def test_a_uid_that_was_not_shown_is_dropped(uid, kept):
    assert cleaned_item(uid=uid).uid == kept


def test_blank_and_repeated_keywords_are_dropped():
    assert cleaned_item(keywords=["oar", "", "OAR", "ferry"]).keywords == ("oar", "ferry")


def test_an_unknown_type_is_filed_under_one_that_the_authors_have():
    assert [cleaned_item(type=named).type for named in ("Character", "beast")] == ["character", "lore"]
    assert entry_type("beast", ["ship", "port"]) == "ship"


def test_summaries_stand_in_for_a_recap_and_teach_no_lore():
    recap = from_summaries(["You board.", "You land."], range(3, 5))
    assert (str(recap.recap), recap.setting_lore) == ("You board. You land.", ())


def test_a_text_over_its_budget_is_sent_back_with_how_much_to_cut():
    require_within(100, 100)
    with pytest.raises(UnusableReply, match="cut it to 37%"):
        require_within(200, 100)
