"""What goes wrong. Each fault is a context: it strikes on entry, and on exit does what a supervisor would."""

import uuid
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import redis

from core.storage import DRAFTS


@contextmanager
def killed(process):
    process.kill()
    yield
    process.start()


@contextmanager
def restarted(process):
    process.stop()
    yield
    process.start()


@contextmanager
def frozen(process):
    process.freeze()
    yield
    process.thaw()


@contextmanager
def children_killed(process):
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            child.kill()
    yield


@contextmanager
def emptied(process):
    with redis.Redis("127.0.0.1", process.port) as client:
        client.flushall()
        yield
        client.flushall()


@contextmanager
def unwritable(site):
    """A file takes the place of the folder in which writes begin. Unlike permissions, that stops root too."""
    drafts = site.data_dir / "files" / DRAFTS
    blocker = drafts.with_name("blocker")
    blocker.touch()
    while blocker.exists():
        # An upload may make the folder again between the two steps.
        with suppress(IsADirectoryError):
            drafts.rename(drafts.with_name(f"aside-{uuid.uuid4()}"))
            blocker.rename(drafts)
    yield
    drafts.unlink()


SHORT_FORM = (
    "scoring killed",
    "scoring frozen",
    "web killed",
    "web frozen",
    "redis killed",
    "redis emptied",
    "postgres killed",
    "storage unwritable",
)


def faults_of(site):
    faults = {
        f"{name} {fault.__name__}": partial(fault, process)
        for name, process in site.processes.items()
        for fault in (killed, frozen, restarted)
        if name not in ("training", "pages", "scoring-2")
    }
    if "s3" not in site.processes:
        faults["storage unwritable"] = partial(unwritable, site)
    for name in sorted(site.processes.keys() & {"scoring", "web"}):
        faults[f"{name} children killed"] = partial(children_killed, site.processes[name])
    if "redis" in site.processes:
        faults["redis emptied"] = partial(emptied, site.processes["redis"])
    return faults
