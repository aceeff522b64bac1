"""What a baseline cannot learn of its gold or give in a run, since it marks flat spans alone."""

from collections import Counter
from collections.abc import Iterable, Iterator

from scoring.contents import SplitSpan, as_flat_spans, contents_by_document
from scoring.findings import Finding, phrase
from scoring.profile import Profile
from scoring.spans import Corpus

from .labels import ComparedLabels, sound_spans
from .overlaps import longest

# The units of which a run of flat spans gets nothing right.
BEYOND_BASELINES = frozenset({"link", "concept", "relation", "overlap_relation", "concept_relation"})

LIMITS = {
    "fragments": phrase("Each fragment of a span is learned, and marked, as a span of its own."),
    "overlaps": phrase(
        "Of overlapping spans only the longest is learned, and no two that are marked overlap."
    ),
    "attributes": phrase("Attributes are not learned, so every span is marked without any."),
    "relations": phrase("Relations are not learned, and none is marked."),
    "codes": phrase("Codes are not learned, and none is given."),
}


def unlearned(training: Iterable[Corpus], profile: Profile) -> Iterator[Finding]:
    """A warning for each of `LIMITS` that the training gold meets, with how often."""
    counts: Counter[str] = Counter()
    labels = ComparedLabels(profile)
    for corpus in training:
        for name, contents in contents_by_document(corpus.spans, profile).items():
            text = corpus.texts[name]
            flat = sound_spans(as_flat_spans(contents.spans), text, labels)
            counts.update(
                fragments=sum(isinstance(span, SplitSpan) for span in contents.spans),
                overlaps=len(flat) - len(longest(text, flat)),
                attributes=len(contents.attributes),
                relations=len(contents.relations) + len(contents.code_relations),
                codes=len(contents.codes) + len(contents.document_codes),
            )
    return (Finding("not-learned", LIMITS[name], count=count) for name, count in counts.items() if count)
