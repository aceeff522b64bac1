"""A corpus written again, with each identifier replaced and the offsets moved."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from scoring.contents import Contents, as_flat_spans, contents_by_document, fragments_of
from scoring.findings import Finding, Refused, phrase, refusal
from scoring.profile import Profile
from scoring.profile.measure_names import did_you_mean
from scoring.readers.report import listing, sentences
from scoring.spans import Corpus, Span

from .ages import follows_birth_word
from .dates import DateReader
from .inventions import real_words
from .kinds import KIND_NAMED, KINDS, kinds_of_labels
from .numbering import numbered
from .patients import Mention, Sources, surrogates_of_patient
from .pools import Pools
from .structure import carried_over
from .survivors import Survivor, SurvivorSearch
from .words import locale_of

# After any other warning about the gold, a span may have been lost or may miss its identifier.
HARMLESS = ("duplicate-span", "unknown-label", "missing-document")


class Piece(NamedTuple):
    """A stretch of text within which no span starts or ends, with the label that rules it."""

    start: int
    end: int
    label: str
    mention: Mention


@dataclass
class Replaced:
    """The new corpus, and the report on it. Only `texts` and `contents` are free of identifiers.

    `outcomes` counts pieces by (label, "replaced", "masked" or "kept"). `names` has each document's new name.
    """

    locale: str
    kinds: dict[str, str]
    texts: dict[str, str] = field(default_factory=dict)
    contents: dict[str, Contents] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    survivors: list[Survivor] = field(default_factory=list)
    ordinary_words: Counter[str] = field(default_factory=Counter)
    withheld: Counter[str] = field(default_factory=Counter)
    left_out: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)


def replace_identifiers(
    corpus: Corpus,
    profile: Profile,
    *,
    locale: str | None = None,
    seed: int | None = None,
    mask: bool = False,
    keep_names: bool = False,
    keep_unannotated: bool = False,
) -> Replaced:
    """Replace every identifier that is annotated or can be found. Raises `Refused`."""
    _refuse_faulty_gold(corpus)
    texts, contents = corpus.texts, contents_by_document(corpus.spans, profile)
    spans = {name: as_flat_spans(each.spans) for name, each in contents.items()}
    search = SurvivorSearch(texts, spans, profile)
    done = Replaced((locale or locale_of(texts.values())).replace("-", "_"), {})
    records = defaultdict(list)
    for name in texts:
        if spans[name] or keep_unannotated:
            records[profile.patient_of(name)].append(name)
            done.survivors += search.survivors(name)
        else:
            done.left_out.append(name)
    if not records:
        raise refusal("no-spans", phrase("No document has a span, so none is known to be free of names."))
    done.ordinary_words = search.passed_over
    _refuse_telling_labels(contents, search, profile)

    known = kinds_of_labels(profile)
    replaced = {name: list(each) for name, each in spans.items()}
    for found in () if keep_unannotated else done.survivors:
        if found.label:
            contents[found.document].spans.append(Span(found.start, found.end, found.label))
        else:
            known[found.kind] = found.kind
        replaced[found.document].append(Span(found.start, found.end, found.label or found.kind))
    labels = sorted({span.label for each in replaced.values() for span in each})
    done.kinds = {label: "mask" if mask else known.get(label, "mask") for label in labels}
    pieces = {name: list(_pieces(text, replaced[name], done.kinds)) for name, text in texts.items()}
    mentions = {piece.mention for each in pieces.values() for piece in each}
    real = real_words(text for text, kind in mentions if kind != "keep")
    secret = secrets.token_hex() if seed is None else str(seed)
    _name_documents(done, records, search, secret, real, keep_names)

    dates = DateReader(done.locale).following(text for text, kind in mentions if kind == "date")
    sources = None if mask else Sources(Pools(done.locale), dates, real)
    masked_births = 0
    for patient, names in records.items():
        own = [(name, piece) for name in names for piece in pieces[name]]
        surrogates, too_old = _surrogates(own, search, sources, patient, secret)
        masked_births += sum(
            piece.mention.kind == "date" and piece.mention.text in too_old for _, piece in own
        )
        for name in names:
            _rewrite(done, name, contents[name], pieces[name], surrogates, search)
    unknown = [] if mask else [label for label in labels if label not in known]
    done.warnings += _warnings(done, unknown, masked_births, corpus, profile)
    return done


def _refuse_faulty_gold(corpus: Corpus) -> None:
    if faults := [warning for warning in corpus.warnings if warning.code not in HARMLESS]:
        message = phrase(
            "A span that is lost or misses its mention would leave an identifier behind. Mend the gold first."
        )
        raise Refused([Finding("faulty-gold", message, faults[0].file, faults[0].line), *faults])


def _refuse_telling_labels(
    contents: Mapping[str, Contents], search: SurvivorSearch, profile: Profile
) -> None:
    """Refuse a label or a relation's type that is not the profile's and holds an identifier."""
    known = {*map(profile.label_name, profile.labels), *profile.relation_types}
    for name, each in contents.items():
        labels = {item.label or "" for items in (each.spans, each.document_codes) for item in items}
        labels |= {item.type for items in (each.relations, each.code_relations) for item in items}
        for label in sorted(labels - known):
            if search.holds_identifier(label, name):
                message = phrase(
                    "The label {label} holds an identifier. Use one of the profile's.", label=label
                )
                raise refusal("faulty-gold", message, name)


def _name_documents(
    done: Replaced,
    records: Mapping[str, Sequence[str]],
    search: SurvivorSearch,
    secret: str,
    real: set[str],
    keep_names: bool,
) -> None:
    if keep_names:
        done.names = {name: name for names in records.values() for name in names}
        if telling := [name for name in done.names if search.holds_identifier(name, name)]:
            message = phrase(
                "These documents' names hold an identifier that is replaced: {names}. "
                "Rename them, or leave out --keep-names to have them numbered.",
                names=listing(telling),
            )
            raise Refused([Finding("identifier-in-name", message, telling[0], count=len(telling))])
        return
    done.names, fits_pattern = numbered(records, search.profile, secret, real)
    if not fits_pattern:
        message = phrase(
            "The profile's patient_pattern does not fit numbered documents. Read the output with {pattern}.",
            pattern="patient_pattern = '^([^-]+)-'",
        )
        done.warnings.append(Finding("patient-pattern", message))


def _pieces(text: str, spans: Sequence[Span], kinds: Mapping[str, str]) -> Iterator[Piece]:
    """Cut spans where they overlap. The shortest rules, but one that may keep its text gives way to any."""
    waiting = sorted(spans, reverse=True)
    covering: list[tuple[int, int, Span]] = []
    for start, end in pairwise(sorted({edge for span in spans for edge in span[:2]})):
        while waiting and waiting[-1].start == start:
            span = waiting.pop()
            heappush(covering, ({"age": 1, "keep": 2}.get(kinds[span.label], 0), span.end - span.start, span))
        while covering and covering[0][2].end <= start:
            heappop(covering)
        if covering:
            span = covering[0][2]
            # The space between two nested spans is no mention.
            if (start, end) == span[:2] or not text[start:end].isspace():
                yield Piece(start, end, span.label, Mention(text[start:end], kinds[span.label]))


def _surrogates(
    pieces: Sequence[tuple[str, Piece]],
    search: SurvivorSearch,
    sources: Sources | None,
    patient: str,
    secret: str,
) -> tuple[dict[Mention, str | None], set[str]]:
    """A patient's surrogates, less any that holds an identifier, and the dates that hide a high age."""
    mentions = {piece.mention for _, piece in pieces}
    if not sources:
        return dict.fromkeys(mentions), set()
    births = {
        piece.mention.text
        for name, piece in pieces
        if piece.mention.kind == "date" and follows_birth_word(search.texts[name], piece.start)
    }
    surrogates, too_old = surrogates_of_patient(mentions, births, sources, f"{secret}:{patient}")
    for mention, surrogate in surrogates.items():
        if surrogate and mention.kind != "keep" and search.repeats_patient(surrogate, patient):
            surrogates[mention] = None
    return surrogates, too_old


