"""Using the admin's pages and buttons from a test."""

from django.contrib.auth.models import Permission

from storyarc.studio.templatetags.studio import admin_url
from tests.support.factories import UserFactory
from tests.support.playing import settle


def shown(client, row, view="change", **query):
    reply = client.get(admin_url(row, view), query)
    assert reply.status_code == 200
    return reply.text


def press(client, row, button, fields=None):
    """The page that follows, once the work that the button started has come to rest."""
    reply = client.post(admin_url(row, button), fields, follow=True)
    assert reply.status_code == 200
    settle()
    return reply.text


def typed_in(client, draft):
    """What the draft's form would send if nothing were changed."""
    editor = client.get(admin_url(draft)).context["editor"]
    forms = (editor.text, editor.lore.management_form, *editor.lore)
    return {field.html_name: field.value() for form in forms for field in form if field.value() is not None}


def staff_with(**permissions):
    staff = UserFactory(is_staff=True)
    staff.user_permissions.set(Permission.objects.filter(**permissions))
    return staff
