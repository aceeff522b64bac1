"""Read the organizers' texts, with or without their gold annotations."""

from .gold import SCORED, read_gold
from .texts import own_texts, read_texts

__all__ = ["SCORED", "own_texts", "read_gold", "read_texts"]
