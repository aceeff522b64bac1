"""A corpus written again, with each annotated mention replaced and its offsets moved."""

import secrets
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

from scoring.annotations import spans_by_document
from scoring.findings import Finding, Refused, phrase
from scoring.profile import Profile
from scoring.profile_measures import did_you_mean
from scoring.spans import Corpus, Span

from ..rule_files import DATA
from ..tokens import fold
from .ages import capped_age
from .dates import DateReader, draw_shift
from .inventions import Inventions, Locale
from .kinds import KIND_NAMED, KINDS, kinds_of_labels
from .survivors import Survivor, Watchlist
from .words import VOCABULARY, folded_tokens

# With these, spans miss their identifiers, which would stay in the text.
MISPLACED = ("bad-offsets", "offset-drift")
TEXTS_TO_TELL_LANGUAGE = 50


class Piece(NamedTuple):
    """A stretch of annotated text within which no span starts or ends, with the label that rules it."""

    start: int
    end: int
    label: str
    text: str


@dataclass
class Replaced:
    """`outcomes` counts the pieces by (label, "replaced", "masked" or "kept")."""

    locale: str
    kinds: dict[str, str]
    texts: dict[str, str] = field(default_factory=dict)
    spans: dict[str, list[Span]] = field(default_factory=dict)
    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    survivors: list[Survivor] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)


def replace_identifiers(
    corpus: Corpus,
    profile: Profile,
    *,
    locale: str | None = None,
    seed: int | None = None,
    mask: bool = False,
) -> Replaced:
    """Without a `locale`, the texts' language gives it. Raises `Refused`."""
    if misplaced := [warning for warning in corpus.warnings if warning.code in MISPLACED]:
        message = phrase("Spans that miss their mentions would leave identifiers behind. Correct them first.")
        raise Refused([Finding("faulty-gold", message), *misplaced])
    spans = spans_by_document(corpus.spans, profile)
    known = {profile.label_name(label): kind for label, kind in kinds_of_labels(profile).items()}
    labels = sorted({span.label for each in spans.values() for span in each})
    kinds = {label: "mask" if mask else known.get(label, "mask") for label in labels}
    done = Replaced((locale or _locale_of(corpus.texts.values())).replace("-", "_"), kinds)

    pieces = {name: list(_pieces(text, spans[name], kinds)) for name, text in corpus.texts.items()}
    dates = DateReader(
        done.locale, (p.text for each in pieces.values() for p in each if kinds[p.label] == "date")
    )
    faker = None if mask else Locale(done.locale)
    secret = secrets.token_hex() if seed is None else str(seed)
    records = defaultdict(list)
    for name in corpus.texts:
        records[profile.patient_of(name)].append(name)
    for patient, names in records.items():
        mentions = {(piece.text, piece.label) for name in names for piece in pieces[name]}
        surrogates = _surrogates(mentions, kinds, dates, faker, f"{secret}:{patient}")
        watchlist = Watchlist()
        for (mention, label), surrogate in surrogates.items():
            if surrogate != mention:
                watchlist.add(mention, label, is_name=known.get(label) == "name")
        for name in names:
            _rewrite(done, name, corpus.texts[name], spans[name], pieces[name], surrogates)
            done.survivors += watchlist.survivors(name, corpus.texts[name], spans[name])
    unknown = [] if mask else [label for label in labels if label not in known]
    done.warnings += _warnings(done, unknown, corpus, profile)
    return done


def _locale_of(texts: Iterable[str]) -> str:
    words = Counter(word for text in islice(texts, TEXTS_TO_TELL_LANGUAGE) for word in folded_tokens(text))

    def common_words(language: str) -> int:
        rules = tomllib.loads((DATA / f"{language}.toml").read_text(encoding="utf-8"))
        return sum(words[fold(word)] for word in rules["common_words"])

    return str(VOCABULARY[max(VOCABULARY, key=common_words)]["locale"])


