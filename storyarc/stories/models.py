"""A story is a tree of pages that never change.

Every row is deleted with its story. The links among a story's own rows therefore do nothing on delete:
the database still refuses to orphan one, and deleting a deep tree does not recurse.
"""

import secrets
import time
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.db import models
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.text import Truncator

from storyarc.craft.analysis import Analysis
from storyarc.craft.cast import Cast
from storyarc.craft.pages import Plan
from storyarc.craft.progress import Progress
from storyarc.craft.promises import Promises
from storyarc.craft.setup import Setup
from storyarc.craft.spine import Spine
from storyarc.craft.structure import Structure
from storyarc.craft.verdict import Verdict
from storyarc.craft.world import StateChanges, WorldState
from storyarc.operations.models import Operation, Preset
from storyarc.operations.models.write_once import ChangeRefused, WriteOnce, WriteOnceQuerySet
from storyarc.stories.fields import ValueField

ANCESTRY = """
    WITH RECURSIVE ancestry(id, parent_id) AS (
        SELECT id, parent_id FROM stories_page WHERE id = %s
        UNION
        SELECT page.id, page.parent_id FROM stories_page page JOIN ancestry ON page.id = ancestry.parent_id
    )
    SELECT id FROM ancestry
"""


class StoryQuerySet(models.QuerySet["Story"]):
    def of(self, user: User | AnonymousUser) -> "StoryQuerySet":
        """A reader's own stories. Those played from the command line belong to the superusers."""
        if not user.is_authenticated:
            return self.none()
        own = models.Q(owner=user)
        return self.filter(own | models.Q(owner=None) if user.is_superuser else own)


class Story(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    title = models.CharField(max_length=200, blank=True)
    setup = ValueField(Setup)
    opening_cast = ValueField(Cast, null=True)
    preset = models.ForeignKey(Preset, models.SET_NULL, null=True, blank=True)
    learns_lore = models.BooleanField(default=True, help_text="Update the lorebook from each scene.")
    keeps_running_recap = models.BooleanField(default=True, help_text="Combine each scene into one recap.")
    checks_recaps = models.BooleanField(
        default=False,
        help_text="Have each recap checked for refusals and invention, at one more call a scene.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "stories"

    def __str__(self) -> str:
        return self.title or Truncator(self.setup.character_concept).chars(60)

    @property
    def key(self) -> str:
        return f"story:{self.pk}"

    @property
    def root_choice(self) -> "Choice":
        return self.choices.get(kind=Choice.Kind.OPENING)


def new_version_id() -> str:
    return f"sv-{time.time_ns() // 1_000_000}-{secrets.token_hex(4)}"


class StructureVersion(WriteOnce):
    class Kind(models.TextChoices):
        INITIAL = "initial"
        DEVIATION = "deviation"
        PACING = "pacing"
        SPINE = "spine"

    id = models.CharField(primary_key=True, max_length=40, default=new_version_id)
    story = models.ForeignKey(Story, models.CASCADE, related_name="versions")
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.INITIAL)
    structure = ValueField(Structure)
    spine = ValueField(Spine)
    previous_version = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="next_versions")
    created_at_page = models.OneToOneField("Page", models.DO_NOTHING, null=True, related_name="rewrite")
    rewrite_reason = models.TextField(blank=True)
    preserved_beat_ids = models.JSONField(default=list)
    theme_evolution = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["story"], condition=models.Q(previous_version=None), name="one_first_version_a_story"
            )
        ]

    def __str__(self) -> str:
        return self.id


class Choice(models.Model):
    class Kind(models.TextChoices):
        OPENING = "opening"
        OFFERED = "offered"
        TYPED = "typed"
        RETAKE = "retake"

    story = models.ForeignKey(Story, models.CASCADE, related_name="choices")
    source = models.ForeignKey("Page", models.DO_NOTHING, null=True, related_name="choices")
    kind = models.CharField(max_length=20, choices=Kind)
    text = models.TextField()
    plan = ValueField(Plan, null=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["story"], condition=models.Q(kind="opening"), name="one_root_choice_a_story"
            )
        ]

    def __str__(self) -> str:
        return self.text

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise ChangeRefused("A choice never changes, except that its plan is set once.")
        super().save(*args, **kwargs)

    @property
    def key(self) -> str:
        return f"choice:{self.pk}"

    @property
    def is_typed(self) -> bool:
        """In the reader's own words, or another take on such an action."""
        if self.kind == self.Kind.RETAKE:
            return Choice.objects.filter(source=self.source, kind=self.Kind.TYPED, text=self.text).exists()
        return self.kind == self.Kind.TYPED

    def set_plan(self, plan: Plan) -> None:
        Choice.objects.filter(pk=self.pk, plan__isnull=True).update(plan=plan)


class PageQuerySet(WriteOnceQuerySet["Page"]):
    def branch(self, page: "Page") -> "PageQuerySet":
        """The page and its ancestors, opening first, in one query at any depth."""
        return self.filter(pk__in=RawSQL(ANCESTRY, [page.pk])).order_by("depth")


class Page(WriteOnce):
    story = models.ForeignKey(Story, models.CASCADE, related_name="pages")
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    choice = models.OneToOneField(Choice, models.DO_NOTHING, related_name="page")
    depth = models.PositiveIntegerField()
    version = models.ForeignKey(StructureVersion, models.DO_NOTHING, null=True, related_name="pages")
    narrative = models.TextField()
    summary = models.TextField()
    is_ending = models.BooleanField(default=False)
    # Canon only grows, so each fact is stored once, in the changes of the page that added it.
    changes = ValueField(StateChanges)
    state = ValueField(WorldState)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = PageQuerySet.as_manager()  # type: ignore[misc]

    def __str__(self) -> str:
        return f"Page {self.depth} (#{self.pk})"

    @property
    def key(self) -> str:
        return f"page:{self.pk}"


class Outcome(WriteOnce):
    """What a page came to, and what its children inherit."""

    page = models.OneToOneField(Page, models.CASCADE, primary_key=True)
    analysis = ValueField(Analysis, null=True)
    verdict = ValueField(Verdict)
    progress = ValueField(Progress)
    promises = ValueField(Promises)
    cast = ValueField(Cast)
    version = models.ForeignKey(StructureVersion, models.DO_NOTHING, null=True, related_name="+")
    unanalysed = models.BooleanField(default=False, help_text="The reader went on without the analyst.")
    cast_unresolved = models.BooleanField(default=False, help_text="The reader went on without the resolver.")
    rewrite_failed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Outcome of page #{self.page_id}"


@receiver(post_delete, sender=Story)
def delete_operations(instance: Story, **signal: Any) -> None:
    Operation.objects.filter(story_key=instance.key).delete()
