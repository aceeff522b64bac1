"""Runs, their results, and the systems of sealed phases."""

from .results import Result, StoredDocuments, StoredTally
from .runs import Run
from .sealed import Consent, ContainerReport, Execution, PartialUpload
from .visits import PackedFile, VisitPack, VisitReport

__all__ = [
    "Consent",
    "ContainerReport",
    "Execution",
    "PackedFile",
    "PartialUpload",
    "Result",
    "Run",
    "StoredDocuments",
    "StoredTally",
    "VisitPack",
    "VisitReport",
]
