"""Write what adjudication gives: gold with its texts, and a table of the disputes that are open."""

from __future__ import annotations

import csv
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from ..analysis import marked_excerpt
from ..contents import annotations_of, fragments_of
from ..findings import Refused
from ..profile import Profile
from ..readers.formats.conll import tokenized_documents
from ..spans import Annotations
from ..writers import write_annotations
from .disputes import Dispute
from .statements import Statements, contents_of, describe, spans_in


def gold_archive(
    statements: Mapping[str, Statements],
    texts: Mapping[str, str],
    profile: Profile,
    beside: Mapping[str, str] | None = None,
) -> bytes:
    """A zip of the gold with its texts, and of the files `beside` it, by name."""
    gold = annotations_of({name: contents_of(each) for name, each in statements.items()}, profile)
    with zipfile.ZipFile(packed := _written(gold, texts, profile), "a") as archive:
        for name, content in (beside or {}).items():
            archive.writestr(zipfile.ZipInfo(name), content.encode(errors="replace"), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _written(gold: Annotations, texts: Mapping[str, str], profile: Profile) -> io.BytesIO:
    """A zip of the gold in the first format that holds all of it."""
    # Gold that came as tagged tokens stays so, since its teams download those tokens.
    for format in ["conll"] * bool(tokenized_documents(texts)) + ["brat"]:
        with suppress(Refused):
            if not write_annotations(gold, profile, packed := io.BytesIO(), format, texts, with_texts=True):
                return packed
    write_annotations(gold, profile, packed := io.BytesIO(), "jsonl", texts, with_texts=True)
    return packed


def disputes_table(
    disputes: Iterable[tuple[str, Dispute]],
    annotators: Sequence[str],
    texts: Mapping[str, str],
    profile: Profile,
) -> str:
    """Tab-separated text with a row for each document and dispute, and a column for each annotator."""

    def cell(value: str) -> str:
        # A spreadsheet would take such a start for a formula.
        value = " ".join(value.split())
        return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value

    def in_words(statements: Statements, text: str) -> str:
        described = (describe(each, text, profile) for each in statements)
        parts = ((it.label, it.place, f"“{it.text}”", it.code, it.attributes) for it in described)
        return "; ".join(" ".join(filter(None, each)) for each in parts) or "(nothing)"

    writer = csv.writer(table := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerow(["document", "dispute", "context", *(f"by {name}" for name in annotators)])
    for name, dispute in disputes:
        stretches = [each for span in spans_in(dispute.statements) for each in fragments_of(span)]
        parts = marked_excerpt(texts[name], stretches) if stretches else []
        context = "".join(f"[{part}]" if at % 2 else part for at, part in enumerate(parts))
        said = {who: in_words(it.statements, texts[name]) for it in dispute.versions for who in it.annotators}
        writer.writerow(map(cell, [name, dispute.kind, context, *(said.get(who, "") for who in annotators)]))
    return table.getvalue()
