"""Measure each baseline's F1, time and memory on MEDDOCAN and GraSCCo. Exits 1 if a target is missed.

    uv run --extra baselines python -m benchmarks.baselines [--final] [--only PART] [--system NAME]

--data holds MEDDOCAN's train-brat.zip, dev-brat.zip, test-brat.zip and background.zip. Systems are trained on
train and scored on dev. With --final they are trained on both and scored on test: never tune with that.
--grascco holds xmi.zip and profile.toml. Every third letter is held out, and only --final scores those.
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
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# Run as a script, this file would otherwise be found in place of the package of the same name.
sys.path[:] = [str(ROOT), *(entry for entry in sys.path if Path(entry).resolve() != ROOT / "benchmarks")]

SPANBOARD = [sys.executable, "-c", "from cli.main import main; main()"]
PARTS = ("systems", "small", "merge", "states", "filter", "recall", "released", "grascco")
SMALL_DOCUMENTS = 100
BIASES = (-1, -0.5, 0, 0.5, 0.75, 1)
# The least that a system must reach on MEDDOCAN.
TARGETS = {
    "hybrid": {"F1": 0.965},
    "character-crf": {"F1": 0.94},
    "hmm": {"F1": 0.80},
    "filtered": {"token R": 0.99, "token P": 0.97},
}
SMALL_TARGETS = {
    "hybrid": {"F1": 0.92},
    "character-crf": {"F1": 0.88},
    "hmm": {"F1": 0.70},
    "filtered": {"token R": 0.97},
}
SMALL_SECONDS = 120
FIGURES = {
    "P": ("entity", "precision"),
    "R": ("entity", "recall"),
    "F1": ("entity", "f1"),
    "token P": ("binary_token", "precision"),
    "token R": ("binary_token", "recall"),
}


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


def output_of(*call: str | Path) -> str:
    return subprocess.run(call, cwd=ROOT, check=True, capture_output=True, text=True).stdout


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


class Bench:
    """One corpus: it trains, tags and scores with the commands, and keeps models and runs in a folder."""

    def __init__(
        self, name: str, profile: str | Path, training: Sequence[Path], gold: Path, folder: Path
    ) -> None:
        self.name, self.profile, self.training, self.gold, self.folder = name, profile, training, gold, folder
        self.misses: list[str] = []
        self.unit: float | None = None

    def path(self, title: str, suffix: str) -> Path:
        return self.folder / f"{self.name}-{title}.{suffix}"

    def train(self, title: str, system: str, training: Sequence[Path], *options: str) -> Cost:
        golds = [f"--train={path}" for path in training]
        save = f"--save={self.path(title, 'model')}"
        return measure("baseline", "--profile", self.profile, "--system", system, *golds, *options, save)

    def tag(self, title: str, model: Path, texts: Path, *options: str) -> Cost:
        return measure("baseline", "--model", model, *options, "--out", self.path(title, "zip"), texts)

    def model(self, system: str) -> Path:
        """Trained on all the training data, now or by an earlier part."""
        if not self.path(system, "model").exists():
            self.train(system, system, self.training)
        return self.path(system, "model")

    def ask(self, command: str, *arguments: str | Path) -> Any:
        return json.loads(output_of(*SPANBOARD, command, "--profile", self.profile, "--json", *arguments))

    def figures(self, title: str, texts: Path | None = None) -> dict[str, float]:
        run = self.path(title, "zip")
        if any(self.ask("validate", texts or self.gold, run).values()):
            self.misses.append(f"{self.name}, {title}: validate has findings.")
        measures = self.ask("score", "--measure=entity", "--measure=binary_token", self.gold, run)
        return {name: measures["runs"][0]["measures"][of][figure] for name, (of, figure) in FIGURES.items()}

    def add(self, title: str, system: str, training: Sequence[Path], targets: dict[str, float]) -> Cost:
        """Print a row. The first is the dictionary's, whose CPU time is the unit of the ratios."""
        trained = self.train(title, system, training)
        tagged = self.tag(title, self.path(title, "model"), self.gold)
        seconds = trained.cpu_seconds + tagged.cpu_seconds
        if self.unit is None:
            self.unit = seconds
            costs = ("CPU s to train", "CPU s to tag", f"CPU / {title}", "peak MB", "model MB")
            print_header(self.name, *FIGURES, *costs)
        figures = self.figures(title)
        print_row(
            title,
            *figures.values(),
            *(f"{value:.1f}" for value in (trained.cpu_seconds, tagged.cpu_seconds, seconds / self.unit)),
            round(max(trained.megabytes, tagged.megabytes)),
            f"{self.path(title, 'model').stat().st_size / 1e6:.2f}",
        )
        self.misses += [
            f"{title}: {name} is below {least}." for name, least in targets.items() if figures[name] < least
        ]
        return trained

    def add_systems(self, systems: Iterable[str], targets: dict[str, dict[str, float]]) -> None:
        for system in systems:
            if system == "rules":
                self.add("rules, untrained", system, [], {})
            if system != "dictionary":
                self.add(system, system, self.training, targets.get(system, {}))


