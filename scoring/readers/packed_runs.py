"""Tell apart the several runs in one upload, by the files that contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

MOST_RUNS = 100


class Account(NamedTuple):
    """What one file says of one document. Equal spans have equal digests."""

    file: str
    document: str
    digest: bytes


def _agree(accounts: Sequence[Account]) -> bool:
    digests: dict[str, bytes] = {}
    return all(digests.setdefault(each.document, each.digest) == each.digest for each in accounts)


def _suffix(name: str) -> str:
    return f".{name.rpartition('.')[2]}" if "." in name else ""


def is_in_packed_run(path: str, run: str) -> bool:
    """Whether a file is in a packed run: a file, a folder (`run-2/`), or a suffix in one (`out/*.ann`)."""
    folder, slash, name = path.rpartition("/")
    return run in (path, f"{folder}{slash}*{_suffix(name)}") or (run.endswith("/") and path.startswith(run))


def find_packed_runs(accounts: Sequence[Account]) -> list[str]:
    """The largest folders and files that agree with themselves, or nothing unless there are several."""
    runs: list[str] = []
    disputed = [] if _agree(accounts) else [accounts]
    has_one_document = len({each.document for each in accounts}) == 1
    while disputed:
        inside = disputed.pop()
        folder = "".join(commonprefix([each.file for each in inside]).rpartition("/")[:2])  # noqa: RUF071
        groups: defaultdict[str, list[Account]] = defaultdict(list)
        for each in inside:
            child, slash, _ = each.file.removeprefix(folder).partition("/")
            groups[f"{folder}{child}/" if slash else f"{folder}*{_suffix(child)}"].append(each)
        for run, group in groups.items():
            files = {each.file for each in group}
            if _agree(group):
                runs.append(run if len(files) > 1 else group[0].file)
            elif run.endswith("/"):
                disputed.append(group)
            elif len(files) < len(group) or has_one_document:
                runs += files
            else:  # A file for each document, and one of them twice: a mistake, not two runs.
                return []
        if len(runs) + len(disputed) > MOST_RUNS:
            return []
    return sorted(runs) if len(runs) > 1 else []
