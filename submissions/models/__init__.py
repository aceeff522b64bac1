from .results import Result, pack_counts, unpack_counts
from .runs import Run

__all__ = ["Result", "Run", "pack_counts", "unpack_counts"]
