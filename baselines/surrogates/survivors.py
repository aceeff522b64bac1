"""The search for survivors: identifiers that stand in a corpus without an annotation."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scoring.profile import Profile
from scoring.spans import Span

from ..overlaps import Coverage, longest
from ..rule_files import BUILT_IN, Rule, files_for, load_rules
from .ages import is_over_cap
from .kinds import KIND_NAMED, true_kinds_of_labels
from .watchlist import SHORTEST_INSIDE, Clue, Watchlist, Word, clues_in, words_of
from .words import listed

# What the rules are trusted to find. Their names and places are guesses, and so are their postcodes.
FOUND_BY_RULE = ("date", "email", "url", "number", "age")
# A word is an ordinary one if this many patients, none of whom bears it, have it in lower case.
PATIENTS_IN_LOWER_CASE = 2
SHORTEST_RESPACED = 5
DAY_IN_DIGITS = re.compile(r"(?<!\d)(?:19|20)\d\d([-_.]?)(?:0[1-9]|1[0-2])\1(?:[0-2]\d|3[01])(?!\d)")
UNIT = re.compile(r"[\s-]*[^\W\d_]*")
QUANTITY = re.compile(r"[.,]\d| ?(?:%|/ ?[a-zµμ]|(?:[mµμnk]?[gl]|mm|cm|cc|ui|iu|ie|u|mmhg|kcal)\b)", re.I)


class Survivor(NamedTuple):
    """An unannotated identifier. `found_by` is "repeat", of an annotated mention, or "rule".

    `label` is None where a rule found a `kind` of identifier for which the profile has no label.
    """

    document: str
    start: int
    end: int
    label: str | None
    mention: str
    found_by: str
    kind: str


class SurvivorSearch:
    """Finds what the annotators of a corpus missed. `spans` has every fragment as a span of its own."""

    def __init__(
        self, texts: Mapping[str, str], spans: Mapping[str, Sequence[Span]], profile: Profile
    ) -> None:
        self.texts, self.spans, self.profile = texts, spans, profile
        self.kinds = defaultdict(str, true_kinds_of_labels(profile))
        self.rule_files = load_rules(BUILT_IN, profile)
        clues: defaultdict[str, set[Clue]] = defaultdict(set)
        for name, text in texts.items():
            own = clues[profile.patient_of(name)]
            for start, end, label in spans[name]:
                own.update(clues_in(text[start:end], label, self.kinds[label]))
        self._own = {patient: Watchlist(each, inside_words=True) for patient, each in clues.items()}
        self._anyone = Watchlist(filter(_identifies_anywhere, set().union(*clues.values())))
        self._ordinary = self._ordinary_words() | listed("ordinary_words")
        self.passed_over: Counter[str] = Counter()
        """The words of names that `survivors` has left as ordinary words, with how often."""

    def survivors(self, document: str) -> list[Survivor]:
        """A document's survivors, in order. They overlap neither each other nor an annotated identifier."""
        text, patient = self.texts[document], self.profile.patient_of(document)
        kept = {span[:2] for span in self.spans[document] if self.kinds[span.label] == "keep"}
        covered = self._covered(document)
        found: dict[Span, tuple[str | None, str, str]] = {}
        for start, end, clue in self._repeats(text, patient, covered):
            found[Span(start, end, "")] = clue.label, "repeat", clue.kind
        for start, end, rule in self._rule_matches(text):
            if (start, end) not in kept:
                kind = KIND_NAMED[rule.name]
                found.setdefault(Span(start, end, ""), (self._label_for(rule), "rule", kind))
        return [
            Survivor(document, start, end, found[span][0], text[start:end], *found[span][1:])
            for span in longest(text, found)
            for start, end in _uncovered(text, span, covered, found[span][2])
        ]

    def holds_identifier(self, value: str, document: str) -> bool:
        """Whether a value that goes with a document, such as its name or a code, holds an identifier."""
        own, words = self._own[self.profile.patient_of(document)], words_of(value)
        return bool(DAY_IN_DIGITS.search(value) or any(self._rule_matches(value.replace("_", " ")))) or any(
            self._is_repeat(value, words, first, run, clue, watchlist is own, is_prose=False)
            for watchlist in (own, self._anyone)
            for first in range(len(words))
            for run, clue in watchlist.matches(value, words, first, is_prose=False)
        )

    def repeats_patient(self, surrogate: str, patient: str) -> bool:
        """Whether a surrogate holds one of the patient's identifiers. A shifted date may be another date."""
        words = words_of(surrogate)
        return any(
            clue.kind != "date" and self._is_repeat(surrogate, words, first, run, clue, is_own=True)
            for first in range(len(words))
            for run, clue in self._own[patient].matches(surrogate, words, first)
        )

    def _covered(self, document: str) -> Coverage:
        identifiers = (span for span in self.spans[document] if self.kinds[span.label] != "keep")
        return Coverage(self.texts[document], identifiers)

    def _ordinary_words(self) -> set[str]:
        """The clues that the corpus also uses as ordinary words, as it does “white”."""
        keys = {key for watchlist in self._own.values() for key in watchlist.clues}
        users: defaultdict[str, set[str]] = defaultdict(set)
        for name, text in self.texts.items():
            patient = self.profile.patient_of(name)
            # A name stands in lower case in a mail address.
            words = words_of(" ".join(word for word in text.split() if word.islower() and "@" not in word))
            for key in keys.intersection(word.key for word in words) - self._own[patient].clues.keys():
                users[key].add(patient)
        return {key for key, patients in users.items() if len(patients) >= PATIENTS_IN_LOWER_CASE}

    def _repeats(self, text: str, patient: str, covered: Coverage) -> Iterator[tuple[int, int, Clue]]:
        words, own = words_of(text), self._own[patient]
        for first, word in enumerate(words):
            matches = [
                (run, clue, watchlist is own)
                for watchlist in (self._anyone, own)
                for run, clue in watchlist.matches(text, words, first)
            ]
            repeats = [match for match in matches if self._is_repeat(text, words, first, *match)]
            for run, clue, _ in repeats:
                yield word.start, run[-1].end, clue
            is_name = any(len(run) == 1 and clue.kind == "name" for run, clue, _ in matches)
            if is_name and not (repeats or covered.covered[word.start] or text[word.start].islower()):
                self.passed_over[text[word.start : word.end]] += 1

    def _is_repeat(
        self,
        text: str,
        words: list[Word],
        first: int,
        run: list[Word],
        clue: Clue,
        is_own: bool,
        is_prose: bool = True,
    ) -> bool:
        """Whether a run of words that spells a clue means it. `is_own` if the clue is this patient's."""
        start, end = run[0].start, run[-1].end
        written, key = text[start:end], "".join(clue.keys)
        is_respaced = len(run) > 1 and tuple(word.key for word in run) != clue.keys
        if is_respaced and len(key) < (SHORTEST_RESPACED if is_own else SHORTEST_RESPACED + 2):
            return False
        if any(map(str.isdecimal, key)):
            is_fraction = bool(re.fullmatch(r"\d[.,]", text[max(0, start - 2) : start]))
            return len(key) >= SHORTEST_INSIDE or not (is_fraction or QUANTITY.match(text, end))
        if len(clue.keys) > 1 and (is_own or clue.kind == "name"):
            return True
        title = words[first - 1].key if first and words[first - 1].key in listed("titles") else ""
        # “Mr brown” is a name, and “the doctor will” is none.
        if clue.kind == "name" and title and not (written.islower() and title[3:]):
            return True
        is_ordinary = key in self._ordinary
        is_lowered = is_prose and written.islower() and not clue.written.islower()
        if not is_own:
            is_raised = written.isupper() and written != clue.written
            is_acronym = is_raised and (len(key) <= 3 or key in listed("acronyms"))
            return not (is_ordinary or is_acronym or is_lowered)
        if clue.kind != "name" and (len(key) == 2 or clue.is_part):
            return written in (clue.written, clue.written.upper()) and not (clue.is_part and is_ordinary)
        if is_lowered:
            return not is_ordinary and not (is_respaced and len(key) < SHORTEST_RESPACED + 2) and len(key) > 2
        return True

    def _rule_matches(self, text: str) -> Iterator[tuple[int, int, Rule]]:
        for file in files_for(self.rule_files, [word.key for word in words_of(text)]):
            for rule in file.rules:
                kind = KIND_NAMED[rule.name]
                is_kept = self.kinds[rule.label or ""] == "keep"
                if kind in FOUND_BY_RULE and rule.name != "postcode" and not is_kept:
                    for match in rule.pattern.finditer(text):
                        start, end = match.span("span")
                        unit = UNIT.findall(text[end : end + 12])[0]
                        if kind != "age" or is_over_cap(text[start:end] + unit):
                            yield start, end, rule

    def _label_for(self, rule: Rule) -> str | None:
        kind = KIND_NAMED[rule.name]
        return rule.label or next((label for label, each in self.kinds.items() if each == kind), None)


def _identifies_anywhere(clue: Clue) -> bool:
    """Whether a clue is sought in other patients' records too, where a doctor or a relative may recur."""
    key = "".join(clue.keys)
    if clue.kind in ("date", "age", "profession", "relative", "trait"):
        return False
    if any(map(str.isdecimal, key)):
        return len(key) >= SHORTEST_INSIDE
    if not clue.kind and clue.written.islower():
        return False
    return (len(key) > 2 or len(clue.keys) > 1) and (clue.kind == "name" or not clue.is_part)


def _uncovered(text: str, span: Span, covered: Coverage, kind: str) -> Iterator[tuple[int, int]]:
    """The stretches of a span that no annotation covers, less the words at their ends that say nothing."""
    if not covered.touches(span):
        yield span.start, span.end
        return
    idle = listed("date_words", "range_words", "links", "titles", "particles") | {"e", "mail"}
    for stretch in re.finditer(b"\0+", covered.covered[span.start : span.end]):
        start = span.start + stretch.start()
        words = [word for word in words_of(text[start : span.start + stretch.end()]) if word.key not in idle]
        if words and kind != "age":
            yield start + words[0].start, start + words[-1].end
