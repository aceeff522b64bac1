"""Read texts, gold and runs from the files that people send. See docs/formats.md."""

from .archives import Source, unpack
from .corpus import read_gold, read_texts
from .limits import Limits
from .runs import Reading, list_runs, read_run
from .sentences import read_sentences

__all__ = [
    "Limits",
    "Reading",
    "Source",
    "list_runs",
    "read_gold",
    "read_run",
    "read_sentences",
    "read_texts",
    "unpack",
]
