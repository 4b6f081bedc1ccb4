import factory
from django.contrib.auth.models import User

from storyarc.craft.setup import Setup
from storyarc.operations.models import Connection

PASSWORD = "a long enough password"


class UserFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = User

    username = factory.Sequence(lambda number: f"reader{number}")
    password = factory.django.Password(PASSWORD)


class OwnerFactory(UserFactory):
    username = factory.Sequence(lambda number: f"owner{number}")
    is_staff = is_superuser = True


class ConnectionFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = Connection

    name = "Local provider"
    model = "local-model"
    is_default = True


class SetupFactory(factory.Factory):
    class Meta:
        model = Setup

    character_concept = "A ferry pilot who owes the river a favour"
