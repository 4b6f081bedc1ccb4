from django.apps import AppConfig


class EngineConfig(AppConfig):
    name = "storyarc.engine"

    def ready(self) -> None:
        from storyarc.engine import durable  # noqa: F401  (connects its receiver)
