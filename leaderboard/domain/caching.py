"""This process's cache of rankings, statistics and pages.

Keys name all that a value depends on, so nothing is invalidated. Values are shared, not pickled as
Django's cache would, so that a page of a long board costs what a short board's does.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

Value = TypeVar("Value")

MAX_BYTES = 96 << 20
# Roughly what a key and its place cost.
ENTRY_BYTES = 1024


# When a board changes, all its readers miss at once. With the condition, one computes and the others wait.
@cached(LRUCache(MAX_BYTES, lambda entry: entry[1]), lambda key, *_: key, condition=threading.Condition())
def _entry(key: Hashable, compute: Callable[[], Any], size: Callable[[Any], int]) -> tuple[Any, int]:
    value = compute()
    # cachetools does not keep what is larger than the cache.
    return value, ENTRY_BYTES + (MAX_BYTES if value is None else size(value))


def get_or_compute(key: Hashable, compute: Callable[[], Value], size: Callable[[Value], int]) -> Value:
    """The cached value, computed if need be. None is never cached. `size` estimates its bytes."""
    return cast(Value, _entry(key, compute, size)[0])


def lookup(key: Hashable) -> Any:
    return _entry(key, lambda: None, len)[0]


def keep(key: Hashable, value: object, size: int) -> None:
    _entry(key, lambda: value, lambda _: size)


clear = _entry.cache_clear
