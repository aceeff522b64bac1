"""Check spans against the released texts and the profile. Gold spans never come here with a run."""

from __future__ import annotations

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from operator import add, and_, not_
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..annotations import LabelIndex
from ..findings import Example, phrase
from ..structure import SpanKey
from .drift import Flags, Mentions, explain
from .edge_spaces import EdgeSpaces
from .mentions import LONGEST_MENTION, Text, squeeze
from .names import composed
from .report import EXAMPLES, Report, clean, excerpt, listing, sentences, span_example

if TYPE_CHECKING:
    from ..profile import Profile


TELLING_MENTIONS = 4
ELLIPSIS = re.compile(r"\.\.\.|…")
# File, line, document, start, end and mention.
Place = tuple[str, int, str, int, int, str]
TAG_PREFIX = re.compile(r"[BIESLU][-_](.+)")


class Batch(NamedTuple):
    """Spans of one document, by column. `labels` index the `LabelIndex`. An absent mention is empty."""

    document: str
    file: str
    lines: Sequence[int]
    labels: list[int]
    starts: list[int]
    ends: list[int]
    mentions: Sequence[str]

    def fits(self, text: str) -> bool:
        """The quick test that nearly every file passes: each mention is exactly the text at its offsets."""
        return (
            all(self.mentions)
            and min(self.starts) >= 0
            and list(map(add, self.starts, map(len, self.mentions))) == self.ends
            and all(map(text.startswith, self.mentions, self.starts))
        )


@dataclass
class Doubt:
    """A document's mentions, kept compactly for the diagnosis because some of them do not match."""

    file: str
    columns: tuple[array[int], ...] = field(default_factory=lambda: tuple(array("q") for _ in range(4)))
    mentions: list[str] = field(default_factory=list)
    wrong: bytearray = field(default_factory=bytearray)


def _nearest_type(written: str, types: Sequence[str]) -> str:
    """The likest type. Shared words count most, so that NOMBRE is near to NOMBRE_SUJETO_ASISTENCIA."""
    from difflib import SequenceMatcher

    words = set(re.findall(r"[^\W_]{4,}", written))

    def likeness(candidate: str) -> float:
        shared = sum(word in candidate for word in words) / (len(words) or 1)
        return shared + SequenceMatcher(None, written, candidate).ratio()

    return max(types, key=likeness)


