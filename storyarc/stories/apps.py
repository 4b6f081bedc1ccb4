from django.apps import AppConfig


class StoriesConfig(AppConfig):
    name = "storyarc.stories"
