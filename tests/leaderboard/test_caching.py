import threading
from concurrent.futures import ThreadPoolExecutor

from leaderboard.domain.caching import MAX_BYTES, get_or_compute


def test_the_least_recently_used_value_makes_room():
    keys = [object() for _ in range(3)]
    for key in (keys[0], keys[1], keys[0], keys[2]):
        get_or_compute(key, lambda: "value", lambda _: MAX_BYTES // 3)
    assert [get_or_compute(key, lambda: None, len) for key in keys] == ["value", None, "value"]


def test_none_is_not_cached():
    key = object()
    assert [get_or_compute(key, lambda value=value: value, len) for value in (None, "a", "b")] == [
        None,
        "a",
        "a",
    ]


def test_readers_who_miss_together_make_a_value_once():
    made, all_have_missed = [], threading.Event()

    class Key:
        """Knows who has looked it up, so that the value is not ready before all have."""

        readers = set()

        def __hash__(self):
            self.readers.add(threading.get_ident())
            if len(self.readers) == 4:
                all_have_missed.set()
            return 0

    def make():
        made.append(all_have_missed.wait(30))
        return "value"

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda key: get_or_compute(key, make, len), [Key()] * 4)) == ["value"] * 4
    assert made == [True]
