"""The HMM tagger: each tag has latent states, whose number a Dirichlet process leaves to the data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scoring.spans import Integers, Span

from .documents import Document, by_patient
from .features import word_shape
from .hmm_sampler import START, Counts, Observations, Probabilities, Sampler
from .tagger import State, Tagger, Training
from .tokens import sentences

SWEEPS = 20
# The process is cut off at this many states for a tag: for `O`, and for each `B-` and `I-`.
MOST_STATES = (192, 16)
# A word that fewer patients' records hold is unseen, and its shape stands in for it.
LEAST_PATIENTS = 2


class Vocabulary:
    """Numbers for words ("shape word") and for forms ("shape gap"). 0 stands for any unseen shape."""

    def __init__(self, words: Sequence[str], forms: Sequence[str]) -> None:
        self.words = {word: number for number, word in enumerate(words)}
        self.forms = {form: number for number, form in enumerate(forms)}
        self.shape_of_word = np.unique([word.partition(" ")[0] for word in words], return_inverse=True)[1]

    def observe(self, document: Document) -> Observations:
        words, forms = [], []
        for shape, word, gap in _tokens(document):
            words.append(self.words.get(f"{shape} {word}") or self.words.get(f"{shape} ", 0))
            forms.append(self.forms.get(f"{shape} {gap}", 0))
        return np.array([words, forms], dtype=np.int64).T


def _tokens(document: Document) -> Iterator[tuple[str, str, str]]:
    return zip(map(word_shape, document.words), document.folded, document.gaps[1:], strict=False)


def _words_and_forms(documents: Sequence[Document]) -> tuple[list[str], list[str]]:
    patients: Counter[str] = Counter()
    unseen, forms = {""}, {""}
    for records in by_patient(documents):
        tokens = {token for record in records for token in _tokens(record)}
        patients.update({f"{shape} {word}" for shape, word, _ in tokens})
        unseen.update(f"{shape} " for shape, _, _ in tokens)
        forms.update(f"{shape} {gap}" for shape, _, gap in tokens)
    return sorted(unseen | {word for word, count in patients.items() if count >= LEAST_PATIENTS}), sorted(
        forms
    )


class Hmm(Tagger):
    def __init__(self, state: State) -> None:
        self.vocabulary = Vocabulary(state["words"], state["forms"])
        self.state_tags: list[str] = state["state_tags"]
        self.counts = Counts(*map(_dense, state["counts"]))
        tags, tag_of_state = np.unique(self.state_tags, return_inverse=True)
        self.tags: list[str] = tags.tolist()
        self.probabilities = Probabilities(self.counts, tag_of_state, self.vocabulary.shape_of_word)

    @classmethod
    def train(cls, training: Training, most_states: tuple[int, int] = MOST_STATES) -> State:
        words, forms = _words_and_forms(training.documents)
        vocabulary = Vocabulary(words, forms)
        chains = []
        for document in training.documents:
            observed, tags = vocabulary.observe(document), document.tags(document.gold)
            for sentence in sentences(document.words, document.gaps):
                chains.append((observed[sentence], tags[sentence.start : sentence.stop]))
        sampler = Sampler(chains, vocabulary.shape_of_word, len(forms), most_states, training.seed)
        for _ in range(SWEEPS):
            sampler.sweep()
            training.on_iteration()
        state_tags, counts = sampler.states_in_use()
        return {
            "words": words,
            "forms": forms,
            "state_tags": state_tags,
            "counts": list(map(_sparse, counts)),
        }

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        return list(map(self._find, records))

    def _find(self, document: Document) -> list[Span]:
        observed, tags = self.vocabulary.observe(document), []
        for sentence in sentences(document.words, document.gaps):
            tags += [self.tags[number] for number in self.probabilities.likeliest_tags(observed[sentence])]
        return document.spans_by_sentence(tags)

    def states(self) -> dict[str, list[list[str]]]:
        """For each label, and for "" outside spans, the three commonest words of each of its states."""
        words, found = list(self.vocabulary.words), defaultdict(list)
        for tag, counts in zip(self.state_tags, self.counts.words.T, strict=True):
            commonest = (words[it].split(" ") for it in np.argsort(-counts, kind="stable")[:3] if counts[it])
            if tag != START:
                found[tag[2:]].append([word or f"<{shape}>" for shape, word in commonest])
        return dict(sorted(found.items()))

    def summary(self) -> str:
        counts = (f"{label or 'outside spans'} {len(states)}" for label, states in self.states().items())
        return f"States found: {', '.join(counts)}."


def _sparse(table: Integers) -> dict[str, Any]:
    cells = np.flatnonzero(table)
    return {"shape": table.shape, "cells": cells.tolist(), "counts": table.flat[cells].tolist()}


def _dense(sparse: dict[str, Any]) -> Integers:
    table = np.zeros(sparse["shape"], dtype=np.int64)
    table.flat[sparse["cells"]] = sparse["counts"]
    return table
