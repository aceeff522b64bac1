"""The page on which a person removes their account."""

from allauth.account.decorators import reauthentication_required
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from accounts.views import account_of
from core.forms.pages import done

from ..domain.account_removal import remove_account


@login_required
@reauthentication_required  # type: ignore[untyped-decorator]
def account_remove(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "account/remove.html")
    remove_account(account_of(request))
    logout(request)
    return done(request, _("Your account is removed."), "task_list")
