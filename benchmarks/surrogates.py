"""Measure how realistic surrogates are: train `hybrid` on surrogate MEDDOCAN, and score it on the original.

    uv run --extra baselines --extra surrogates python -m benchmarks.surrogates [--data FOLDER] [--only NAME]

FOLDER holds train-brat.zip, dev-brat.zip and test-brat.zip. The test set is never replaced.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# MEDDOCAN marks words such as "mujer" and "padre", which have no surrogates and are masked unless kept.
KEEPING = """extends = "meddocan"
[surrogates]
SEXO_SUJETO_ASISTENCIA = "keep"
FAMILIARES_SUJETO_ASISTENCIA = "keep"
OTROS_SUJETO_ASISTENCIA = "keep"
"""
CORPORA = ("original", "surrogates", "keeping", "masks")


def spanboard(*arguments: str | Path) -> str:
    command = [sys.executable, "-c", "from cli.main import main; main()", *arguments]
    return subprocess.run(command, check=True, cwd=ROOT, capture_output=True, text=True).stdout


def measure(corpus: str, data: Path, scratch: Path) -> str:
    (keeping := scratch / "keeping.toml").write_text(KEEPING, encoding="utf-8")
    options = ["--profile", keeping if corpus == "keeping" else "meddocan", "--seed", "0"]
    training: list[str | Path] = []
    started = time.perf_counter()
    for part in ("train", "dev"):
        gold = data / f"{part}-brat.zip"
        if corpus != "original":
            original, gold = gold, scratch / f"{corpus}-{part}.zip"
            spanboard("surrogate", *options, *(["--mask"] if corpus == "masks" else []), original, gold)
        training += ["--train", gold]
    seconds = time.perf_counter() - started

    test, run = data / "test-brat.zip", scratch / f"{corpus}-run.zip"
    spanboard("baseline", "--profile", "meddocan", "--system", "hybrid", *training, "--out", run, test)
    scored = json.loads(spanboard("score", "--profile", "meddocan", "--json", test, run))["runs"][0]
    figures = "P {precision:.4f}  R {recall:.4f}  F1 {f1:.4f}".format(**scored["measures"]["entity"])
    worst = sorted(scored["types"].items(), key=lambda item: -item[1]["fn"])[:3]
    missed = ", ".join(f"{label} {counts['fn']}" for label, counts in worst)
    return f"{corpus:12}{figures}  written in {seconds:.1f} s  most missed: {missed}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "meddocan")
    parser.add_argument("--only", choices=CORPORA, action="append")
    options = parser.parse_args()
    if not (options.data / "test-brat.zip").is_file():
        print(f"Skipped: {options.data} holds no test-brat.zip. Give the MEDDOCAN folder with --data.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in options.only or CORPORA:
            print(measure(corpus, options.data.resolve(), Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
