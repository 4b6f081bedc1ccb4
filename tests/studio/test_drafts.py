import pytest

from storyarc.memory.models import RecapDraft
from storyarc.studio.templatetags.studio import admin_url
from tests.studio.browsing import press, shown, staff_with, typed_in
from tests.studio.conftest import MARKUP
from tests.support.remembering import REFUSED, attach, item, recollection, sorting


@pytest.fixture
def draft(studio, model, scene):
    ida = attach(scene.last_page, "Ida", "A spy.", keys="coin")
    model.next(
        "parse_scene_recap", sorting(item("Tam", "He rows."), item("The spy", "She hides.", uid=ida.uid))
    )
    press(studio, scene, "draft")
    return RecapDraft.objects.get()


def stored():
    return RecapDraft.objects.order_by("pk").first().content


def test_saving_an_untouched_form_changes_nothing(studio, draft):
    fields = typed_in(studio, draft)

    assert "is saved" in press(studio, draft, "save", fields)

    assert fields["lore-1-known_as"] == "Ida"
    assert stored() == draft.content
    assert draft.scene.recaps.count() == 1


def test_lore_items_are_added_changed_and_removed_and_namesakes_are_told_apart(studio, draft):
    boat = attach(draft.scene.last_page, "Ida", "A boat.", type="item")
    added = {"name": "The boat", "type": "item", "content": "It leaks.", "known_as": "ida (item)"}
    edits = {"lore-0-DELETE": "on", "lore-1-keywords": "spy, the\r\nagent"}

    press(
        studio, draft, "save", typed_in(studio, draft) | edits | {f"lore-2-{k}": v for k, v in added.items()}
    )

    spy, new = stored().setting_lore
    assert (spy.keywords, spy.uid) == (("spy, the", "agent"), draft.content.setting_lore[1].uid)
    assert (new.name, new.uid) == ("The boat", boat.uid)


@pytest.mark.parametrize(
    "mistake",
    [
        {"developments": " "},
        {"lore-0-type": "weather"},
        {"lore-0-known_as": "Nobody"},
        {"lore-2-name": "Half"},
    ],
)
def test_a_mistake_applies_nothing_and_keeps_what_was_typed(studio, draft, mistake):
    page = press(studio, draft, "apply", typed_in(studio, draft) | {"tone": "wistful"} | mistake)

    assert "Nothing was saved" in page
    assert 'value="wistful"' in page
    assert (stored(), draft.scene.recaps.count()) == (draft.content, 1)


def test_applying_saves_the_edits_as_text_and_then_the_draft_is_read_only(studio, owner, draft):
    fields = typed_in(studio, draft)
    marked = dict.fromkeys(("scene_name", "developments", "lore-0-name", "lore-0-content"), MARKUP)

    press(studio, draft, "apply", fields | marked)

    page = draft.scene.last_page
    assert MARKUP in recollection(page).fold.running_recap
    assert draft.scene.recaps.latest("pk").author == owner
    assert "cannot change" in press(studio, draft, "save", fields)
    assert stored().scene_name == MARKUP
    assert 'name="developments"' not in shown(studio, draft)
    for text in (shown(studio, draft), shown(studio, draft.scene), shown(studio, page, "memory")):
        assert MARKUP not in text
        assert "&lt;img src=x&gt;" in text


def test_editing_a_draft_is_not_enough_to_apply_it(client, draft):
    client.force_login(staff_with(codename="change_recapdraft"))

    assert client.post(admin_url(draft, "apply"), typed_in(client, draft)).status_code == 403


def test_a_failed_draft_says_why_and_is_tried_again(studio, model, scene):
    model.next("parse_scene_recap", REFUSED)
    press(studio, scene, "draft")
    draft = RecapDraft.objects.get()

    page = press(studio, draft, "apply")

    for said in ("not written yet", "Not today.", "Try again"):
        assert said in page
    assert 'http-equiv="refresh"' not in page
    press(studio, draft, "retry")
    assert 'name="developments"' in shown(studio, draft)
