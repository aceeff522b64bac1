"""Measure each baseline's F1, time and memory on MEDDOCAN. Exits 1 if a target is missed.

    uv run --extra baselines python -m benchmarks.baselines [--data FOLDER] [--final] [--only PART]

FOLDER holds train-brat.zip, dev-brat.zip, test-brat.zip and background.zip. Systems are trained on train and
scored on dev. With --final they are trained on both and scored on test: never tune with that.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# Run as a script, this file would otherwise be found in place of the package of the same name.
sys.path[:] = [str(ROOT), *(entry for entry in sys.path if Path(entry).resolve() != ROOT / "benchmarks")]

SPANBOARD = [sys.executable, "-c", "from cli.main import main; main()"]
PARTS = ("systems", "small", "released", "recall")
SMALL_SAMPLES, SMALL_DOCUMENTS = 3, 100
FULL_TARGET, SMALL_TARGET = 0.965, 0.92
BIASES = (-1, -0.5, 0, 0.5, 0.75, 1)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(*arguments: str | Path) -> Cost:
    """A child's peak memory starts at its parent's, so this process imports nothing large before."""
    start = time.perf_counter()
    process = subprocess.Popen([*SPANBOARD, *arguments], cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"spanboard {arguments[0]} failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def ask(command: str, *arguments: str | Path) -> Any:
    call = [*SPANBOARD, command, "--profile", "meddocan", "--json", *arguments]
    return json.loads(subprocess.run(call, cwd=ROOT, check=True, capture_output=True).stdout)


def members(archives: Iterable[Path]) -> dict[str, bytes]:
    files = {}
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            files |= {Path(name).name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}
    return files


def pack(path: Path, files: dict[str, bytes], names: Iterable[str]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, files[name])
    return path


def print_row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


class Table:
    """Runs the command and prints a row. Times are also given as ratios to the first row's."""

    def __init__(self, gold: Path, folder: Path) -> None:
        self.gold, self.out = gold, folder / "run.zip"
        self.first: Cost | None = None
        self.misses: list[str] = []

    def add(self, title: str, system: str, training: Sequence[Path], texts: Path, target: float = 0) -> None:
        golds = [f"--train={path}" for path in training]
        cost = measure(
            "baseline", "--profile", "meddocan", "--system", system, *golds, "--out", self.out, texts
        )
        if not self.first:
            self.first = cost
            print_header("system", "P", "R", "F1", "seconds", "CPU seconds", f"CPU / {title}", "peak MB")
        entity = ask("score", self.gold, self.out)["runs"][0]["measures"]["entity"]
        costs = (
            f"{cost.seconds:.1f}",
            f"{cost.cpu_seconds:.1f}",
            f"{cost.cpu_seconds / self.first.cpu_seconds:.1f}",
        )
        print_row(title, entity["precision"], entity["recall"], entity["f1"], *costs, round(cost.megabytes))
        if entity["f1"] < target:
            self.misses.append(f"{title}: F1 is below {target}.")
        if any(ask("validate", texts, self.out).values()):
            self.misses.append(f"{title}: validate has findings.")


def print_recall_curve(train: Path, dev: Path) -> None:
    """Always on dev. One model serves every bias."""
    from baselines.documents import Document
    from baselines.hybrid import Hybrid
    from baselines.rule_files import BUILT_IN, load_rules
    from baselines.rules import Rules
    from baselines.second_pass import name_labels
    from baselines.systems import training_documents
    from scoring.profile import load_profile
    from scoring.readers import read_gold
    from scoring.scorer import Scorer

    profile = load_profile("meddocan")
    training = training_documents([read_gold(train, profile)], profile)
    hybrid = Hybrid(training, Rules(load_rules(BUILT_IN, profile)), name_labels(profile), 0, lambda: None)
    scorer = Scorer(read_gold(dev, profile), profile)
    print_header("recall bias", "entity P", "entity R", "entity F1", "token P", "token R", "tokens missed")
    for bias in BIASES:
        spans = {name: hybrid.find([Document(text)], bias)[0] for name, text in scorer.corpus.texts.items()}
        measures = scorer.score(spans, ["entity", "binary_token"]).as_json()["measures"]
        entity, token = measures["entity"], measures["binary_token"]
        figures = (entity["precision"], entity["recall"], entity["f1"], token["precision"], token["recall"])
        print_row(str(bias), *figures, token["fn"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "meddocan")
    parser.add_argument("--final", action="store_true", help="train on train and dev, and score test")
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    data, parts = options.data.resolve(), options.only or PARTS
    train, dev, test = (data / f"{split}-brat.zip" for split in ("train", "dev", "test"))
    if not train.exists():
        print(f"Skipped: the MEDDOCAN corpus is not in {data}.")
        return
    training, gold = ([train, dev], test) if options.final else ([train], dev)
    print(f"Trained on {' and '.join(path.name for path in training)}, scored on {gold.name}.")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = Table(gold, folder)
        if "systems" in parts:
            table.add("dictionary", "dictionary", training, gold)
            table.add("rules, untrained", "rules", [], gold)
            table.add("rules", "rules", training, gold)
            table.add("crf", "crf", training, gold)
            table.add("hybrid", "hybrid", training, gold, FULL_TARGET)
        if "small" in parts:
            files = members(training)
            documents = sorted({Path(file).stem for file in files})
            for seed in range(SMALL_SAMPLES):
                chosen = random.Random(seed).sample(documents, SMALL_DOCUMENTS)
                sample = pack(
                    folder / "sample.zip", files, (file for file in files if Path(file).stem in chosen)
                )
                table.add(
                    f"hybrid, {SMALL_DOCUMENTS} documents, draw {seed + 1}",
                    "hybrid",
                    [sample],
                    gold,
                    SMALL_TARGET,
                )
        if "released" in parts:
            files = members([gold, data / "background.zip"])
            texts = [file for file in files if file.endswith(".txt")]
            table.add(
                f"hybrid, {len(texts):,} texts", "hybrid", training, pack(folder / "all.zip", files, texts)
            )
    if "recall" in parts:
        print_recall_curve(train, dev)
    if table.misses:
        sys.exit("\n".join(table.misses))


if __name__ == "__main__":
    main()
