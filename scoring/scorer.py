"""The scorer, which counts runs against one gold standard and signs the results."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .annotations import SpansInMemory, annotate, compared_codes, distinct_order, select
from .measures.breakdown import count_by_label
from .measures.sentences import estimate_sentences
from .measures.side import GoldIndex
from .measures.units import count
from .profile import Profile, load_profile
from .profile_measures import Measure
from .score import Score
from .spans import Annotations, Corpus, Counts, Integers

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

        given = sentences or {}
        self._leak_estimated = any(name not in given for name in self.documents)
        self._sentences = sum(
            given[name] if name in given else estimate_sentences(corpus.texts[name])
            for name in self.documents
        )

    @classmethod
    def from_files(
        cls, gold: str | Path, profile: Profile | str | Path, sentences: str | Path | None = None
    ) -> Scorer:
        """From gold in any format that `spanboard score` reads. Raises `Refused`."""
        from .readers import read_gold, read_sentences

        profile = profile if isinstance(profile, Profile) else load_profile(profile)
        return cls(
            read_gold(gold, profile), profile, None if sentences is None else read_sentences(sentences)
        )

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
        profile = profile if isinstance(profile, Profile) else load_profile(profile)
        texts = dict(sorted(texts.items()))
        return cls(Corpus(texts, annotate(gold, profile, tuple(texts))), profile, sentences)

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
            spans = annotate(spans, self.profile, self.documents)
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

        reading = read_run(run, self.profile, self.corpus.texts, folder=folder)
        return replace(self.score(reading.spans, measures), warnings=reading.warnings)

    def _exposure(self, token_counts: Mapping[str, Counts]) -> dict[str, Any]:
        total = int(self.patients.max(initial=-1)) + 1
        exposed = {}
        for subset, counts in token_counts.items():
            number = len(set(self.patients[counts[:, 2] > 0].tolist()))
            exposed[subset] = {"count": number, "share": number / (total or 1)}
        return {"total": total, "exposed": exposed}