def _rewrite(
    done: Replaced,
    name: str,
    contents: Contents,
    pieces: Sequence[Piece],
    surrogates: Mapping[Mention, str | None],
    search: SurvivorSearch,
) -> None:
    text, spans = search.texts[name], as_flat_spans(contents.spans)
    by_start = {piece.start: piece for piece in pieces}
    edges = {edge for span in spans for edge in span[:2]} | {edge for piece in pieces for edge in piece[:2]}
    parts, moved = [], {0: 0}
    for start, end in pairwise(sorted({0, len(text), *edges})):
        part = text[start:end]
        if piece := by_start.get(start):
            surrogate = surrogates[piece.mention]
            outcome = "masked" if surrogate is None else "kept" if surrogate == part else "replaced"
            done.outcomes[piece.label, outcome] += 1
            part = surrogate or f"[{piece.label.upper()}]"
        parts.append(part)
        moved[end] = moved[start] + len(part)
    done.texts[done.names[name]] = new = "".join(parts)
    replaced = {
        span
        for span in contents.spans
        if search.kinds[span.label] not in ("", "keep")
        and any(text[start:end] != new[moved[start] : moved[end]] for start, end in fragments_of(span))
    }
    holds_identifier = partial(search.holds_identifier, document=name)
    contents.spans.sort()
    done.contents[done.names[name]] = carried_over(contents, moved, replaced, holds_identifier, done.withheld)


