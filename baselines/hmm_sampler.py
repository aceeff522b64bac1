"""The mathematics of the HMM: its probabilities, and a Gibbs sampler of the states behind known tags.

Moves between states follow a hierarchical Dirichlet process in its weak limit (Teh and others, 2006). A state
emits a token's form, which is its shape with the gap after it, and then a word of that shape.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scoring.spans import Integers

Floats = NDArray[np.float32]
# A row for each token: the numbers of its word and of its form.
Observations = Integers

# The tag of the one state in which every sentence begins. It sorts first, so both have the number 0.
START = ""
# Concentrations: how readily a tag opens a state, and a state makes a new move or emits a new thing.
NEW_STATE, NEW_MOVE, NEW_FORM, NEW_WORD = 1.0, 1.0, 1.0, 5.0
# Each block of sentences is sampled given the counts of all others, with the probabilities integrated out.
BLOCKS = 5


class Counts(NamedTuple):
    """The counts of a sample, in tables with a column for each state."""

    moves: Integers
    words: Integers
    forms: Integers


def _smoothed(counts: Floats, totals: Floats, prior: Floats, concentration: float) -> Floats:
    """The predictive probability under a Dirichlet process."""
    probability: Floats = (counts + concentration * prior) / (totals + concentration)
    return probability


def _members(groups: Integers) -> Floats:
    """The matrix whose product sums columns by their group."""
    return np.eye(groups.max() + 1, dtype=np.float32)[groups]


class Probabilities:
    """The model's probabilities. A state backs off to its tag, and a tag to the whole corpus."""

    def __init__(self, counts: Counts, tag_of_state: Integers, shape_of_word: Integers) -> None:
        self.tag_of_state, self.shape_of_word = tag_of_state, shape_of_word
        self.by_tag = by_tag = _members(tag_of_state)
        moves, self.words, forms = (table.astype(np.float32) for table in counts)
        self.moves = self._moves(moves)

        tag_forms, any_form = forms @ by_tag, forms.sum(1, keepdims=True) + 1
        form_prior = _smoothed(tag_forms, tag_forms.sum(0), any_form / any_form.sum(), NEW_FORM)
        self.forms = _smoothed(forms, forms.sum(0), form_prior[:, tag_of_state], NEW_FORM)

        by_shape = _members(shape_of_word).T
        self.shapes = by_shape @ self.words
        any_word = self.words.sum(1, keepdims=True) + 1
        any_word /= (by_shape @ any_word)[shape_of_word]
        tag_shapes = (self.shapes @ by_tag)[shape_of_word]
        self.word_prior = _smoothed(self.words @ by_tag, tag_shapes, any_word, NEW_WORD)

    def _moves(self, moves: Floats) -> Floats:
        """The probabilities from state to state: the next tag is drawn, then one of its states."""
        tags, by_tag = self.tag_of_state, self.by_tag
        to_tag = moves @ by_tag
        tag_to_tag = by_tag.T @ to_tag + np.float32(0.01)
        tag_to_tag /= tag_to_tag.sum(1, keepdims=True)
        next_tag = _smoothed(to_tag, to_tag.sum(1, keepdims=True), tag_to_tag[tags], NEW_MOVE)
        # A state's weight within its tag grows with the number of states that lead to it.
        sources = (moves > 0).sum(0, dtype=np.float32)
        weights = _smoothed(sources, (sources @ by_tag)[tags], np.float32(1) / by_tag.sum(0)[tags], NEW_STATE)
        return next_tag[:, tags] * _smoothed(moves, to_tag[:, tags], weights, NEW_MOVE)

    def emissions(self, observed: Observations, states: slice) -> Floats:
        words, forms = observed.T
        prior = self.word_prior[words][:, self.tag_of_state[states]]
        shapes = self.shapes[self.shape_of_word[words], states]
        emitted: Floats = self.forms[forms, states] * _smoothed(
            self.words[words, states], shapes, prior, NEW_WORD
        )
        return emitted

    def likeliest_tags(self, sentence: Observations) -> Integers:
        """For each token, the tag whose states are likeliest together, by the forward-backward algorithm."""
        emissions = self.emissions(sentence, slice(None))
        emissions[:, 0] = 0
        posterior, reach = np.empty_like(emissions), self.moves[0]
        for index, emission in enumerate(emissions):
            here = reach * emission
            posterior[index] = here / here.sum()
            reach = posterior[index] @ self.moves
        ahead = np.ones_like(reach)
        for index in range(len(sentence) - 1, 0, -1):
            ahead = self.moves @ (ahead * emissions[index])
            ahead /= ahead.max()
            posterior[index - 1] *= ahead
        tags: Integers = (posterior @ self.by_tag).argmax(1)
        return tags


