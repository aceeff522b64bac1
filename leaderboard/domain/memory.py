"""What this process has worked out and may need again.

Keys name all that a value depends on, so nothing is ever invalidated: old values only fall out. Values are
shared, not pickled as Django's cache would, so that a page of a long board costs what a short board does.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Value = TypeVar("Value")

MAX_BYTES = 96 << 20
# Roughly what a key and its place cost.
ENTRY_BYTES = 1024

_lock = threading.Lock()
_entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
_bytes = 0
_makers: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()


def recall(key: Hashable) -> Any:
    with _lock:
        if key not in _entries:
            return None
        _entries.move_to_end(key)
        return _entries[key][0]


def keep(key: Hashable, value: object, size: int) -> None:
    global _bytes
    size += ENTRY_BYTES
    with _lock:
        _bytes += size - _entries.pop(key, (None, 0))[1]
        _entries[key] = (value, size)
        while _bytes > MAX_BYTES:
            _bytes -= _entries.popitem(last=False)[1][1]


def remembered(key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]) -> Value:
    """The value under the key, made if need be. None is never kept."""
    value: Value = recall(key)
    if value is not None:
        return value
    with _lock:
        turn = _makers.setdefault(key, threading.RLock())
    # When a board changes, all its readers miss at once. One makes the value, and the others wait for it.
    with turn:
        if (value := recall(key)) is None and (value := make()) is not None:
            keep(key, value, size(value))
    return value