def _warnings(
    done: Replaced, unknown: Iterable[str], masked_births: int, corpus: Corpus, profile: Profile
) -> Iterator[Finding]:
    for label in unknown:
        given = profile.surrogates.get(profile.resolve(label), "")
        fix = did_you_mean(given, KIND_NAMED, phrase("The kinds are {kinds}.", kinds=", ".join(KINDS)))
        message = phrase(
            "{label} is of no known kind, so it is masked. Give it one in the profile's [surrogates]. {fix}",
            label=label,
            fix=fix,
        )
        yield Finding("unknown-kind", message, count=done.outcomes[label, "masked"])
    masked = sum(done.outcomes[label, "masked"] for label, kind in done.kinds.items() if kind == "date")
    if unparsed := masked - masked_births:
        yield Finding("unparsed-date", phrase("A date that cannot be parsed is masked."), count=unparsed)
    if masked_births:
        message = phrase("A date from which an age over 89 could be worked out is masked.")
        yield Finding("birth-date", message, count=masked_births)
    if done.left_out:
        message = phrase(
            "A document without spans is left out, since nobody may have read it: {names}.",
            names=listing(done.left_out),
        )
        yield Finding("no-spans", message, count=len(done.left_out))
    elif bare := [name for name, new in done.names.items() if not done.contents[new].spans]:
        message = phrase("A document without spans, such as {name}, is copied as it is.", name=bare[0])
        yield Finding("no-spans", message, count=len(bare))
    if corpus.background:
        message = phrase("A text that the gold does not annotate is left out.")
        yield Finding("left-out", message, count=len(corpus.background))
    if done.withheld["codes"]:
        message = phrase("A code that belongs to a replaced identifier, or that holds one, is left out.")
        yield Finding("left-out", message, count=done.withheld["codes"])
    if done.withheld["attributes"]:
        message = phrase("An attribute's value that may give an identifier away is written as MASKED.")
        yield Finding("masked-value", message, count=done.withheld["attributes"])
    if unread := [notice for notice in corpus.notices if notice.code == "unscored-annotations"]:
        message = phrase("Notes, and all else that the profile does not read, are left out.")
        yield Finding("left-out", sentences(message, unread[0].message), count=unread[0].count)
