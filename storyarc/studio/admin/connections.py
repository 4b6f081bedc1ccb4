from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldBooleanSwitchWidget

from storyarc.operations.builtin import model_file
from storyarc.operations.models import Connection
from storyarc.studio.admin.base import SuperuserAdmin


class ConnectionForm(forms.ModelForm[Connection]):
    # Not `key`, the name of the model's method that decrypts it.
    new_key = forms.CharField(
        label="API key",
        required=False,
        widget=UnfoldAdminPasswordWidget({"autocomplete": "new-password"}, render_value=True),
        help_text="Never shown again. Leave it empty to keep the saved key. Changing the URL drops that key.",
    )
    forget_key = forms.BooleanField(
        label="Forget the saved key", required=False, widget=UnfoldBooleanSwitchWidget
    )

    def clean_base_url(self) -> str:
        url: str = self.cleaned_data["base_url"]
        if self.cleaned_data.get("provider") != "builtin" and not url.startswith(("http://", "https://")):
            raise forms.ValidationError("Enter an address that begins with http:// or https://.")
        return url.rstrip("/")

    def save(self, commit: bool = True) -> Connection:
        has_moved = self.cleaned_data["base_url"] != self.initial.get("base_url", "").rstrip("/")
        if self.cleaned_data["new_key"] or self.cleaned_data["forget_key"] or has_moved:
            self.instance.set_key(self.cleaned_data["new_key"])
        return super().save(commit)


@admin.register(Connection)
class ConnectionAdmin(SuperuserAdmin):
    form = ConnectionForm
    list_before_template = "studio/connections_note.html"
    list_display = ("name", "model_name", "base_url", "has_key", "is_default")
    ordering = ("-is_default", "name")
    actions = ("make_default",)
    readonly_fields = ("has_key",)
    fieldsets = (
        (None, {"fields": ("name", "provider", "base_url", "model")}),
        ("Key", {"fields": ("has_key", "new_key", "forget_key", "key_variable")}),
        ("Limits", {"fields": ("context_size", "parallel_calls", "small_model", "takes_schema")}),
        ("Prices", {"fields": ("input_price", "output_price")}),
    )

    @method_decorator(sensitive_post_parameters("new_key"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        context = {"from_environment": Connection.from_environment(), **(extra_context or {})}
        return super().changelist_view(request, context)

    @admin.display(description="model", ordering="model")
    def model_name(self, connection: Connection) -> str:
        return connection.model

    @admin.display(description="key saved", boolean=True)
    def has_key(self, connection: Connection) -> bool:
        return bool(connection.encrypted_key)

    @admin.action(description="Make the default")
    def make_default(self, request: HttpRequest, connections: QuerySet[Connection]) -> None:
        chosen = connections.first()
        if chosen is None or len(connections) > 1:
            self.message_user(request, "Select just one connection.", messages.ERROR)
        elif chosen.is_builtin and not model_file(chosen.model):
            self.message_user(request, "Download this model first, in the model settings.", messages.ERROR)
        else:
            chosen.save_as_default()
            self.message_user(request, "The default connection is changed.")
