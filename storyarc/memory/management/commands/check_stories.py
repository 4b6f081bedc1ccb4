import sys
from typing import Any

from django.core.management.base import BaseCommand

from storyarc.memory.invariants import breaches
from storyarc.stories.models import Story


class Command(BaseCommand):
    help = "Check that every story keeps the engine's invariants. Changes nothing, and the site can stay up."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        story_ids = list(Story.objects.order_by("pk").values_list("pk", flat=True))
        is_sound = True
        for story_id in story_ids:
            for breach in breaches(story_id):
                is_sound = False
                self.stdout.write(breach)
        if not is_sound:
            sys.exit(1)
        self.stdout.write(
            f"No breaches in {len(story_ids):,} {'story' if len(story_ids) == 1 else 'stories'}."
        )
