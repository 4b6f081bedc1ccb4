import pytest

from storyarc.craft.learning import EntryText, certain_match, look_alikes, new_uid, one_line, updates
from storyarc.craft.lore import Learned, LoreEntry
from storyarc.craft.lorebook import Lore, LoreIndex
from storyarc.craft.recap import LoreItem

TAM = LoreEntry(uid="a1", type="character", name="Old Tam", aliases=("The ferryman",), authored="He rows.")


def lore(*learned):
    return Lore(LoreIndex([TAM]), learned)


def item(name, content="It is so.", **fields):
    return LoreItem(**{"type": "character", "name": name, "content": content} | fields)


@pytest.mark.parametrize("known", [item("old tam"), item("the Ferryman"), item("A stranger", uid="a1")])
def test_code_matches_a_uid_or_the_same_type_and_name_or_alias(known):
    assert certain_match(known, lore()) == TAM
    assert look_alikes(known, lore()) == []


@pytest.mark.parametrize("doubtful", [item("Tam"), item("Old Tam", type="location")])
def test_a_mere_likeness_is_left_to_the_model(doubtful):
    assert certain_match(doubtful, lore()) is None
    assert look_alikes(doubtful, lore()) == [TAM]


def test_an_item_unlike_any_entry_is_new():
    assert (certain_match(item("Una"), lore()), look_alikes(item("Una"), lore())) == (None, [])


def test_a_new_uid_depends_only_on_type_and_name():
    assert new_uid(item("Una", "She hums.")) == new_uid(item("UNA")) != new_uid(item("Una", type="item"))


def test_items_about_one_entry_make_one_update():
    [update] = updates([item("Tam", "He limps."), item("Old Tam", "He sings.")], [TAM, TAM], lore())
    learned = update.learned()
    assert (learned.uid, learned.aliases, learned.text) == ("a1", ("Tam",), "He limps. He sings.")
    assert not update.needs_merging


def test_a_merge_replaces_the_learned_text_and_takes_in_no_authors_words():
    known = lore(Learned(uid="a1", type="character", name="Old Tam", text="Jailed.", correction="Exiled."))
    [update] = updates([item("Old Tam", "Free.")], [known.get("a1")], known)
    assert (update.needs_merging, update.fixed) == (True, "He rows.\nExiled.")
    learned = update.learned(EntryText(text="He is free."))
    assert (learned.text, learned.correction) == ("He is free.", "")


@pytest.mark.parametrize("text", ["a word\n" * 100, "灯台" * 200])
def test_a_synopsis_is_one_short_line_in_any_script(text):
    assert 100 < len(one_line(text)) <= 160
    assert "\n" not in one_line(text)


def test_news_that_repeats_the_entry_needs_no_merge_and_changes_nothing():
    known = lore(Learned(uid="a1", type="character", name="Old Tam", text="He limps."))
    [update] = updates([item("Old Tam", "he limps")], [known.get("a1")], known)
    assert (update.needs_merging, update.learned().text) == (False, "He limps.")
