from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate


class OperationsConfig(AppConfig):
    name = "storyarc.operations"

    def ready(self) -> None:
        from storyarc.operations import defaults

        checks.register(defaults.check_defaults)
        post_migrate.connect(defaults.install_defaults, sender=self)
