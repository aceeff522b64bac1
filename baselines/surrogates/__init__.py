"""Realistic stand-ins for the identifiers of a corpus. See docs/surrogates.md."""

from .corpus import Replaced, replace_identifiers
from .survivors import Survivor, SurvivorSearch

__all__ = ["Replaced", "Survivor", "SurvivorSearch", "replace_identifiers"]
