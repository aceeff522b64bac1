"""Runs, their results, and the systems of sealed phases."""

from .results import Result, pack_counts, unpack_counts
from .runs import Run
from .sealed import ContainerReport, DropInterval, Execution, PartialUpload

__all__ = [
    "ContainerReport",
    "DropInterval",
    "Execution",
    "PartialUpload",
    "Result",
    "Run",
    "pack_counts",
    "unpack_counts",
]
