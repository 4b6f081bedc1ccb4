"""Django's own users and groups, in the studio's theme."""

from django.contrib import admin
from django.contrib.auth import admin as auth
from django.contrib.auth.models import Group, User
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from storyarc.studio.admin.base import DeletesWholeStories, SuperuserAdmin

admin.site.unregister([User, Group])


@admin.register(User)
class UserAdmin(auth.UserAdmin[User], SuperuserAdmin, DeletesWholeStories):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm
    list_display = ("username", "is_active", "is_staff", "is_superuser", "last_login")


@admin.register(Group)
class GroupAdmin(auth.GroupAdmin, SuperuserAdmin):
    pass
