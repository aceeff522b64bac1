"""The error analysis as one HTML file that needs no server and no network."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from ..score import Score
from ..scorer import Scorer
from ..spans import Annotations
from .consensus import find_consensus
from .judged import units_of
from .report_sections import consensus_section, describe, run_section, scores_section
from .run import RunAnalysis

ASSETS = Path(__file__).parent
PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Error analysis: {title}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>Error analysis</h1>
<p>{documents:,} documents, {spans:,} gold spans. <code>{signature}</code></p>
<p class="note">This file holds the gold texts and spans. Share it only with people who may read them.</p>
</header>
<main>
{scores}
<p class="picker" hidden><label>Run <select id="run">{options}</select></label></p>
{runs}
{consensus}
</main>
<dialog aria-labelledby="document-name">
<form method="dialog"><h2 id="document-name"></h2><button>Close</button></form>
<p class="legend"><mark class="correct">correct</mark> <mark class="missed">only in the gold</mark>
<mark class="spurious">only in the run</mark> <mark class="mismatch">marked differently</mark></p>
<div id="document-text"></div>
</dialog>
<script type="application/json" id="data">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def render_report(scorer: Scorer, runs: Sequence[tuple[str, Annotations, Score]]) -> str:
    """The page for runs given as (name, spans, score)."""
    corpus, profile = scorer.corpus, scorer.profile
    sections, highlights = [], []
    notes: dict[str, int] = {}
    # A wrong code is shown wherever both sides have codes.
    units = {"link", *units_of(runs[0][2].counts, profile)}
    for name, spans, score in runs:
        analysis = RunAnalysis(corpus, spans, profile, units)
        sections.append(run_section(name, analysis, score))
        highlights.append([_highlights(analysis, document, notes) for document in scorer.documents])
    consensus = ""
    if len(runs) > 1:
        agreed = find_consensus(corpus, (spans for _, spans, _ in runs), profile, units)
        consensus = consensus_section(agreed, corpus, profile)
    texts = [corpus.texts[name] for name in scorer.documents]
    return PAGE.format(
        title=escape(runs[0][0] if len(runs) == 1 else f"{len(runs)} runs"),
        style=(ASSETS / "report.css").read_text(encoding="utf-8"),
        script=(ASSETS / "report.js").read_text(encoding="utf-8"),
        documents=len(texts),
        spans=len(corpus.spans.start),
        signature=escape(scorer.signature),
        scores=scores_section([(name, score) for name, _, score in runs], profile.reports_leak),
        options="".join(f"<option>{escape(name)}</option>" for name, _, _ in runs),
        runs="\n".join(sections),
        consensus=consensus,
        data=_script_json(
            {"names": scorer.documents, "texts": texts, "runs": highlights, "notes": list(notes)}
        ),
    )


def _highlights(analysis: RunAnalysis, document: str, notes: dict[str, int]) -> list[tuple[int, int, int]]:
    """(start, length, note) of each marked segment. Texts and notes are stored once for all runs."""
    marked = []
    for segment in analysis.segments(document):
        if segment.state:
            note = f"{segment.state} Gold: {describe(segment.gold)}. Run: {describe(segment.run)}."
            marked.append((segment.start, len(segment.text), notes.setdefault(note, len(notes))))
    return marked


def _script_json(data: Mapping[str, Any]) -> str:
    """The data as JSON without "<", so that no text can end its script element."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
