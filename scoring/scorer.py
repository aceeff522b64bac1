"""The scorer, which counts runs against one gold standard and signs the results."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from .annotations import SpansInMemory, annotate, has_codes, select
from .findings import Finding, phrase
from .measures.breakdown import count_by_label
from .measures.sentences import estimate_sentences
from .measures.side import GoldIndex
from .measures.units import Measure, Pooled
from .profile import Profile, load_profile
from .score import Score
from .signature import gold_hash, rules_version
from .spans import Annotations, Corpus, Integers
from .tally import Documents, Tally, pool

if TYPE_CHECKING:
    from .readers import Reading
    from .tag_lists import TagLists

ENTITY = Measure(None, "type", "entity")


class Scorer:
    """Prepares the gold once, for any number of runs. Threads may share one."""

    def __init__(self, corpus: Corpus, profile: Profile, sentences: Mapping[str, int] | None = None) -> None:
        self.corpus = corpus
        self.profile = profile
        self.documents = corpus.spans.documents
        numbers: dict[str, int] = {}
        patients = [numbers.setdefault(profile.patient_of(name), len(numbers)) for name in self.documents]
        self.patients: Integers = np.array(patients, dtype=np.int64)
        self.document_set = Documents(len(self.documents), self.documents, self.patients)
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
        """A scorer of gold in any format that `spanboard score` reads, with its options. Raises `Refused`."""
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
        """A scorer of texts and their gold annotations in memory, both by document name."""
        if without_text := [name for name in gold if name not in texts]:
            raise ValueError(f"The gold has spans for {without_text[0]!r}, which is not among the texts.")
        profile = _loaded(profile)
        texts = dict(sorted(texts.items()))
        return cls(Corpus(texts, annotate(gold, profile, tuple(texts), texts)), profile, sentences)

    @classmethod
    def from_tags(cls, gold: TagLists, profile: Profile | str | Path | None = None) -> Scorer:
        """A scorer of a list of tags for each sentence. Without a profile, the labels are the tags'."""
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
        return gold_hash(self.corpus, self.profile)

    @cached_property
    def rules_version(self) -> int:
        return rules_version(self.corpus.spans, self.profile)

    @property
    def signature(self) -> str:
        """One line that says which rules and which gold a score stands on."""
        profile = f"{self.profile.name}@{self.profile.rules_hash}"
        return f"profile:{profile}|gold:{self.gold_hash[:12]}|scoring:{self.rules_version}"

    def score(self, spans: Annotations | SpansInMemory, measures: Sequence[str] | None = None) -> Score:
        """Score spans by document name, under the measures named or else those that the profile reports."""
        if isinstance(measures, str):
            measures = [measures]
        names = self.profile.measures if measures is None else measures
        wanted = {name: self.profile.measure(name) for name in names}
        if not isinstance(spans, Annotations):
            spans = annotate(spans, self.profile, self.documents, self.corpus.texts)
        gold, run = self._index.sides(select(spans, self.documents))
        entities = ENTITY.match(gold, run)
        counted: dict[Measure, Tally] = {}

        def tally_of(measure: Measure | Pooled) -> Tally:
            if isinstance(measure, Pooled):
                return pool([tally_of(part) for part in measure.parts])
            if measure not in counted:
                matching = entities if measure == ENTITY else measure.match(gold, run)
                counted[measure] = measure.tally(matching, gold, self.document_set)
            return counted[measure]

        patients = None
        if self.profile.patient_pattern:
            subsets = (None, *self.profile.subsets)
            patients = self._exposure({s or "all": tally_of(Measure(s, "binary", "token")) for s in subsets})
        categories, types = count_by_label(entities, run)
        missed = sum(fn for _, _, fn in categories.values())
        return Score(
            tallies={name: tally_of(measure) for name, measure in wanted.items()},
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
        score = self.score(reading.spans, measures)
        warnings = [
            _nothing_to_compare(key, ", ".join(names))
            for key, names in self.lacking(reading.spans, score.tallies).items()
            if not self.lacking(self.corpus.spans, names).get(key)
        ]
        return replace(score, warnings=(*reading.warnings, *warnings))

    def lacking(self, spans: Annotations, measures: Collection[str]) -> dict[str, list[str]]:
        """For "codes" and "relations", if the annotations have none: the measures that compare them."""

        def comparing(key: str) -> list[str]:
            return [name for name in measures if key in self.profile.measure(name).needs]

        found = {}
        if (names := comparing("codes")) and not has_codes(spans, self.profile):
            found["codes"] = names
        if (names := comparing("relations")) and spans.relations is None and spans.code_relations is None:
            found["relations"] = names
        return found

    def score_tags(self, tags: TagLists, measures: Sequence[str] | None = None) -> Score:
        """Score a list of tags for each sentence that `from_tags` was given."""
        from .tag_lists import annotate_tags

        if not self._has_tags:
            raise ValueError("Only a scorer made by Scorer.from_tags can score lists of tags.")
        return self.score(annotate_tags(tags, self.profile, self.corpus.texts), measures)

    def _exposure(self, token_tallies: Mapping[str, Tally]) -> dict[str, Any]:
        total = int(self.patients.max(initial=-1)) + 1
        exposed = {}
        for subset, tally in token_tallies.items():
            number = len(set(self.patients[tally.by_document("fn") > 0].tolist()))
            exposed[subset] = {"count": number, "share": number / (total or 1)}
        return {"total": total, "exposed": exposed}


def _loaded(profile: Profile | str | Path) -> Profile:
    return profile if isinstance(profile, Profile) else load_profile(profile)


def _nothing_to_compare(key: str, measures: str) -> Finding:
    if key == "codes":
        message = phrase(
            "No span of the run has a code, so it scores 0 under {measures}. "
            "Give the codes in a “code” column, field or attribute, or in brat's AnnotatorNotes.",
            measures=measures,
        )
        return Finding("no-codes", message)
    message = phrase(
        "The run has no relation, so it misses all of them under {measures}. "
        "Give the relations in brat, JSON Lines, PubTator or BioC.",
        measures=measures,
    )
    return Finding("no-relations", message)
