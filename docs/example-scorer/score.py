"""A scorer for CodiEsp's references track. It needs only Python.

A document's code is right if one of its predictions covers a gold mention of that code, with at most ten
characters more on each side. Usage: score.py INPUT OUTPUT
"""

import csv
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

SLACK = 10
inputs, output = map(Path, sys.argv[1:])


def refuse(reason):
    (output / "refusal.txt").write_text(reason, encoding="utf-8")
    sys.exit()


def mentions(folder, code_column, offsets_column):
    """The outer offsets of each mention, by document and code."""
    (table,) = folder.iterdir()
    found = defaultdict(lambda: defaultdict(list))
    for line in filter(str.strip, table.read_text(encoding="utf-8-sig").split("\n")):
        cells = line.split("\t")
        offsets = [int(number) for number in re.split("[ ;]", cells[offsets_column].strip())]
        found[cells[0]][cells[code_column].strip().lower()].append((offsets[0], offsets[-1]))
    return found


def covers(predicted, true):
    return 0 <= true[0] - predicted[0] <= SLACK and 0 <= predicted[1] - true[1] <= SLACK


gold = mentions(inputs / "ref", 2, 4)
try:
    run = mentions(inputs / "res", 3, 1)
except (IndexError, OSError, ValueError):
    # A refusal reaches the team, so it rests on the run alone.
    refuse("Send one UTF-8 table with four tab-separated columns: document, offsets, label and code.")

counts = {}
for document, codes in gold.items():
    predicted = run[document]
    tp = sum(any(covers(a, b) for a in predicted[code] for b in codes.get(code, ())) for code in predicted)
    counts[document] = tp, len(predicted) - tp, len(codes) - tp

tp, fp, fn = map(sum, zip(*counts.values(), strict=True))
scores = {"f1": 2 * tp / (2 * tp + fp + fn), "precision": tp / (tp + fp or 1), "recall": tp / (tp + fn)}
(output / "scores.json").write_text(json.dumps(scores))

with (output / "tallies.csv").open("w", newline="", encoding="utf-8") as file:
    tallies = csv.writer(file)
    tallies.writerow(["figure", "document", "tp", "fp", "fn"])
    tallies.writerows(["f1", document, *row] for document, row in counts.items())
