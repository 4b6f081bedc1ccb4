import pytest
from django.contrib.auth.models import Permission

from storyarc.operations.models import Connection
from tests.support.factories import ConnectionFactory, UserFactory

LIST = "/admin/operations/connection/"
FIELDS = {"name": "Mine", "provider": "other", "base_url": "https://example.com/v1", "model": "bard"}


@pytest.fixture
def saved(admin_client):
    admin_client.post(f"{LIST}add/", FIELDS | {"new_key": "sk-old"})
    return Connection.objects.get()


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"model": "another"}, "sk-old"),
        ({"base_url": "https://example.com/v1/"}, "sk-old"),
        ({"new_key": "sk-new"}, "sk-new"),
        ({"forget_key": "on"}, ""),
        ({"base_url": "https://example.org/v1"}, ""),
        ({"base_url": "https://example.org/v1", "new_key": "sk-new"}, "sk-new"),
    ],
)
def test_a_key_is_kept_only_while_the_address_is(admin_client, saved, changes, key):
    assert admin_client.post(f"{LIST}{saved.pk}/change/", FIELDS | changes).status_code == 302

    assert Connection.objects.get().key() == key


def test_a_connection_needs_a_web_address(admin_client):
    assert "begins with http" in admin_client.post(f"{LIST}add/", FIELDS | {"base_url": ""}).text


def test_a_connection_becomes_the_default_unless_its_model_is_missing(admin_client, saved):
    missing = ConnectionFactory(provider="builtin", model="owner/missing", is_default=False)

    for connection in (saved, missing):
        admin_client.post(LIST, {"action": "make_default", "_selected_action": connection.pk})

    assert Connection.default() == saved


def test_no_permission_opens_connections_or_users_to_staff(client, saved):
    staff = UserFactory(is_staff=True)
    staff.user_permissions.set(Permission.objects.all())
    client.force_login(staff)

    for path in (LIST, f"{LIST}{saved.pk}/change/", "/admin/auth/user/", "/admin/auth/group/"):
        assert client.get(path).status_code == 403
    assert client.get("/admin/operations/operation/").status_code == 200


def test_a_connection_is_given_a_limit_on_parallel_calls(admin_client, saved):
    admin_client.post(f"{LIST}{saved.pk}/change/", FIELDS | {"parallel_calls": 3})

    assert Connection.objects.get().parallel_calls == 3
