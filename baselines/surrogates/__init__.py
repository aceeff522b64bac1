"""Realistic stand-ins for the identifiers that a corpus annotates. See docs/surrogates.md."""

from .corpus import Replaced, replace_identifiers

__all__ = ["Replaced", "replace_identifiers"]
