"""Write a run or a gold set again in another format."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .findings import Finding, phrase
from .readers.archives import rereadable
from .readers.corpus import own_texts
from .readers.limits import DEFAULT_LIMITS, Limits
from .readers.names import Names
from .readers.runs import collect
from .writers import write_annotations

if TYPE_CHECKING:
    from .profile import Profile


class Conversion(NamedTuple):
    documents: int
    spans: int
    warnings: tuple[Finding, ...]


def convert(
    source: Path,
    profile: Profile,
    out: Path,
    format: str,
    texts: Mapping[str, str] | None = None,
    *,
    folder: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Conversion:
    """Write the source in another format, unknown documents too. Without `texts`, its own go along."""
    with_texts = texts is None
    readable = rereadable(source, limits)
    if texts is None:
        texts = own_texts(readable, folder, limits)
    collector = collect(readable, profile, texts, Names(texts, any_name=True), limits, folder)
    documents = {*collector.covered, *collector.untagged, *collector.listed}
    documents.update(texts if collector.has_table else ())
    spans = collector.finish(sorted(documents))
    warnings = collector.report.close()
    warnings += collector.left_out.findings(
        "dropped-annotations", phrase("These annotations are not written:")
    )
    warnings += write_annotations(spans, profile, out, format, texts, with_texts, mentions=collector.mentions)
    dropped = sum(warning.count for warning in warnings if warning.code == "dropped-span")
    return Conversion(len(documents), len(spans.start) - dropped, warnings)
