"""The rule tagger: patterns, whose labels and precision are learned from the gold."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from scoring.spans import Span

from .dictionary import UNMARKED, Votes
from .documents import Document
from .overlaps import longest
from .rule_files import Rule, RuleFile

# A match is labelled with its rule's name.
Matches = list[tuple[Rule, Span]]

# A label with fewer training mentions than this is too rare to leave to the CRF.
RARE = 50


class Rules:
    def __init__(self, files: Sequence[RuleFile]) -> None:
        self.files = files
        self.votes: dict[Rule, Votes] = {rule: Counter() for file in files for rule in file.rules}
        self.mentions: Counter[str] = Counter()

    def match(self, document: Document) -> Matches:
        """Every match of the rules for the document's language, in the rules' order."""
        return [
            (rule, Span(*match.span("span"), rule.name))
            for file in self._files_for(document)
            for rule in file.rules
            for match in rule.pattern.finditer(document.text)
            if match["span"].strip()
        ]

    def _files_for(self, document: Document) -> list[RuleFile]:
        """Those that name no language, and of the others any with the most common words in the text."""
        counts = [sum(word in file.common_words for word in document.folded) for file in self.files]
        return [
            file
            for file, count in zip(self.files, counts, strict=True)
            if not file.common_words or count == max(counts)
        ]

    def learn(self, document: Document, matches: Matches) -> None:
        """Count how the gold labels each rule's matches, where no other rule's match beats them."""
        self.mentions.update(span.label for span in document.gold)
        gold = {span[:2]: span.label for span in document.gold}
        winners = set(longest(document.text, (span for _, span in matches)))
        for rule, span in matches:
            if span in winners:
                self.votes[rule][gold.get(span[:2], UNMARKED)] += 1

    def label(self, rule: Rule, precision: float = 0.5) -> str | None:
        """The label that is right for that share of the rule's matches. Its name counts as one vote."""
        votes = self.votes[rule] + Counter([rule.label or UNMARKED])
        label, count = max(votes.items(), key=lambda vote: (vote[1], vote[0] == (rule.label or UNMARKED)))
        return label if label and count >= precision * votes.total() else None

    def rare_label(self, rule: Rule) -> str | None:
        label = self.label(rule, precision=0.8)
        return label if label and self.mentions[label] < RARE else None

    def find(self, document: Document) -> list[Span]:
        return labelled(document, self.match(document), self.label)


def labelled(
    document: Document, matches: Iterable[tuple[Rule, Span]], label_of: Callable[[Rule], str | None]
) -> list[Span]:
    """The longest matches of the rules that have a label."""
    spans = (span._replace(label=label) for rule, span in matches if (label := label_of(rule)))
    return longest(document.text, spans)
