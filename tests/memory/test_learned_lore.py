"""From a scene's recap to the lorebook."""

import pytest

from storyarc.engine.memory.actions import populate
from storyarc.memory.models import AuthoredEntry, Correction, Lorebook
from storyarc.operations.models import Connection, Operation
from tests.support.playing import settle, wait_until
from tests.support.remembering import (
    attach,
    end_scene,
    go_on,
    item,
    lore_below,
    memory_calls,
    numbered_in,
    open_story,
    recollection,
)
from tests.support.steering import exactly, told

LOOK_UP, RESOLVE, MERGE = "lorebook_entry_lookup", "lorebook_entry_deduplicate", "lorebook_entry_merge"
COMPACT, POPULATE = "lorebook_entry_compaction", "lorebook_bulk_populate"
OLD_TAM = item("Old Tam", "He rows the ferry.", keywords=["ferryman"])
THE_FERRYMAN = item("The ferryman", "He has one eye.")


def learned_at(page):
    return {entry.name: entry for entry in recollection(page).lore.learned.values()}


def filing_calls(model):
    return [name for name in memory_calls(model) if name.startswith("lorebook")]


def suspect(model, uid, *, confirmed):
    model.next(LOOK_UP, exactly({"lookups": [{"uids": [uid, "a999999"]}]}))
    model.next(RESOLVE, exactly({"resolutions": [{"uid": uid if confirmed else None}]}))


@pytest.fixture
def prison(model):
    """A page at which it is known that Tam is in prison."""
    return end_scene(model, open_story(model), "Tam is taken.", item("Tam", "He is in prison."))


def correct(page, **fields):
    Correction.objects.create(page=page, uid=learned_at(page)["Tam"].uid, **fields)


def test_a_prisoner_who_is_freed_has_one_current_fact_and_needs_no_lookup(model, prison):
    page = end_scene(model, prison, "Tam walks out.", item("TAM", "He is free."))
    assert filing_calls(model) == [MERGE]
    assert "<old>He is in prison.</old>\n<new>He is free.</new>" in told(model, MERGE)
    assert lore_below(model, page) == "## Tam\nHe is free."


def test_an_item_unlike_any_entry_is_new_without_a_call(model, prison):
    page = end_scene(model, prison, "A bell rings.", item("Bell", "It is cracked.", type="item"))
    assert filing_calls(model) == []
    assert set(learned_at(page)) == {"Tam", "Bell"}


def test_two_names_for_one_person_become_one_entry(model):
    page = end_scene(model, open_story(model), "You pay.", OLD_TAM)
    suspect(model, learned_at(page)["Old Tam"].uid, confirmed=True)
    page = end_scene(model, page, "He turns round.", THE_FERRYMAN)
    assert filing_calls(model) == [LOOK_UP, RESOLVE, MERGE]
    assert "He rows the ferry." in told(model, RESOLVE)
    assert lore_below(model, page, "Hail the ferryman") == "## Old Tam (also The ferryman)\nHe has one eye."


def test_a_candidate_who_is_someone_else_keeps_an_entry_of_their_own(model):
    page = end_scene(model, open_story(model), "You pay.", OLD_TAM)
    suspect(model, learned_at(page)["Old Tam"].uid, confirmed=False)
    page = end_scene(model, page, "He turns round.", THE_FERRYMAN)
    assert filing_calls(model) == [LOOK_UP, RESOLVE]
    assert [entry.text for entry in learned_at(page).values()] == ["He rows the ferry.", "He has one eye."]


def test_nothing_is_resolved_when_the_lookup_names_no_known_entry(model):
    page = end_scene(model, open_story(model), "You pay.", OLD_TAM)
    model.next(LOOK_UP, exactly({"lookups": [{"uids": ["a999999"]}]}))
    assert len(learned_at(end_scene(model, page, "He turns round.", THE_FERRYMAN))) == 2
    assert filing_calls(model) == [LOOK_UP]


def test_a_uid_counts_only_if_it_was_in_the_prompt(model):
    opening = open_story(model)
    shown, unseen = attach(opening, "Tam", "He rows."), attach(opening, "Una", "She keeps bees.")
    lore = item("The boatman", "He limps.", uid=shown.uid), item("Bell", "It is cracked.", uid=unseen.uid)
    learned = learned_at(end_scene(model, opening, "Tam rings a bell.", *lore))
    assert set(learned) == {"Tam", "Bell"}
    assert learned["Tam"].uid == shown.uid
    assert learned["Bell"].uid != unseen.uid


