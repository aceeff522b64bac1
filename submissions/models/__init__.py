"""Runs, their results, and the systems of sealed phases."""

from .results import Result, StoredDocuments, StoredTally
from .runs import Run
from .sealed import ContainerReport, Execution, PartialUpload

__all__ = [
    "ContainerReport",
    "Execution",
    "PartialUpload",
    "Result",
    "Run",
    "StoredDocuments",
    "StoredTally",
]
