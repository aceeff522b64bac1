"""The annotators' agreement in the paper: a table, and a sentence of the methods. It names no annotator."""

from collections.abc import Iterable
from typing import Any

from competitions.domain.adjudication.uploads import adjudications_behind
from competitions.models import GoldVersion
from core.templatetags.display import figure

from ..formats.table import Column, Kind, Line, Table
from .wording import counted

COLUMNS = [
    Column("annotators", "Annotators", Kind.NAME),
    Column("documents", "Documents", Kind.INTEGER),
    Column("f1", "F1"),
    Column("interval", "95% interval", Kind.INTERVAL),
    Column("kappa", "Kappa"),
]


def agreements_behind(golds: Iterable[GoldVersion]) -> list[dict[str, Any]]:
    return [row.agreement for row in dict.fromkeys(it for gold in golds for it in adjudications_behind(gold))]


def agreement_table(name: str, agreement: dict[str, Any]) -> Table:
    numbers = {annotator: number for number, annotator in enumerate(sorted(agreement["annotators"]), 1)}
    lines = [
        Line(
            {key: pair[key] for key in ("documents", "f1", "kappa")}
            | {"annotators": f"{numbers[pair['a']]} and {numbers[pair['b']]}"}
            | {"interval": tuple(pair["measures"]["entity"]["interval"])}
        )
        for pair in agreement["pairs"]
    ]
    mean = {"annotators": "Mean", "f1": agreement["mean"]["f1"], "kappa": agreement["mean"]["kappa"]}
    caption = "Agreement between annotators: entity F1, and Cohen's kappa on whether a token is marked."
    return Table(
        name, caption, COLUMNS, [*lines, Line(mean, "total")], ["The mean is weighted by documents."]
    )


def agreement_sentence(agreement: dict[str, Any]) -> str:
    mean, documents = agreement["mean"], agreement["shared_documents"]
    kappa = "" if mean["kappa"] is None else f" and a token-level Cohen's kappa of {figure(mean['kappa'])}"
    return (
        f"On the {counted(documents, 'document')} that at least two of the "
        f"{len(agreement['annotators'])} annotators marked, pairs of them agreed with a mean entity F1 of "
        f"{figure(mean['f1'])}{kappa}."
    )
