"""Score a CoNLL test set of MultiCoNER's size and shape, by command and on a site.

    python -m benchmarks.large_test_set [--sentences N]

The words and tags are random. Times are processor seconds. Needs Linux and 400 MB of temporary space.
Exits 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks.rig.sites import add_teams, finished, serving, unstarted_site, upload

LABELS = [f"Type{number}" for number in range(33)]
SCORE = [sys.executable, "-c", "from cli.main import main; main()", "score", "--profile"]
SPLIT_LINES = """
import sys
for path in sys.argv[1:]:
    for line in open(path, encoding="utf-8"):
        line.split()
"""
TASK = """\
format = 1
slug = "notes"
title = "Invented sentences"
profile = "profile.toml"
tracks = [{ slug = "ner", title = "Entities", rank_by = "entity" }]
phases = [{ slug = "test", title = "Test", gold = "gold.conll", opens = 2020-01-01T00:00:00 }]
"""


def write_files(folder: Path, sentences: int) -> None:
    """A gold, and a run that has a fifth of its labels wrong."""
    chance = random.Random(0)
    words = [
        "".join(chance.choices("abcdefghijklmnopqrstuvwxyzéł", k=chance.randint(1, 9))) for _ in range(50_000)
    ]
    with (
        (folder / "gold.conll").open("w", encoding="utf-8") as gold,
        (folder / "run.conll").open("w", encoding="utf-8") as run,
    ):
        for _ in range(sentences):
            tags: list[tuple[str, str]] = []
            while len(tags) < 14:
                if chance.random() < 0.88:
                    tags.append(("O", "O"))
                    continue
                label = chance.choice(LABELS)
                found = label if chance.random() < 0.8 else chance.choice(LABELS)
                tags += [
                    (f"{prefix}-{label}", f"{prefix}-{found}") for prefix in "BII"[: chance.randint(1, 3)]
                ]
            comment, tokens = (
                f"# id {chance.getrandbits(128):032x}\tdomain=en\n",
                chance.choices(words, k=len(tags)),
            )
            for side, out in enumerate((gold, run)):
                lines = (f"{token} _ _ {tag[side]}\n" for token, tag in zip(tokens, tags, strict=True))
                out.write(f"{comment}{''.join(lines)}\n")
    (folder / "profile.toml").write_text(f"labels = {LABELS}")
    (folder / "task.toml").write_text(TASK)


def cost(command: Sequence[str | Path]) -> tuple[float, float]:
    """The processor seconds and the peak megabytes of a command."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert not status
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def by_command(folder: Path) -> bool:
    files = [folder / "gold.conll", folder / "run.conll"]
    commands = [*SCORE, folder / "profile.toml", *files], [sys.executable, "-c", SPLIT_LINES, *files]
    rounds = [[cost(command) for command in commands] for _ in range(3)]
    (ours, megabytes), (theirs, _) = (sorted(costs)[1] for costs in zip(*rounds, strict=True))
    print(f"score: {ours / theirs:.1f}x splitting the lines ({ours:.1f} s, {theirs:.1f} s); max 5x")
    print(f"score: {megabytes:.0f} MB; max 600 MB")
    return ours <= 5 * theirs and megabytes <= 600


def on_a_site(folder: Path) -> bool:
    site = unstarted_site(folder / "site")
    site.run("task", "import", folder / "task.toml")
    spent: list[tuple[int, float]] = []
    with serving(site), site.client(add_teams(site, "notes", 1)[0]) as client:
        for number in range(2):
            sent = upload(client, (folder / "run.conll").read_bytes() + b"\n" * number)
            assert finished(client, sent.json(), 600)["state"] == "scored"
            workers = [
                each
                for each in psutil.Process().children(recursive=True)
                if each.cmdline()[-1:] == ["scoring"]
            ]
            spent += [(worker.pid, sum(worker.cpu_times()[:2])) for worker in workers]
    if len(spent) != 2 or spent[0][0] != spent[1][0]:
        print("worker: it was replaced after a run, so it reads the gold again")
        return False
    first, second = spent[0][1], spent[1][1] - spent[0][1]
    print(f"worker: second run {second / first:.2f}x the first ({second:.1f} s, {first:.1f} s); max 0.6x")
    return second <= 0.6 * first


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sentences", type=int, default=250_000)
    sentences = parser.parse_args().sentences
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch), sentences)
        return 0 if all([by_command(Path(scratch)), on_a_site(Path(scratch))]) else 1


if __name__ == "__main__":
    sys.exit(main())
