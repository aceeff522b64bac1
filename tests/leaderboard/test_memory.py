import threading
from concurrent.futures import ThreadPoolExecutor

from leaderboard.domain import memory


def test_the_least_recently_used_value_makes_room():
    keys = [object() for _ in range(3)]
    for key in keys[:2]:
        memory.keep(key, "value", memory.MAX_BYTES // 3)
    memory.recall(keys[0])
    memory.keep(keys[2], "value", memory.MAX_BYTES // 3)
    assert [memory.recall(key) for key in keys] == ["value", None, "value"]


def test_readers_who_miss_together_make_a_value_once():
    key, made, together = object(), [], threading.Barrier(4)

    def make():
        made.append(1)
        threading.Event().wait(0.05)
        return "value"

    def read(_):
        together.wait()
        return memory.remembered(key, make, len)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == ["value"] * 4
    assert made == [1]
