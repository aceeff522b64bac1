"""Tagging texts with a model, on all the cores that the process may use."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from scoring.findings import phrase, refusal
from scoring.profile import Profile
from scoring.spans import Corpus, Span

from .documents import Document
from .models import Model, Progress, train_model
from .systems import SYSTEMS, check_options, system_named
from .tagger import State, Tagger

# Less text than this is not worth another process.
CHARACTERS_A_PROCESS = 100_000
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")

_tagger_of_this_worker: Tagger


def run_baseline(
    system: str,
    profile: Profile,
    training: Sequence[Corpus],
    texts: Mapping[str, str],
    *,
    seed: int = 0,
    progress: Progress = lambda done, total: None,
    recall_bias: float = 0,
    rules: Sequence[str | Path] = (),
) -> dict[str, list[Span]]:
    """Train a system and tag the texts, with one progress in steps of about the work of tagging a text."""
    an_iteration = sum(len(corpus.texts) for corpus in training) // 10 + 1
    trained = system_named(system, to_train=True).iterations * an_iteration
    total = trained + len(texts)
    progress(0, total)
    model = train_model(
        system,
        profile,
        training,
        seed=seed,
        progress=lambda done, _: progress(done * an_iteration, total),
        recall_bias=recall_bias,
        rules=rules,
    )
    return tag_texts(model, texts, lambda done, _: progress(trained + done, total))


def tag_texts(
    model: Model, texts: Mapping[str, str], progress: Progress = lambda done, total: None
) -> dict[str, list[Span]]:
    """Every text's spans. They do not depend on the number of cores."""
    check_options(model.system, model.recall_bias)
    patients = defaultdict(list)
    for name in sorted(texts):
        patients[model.profile.patient_of(name)].append(name)
    found: dict[str, list[Span]] = {}
    with _tagged(model, [[texts[name] for name in names] for names in patients.values()]) as results:
        for names, spans in zip(patients.values(), results, strict=True):
            found.update(zip(names, spans, strict=True))
            progress(len(found), len(texts))
    return {name: found[name] for name in texts}


def usable_cores() -> int:
    """The number of cores within the process's affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # No such file, or "max".
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


@contextmanager
def _tagged(model: Model, patients: list[list[str]]) -> Iterator[Iterator[list[list[Span]]]]:
    characters = sum(len(text) for texts in patients for text in texts)
    processes = min(usable_cores(), len(patients), characters // CHARACTERS_A_PROCESS)
    if processes < 2:
        yield (model.tagger.tag(list(map(Document, texts)), model.recall_bias) for texts in patients)
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(processes, context, _start_worker, (model.system, model.state))
    try:
        yield pool.map(_tag, patients, [model.recall_bias] * len(patients), chunksize=4)
    except BrokenProcessPool:
        message = phrase("A tagging process was stopped, perhaps for lack of memory.")
        raise refusal("out-of-memory", message) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(system: str, state: State) -> None:
    global _tagger_of_this_worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _tagger_of_this_worker = SYSTEMS[system].tagger(state)


def _end_with_parent() -> None:
    """End this worker when its parent is killed, after which it would wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _tag(texts: list[str], recall_bias: float) -> list[list[Span]]:
    return _tagger_of_this_worker.tag(list(map(Document, texts)), recall_bias)
