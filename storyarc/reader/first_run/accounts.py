from typing import Any

from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from storyarc.reader.first_run.owner import is_owner_token, make_owner, owner_exists


class OwnerForm(UserCreationForm[User]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = "Letters, digits and @ . + - _ only."
        self.fields["password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["password2"].label, self.fields["password2"].help_text = "Password again", ""


class SignIn(LoginView):
    template_name = "first_run/sign_in.html"
    extra_context = {"owner_exists": owner_exists}


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
@never_cache
def welcome(request: HttpRequest) -> HttpResponse:
    if owner_exists():
        return redirect("home")
    if not is_owner_token(request.GET.get("token", "")):
        return render(request, "first_run/sign_in.html", {"link_is_wrong": True}, status=403)
    form = OwnerForm(request.POST or None)
    if not form.is_valid():
        return render(request, "first_run/welcome.html", {"form": form})
    if make_owner(user := form.save(commit=False)):
        login(request, user)
    return redirect("home")
