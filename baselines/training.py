"""What a system is given to train with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scoring.profile import Profile

from .documents import Document
from .rules import Rules


class Training(NamedTuple):
    documents: Sequence[Document]
    profile: Profile
    rules: Rules
    seed: int
    on_iteration: Callable[[], None]
