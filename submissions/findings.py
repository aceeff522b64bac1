"""Findings as a run stores them, and as a viewer gets them."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext

from competitions.access import Viewer, may_see_texts
from scoring.findings import Finding, pack_phrase, translate_phrase


def _storable(value: Any) -> Any:
    # PostgreSQL's JSON takes neither NUL nor half of a surrogate pair, and uploads may hold both.
    if isinstance(value, str):
        return value.replace("\0", "\ufffd").encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value


def stored_findings(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [_storable(finding.as_json() | {"phrase": pack_phrase(finding.message)}) for finding in findings]


def shown_findings(stored: Iterable[dict[str, Any]], viewer: Viewer | None) -> list[dict[str, Any]]:
    """In the current language. Examples quote the texts, so only those who may have the texts get them."""
    left_out = {"phrase"} if viewer and may_see_texts(viewer) else {"phrase", "examples"}
    return [
        {key: value for key, value in finding.items() if key not in left_out}
        | {"message": translate_phrase(finding["phrase"], gettext)}
        for finding in stored
    ]