def test_an_authors_text_stays_intact_beside_what_is_learned(model):
    page = open_story(model)
    tam = attach(page, "Tam", "He fears water.")
    for news in ("He is in prison.", "He is free."):
        page = end_scene(model, page, "Tam waits.", item("Tam", news))
    assert AuthoredEntry.objects.get().as_entry() == tam.as_entry()
    assert lore_below(model, page) == "## Tam\nHe fears water.\nSince then: He is free."


def test_an_authored_entry_longer_than_the_context_does_not_hold_memory_up(model):
    page = open_story(model)
    Connection.objects.update(context_size=8_000)
    tam = attach(page, "Old Tam", "He is a ferryman. " * 2_500)
    page = end_scene(model, page, "You pay.", OLD_TAM)
    suspect(model, tam.uid, confirmed=True)
    page = end_scene(model, page, "He turns round.", THE_FERRYMAN)
    assert learned_at(page)["Old Tam"].text == "He has one eye."
    assert all("Shortened" in Operation.objects.get(type=name).notes[0] for name in (RESOLVE, MERGE))


def test_learned_text_is_compacted_once_it_passes_a_thousand_tokens(model):
    model.next(COMPACT, exactly({"text": "He talks."}))
    lore = item("Tam", "He talks a lot. " * 400), item("Una", "She hums a lot. " * 150)
    page = end_scene(model, open_story(model), "They meet.", *lore)
    assert filing_calls(model) == [COMPACT]
    assert [entry.text for entry in learned_at(page).values()] == ["He talks.", lore[1]["content"].strip()]


def test_a_scene_takes_six_calls_however_many_entities_it_has(model):
    names = ["Odile", "Brannock", "Ysolde", "Fenn", "Quill", "Harrow", "Juniper", "Wystan"]
    page = end_scene(model, open_story(model), "They meet.", *(item(name, "Is here.") for name in names))
    uids = [entry.uid for entry in learned_at(page).values()]
    model.next(LOOK_UP, exactly({"lookups": [{"uids": [uid]} for uid in uids]}))
    model.next(RESOLVE, exactly({"resolutions": [{"uid": uid} for uid in uids]}))
    model.requests.clear()
    page = end_scene(model, page, "They part.", *(item(f"Captain {name}", "Has left.") for name in names))
    assert len(memory_calls(model)) == 6
    assert [entry.text for entry in learned_at(page).values()] == ["Has left."] * 8


def test_a_correction_wins_on_every_page_below_it_and_no_merge_changes_it(model, prison):
    corrected, sibling = go_on(model, prison), go_on(model, prison, index=1)
    correct(corrected, text="He is in exile.")
    below = end_scene(model, corrected, "Tam walks out.", item("Tam", "He is free."))
    assert lore_below(model, corrected) == lore_below(model, below) == "## Tam\nHe is in exile."
    assert lore_below(model, sibling) == lore_below(model, prison) == "## Tam\nHe is in prison."


def test_hidden_text_stays_hidden_on_its_branch_until_that_is_lifted(model, prison):
    hiding = go_on(model, prison)
    correct(hiding, hidden=True)
    below = end_scene(model, hiding, "Tam walks out.", item("Tam", "He is free."))
    assert "He is in prison." not in told(model, "parse_scene_recap")
    assert lore_below(model, below) == ""
    assert lore_below(model, prison) == "## Tam\nHe is in prison."
    correct(below)
    assert lore_below(model, below, "Find Tam") == "## Tam\nHe is free."


def describing(call, usual):
    return exactly({"descriptions": [{"type": "ITEM", "synopsis": line} for line in numbered_in(call)]})


def test_bulk_populate_describes_many_entries_a_call_and_never_replaces_an_authors_words(model):
    book = Lorebook.objects.create(name="Imported")
    typed = book.entries.create(name="Tam", content="Rows.", type="character")
    edited = book.entries.create(name="Una", content="Hums.")
    AuthoredEntry.objects.bulk_create(AuthoredEntry(lorebook=book, name=f"Coin {n}") for n in range(28))
    model.always(POPULATE, describing)
    describer = model.hold(POPULATE)
    assert populate(book) == populate(book)
    wait_until(lambda: model.calls(POPULATE))
    book.entries.filter(pk=edited.pk).update(synopsis="Written meanwhile")
    describer.set()
    settle()
    assert len(model.calls(POPULATE)) == 2
    described = {pk: rest for pk, *rest in book.entries.values_list("pk", "type", "synopsis", "content")}
    assert described.pop(typed.pk) == ["character", 'Tam: "Rows."', "Rows."]
    assert described.pop(edited.pk) == ["item", "Written meanwhile", "Hums."]
    assert sorted(described.values()) == sorted(["item", f'Coin {n}: ""', ""] for n in range(28))
