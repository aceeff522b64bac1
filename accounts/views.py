"""A person's own account. Signing in, the address, the password and two-factor are allauth's pages."""

from typing import Any, cast

from allauth.account.models import EmailAddress
from allauth.account.views import EmailView
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from core.forms.pages import confirmation, done

from .domain.tokens import create_token, revoke_token
from .forms import ProfileForm, TokenForm
from .language import choose_language, remember_language
from .middleware import acted
from .models import User


def account_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def _profile(user: User) -> dict[str, str]:
    return {"name": user.name, "language": user.language or translation.get_language()}


def _account_page(request: HttpRequest, **context: Any) -> HttpResponse:
    user = account_of(request)
    defaults = {
        "form": ProfileForm(initial=_profile(user)),
        "token_form": TokenForm(),
        "tokens": user.tokens.filter(revoked_at=None).order_by("-pk"),
        "has_second_factor": is_mfa_enabled(user),
    }
    return render(request, "account/account.html", defaults | context)


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _account_page(request)
    form = ProfileForm(request.POST, initial=_profile(account_of(request)))
    if not form.is_valid():
        return _account_page(request, form=form)
    User.objects.filter(pk=account_of(request).pk).update(**form.cleaned_data)
    with translation.override(form.cleaned_data["language"]):
        response = done(request, _("Your account is saved."), "account")
    remember_language(response, form.cleaned_data["language"])
    return response


@login_required
def change_address(request: HttpRequest) -> HttpResponse:
    """allauth's page for changing the address, with a warning where its limit on mail held a link back."""
    response: HttpResponse = EmailView.as_view(
        extra_context={"has_second_factor": is_mfa_enabled(request.user)}
    )(request)
    wants_a_link = "action_send" in request.POST or "action_add" in request.POST
    if (
        wants_a_link
        and response.get("Location") == request.path
        and not hasattr(request, "has_mailed_a_link")
    ):
        if EmailAddress.objects.get_new(request.user):
            message = _(
                "No mail was sent, because several went to that address just now. "
                "Look in its spam folder, or press “Send it again” in ten minutes."
            )
        else:
            message = _("No mail was sent, because that change was confirmed or cancelled meanwhile.")
        messages.warning(request, message)
    return response


@never_cache
@login_required
def token_create(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("account")
    form = TokenForm(request.POST)
    if not form.is_valid():
        return _account_page(request, token_form=form)
    # Shown in this answer and not after a redirect, so that the secret lies in no cookie or session.
    secret = create_token(account_of(request), form.cleaned_data["name"])[1]
    return acted(_account_page(request, secret=secret), reverse("account"))


@login_required
def token_revoke(request: HttpRequest, token: int) -> HttpResponse:
    found = get_object_or_404(account_of(request).tokens, pk=token)

    def act() -> HttpResponse:
        revoke_token(found)
        return done(request, _("The token is revoked and no longer works."), "account")

    heading = _("Revoke the token %(name)s?") % {"name": found}
    explanation = _("Scripts that use it stop working. This cannot be undone.")
    return confirmation(
        request, act, heading=heading, explanation=explanation, button=_("Revoke"), back=reverse("account")
    )


@require_safe
def set_language(request: HttpRequest, code: str) -> HttpResponse:
    if code not in dict(settings.LANGUAGES):
        raise Http404
    next_url = request.GET.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(next_url, {request.get_host()})
    response = HttpResponseRedirect(next_url if is_ours else "/")
    choose_language(request, response, code)
    return response
