"""The interface of a baseline system: what it trains with, and how it tags."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from scoring.profile import Profile
from scoring.spans import Span

from .documents import Document
from .rule_files import RuleFile

# All that was learned, as JSON's types.
State = dict[str, Any]


class Training(NamedTuple):
    documents: Sequence[Document]
    profile: Profile
    rule_files: Sequence[RuleFile]
    seed: int
    on_iteration: Callable[[], None]


class Tagger(ABC):
    """A trained system. It is made from a state alone, so a saved model tags like one just trained."""

    @abstractmethod
    def __init__(self, state: State) -> None: ...

    @classmethod
    @abstractmethod
    def train(cls, training: Training) -> State: ...

    @abstractmethod
    def tag(self, records: Sequence[Document], recall_bias: float) -> list[list[Span]]:
        """The spans of each of one patient's records."""

    def summary(self) -> str:
        """What the command says of the training, if anything."""
        return ""
