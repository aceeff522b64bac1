"""A dispute as its page shows it: the passage, each version, and the fields for correcting it."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from baselines.gold_checks import PRESENT
from competitions.domain.adjudication.bounds import words_of
from competitions.domain.adjudication.decisions import is_proposal, repeats_of
from competitions.domain.adjudication.listing import Document, load_documents, version_key, versions_of
from competitions.models import Adjudication, Dispute
from scoring.adjudication import disputes as library
from scoring.adjudication.statements import Mention, Statements, describe, shifted, spans_in, unpack
from scoring.analysis import cut_segments, passages
from scoring.analysis.segments import Passage
from scoring.contents import Mark

KIND_NAMES = {
    "presence": gettext_lazy("Only some marked it"),
    "bounds": gettext_lazy("Different bounds"),
    "label": gettext_lazy("Different labels"),
    "code": gettext_lazy("Different codes"),
    "attribute": gettext_lazy("Different attributes"),
    "relation": gettext_lazy("Different relations"),
    "document-code": gettext_lazy("A code of the whole document"),
    "repeat": gettext_lazy("Check: marked elsewhere, but not here"),
    "rule": gettext_lazy("Check: an unmarked date, address or number"),
    "two-labels": gettext_lazy("Check: another label elsewhere"),
    "cut-word": gettext_lazy("Check: the span cuts a word"),
    "teams-differ": gettext_lazy("Most teams mark it otherwise"),
    "teams-found": gettext_lazy("Most teams mark it, and the gold does not"),
    "teams-missed": gettext_lazy("The gold has it, and no team does"),
}
# On each side of a dispute.
CONTEXT_CHARACTERS, CONTEXT_LINES = 220, 3


def mentions_in(dispute: library.Dispute) -> list[Mention]:
    """The spans that can be corrected, in the order of the form's rows."""
    return sorted(each for each in dispute.statements if isinstance(each, Mention))


def cards_of(
    adjudication: Adjudication, rows: Sequence[Dispute], is_whole: bool = False
) -> list[dict[str, Any]]:
    documents = load_documents(adjudication, {row.document for row in rows})
    waiting: dict[str, list[Mention]] = {name: [] for name in documents}
    for row in adjudication.disputes.filter(document__in=documents):
        waiting[row.document] += mentions_in(versions_of(row)) if row.is_open and row.position else []
    return [
        _card(adjudication, row, documents[row.document], waiting[row.document], is_whole)
        for row in rows
        if row.document in documents
    ]


def _card(
    adjudication: Adjudication, row: Dispute, document: Document, waiting: list[Mention], is_whole: bool
) -> dict[str, Any]:
    dispute, text, profile = versions_of(row), document.text, adjudication.profile

    def option(key: int, who: str, statements: Statements) -> dict[str, Any]:
        said = [describe(each, text, profile) for each in statements]
        return {"key": key, "who": who, "said": said, "value": version_key(statements)}

    marking = [version for version in dispute.versions if version.statements]
    options = [option(key, _who(adjudication, row, it), it.statements) for key, it in enumerate(marking, 1)]
    silent = [_who(adjudication, row, version) for version in dispute.versions if not version.statements]
    ruling = None if row.is_open else row.rulings.select_related("decision__author").last()
    settled = [each for each in document.settled().statements if isinstance(each, Mention)]
    orphans = library.settle(document.agreed, [*document.decided, (dispute, dispute.statements)]).orphans
    likeliest = dispute.majority if dispute.majority in marking else marking[0]
    return {
        "row": row,
        "kind": KIND_NAMES[row.kind],
        "passages": _passages(text, settled, waiting, spans_in(dispute.statements), is_whole),
        "options": [*options, option(0, "".join(silent), ())],
        "ruling": ruling,
        "outcome": ruling and option(0, "", unpack(ruling.outcome)),
        "repeats": repeats_of(row).count(),
        "lacks_span": any(each in orphans for each in dispute.statements),
        "fields": [
            {"words": words_of(text, it.span), "label": it.span.label, "is_kept": it in likeliest.statements}
            for it in mentions_in(dispute)
        ],
    }


def _who(adjudication: Adjudication, row: Dispute, version: library.Version) -> str:
    if not is_proposal(adjudication, row.kind):
        return ", ".join(version.annotators)
    if PRESENT in version.annotators:
        return _("As it is")
    return _("The teams") if adjudication.reviewed_id else _("Proposed")


def _passages(
    text: str, settled: list[Mention], waiting: list[Mention], disputed: list[Mark], is_whole: bool
) -> list[Passage]:
    """The text around the disputed spans, with those, the settled ones and other open ones marked."""
    start, end = 0, len(text)
    if disputed and not is_whole:
        first, last = max(disputed[0].start, 0), max(span.end for span in disputed)
        before = text[max(first - CONTEXT_CHARACTERS, 0) : first].split("\n")[-CONTEXT_LINES - 1 :]
        after = text[last : last + CONTEXT_CHARACTERS].split("\n")[: CONTEXT_LINES + 1]
        start, end = first - len("\n".join(before).lstrip("\r\n")), last + len("\n".join(after).rstrip())
    lead, tail = "…" * (text[start - 1 : start] not in "\n"), "…" * bool(text[end : end + 2].strip())
    shown = lead + text[start:end] + tail

    def inside(mentions: list[Mention]) -> list[Mark]:
        return [
            shifted(it, len(lead) - start).span
            for it in mentions
            if it.span.start < end and it.span.end > start
        ]

    faulty = inside(list(map(Mention, disputed)))
    spans = sorted({*inside(settled), *faulty})
    segments = cut_segments(shown, spans, sorted({*spans, *inside(waiting)}), faulty)
    # Where an open span overlaps a settled one, it must not look like the dispute at hand.
    segments = [
        it._replace(state="spurious")
        if it.state == "mismatch" and not any(span.start <= it.start < span.end for span in faulty)
        else it
        for it in segments
    ]
    return [each._replace(gold="", run="") for each in passages(segments)]
