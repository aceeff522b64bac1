"""The scorer, which counts runs against one gold standard and signs the results."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from .annotations import SpansInMemory, annotate, compared_codes, distinct_order, has_codes, select
from .findings import Finding, phrase
from .measures.breakdown import count_by_label
from .measures.sentences import estimate_sentences
from .measures.side import GoldIndex
from .measures.units import Measure, count
from .profile import Profile, load_profile
from .score import Score
from .spans import Annotations, Corpus, Counts, Integers

if TYPE_CHECKING:
    from .readers import Reading
    from .tag_lists import TagLists

# Raise this whenever the same gold, run and profile could get another score.
RULES_VERSION = 1


class Scorer:
    """Prepares the gold once, for any number of runs. Threads may share one."""

    def __init__(self, corpus: Corpus, profile: Profile, sentences: Mapping[str, int] | None = None) -> None:
        self.corpus = corpus
        self.profile = profile
        self.documents = corpus.spans.documents
        numbers: dict[str, int] = {}
        patients = [numbers.setdefault(profile.patient_of(name), len(numbers)) for name in self.documents]
        self.patients: Integers = np.array(patients, dtype=np.int64)
        self._index = GoldIndex(corpus, profile)
        self._has_tags = False

        given = sentences or {}
        self._leak_estimated = any(name not in given for name in self.documents)
        self._sentences = sum(
            given[name] if name in given else estimate_sentences(corpus.texts[name])
            for name in self.documents
        )

    @classmethod
    def from_files(
        cls,
        gold: str | Path,
        profile: Profile | str | Path,
        sentences: str | Path | None = None,
        *,
        texts: str | Path | None = None,
        gold_folder: str | None = None,
        scored: str = "all",
    ) -> Scorer:
        """From gold in any format that `spanboard score` reads, with its options. Raises `Refused`."""
        from .readers import read_gold, read_sentences

        profile = _loaded(profile)
        corpus = read_gold(gold, profile, texts=texts, gold_folder=gold_folder, scored=scored)
        return cls(corpus, profile, None if sentences is None else read_sentences(sentences))

    @classmethod
    def from_spans(
        cls,
        texts: Mapping[str, str],
        gold: SpansInMemory,
        profile: Profile | str | Path,
        sentences: Mapping[str, int] | None = None,
    ) -> Scorer:
        """From texts and their gold spans in memory, both by document name."""
        if without_text := [name for name in gold if name not in texts]:
            raise ValueError(f"The gold has spans for {without_text[0]!r}, which is not among the texts.")
        profile = _loaded(profile)
        texts = dict(sorted(texts.items()))
        return cls(Corpus(texts, annotate(gold, profile, tuple(texts), texts)), profile, sentences)

    @classmethod
    def from_tags(cls, gold: TagLists, profile: Profile | str | Path | None = None) -> Scorer:
        """From a list of tags for each sentence. Without a profile, the labels are those of the tags."""
        from .tag_lists import annotate_tags, profile_of_tags, stand_in_texts

        profile = profile_of_tags(gold) if profile is None else _loaded(profile)
        texts = stand_in_texts(gold)
        scorer = cls(Corpus(texts, annotate_tags(gold, profile, texts)), profile, dict.fromkeys(texts, 1))
        scorer._has_tags = True
        return scorer

    @property
    def gold_warnings(self) -> tuple[Finding, ...]:
        """The gold's faults, and what it holds that is not scored."""
        return self.corpus.warnings + self.corpus.notices

    @cached_property
    def gold_hash(self) -> str:
        """SHA-256 of the documents' names, texts, spans and codes, whatever format they came in."""
        spans = self.corpus.spans
        used = sorted({spans.labels[number] for number in set(spans.label.tolist())})
        numbers = {label: number for number, label in enumerate(used)}
        label = np.array([numbers.get(label, -1) for label in spans.labels], dtype=np.int64)[spans.label]
        columns = (spans.document, spans.start, spans.end, label)
        # The empty list is part of every published signature.
        header = [self.documents, self._index.axis.lengths.tolist(), used, []]
        digest = hashlib.sha256(json.dumps(header).encode())
        for name in self.documents:
            digest.update(self.corpus.texts[name].encode(errors="surrogatepass"))
        order = distinct_order(*columns)
        digest.update(np.column_stack(columns)[order].astype("<i8").tobytes())
        if any(codes := compared_codes(spans, self.profile)):
            digest.update(json.dumps([sorted(map(sorted, codes[row])) for row in order.tolist()]).encode())
        return digest.hexdigest()

    @property
    def signature(self) -> str:
        """One line that says which rules and which gold a score stands on."""
        profile = f"{self.profile.name}@{self.profile.rules_hash}"
        return f"profile:{profile}|gold:{self.gold_hash[:12]}|scoring:{RULES_VERSION}"

    def score(self, spans: Annotations | SpansInMemory, measures: Sequence[str] | None = None) -> Score:
        """Score spans by document name, under the measures named or else those that the profile reports."""
        if isinstance(measures, str):
            measures = [measures]
        names = self.profile.measures if measures is None else measures
        wanted = {name: self.profile.measure(name) for name in names}
        if not isinstance(spans, Annotations):
            spans = annotate(spans, self.profile, self.documents, self.corpus.texts)
        gold, run = self._index.sides(select(spans, self.documents))
        counted: dict[Measure, Counts] = {}

        def counts_of(measure: Measure) -> Counts:
            if measure not in counted:
                counted[measure] = count(gold, run, measure)
            return counted[measure]

        patients = None
        if self.profile.patient_pattern:
            subsets = (None, *self.profile.subsets)
            patients = self._exposure({s or "all": counts_of(Measure(s, "binary", "token")) for s in subsets})
        categories, types = count_by_label(gold, run)
        missed = sum(fn for _, _, fn in categories.values())
        return Score(
            counts={name: counts_of(measure) for name, measure in wanted.items()},
            leak=missed / self._sentences if self._sentences else 0.0,
            leak_estimated=self._leak_estimated,
            categories=categories,
            types=types,
            patients=patients,
        )

    def score_file(
        self, run: str | Path | BinaryIO, measures: Sequence[str] | None = None, *, folder: str | None = None
    ) -> Score:
        """Score a run in any format that `spanboard score` reads. Raises `Refused`."""
        from .readers import read_run

        return self.score_reading(
            read_run(run, self.profile, self.corpus.released_texts, folder=folder), measures
        )

    def score_reading(self, reading: Reading, measures: Sequence[str] | None = None) -> Score:
        """Score a run that has been read, and keep its warnings."""
        score, warnings = self.score(reading.spans, measures), reading.warnings
        by_code = [name for name in score.counts if self.profile.measure(name).needs_codes]
        if (
            by_code
            and not has_codes(reading.spans, self.profile)
            and has_codes(self.corpus.spans, self.profile)
        ):
            message = phrase(
                "No span of the run has a code, so it scores 0 under {measures}. "
                "Give the codes in a “code” column, field or attribute, or in brat's AnnotatorNotes.",
                measures=", ".join(by_code),
            )
            warnings += (Finding("no-codes", message),)
        return replace(score, warnings=warnings)

    def score_tags(self, tags: TagLists, measures: Sequence[str] | None = None) -> Score:
        """Score a list of tags for each sentence that `from_tags` was given."""
        from .tag_lists import annotate_tags

        if not self._has_tags:
            raise ValueError("Only a scorer made by Scorer.from_tags can score lists of tags.")
        return self.score(annotate_tags(tags, self.profile, self.corpus.texts), measures)

    def _exposure(self, token_counts: Mapping[str, Counts]) -> dict[str, Any]:
        total = int(self.patients.max(initial=-1)) + 1
        exposed = {}
        for subset, counts in token_counts.items():
            number = len(set(self.patients[counts[:, 2] > 0].tolist()))
            exposed[subset] = {"count": number, "share": number / (total or 1)}
        return {"total": total, "exposed": exposed}


def _loaded(profile: Profile | str | Path) -> Profile:
    return profile if isinstance(profile, Profile) else load_profile(profile)