class Checks:
    def __init__(
        self, texts: Mapping[str, str], profile: Profile, index: LabelIndex, report: Report, is_gold: bool
    ) -> None:
        self.texts, self.profile, self.index, self.report = texts, profile, index, report
        self.spans = self.mentions = self.misplaced = 0
        self.tokens = self.wrong_tokens = 0
        # For the documents that are put in here, the end of the last mention that matches the text.
        self.reach: dict[str, int] = {}
        # Where a file carries the text of another document, and that document.
        self.mixed_up: list[tuple[Example, str]] = []
        # The gold decides where its spans start and end.
        self._edge_spaces = None if is_gold else EdgeSpaces()
        self._with_mentions: set[str] = set()
        self._known = len(profile.labels)
        self._unknown_labels: Counter[int] = Counter()
        self._label_examples: dict[int, Place] = {}
        self._unknown_relations: Counter[str] = Counter()
        self._relation_examples: list[Example] = []
        self._doubts: dict[str, Doubt] = {}

    def check(self, batch: Batch, fits: bool) -> None:
        self.spans += len(batch.starts)
        if max(batch.labels) >= self._known:
            self._count_unknown_labels(batch)
        text = self.texts.get(batch.document)
        if (
            self._edge_spaces
            and text
            and not (fits and [*map(str.strip, batch.mentions)] == [*batch.mentions])
        ):
            for row in self._edge_spaces.rows(text, batch.starts, batch.ends, batch.mentions)[:EXAMPLES]:
                if len(self._edge_spaces.examples) < EXAMPLES:
                    self._edge_spaces.examples.append(
                        self.example(*self._place(batch, row), batch.labels[row])
                    )
        if batch.document in self.reach:
            holds = map(Text(text or "").holds, batch.mentions, batch.starts, batch.ends)
            self.reach[batch.document] = max(self.reach[batch.document], *compress(batch.ends, holds), 0)
        if fits:
            self.mentions += len(batch.starts)
            self._with_mentions.add(batch.document)
            return
        length = float("inf") if text is None else len(text)
        inside = [0 <= start < end <= length for start, end in zip(batch.starts, batch.ends, strict=True)]
        if not all(inside):
            self._report_bad_offsets(batch, [row for row, fine in enumerate(inside) if not fine])
        given = [bool(mention.strip()) for mention in batch.mentions]
        if text is None or not any(given):
            return
        mentions = list(compress(batch.mentions, given))
        starts, ends = list(compress(batch.starts, given)), list(compress(batch.ends, given))
        wrong = list(map(not_, map(Text(text).holds, mentions, starts, ends)))
        self.mentions += len(mentions)
        self._with_mentions.add(batch.document)
        self.misplaced += sum(map(and_, wrong, compress(inside, given)))
        if any(wrong):
            doubt = self._doubts.setdefault(batch.document, Doubt(batch.file))
            columns = compress(batch.lines, given), compress(batch.labels, given), starts, ends
            for kept, column in zip(doubt.columns, columns, strict=True):
                kept.extend(column)
            doubt.mentions += mentions
            doubt.wrong.extend(wrong)

    def check_fragments(
        self,
        file: str,
        line: int,
        document: str,
        key: SpanKey,
        written: Sequence[tuple[int, int]],
        mention: str,
    ) -> str:
        """Check a span in fragments, and return the mention that `check` is to find at its outer offsets."""
        text = self.texts.get(document)
        if text is None or not 0 <= key.start < key.end <= len(text):
            return mention
        if bad := [(start, end) for start, end in key.fragments if start >= end]:
            self._report_bad_offsets(
                Batch(document, file, [line], [key.label], [bad[0][0]], [bad[0][1]], [""]), [0]
            )
            return ""
        if max(key.end - key.start, sum(end - start for start, end in written)) > LONGEST_MENTION:
            return ""
        # Tools join a mention's fragments with spaces or with dots, and some keep the order of writing.
        bare = {composed(squeeze(each)) for each in (mention, ELLIPSIS.sub("", mention))}
        readings = ("".join(text[start:end] for start, end in each) for each in (key.fragments, written))
        is_right = any(composed(squeeze(reading)) in bare for reading in readings)
        return text[key.start : key.end] if is_right else mention

    def check_label(self, label: int, place: Place, times: int = 1) -> None:
        if label >= self._known:
            self._unknown_labels[label] += times
            self._label_examples.setdefault(label, place)

    def unknown_relation(self, type: str, example: Example) -> None:
        name = excerpt(type.strip().upper())
        if name not in self._unknown_relations and len(self._relation_examples) < EXAMPLES:
            self._relation_examples.append(replace(example, label=name))
        self._unknown_relations[name] += 1

    def count_tokens(self, count: int, wrong: int) -> None:
        self.tokens += count
        self.wrong_tokens += wrong

    def label_name(self, label: int) -> str:
        return self.profile.label_name(self.index.labels[label])

    def example(
        self, file: str, line: int, document: str, start: int, end: int, mention: str, label: int
    ) -> Example:
        name, text = self.label_name(label), self.texts.get(document)
        return span_example(file, line, document, name, start, end, mention, text)

    @staticmethod
    def _place(batch: Batch, row: int) -> Place:
        offsets = batch.starts[row], batch.ends[row]
        return batch.file, batch.lines[row], batch.document, *offsets, batch.mentions[row]

    def _count_unknown_labels(self, batch: Batch) -> None:
        for row, label in enumerate(batch.labels):
            if label >= self._known:
                self.check_label(label, self._place(batch, row))

    def _why_bad(self, batch: Batch, row: int) -> str:
        start, end = batch.starts[row], batch.ends[row]
        if start < 0:
            return phrase("It starts before the text.")
        if end < start:
            return phrase("It ends before it starts.")
        if end == start:
            return phrase("It is empty.")
        return phrase(
            "It ends past the text's {length:,} characters.", length=len(self.texts[batch.document])
        )

    def _report_bad_offsets(self, batch: Batch, rows: list[int]) -> None:
        self.misplaced += len(rows)
        message = phrase(
            "A span has impossible offsets, and is scored as written. {why} "
            "Count characters from the start of the document, from 0, and put the end after the last one.",
            why=self._why_bad(batch, rows[0]),
        )
        examples = (
            replace(
                self.example(*self._place(batch, row), batch.labels[row]), detail=self._why_bad(batch, row)
            )
            for row in rows
        )
        self.report.add("bad-offsets", message, examples, len(rows))

    def _label_advice(self, label: int) -> str:
        known = {each.type: each for each in reversed(self.profile.labels)}
        category, written = self.index.labels[label]
        name = excerpt(self.label_name(label))
        if written in known:
            right = known[written]
            return phrase("“{label}” belongs under {category}.", label=name, category=right.category)
        if (tag := TAG_PREFIX.match(name)) and self.profile.resolve(tag[1]) in self.profile.labels:
            return phrase(
                "“{label}” is a token's tag: merge the B- and I- tokens of each mention into one span "
                "labelled {bare}, or send the tags as CoNLL.",
                label=name,
                bare=tag[1],
            )
        if not category and written in self.profile.categories:
            types = ", ".join(each.type for each in self.profile.labels if each.category == written)
            return phrase("“{label}” is a category: use one of its types, {types}.", label=name, types=types)
        close = _nearest_type(excerpt(written), list(known))
        return phrase("The nearest label to “{label}” is {nearest}.", label=name, nearest=close)

    def _report_unknown_labels(self) -> None:
        ranked = self._unknown_labels.most_common()
        commonest = [label for label, _ in ranked[:EXAMPLES]]
        shown = list(dict.fromkeys([next(iter(self._unknown_labels)), *commonest]))[:EXAMPLES]
        advice = [self._label_advice(label) for label in shown]
        counts = [f"{excerpt(self.label_name(label))} ({count:,})" for label, count in ranked]
        message = phrase(
            "The profile {profile} lacks these labels, whose spans are scored as written: {labels}. "
            "Rename them to the profile's labels, or drop their spans. {advice}",
            profile=self.profile.name,
            labels=listing(counts, EXAMPLES),
            advice=advice[0],
        )
        examples = (
            replace(self.example(*self._label_examples[label], label), detail=detail)
            for label, detail in zip(shown, advice, strict=True)
        )
        self.report.add("unknown-label", message, examples, self._unknown_labels.total())

    def _report_unknown_relations(self) -> None:
        message = phrase(
            "The profile {profile} lacks these types of relation, which are scored as written: {types}. "
            "Its types are {known}.",
            profile=self.profile.name,
            types=listing([f"{name} ({n:,})" for name, n in self._unknown_relations.most_common()], EXAMPLES),
            known=listing(self.profile.relation_types, 8),
        )
        self.report.extend("unknown-label", message, self._relation_examples, self._unknown_relations.total())

    def _mention_examples(self, chosen: Mapping[int, Flags]) -> Iterator[Example]:
        each = -(-EXAMPLES // sum(1 for flags in chosen.values() if flags.any()))
        for position, (document, doubt) in enumerate(self._doubts.items()):
            for row in np.flatnonzero(chosen.get(position, ()))[:each].tolist():
                line, label, start, end = (column[row] for column in doubt.columns)
                yield self.example(doubt.file, line, document, start, end, doubt.mentions[row], label)

    def _report_mentions(self) -> None:
        doubted, unexplained = [], {}
        for position, (document, doubt) in enumerate(self._doubts.items()):
            text, wrong = self.texts[document], np.frombuffer(doubt.wrong, dtype=bool)
            starts, ends = (np.frombuffer(column, dtype=np.int64) for column in doubt.columns[2:])
            doubted.append(Mentions(text, starts, ends, doubt.mentions, wrong))
            # The others have been reported as bad offsets.
            unexplained[position] = wrong & (starts >= 0) & (starts < ends) & (ends <= len(text))
        if explanations := list(explain(doubted, self.mentions)):
            mended = {position: flags for each in explanations for position, flags in each.mended.items()}
            message = sentences(*(each.message(len(self._with_mentions)) for each in explanations))
            count, examples = sum(each.count for each in explanations), self._mention_examples(mended)
            self.report.add("offset-drift", message, examples, count, explanations[0].cause)
            for position, flags in mended.items():
                unexplained[position] &= ~flags
        if count := sum(int(np.count_nonzero(flags)) for flags in unexplained.values()):
            shown = list(islice(self._mention_examples(unexplained), EXAMPLES))
            message = phrase(
                "The mention “{mention}” is not the text at its offsets, which is “{found}”. "
                "The offsets are what is scored: measure them in the text as released, before any cleaning.",
                mention=shown[0].mention or "",
                found=shown[0].found or "",
            )
            self.report.add("text-mismatch", sentences(message, *self._misfits(unexplained)), shown, count)

    def _misfits(self, unexplained: Mapping[int, Flags]) -> Iterator[str]:
        """Point out the documents whose spans seem to have been found in another text."""
        misfits = [
            (document, doubt)
            for position, (document, doubt) in enumerate(self._doubts.items())
            if np.count_nonzero(unexplained[position]) >= max(TELLING_MENTIONS, len(doubt.wrong) / 2)
        ]
        if not misfits:
            return
        yield phrase(
            "Most mentions are wrong in {names}: check that the system read the released text of each.",
            names=listing([document for document, _ in misfits]),
        )
        document, doubt = misfits[0]
        sample = list(islice(zip(doubt.mentions, doubt.columns[2], strict=True), 4 * TELLING_MENTIONS))
        for name in sorted(self.texts):
            if all(self.texts[name].startswith(mention, start) for mention, start in sample):
                yield phrase(
                    "The spans given for {document} fit the text of {other}, so the names may be mixed up.",
                    document=excerpt(document),
                    other=excerpt(name),
                )
                return

    def finish(self) -> None:
        """Report what needs the whole run."""
        if self._unknown_labels:
            self._report_unknown_labels()
        if self._unknown_relations:
            self._report_unknown_relations()
        if self.mixed_up:
            message = phrase(
                "The record of {document} carries the text of {other}, so the names may be mixed up. "
                "Spans are scored by the name: give each record that of its text, not a serial number.",
                document=self.mixed_up[0][0].document or "",
                other=clean(self.mixed_up[0][1]),
            )
            self.report.add("text-mismatch", message, [self.mixed_up[0][0]], len(self.mixed_up))
        if self._doubts:
            self._report_mentions()
        self._doubts.clear()
        if self._edge_spaces and self._edge_spaces.is_a_habit(self.spans):
            self.misplaced += self._edge_spaces.count
            self._edge_spaces.report(self.report, self.spans)
