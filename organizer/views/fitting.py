"""The pages on which an organizer chooses what is read of an uploaded gold."""

import hashlib
import json
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.models import Change
from core.forms.pages import bound
from scoring.profile import parse_profile

from ..changes import progress
from ..changes.fitting import Fit
from ..forms.columns import ColumnsForm
from ..forms.profiles import FittingForm
from .form_pages import form_page


def choice_page(request: HttpRequest, change: Change, actor: User, context: dict[str, Any]) -> HttpResponse:
    choice, base = change.choice, parse_profile(change.choice["source"])
    key = hashlib.sha256(json.dumps(choice, sort_keys=True).encode()).hexdigest()
    if request.method == "POST" and request.POST.get("choice") != key:
        messages.warning(request, _("That step was answered already. This is where the change stands now."))
        return redirect(change)
    form: ColumnsForm | FittingForm
    if "columns" in choice:
        form = bound(request, ColumnsForm, preview=choice["columns"], base=base)
    else:
        form = bound(request, FittingForm, holdings=choice["holdings"], base=base, is_new=change.task is None)

    def act(data: dict[str, Any]) -> HttpResponse:
        if isinstance(form, ColumnsForm):
            fit = Fit(source=form.profile().source, next="rules", ranking={})
        else:
            profile = form.built_profile()
            fit = Fit(source=profile.source, next="none", ranking=form.ranking(profile))
        progress.refit(change, fit, actor)
        return redirect(change)

    return form_page(request, form, act, "organizer/change.html", choice_key=key, **context)
