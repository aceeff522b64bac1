"""Checks that propose what all annotators missed or got wrong. Each proposal is a dispute."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from scoring.adjudication.disputes import Dispute, Version
from scoring.adjudication.statements import Mention, Statements
from scoring.contents import as_flat_spans
from scoring.profile import Profile
from scoring.spans import Span

from .overlaps import Coverage
from .surrogates import SurvivorSearch

KINDS = ("repeat", "rule", "two-labels", "cut-word")
# The names under which a proposal's two versions stand.
PRESENT, PROPOSED = "present", "proposed"
# Longer runs of letters are no words, but a script without spaces.
LONGEST_WORD = 40
# The first of the scripts, from Thai on, in which letters that touch need not be one word.
UNSPACED_FROM = "\u0e00"
LATIN_AND_GREEK_EXTENDED = "\u1e00", "\u1fff"


def check_gold(
    texts: Mapping[str, str], gold: Mapping[str, Statements], profile: Profile
) -> Iterator[tuple[str, Dispute]]:
    """Proposals with their documents. No two of them are about the same span."""
    mentions = {name: [each for each in gold[name] if isinstance(each, Mention)] for name in texts}
    spans = {name: as_flat_spans(each.span for each in own) for name, own in mentions.items()}
    search = SurvivorSearch(texts, spans, profile)
    labels: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    codes = {}
    for name, own in mentions.items():
        for mention in own:
            words = _words(texts[name], mention)
            labels[profile.patient_of(name), words][mention.span.label] += 1
            codes[words, mention.span.label] = mention.codes
    for name, text in texts.items():
        found = []
        places = Counter(each.span[:2] for each in mentions[name])
        for mention in mentions[name]:
            span = mention.span
            used = labels[profile.patient_of(name), _words(text, mention)]
            usual = used.most_common(1)[0][0]
            if isinstance(span, Span) and (whole := _whole_words(text, span)) != span:
                found.append(_proposal("cut-word", mention, mention._replace(span=whole)))
            elif usual != span.label and places[span[:2]] == 1:
                found.append(
                    _proposal("two-labels", mention, mention._replace(span=span._replace(label=usual)))
                )
        proposed = [each for it in found for each in it.statements if isinstance(each, Mention)]
        taken = Coverage(text, as_flat_spans(each.span for each in (*mentions[name], *proposed)))
        for survivor in search.survivors(name):
            if survivor.label and not taken.touches(
                span := Span(survivor.start, survivor.end, survivor.label)
            ):
                new = Mention(span, codes.get((_words(text, Mention(span)), span.label), ()))
                found.append(_proposal(survivor.found_by, None, new))
        yield from ((name, each) for each in sorted(found, key=lambda it: it.versions[0].statements))


def _proposal(kind: str, present: Mention | None, proposed: Mention) -> Dispute:
    return Dispute(
        kind, (Version((PROPOSED,), (proposed,)), Version((PRESENT,), (present,) if present else ()))
    )


def _words(text: str, mention: Mention) -> str:
    return " ".join(text[mention.span.start : mention.span.end].casefold().split())


def _whole_words(text: str, span: Span) -> Span:
    """The span, widened to the ends of the words and numbers that it cuts."""

    def is_inside(at: int) -> bool:
        pair = text[at - 1 : at + 1] if 0 < at < len(text) else ""
        low, high = LATIN_AND_GREEK_EXTENDED
        is_spaced = all(letter < UNSPACED_FROM or low <= letter <= high for letter in pair)
        # “SerraCorreo” is two words that lack their space.
        return pair.isdecimal() or (
            pair.isalpha() and is_spaced and not (pair[0].islower() and pair[1].isupper())
        )

    start, end = span.start, span.end
    while is_inside(start) and span.start - start < LONGEST_WORD:
        start -= 1
    while is_inside(end) and end - span.end < LONGEST_WORD:
        end += 1
    return span if is_inside(start) or is_inside(end) else Span(start, end, span.label)
