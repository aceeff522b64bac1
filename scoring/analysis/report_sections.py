"""The sections of the HTML report. Text is escaped unless it is wrapped in `Html`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from ..contents import Contents, Mark, contents_by_document
from ..counts import format_count, micro_figures
from ..figures import MICRO
from ..profile import Profile
from ..score import Score
from ..spans import Corpus
from .consensus import Consensus
from .descriptions import Description, Presenter, Shown
from .errors import Error
from .run import RunAnalysis

MAX_ROWS = 10_000
MAX_MATRIX_LABELS = 40
MAX_EXPOSING_SPANS = 12
HEADINGS = ("TP", "FP", "FN", "P", "R", "F1")


class Html(str):
    """Markup made here, which is not escaped again."""


def tag(element: str, /, *children: object, **attributes: object) -> Html:
    pairs = (f' {key.strip("_").replace("_", "-")}="{escape(str(v))}"' for key, v in attributes.items())
    return Html(f"<{element}{''.join(pairs)}>{''.join(map(_markup, children))}</{element}>")


def _markup(child: object) -> str:
    if isinstance(child, Html):
        return child
    if isinstance(child, int | float):
        return f"{child:.4f}" if isinstance(child, float) else f"{child:,}"
    return escape(str(child))


def table(header: Iterable[object], rows: Iterable[Iterable[object] | Html], style: str) -> Html:
    head = tag("thead", tag("tr", *(tag("th", name, scope="col") for name in header)))
    body = (row if isinstance(row, Html) else tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", head, tag("tbody", *body), class_=style), class_="scroll", tabindex=0)


def describe(spans: Sequence[Mark]) -> str:
    return ", ".join(span.label for span in spans) or "none"


def scores_section(runs: Sequence[tuple[str, Score]], with_leak: bool) -> Html:
    measures = list(runs[0][1].counts)
    header = ["Run", *(f"{measure} F1" for measure in measures)]
    rows = [[name, *(score[measure]["f1"] for measure in measures)] for name, score in runs]
    if with_leak:
        header.append("Leak (estimated)" if runs[0][1].leak_estimated else "Leak")
        rows = [[*row, score.leak] for row, (_, score) in zip(rows, runs, strict=True)]
    return tag("section", tag("h2", "Scores"), table(header, rows, "figures"))


def run_section(name: str, analysis: RunAnalysis, score: Score) -> Html:
    measures = {measure: counts.sum(axis=0).tolist() for measure, counts in score.counts.items()}
    parts = [
        tag("h2", name),
        *(tag("p", f"{warning.code}: {warning.message}", class_="note") for warning in score.warnings),
        _errors(analysis),
        _fold("Measures", _figures("Measure", measures)),
        _fold("By category and type", _figures("Category", score.categories), _figures("Type", score.types)),
    ]
    if analysis.judged.spans:
        parts.append(_fold("Confusion matrix", *_confusion(analysis)))
    if score.patients:
        parts += [
            _patients(analysis, subset, score.patients["total"]) for subset in score.patients["exposed"]
        ]
    parts.append(_fold("Documents", _documents(analysis)))
    return tag("section", *parts, class_="run")


def consensus_section(consensus: Consensus, corpus: Corpus, profile: Profile) -> Html:
    presenters = {
        name: Presenter(corpus.texts[name], gold, Contents(), profile)
        for name, gold in contents_by_document(corpus.spans, profile).items()
    }
    missed, found = [], []
    for name, item in consensus.missed_by_all[:MAX_ROWS]:
        shown = presenters[name].show(item, None)
        missed.append([_link(name, shown.start), _context(shown, "missed"), _cell(shown.gold)])
    for name, item, runs, rival in consensus.found_by_most[:MAX_ROWS]:
        shown = presenters[name].show(rival, item, about=item)
        cells = _context(shown, "spurious"), _cell(shown.run), _cell(shown.gold)
        found.append([_link(name, shown.start), *cells, runs])
    return tag(
        "section",
        tag("h2", f"Across all {consensus.runs} runs"),
        _fold(
            f"Gold that every run missed ({len(consensus.missed_by_all):,})",
            table(["Document", "Context", "Gold"], missed, "spans"),
            _left_out(len(consensus.missed_by_all)),
        ),
        _fold(
            f"What most runs found and the gold lacks ({len(consensus.found_by_most):,})",
            tag("p", "Some of these may be faults of the gold."),
            table(["Document", "Context", "They mark", "The gold has", "Runs"], found, "spans"),
            _left_out(len(consensus.found_by_most)),
        ),
    )


def _errors(analysis: RunAnalysis) -> Html:
    errors = analysis.errors
    if not errors:
        return tag("p", "This run matches the gold exactly.")
    counts = Counter(error.kind for error in errors)
    shown = [(error, analysis.show(error)) for error in errors[:MAX_ROWS]]
    labels = sorted({side.label for _, row in shown for side in (row.gold, row.run) if side})
    kinds = (
        tag(
            "label",
            Html(f'<input type="checkbox" name="kind" value="{kind}" checked>'),
            tag("strong", counts[kind]),
            _kind(kind),
        )
        for kind in analysis.kinds
    )
    options = [tag("option", "All", value=""), *(tag("option", label, value=label) for label in labels)]
    filters = tag(
        "form",
        tag("div", *kinds, class_="kinds"),
        tag("label", "Label ", tag("select", *options, name="label")),
        tag("label", "Text or document ", Html('<input type="search" name="search">')),
        tag("output"),
    )
    rows = (_error_row(*pair) for pair in shown)
    totals = (f"{fp:,} FP and {fn:,} FN of {unit}" for unit, (fp, fn) in analysis.totals().items())
    return tag(
        "div",
        filters,
        tag("p", f"These are the {'; '.join(totals)}.", class_="note"),
        table(["Kind", "Document", "Context", "Gold", "Run"], rows, "spans"),
        tag("button", "Show more", type="button", class_="more", hidden=""),
        _left_out(len(errors)),
        class_="errors",
    )


def _error_row(error: Error, shown: Shown) -> Html:
    cells = (
        _kind(error.kind),
        _link(error.document, shown.start),
        _context(shown, error.kind),
        _cell(shown.gold),
        _cell(shown.run),
    )
    labels = {f"data_{name}": side.label for name, side in (("gold", shown.gold), ("run", shown.run)) if side}
    return tag("tr", *(tag("td", cell) for cell in cells), data_kind=error.kind, **labels)


def _confusion(analysis: RunAnalysis) -> list[Html]:
    cells = analysis.confusion()
    uses: Counter[str] = Counter()
    for pair, number in cells.items():
        uses.update({label: number for label in pair if label is not None})
    labels = [*sorted(label for label, _ in uses.most_common(MAX_MATRIX_LABELS)), None]
    names = ["(no span)" if label is None else label for label in labels]
    rows = [
        tag(
            "tr",
            tag("th", name, scope="row"),
            *(
                tag("td", cells[gold, run], class_="correct" if gold == run else "mismatch")
                if cells[gold, run]
                else tag("td")
                for run in labels
            ),
        )
        for gold, name in zip(labels, names, strict=True)
    ]
    note = "Rows are the gold's labels and columns the run's, for spans at the same offsets."
    if len(uses) > MAX_MATRIX_LABELS:
        note += f" The {MAX_MATRIX_LABELS} commonest of {len(uses):,} labels are shown."
    return [tag("p", note), table(["Gold", *(tag("span", name) for name in names)], rows, "matrix")]


def _patients(analysis: RunAnalysis, subset: str, total: int) -> Html:
    exposed = analysis.exposed_patients(None if subset == "all" else subset)
    rows = []
    for patient, spans in exposed.items():
        mentions = (
            tag("li", _link(name, span.start), " ", _cell(analysis.presenters[name].show(span, None).gold))
            for name, span in spans[:MAX_EXPOSING_SPANS]
        )
        more = len(spans) - MAX_EXPOSING_SPANS
        rows.append(
            [patient, len(spans), tag("ul", *mentions, tag("li", f"and {more:,} more") if more > 0 else "")]
        )
    title = f"Patients exposed, {subset} labels ({len(exposed):,} of {total:,})"
    return _fold(title, table(["Patient", "Identifiers", "With a missed token"], rows, "spans"))


def _documents(analysis: RunAnalysis) -> Html:
    counts = Counter((error.document, error.kind) for error in analysis.errors)
    rows = (
        [_link(name), len(gold.spans), *(counts[name, kind] for kind in analysis.kinds)]
        for name, gold in analysis.gold.items()
    )
    return table(["Document", "Gold spans", *map(_kind, analysis.kinds)], rows, "figures")


def _figures(heading: str, counts: Mapping[str, Sequence[float]]) -> Html:
    rows = (
        [name, *map(format_count, row), *map(micro_figures(*row).get, MICRO)]
        for name, row in counts.items()
        if any(row)
    )
    return table([heading, *HEADINGS], rows, "figures")


def _fold(title: str, *children: object) -> Html:
    return tag("details", tag("summary", title), *children)


def _kind(kind: str) -> Html:
    return tag("mark", kind.replace("-", " "), class_=kind)


def _link(document: str, start: int = 0) -> Html:
    return tag("button", document, type="button", class_="open", data_at=start)


def _context(shown: Shown, style: str) -> Html:
    parts = (
        tag("mark", part, class_=style) if number % 2 else part for number, part in enumerate(shown.parts)
    )
    return tag("span", *parts, class_="context")


def _cell(side: Description | None) -> Html:
    if side is None:
        return Html("—")
    code = "" if side.start is None else side.code
    details = " ".join(filter(None, (side.label, side.place, code, side.attributes)))
    return tag("span", side.text, " ", tag("small", details))


def _left_out(rows: int) -> Html:
    return (
        tag("p", f"The first {MAX_ROWS:,} of {rows:,} are listed.", class_="note")
        if rows > MAX_ROWS
        else Html()
    )
