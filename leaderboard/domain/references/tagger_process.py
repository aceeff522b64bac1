"""The child process in which a baseline trains and tags.

A Celery worker may start no pool of its own to tag with. A process also gives its memory back, and can be
stopped. This module must not import Django.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from baselines import run_baseline
from core.processes import start_module
from scoring.findings import Refused
from scoring.profile import Profile, parse_profile
from scoring.spans import Corpus, Span


def run_in_subprocess(
    system: str,
    profile: Profile,
    training: Sequence[Corpus],
    texts: Mapping[str, str],
    report: Callable[[int], None],
) -> dict[str, list[Span]]:
    """Call `run_baseline` in a child process. `report` gets each percentage, and stops it by raising."""
    with start_module(__name__, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump((system, profile.source, training, texts), child.stdin)
            while isinstance(message := pickle.load(child.stdout), int):
                report(message)
        except (EOFError, BrokenPipeError):
            raise ChildProcessError(f"training ended with status {child.wait()}; is memory short?") from None
        finally:
            child.kill()
    if isinstance(message, Refused):
        raise message
    return dict(message)


def _send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _work() -> None:
    system, profile_source, training, texts = pickle.load(sys.stdin.buffer)
    send_if_new = lru_cache(maxsize=1)(_send)

    def progress(done: int, total: int) -> None:
        send_if_new(100 * done // max(total, 1))

    try:
        _send(run_baseline(system, parse_profile(profile_source), training, texts, progress=progress))
    except Refused as refused:
        _send(refused)


if __name__ == "__main__":
    with suppress(BrokenPipeError, KeyboardInterrupt):
        _work()
