from storyarc.memory.models import Correction
from tests.studio.browsing import press, shown
from tests.support.remembering import attach, go_on, lore_below, recollection


def correct(studio, page, change, text=""):
    (uid,) = recollection(page).lore.learned
    return press(studio, page, "correct", {"uid": uid, "change": change, "text": text})


def test_learned_text_is_corrected_hidden_and_restored_from_a_page_down(studio, model, scene):
    page = go_on(model, scene.last_page)

    assert "He owns the ferry." in correct(studio, page, "correct", "He owns the ferry.")
    assert "He owns the ferry." in lore_below(model, page)
    assert "He owns" not in shown(studio, page.parent, "memory")
    assert "Learned, but hidden" in correct(studio, page, "hide", "He owns the ferry.")
    assert "ferry" not in lore_below(model, page, "Call Tam")
    correct(studio, page, "lift", "He owns the ferry.")
    assert "He rows the ferry." in lore_below(model, page, "Pay Tam")


def test_a_correction_needs_a_text_that_fits_and_a_known_entry(studio, scene):
    page = scene.last_page

    assert "Write the correction" in correct(studio, page, "correct", " ")
    assert "at most 8000" in correct(studio, page, "correct", "x" * 8001)
    assert "no longer knows" in press(studio, page, "correct", {"uid": "a0", "change": "hide"})
    assert not Correction.objects.exists()


def test_memory_shows_the_running_recap_and_entries_a_sheet_at_a_time(studio, scene):
    page = scene.last_page
    for number in range(30):
        attach(page, f"Barge {number:02}", f"It carries cargo {number:02}.", aliases=f"Hulk {number:02}")

    first = shown(studio, page, "memory")

    for said in ("The ferry waits. Tam takes the coin.", "He rows the ferry.", "cargo 00", "Hulk 00"):
        assert said in first
    assert "cargo 29" not in first
    assert "cargo 29" in shown(studio, page, "memory", p=2)
    assert shown(studio, page, "memory", q="hulk 29").count("<article") == 1
