from typing import Any

from django.conf import settings
from django.db import models, transaction

from storyarc.operations.models.connection import Connection
from storyarc.operations.models.fields import OperationTypeField
from storyarc.operations.models.write_once import WriteOnce
from storyarc.operations.registry import operation_type
from storyarc.operations.templating import check_template


class Artifact(models.Model):
    """The recipe for one type of operation. Its text is in its versions."""

    type = OperationTypeField()
    name = models.CharField(max_length=200)
    shipped = models.BooleanField(default=False, editable=False, help_text="Kept up to date by upgrades.")
    current = models.ForeignKey("ArtifactVersion", models.RESTRICT, null=True, related_name="+")

    class Meta:
        ordering = ["type", "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["type", "name"], condition=models.Q(shipped=True), name="one_shipped_artifact"
            )
        ]

    def __str__(self) -> str:
        return f"{self.type} ({self.name})"

    @transaction.atomic
    def add_version(self, **fields: Any) -> "ArtifactVersion":
        """Save the next numbered version, and make it current."""
        Artifact.objects.select_for_update().get(pk=self.pk)
        version = ArtifactVersion(artifact=self, number=self.versions.count() + 1, **fields)
        version.clean()
        version.save()
        self.current = version
        self.save(update_fields=["current"])
        return version


class ArtifactVersion(WriteOnce):
    artifact = models.ForeignKey(Artifact, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    system_template = models.TextField()
    user_template = models.TextField()
    prefill = models.TextField(blank=True)
    compact_reply = models.BooleanField(
        default=False, help_text="Ask for the short reply that suits small models."
    )
    uses_shared_instructions = models.BooleanField(default=False)
    sampling = models.JSONField(default=dict, blank=True)
    connection = models.ForeignKey(Connection, models.PROTECT, null=True, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    note = models.CharField(max_length=500, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["artifact", "number"], name="one_version_a_number")]

    def __str__(self) -> str:
        return f"{self.artifact} v{self.number}"

    def clean(self) -> None:
        for template in (self.system_template, self.user_template):
            check_template(template, operation_type(self.artifact.type).variables.model_fields)


class Preset(models.Model):
    name = models.CharField(max_length=200, unique=True)
    shared_instructions = models.TextField(blank=True, help_text="House style and content limits.")
    shipped = models.BooleanField(default=False, editable=False)
    is_site_preset = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["is_site_preset"], condition=models.Q(is_site_preset=True), name="one_site_preset"
            )
        ]

    def __str__(self) -> str:
        return self.name


class PresetEntry(models.Model):
    preset = models.ForeignKey(Preset, models.CASCADE, related_name="entries")
    type = OperationTypeField()
    artifact = models.ForeignKey(Artifact, models.PROTECT, related_name="+")

    class Meta:
        verbose_name_plural = "preset entries"
        constraints = [models.UniqueConstraint(fields=["preset", "type"], name="one_artifact_a_type")]

    def __str__(self) -> str:
        return f"{self.preset}: {self.artifact}"