def _pieces(text: str, spans: Sequence[Span], kinds: Mapping[str, str]) -> Iterator[Piece]:
    """Where spans overlap, the shortest rules, but one that may keep its text gives way to any other."""
    waiting = sorted(spans, reverse=True)
    covering: list[tuple[bool, int, Span]] = []
    for start, end in pairwise(sorted({edge for span in spans for edge in span[:2]})):
        while waiting and waiting[-1].start == start:
            span = waiting.pop()
            heappush(covering, (kinds[span.label] in ("keep", "age"), span.end - span.start, span))
        while covering and covering[0][2].end <= start:
            heappop(covering)
        if covering:
            span = covering[0][2]
            # The space between two nested spans is no mention.
            if (start, end) == span[:2] or not text[start:end].isspace():
                yield Piece(start, end, span.label, text[start:end])


def _surrogates(
    mentions: set[tuple[str, str]],
    kinds: Mapping[str, str],
    dates: DateReader,
    faker: Locale | None,
    secret: str,
) -> dict[tuple[str, str], str | None]:
    """For each (mention, label) of one patient. None stands for a mask."""
    inventions = faker and Inventions(faker, secret, (mention for mention, _ in mentions))
    days = draw_shift(Random(f"shift:{secret}".encode(errors="replace")))
    year = dates.usual_year(mention for mention, label in mentions if kinds[label] == "date")

    def surrogate(mention: str, kind: str) -> str | None:
        if kind == "mask" or not inventions:
            return None
        if kind == "date":
            return dates.shifted(mention, days, year)
        if kind == "age":
            return capped_age(mention)
        return mention if kind == "keep" else inventions.surrogate(kind, mention)

    # Names and towns come first, so that a street or hospital that is called after one follows it.
    places = {kind: place for place, kind in enumerate(KINDS)}
    ordered = sorted(mentions, key=lambda pair: (places[kinds[pair[1]]], pair))
    return {(mention, label): surrogate(mention, kinds[label]) for mention, label in ordered}


def _rewrite(
    done: Replaced,
    name: str,
    text: str,
    spans: Sequence[Span],
    pieces: Sequence[Piece],
    surrogates: Mapping[tuple[str, str], str | None],
) -> None:
    by_start = {piece.start: piece for piece in pieces}
    parts, moved = [], {0: 0}
    for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
        part = text[start:end]
        if piece := by_start.get(start):
            surrogate = surrogates[piece.text, piece.label]
            outcome = "masked" if surrogate is None else "kept" if surrogate == part else "replaced"
            done.outcomes[piece.label, outcome] += 1
            part = surrogate or f"[{piece.label}]"
        parts.append(part)
        moved[end] = moved[start] + len(part)
    done.texts[name] = "".join(parts)
    done.spans[name] = [Span(moved[start], moved[end], label) for start, end, label in spans]


def _warnings(done: Replaced, unknown: Iterable[str], corpus: Corpus, profile: Profile) -> Iterator[Finding]:
    for label in unknown:
        given = profile.surrogates.get(profile.resolve(label), "")
        fix = did_you_mean(given, KIND_NAMED, phrase("The kinds are {kinds}.", kinds=", ".join(KINDS)))
        message = phrase(
            "{label} is of no known kind, so it is masked. Give it one in the profile's [surrogates]. {fix}",
            label=label,
            fix=fix,
        )
        yield Finding("unknown-kind", message, count=done.outcomes[label, "masked"])
    if masked := sum(done.outcomes[label, "masked"] for label, kind in done.kinds.items() if kind == "date"):
        yield Finding("unparsed-date", phrase("A date that cannot be parsed is masked."), count=masked)
    if bare := [name for name, spans in done.spans.items() if not spans]:
        message = phrase("A document without spans, such as {name}, is copied as it is.", name=bare[0])
        yield Finding("no-spans", message, count=len(bare))
    if corpus.background:
        message = phrase("A text that the gold does not annotate is left out.")
        yield Finding("left-out", message, count=len(corpus.background))
    if corpus.notices or (corpus.spans.codes is not None and any(corpus.spans.codes)):
        message = phrase(
            "Codes, notes, attributes and relations are left out, since they may repeat a mention."
        )
        yield Finding("left-out", message)
