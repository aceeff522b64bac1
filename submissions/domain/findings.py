"""A run's errors and warnings: how they are stored, and how much of them a viewer may see."""

import re
from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext

from competitions.domain.access import Viewer, may_see_sealed_output, may_see_texts
from scoring.disclosure import FAILURES
from scoring.findings import Finding, pack_phrase, translate_phrase

from ..models import Result, Run

# Readers name a command's flag only so, as in "give the texts apart (--texts)". The site has no flags.
FLAG_IN_BRACKETS = re.compile(r" \(--[a-z][a-z-]*(?: [\w ]+)?\)")


def _storable(value: Any) -> Any:
    # PostgreSQL's JSON takes neither NUL nor half of a surrogate pair, and uploads may hold both.
    if isinstance(value, str):
        return value.replace("\0", "\ufffd").encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    return [_storable(item) for item in value] if isinstance(value, list) else value


def stored_findings(findings: Iterable[Finding]) -> list[dict[str, Any]]:
    return [_storable(_packed(finding)) for finding in findings]


def _packed(finding: Finding) -> dict[str, Any]:
    """A finding as JSON, with its sentences as templates to be said in the reader's language."""
    fields = finding.as_json() | {"phrase": pack_phrase(finding.message)}
    for packed, example in zip(fields.get("examples", ()), finding.examples, strict=True):
        if example.detail:
            packed["detail"] = pack_phrase(example.detail)
    return fields


def run_findings(run: Run, viewer: Viewer, result: Result | None = None) -> dict[str, list[dict[str, Any]]]:
    """The `errors` and `warnings` that a viewer gets. Pages, the API and mail all ask here."""
    errors, warnings = [*run.errors, *(result.errors if result else [])], run.warnings
    if run.stage == Run.Stage.SEALED and not may_see_sealed_output(viewer):
        bare = {"file": None, "line": None, "count": 1}
        outcomes = (error for error in run.errors if error["code"] in FAILURES)
        errors = [{"code": error["code"], "phrase": error["phrase"], **bare} for error in outcomes]
        warnings = []
    return {"errors": shown_findings(errors, viewer), "warnings": shown_findings(warnings, viewer)}


def shown_findings(stored: Iterable[dict[str, Any]], viewer: Viewer) -> list[dict[str, Any]]:
    """Stored findings in the current language, quoting the texts only to those who may have them."""
    return [_shown(dict(finding), may_see_texts(viewer)) for finding in stored]


def _shown(finding: dict[str, Any], with_texts: bool) -> dict[str, Any]:
    finding["message"] = FLAG_IN_BRACKETS.sub("", translate_phrase(finding.pop("phrase"), gettext))
    examples = finding.pop("examples", None)
    if examples and with_texts:
        finding["examples"] = [
            {key: translate_phrase(value, gettext) for key, value in example.items()} for example in examples
        ]
    if not with_texts and finding["code"] == "text-mismatch":
        finding["message"] = gettext(
            "A mention is not the text at its offsets. "
            "Team members who have accepted the data use agreement can see both."
        )
    return finding
