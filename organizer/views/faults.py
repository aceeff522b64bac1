"""The page on which an organizer accepts gold with its faults, without uploading it again."""

from typing import Any

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from core.errors import Denied
from scoring.findings import Refused

from .form_pages import findings_of

ACCEPTANCE_SECONDS = 24 * 3600


def offer_acceptance(request: HttpRequest, faulty: Refused, upload: dict[str, Any]) -> HttpResponse:
    """List the gold's faults, with a button that sends `upload` back to this page as `acceptance`."""
    acceptance = signing.dumps(upload, salt=_salt(request), compress=True)
    context = {"findings": findings_of(faulty), "acceptance": acceptance}
    return render(request, "organizer/faults.html", context)


def accepted_upload(request: HttpRequest) -> dict[str, Any] | None:
    """What `offer_acceptance` signed. Its hashes name stored files, so no unsigned one is ever taken."""
    if "acceptance" not in request.POST:
        return None
    try:
        upload: dict[str, Any] = signing.loads(
            request.POST["acceptance"], salt=_salt(request), max_age=ACCEPTANCE_SECONDS
        )
    except signing.BadSignature:
        raise expired() from None
    return upload


def expired() -> Denied:
    return Denied("expired", _("This form has expired. Upload the file again."), status=400)


def _salt(request: HttpRequest) -> str:
    return f"organizer.acceptance:{request.user.pk}:{request.path}"