def print_small(bench: Bench, systems: Iterable[str], draws: int) -> None:
    files = members(bench.training)
    documents = sorted({Path(file).stem for file in files})
    for system, seed in product(filter(SMALL_TARGETS.__contains__, systems), range(draws)):
        chosen = random.Random(seed).sample(documents, SMALL_DOCUMENTS)
        sample = pack(bench.folder / "sample.zip", files, (it for it in files if Path(it).stem in chosen))
        title = f"{system}, {SMALL_DOCUMENTS} documents, draw {seed + 1}"
        if bench.add(title, system, [sample], SMALL_TARGETS[system]).cpu_seconds > SMALL_SECONDS:
            bench.misses.append(f"{title}: training takes over {SMALL_SECONDS} seconds.")


def print_merge(bench: Bench) -> None:
    """Harbin Shenzhen's recipe: rules for what is regular, then characters, then tokens."""
    print_header("merge by priority", *FIGURES)
    bench.train("common", "rules", bench.training, "--rules=common")
    for system in ("common", "rules", "character-crf", "crf"):
        bench.tag(system, bench.model(system), bench.gold)
    for rules in ("common", "rules"):
        runs = [bench.path(title, "zip") for title in (rules, "character-crf", "crf")]
        out = bench.path("merged", "zip")
        measure("ensemble", "--profile", bench.profile, "--method=priority", "--out", out, bench.gold, *runs)
        print_row(f"{rules}, character-crf, crf", *bench.figures("merged").values())


def print_recall_curve(bench: Bench) -> None:
    print_header("hybrid's recall bias", *FIGURES)
    for bias in BIASES:
        bench.tag("biased", bench.model("hybrid"), bench.gold, f"--recall-bias={bias}")
        print_row(str(bias), *bench.figures("biased").values())


