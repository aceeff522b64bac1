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


def is_in_part(path: str, part: str) -> bool:
    """A part is a file's path, a folder (`run-2/`), or the files of one suffix in a folder (`out/*.ann`)."""
    folder, slash, name = path.rpartition("/")
    return part in (path, f"{folder}{slash}*{_suffix(name)}") or (
        part.endswith("/") and path.startswith(part)
    )


def find_parts(accounts: Sequence[Account]) -> list[str]:
    """The largest folders and files that agree with themselves, or nothing unless there are several."""
    parts: list[str] = []
    disputed = [] if _agree(accounts) else [accounts]
    has_one_document = len({each.document for each in accounts}) == 1
    while disputed:
        inside = disputed.pop()
        folder = "".join(commonprefix([each.file for each in inside]).rpartition("/")[:2])  # noqa: RUF071
        groups: defaultdict[str, list[Account]] = defaultdict(list)
        for each in inside:
            child, slash, _ = each.file.removeprefix(folder).partition("/")
            groups[f"{folder}{child}/" if slash else f"{folder}*{_suffix(child)}"].append(each)
        for part, group in groups.items():
            files = {each.file for each in group}
            if _agree(group):
                parts.append(part if len(files) > 1 else group[0].file)
            elif part.endswith("/"):
                disputed.append(group)
            elif len(files) < len(group) or has_one_document:
                parts += files
            else:  # A file for each document, and one of them twice: a mistake, not two runs.
                return []
        if len(parts) + len(disputed) > MOST_RUNS:
            return []
    return sorted(parts) if len(parts) > 1 else []
