"""The rule tagger: patterns, whose labels and precision are learned from the gold."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from scoring.spans import Span

from .dictionary import UNMARKED, Votes, verdict
from .documents import Document
from .overlaps import longest
from .rule_files import Rule, RuleFile, files_for
from .tagger import State, Tagger, Training

# A match is labelled with its rule's name.
Matches = list[tuple[Rule, Span]]

# A label with fewer training mentions than this is too rare to leave to the CRF.
RARE = 50


class Rules(Tagger):
    def __init__(self, state: State) -> None:
        self.files = list(map(RuleFile.from_json, state["files"]))
        rules = (rule for file in self.files for rule in file.rules)
        self.votes: dict[Rule, Votes] = dict(zip(rules, map(Counter, state["votes"]), strict=True))
        self.mentions: Counter[str] = Counter(state["mentions"])

    @classmethod
    def train(cls, training: Training) -> State:
        files = [file.as_json() for file in training.rule_files]
        no_votes: list[State] = [{} for file in training.rule_files for _ in file.rules]
        learner = cls({"files": files, "votes": no_votes, "mentions": {}})
        for document in training.documents:
            learner._learn(document)
        return {"files": files, "votes": list(learner.votes.values()), "mentions": learner.mentions}

    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        return [labelled(record, self.match(record), self.label) for record in records]

    def match(self, document: Document) -> Matches:
        """Every match of the rules for the document's language, in the rules' order."""
        return [
            (rule, Span(*match.span("span"), rule.name))
            for file in files_for(self.files, document.folded)
            for rule in file.rules
            for match in rule.pattern.finditer(document.text)
            if match["span"].strip()
        ]

    def _learn(self, document: Document) -> None:
        """Count how the gold labels each rule's matches, where no other rule's match beats them."""
        matches = self.match(document)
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

    def likeliest_label(self, rule: Rule, precision: float) -> str | None:
        """A rule's commonest label, if that share of its matches has any label."""
        label, share = verdict(self.votes[rule] + Counter([rule.label or UNMARKED]))
        return label if share >= precision else None


def labelled(
    document: Document, matches: Iterable[tuple[Rule, Span]], label_of: Callable[[Rule], str | None]
) -> list[Span]:
    """The longest matches of the rules that have a label."""
    spans = (span._replace(label=label) for rule, span in matches if (label := label_of(rule)))
    return longest(document.text, spans)