def print_released(bench: Bench, background: Path) -> None:
    files = members([bench.gold, background])
    names = [file for file in files if file.endswith(".txt")]
    texts = pack(bench.folder / "released.zip", files, names)
    cost = bench.tag("released", bench.model("hybrid"), texts)
    print_header("hybrid tags", "F1", "seconds", "CPU seconds", "peak MB")
    costs = (f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", round(cost.megabytes))
    print_row(f"{len(names):,} texts", bench.figures("released", texts)["F1"], *costs)


def print_variants(bench: Bench, parts: Sequence[str]) -> None:
    """What no option of the command offers: the HMM with one state a tag, and `filtered` with no filter."""
    from baselines.documents import Document
    from baselines.hmm import Hmm
    from baselines.models import load_model, training_documents
    from baselines.tagger import Training
    from scoring.profile import load_profile
    from scoring.readers import read_gold, read_texts
    from scoring.writers import write_spans

    profile, texts = load_profile(bench.profile), read_texts(bench.gold)

    def add(title: str, tag: Callable[[list[Document]], Any]) -> dict[str, float]:
        spans = {name: tag([Document(text)])[0] for name, text in texts.items()}
        write_spans(spans, profile, bench.path("variant", "zip"), texts=texts)
        figures = bench.figures("variant")
        print_row(title, *figures.values())
        return figures

    print_header("variant", *FIGURES)
    if "filter" in parts:
        filtered: Any = load_model(bench.model("filtered")).tagger
        add("filtered, keeping every candidate", lambda records: filtered.tag_with(records, lambda _: True))
    if "states" in parts:
        documents = training_documents([read_gold(path, profile) for path in bench.training], profile)
        plain = Hmm(Hmm.train(Training(documents, profile, [], 0, lambda: None), most_states=(1, 1)))
        hmm: Any = load_model(bench.model("hmm")).tagger
        one_state = add("hmm, one state a tag", lambda records: plain.tag(records, 0))
        if add("hmm", lambda records: hmm.tag(records, 0))["F1"] <= one_state["F1"]:
            bench.misses.append("hmm: its states add nothing.")
        print_header("label", "states", "the commonest words of some")
        for label, states in hmm.states().items():
            print_row(label or "outside spans", len(states), "; ".join(map(" ".join, states[:6])))


def grascco(data: Path, folder: Path) -> Bench:
    files = members([data / "xmi.zip"])
    letters = sorted(
        (name for name in files if name.endswith(".xmi")), key=lambda name: name.split(".txt")[0]
    )
    held_out = letters[2::3]
    training = pack(folder / "letters.zip", files, (name for name in letters if name not in held_out))
    return Bench(
        "grascco", data / "profile.toml", [training], pack(folder / "held-out.zip", files, held_out), folder
    )


def main() -> None:
    shared = ROOT.parent / "shared" / "data"
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=shared / "meddocan")
    parser.add_argument("--grascco", type=Path, default=shared / "more-tasks" / "grascco")
    parser.add_argument("--final", action="store_true", help="train on train and dev, and score test")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--system", action="append", help="for the parts systems, small and grascco")
    parser.add_argument("--draws", type=int, default=3, help="samples of 100 documents, for the part small")
    parser.add_argument("--keep", type=Path, help="a folder for the models, which later calls then use")
    options = parser.parse_args()
    data, parts = options.data.resolve(), options.only or PARTS
    systems = (
        options.system
        or output_of(sys.executable, "-c", "from baselines import SYSTEMS; print(*SYSTEMS)").split()
    )
    train, dev, test = (data / f"{split}-brat.zip" for split in ("train", "dev", "test"))
    if not train.exists():
        print(f"Skipped: the MEDDOCAN corpus is not in {data}.")
        return
    training, gold = ([train, dev], test) if options.final else ([train], dev)
    print(f"Trained on {' and '.join(path.name for path in training)}, scored on {gold.name}.")

    with tempfile.TemporaryDirectory() as name:
        folder = (options.keep or Path(name)).resolve() / gold.stem
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench("meddocan", "meddocan", training, gold, folder)
        if {"systems", "small"} & set(parts):
            bench.add("dictionary", "dictionary", training, {})
        if "systems" in parts:
            bench.add_systems(systems, TARGETS)
        if "small" in parts:
            print_small(bench, systems, options.draws)
        if "merge" in parts:
            print_merge(bench)
        if "recall" in parts:
            print_recall_curve(bench)
        if "released" in parts:
            print_released(bench, data / "background.zip")
        if "grascco" in parts and options.final and options.grascco.exists():
            german = grascco(options.grascco.resolve(), folder)
            german.add("dictionary", "dictionary", german.training, {})
            german.add_systems(systems, {})
            bench.misses += german.misses
        elif "grascco" in parts:
            print(f"\nSkipped GraSCCo: it needs --final, and the corpus in {options.grascco}.")
        if {"states", "filter"} & set(parts):
            print_variants(bench, parts)
    if bench.misses:
        sys.exit("\n".join(bench.misses))


if __name__ == "__main__":
    main()