class Sampler:
    """The Gibbs sampler. It holds all sentences end to end, each after a token of the tag START."""

    def __init__(
        self,
        sentences: Sequence[tuple[Observations, list[str]]],
        shape_of_word: Integers,
        forms: int,
        most_states: tuple[int, int],
        seed: int,
    ) -> None:
        self.shape_of_word, self.forms = shape_of_word, forms
        self.chance = np.random.default_rng(abs(seed))
        self.observed = np.concatenate([part for observed, _ in sentences for part in ([[0, 0]], observed)])
        self.tag_names = sorted({START, *(tag for _, tags in sentences for tag in tags)})
        numbers = {tag: number for number, tag in enumerate(self.tag_names)}
        self.tags = np.array([numbers[tag] for _, tags in sentences for tag in (START, *tags)])
        sentence = np.cumsum(self.tags == 0) - 1
        self.position = np.arange(len(self.tags)) - np.flatnonzero(self.tags == 0)[sentence]
        self.block = self.chance.integers(BLOCKS, size=len(sentences))[sentence]

        sizes = [1, *(most_states[tag != "O"] for tag in self.tag_names[1:])]
        self.tag_of_state = np.repeat(np.arange(len(sizes)), sizes)
        self.states_of = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        self.states = self._first_states()

    def _first_states(self) -> Integers:
        """Tokens that agree in form and in the next two tags start in one state. Rare kinds share one."""
        kinds = self.observed[:, 1]
        for distance in (1, 2):
            kinds = kinds * len(self.tag_names) + np.roll(self.tags, -distance)
        states = np.zeros_like(self.tags)
        for tag, own in enumerate(self.states_of):
            tokens = self.tags == tag
            _, kind, sizes = np.unique(kinds[tokens], return_inverse=True, return_counts=True)
            rank = np.argsort(np.argsort(-sizes, kind="stable"))
            states[tokens] = np.minimum(own.start + rank[kind], own.stop - 1)
        return states

    def _counts(self, among: NDArray[np.bool_]) -> Counts:
        tokens, width = np.flatnonzero(among & (self.tags > 0)), len(self.tag_of_state)

        def table(rows: Integers, height: int) -> Integers:
            return np.bincount(rows * width + self.states[tokens], minlength=height * width).reshape(
                -1, width
            )

        words, forms = self.observed[tokens].T
        moves = table(self.states[tokens - 1], width)
        return Counts(moves, table(words, len(self.shape_of_word)), table(forms, self.forms))

    def sweep(self) -> None:
        for block in np.unique(self.block):
            others = Probabilities(self._counts(self.block != block), self.tag_of_state, self.shape_of_word)
            self._resample(np.flatnonzero(self.block == block), others)

    def _resample(self, tokens: Integers, given: Probabilities) -> None:
        """Filter forwards and sample backwards, for all sentences of a block at once."""
        tags, width = self.tags[tokens], max(own.stop - own.start for own in self.states_of)
        forward = np.zeros((len(tokens), width), dtype=np.float32)
        for tag, own in enumerate(self.states_of):
            rows = np.flatnonzero(tags == tag)
            forward[rows, : own.stop - own.start] = (
                given.emissions(self.observed[tokens[rows]], own) if tag else 1
            )
        steps = [
            (rows, self.states_of[tags[rows[0] - 1]], self.states_of[tags[rows[0]]])
            for rows in self._steps(tags, self.position[tokens])
        ]
        for rows, before, own in steps:
            moves = given.moves[before, own]
            here = forward[rows, : moves.shape[1]] * (forward[rows - 1, : len(moves)] @ moves)
            forward[rows, : moves.shape[1]] = here / here.sum(1, keepdims=True)
        states = np.zeros_like(tokens)
        last = np.flatnonzero(np.roll(tags, -1) == 0)
        states[last] = np.searchsorted(self.tag_of_state, tags[last]) + self._draw(forward[last])
        for rows, before, _ in reversed(steps):
            moves = given.moves[before, states[rows]].T
            states[rows - 1] = before.start + self._draw(forward[rows - 1, : moves.shape[1]] * moves)
        self.states[tokens] = states

    def _steps(self, tags: Integers, position: Integers) -> list[Integers]:
        """The tokens that share a position, a tag and the tag before it, in the order of positions."""
        rows, size = np.flatnonzero(tags), len(self.tag_names)
        keys = (position[rows] * size + tags[rows - 1]) * size + tags[rows]
        order = np.argsort(keys, kind="stable")
        return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1)

    def _draw(self, weights: Floats) -> Integers:
        """A column for each row, in proportion to the row's weights."""
        sums = weights.cumsum(1, dtype=np.float64)
        drawn: Integers = (sums < self.chance.random((len(sums), 1)) * sums[:, -1:]).sum(1)
        return drawn

    def states_in_use(self) -> tuple[list[str], Counts]:
        """The tags and the counts of the states that some token is in."""
        used = np.unique(self.states)
        moves, words, forms = self._counts(self.tags > 0)
        tags = [self.tag_names[tag] for tag in self.tag_of_state[used]]
        return tags, Counts(moves[used][:, used], words[:, used], forms[:, used])
