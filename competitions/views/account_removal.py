"""The page on which a person removes their account."""

from allauth.account.decorators import reauthentication_required
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from accounts.models import User
from accounts.views import account_of
from core.forms.pages import done

from ..domain.account_removal import remove_account
from ..domain.teams import binds_members
from ..models import Team
from .expectations import Facts, expects


def _consequences(user: User) -> Facts:
    """What the removal means for each team that the person is in, or was in and is bound to."""
    facts = {}
    for team in Team.objects.filter(Q(memberships__user=user) | Q(former_members__user=user)).distinct():
        is_alone = [member.user_id for member in team.memberships.all()] == [user.pk]
        is_bound, sentences = binds_members(team), []
        if is_alone and is_bound:
            sentences.append(_("You are the only member of %(team)s in %(task)s. Its runs stay without you."))
        elif is_alone:
            sentences.append(_("You are the only member of %(team)s in %(task)s, so the team is dissolved."))
        if is_bound:
            sentences.append(
                _(
                    "If you sign up again with this address, you can be in no other team than %(team)s in "
                    "%(task)s, unless its organizers allow it. For this the site keeps a hash of the address."
                )
            )
        if sentences:
            facts[" ".join(sentences) % {"team": team, "task": team.task}] = (team.pk, is_alone, is_bound)
    return facts


@login_required
@reauthentication_required  # type: ignore[untyped-decorator]
@expects(_consequences)
def account_remove(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "account/remove.html", {"warnings": _consequences(account_of(request))})
    remove_account(account_of(request))
    logout(request)
    return done(request, _("Your account is removed."), "task_list")
