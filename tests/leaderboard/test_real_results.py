"""The site's tables for real runs, against the official scorers' results."""

import csv
import io
import json
import math
import subprocess
import sys

import pytest
from django.utils import timezone

from competitions.domain.gold import load_gold
from competitions.domain.task_import import import_task
from competitions.domain.teams import find_or_create_team
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.models import Bundle
from scoring.statistics import compare
from submissions.domain.intake import Upload, accept_run
from submissions.domain.publication import publish_phase
from tests.boards import body, counts_of, significance_answer
from tests.pages import words
from tests.typesetting import typeset
from tests.world import client_of, work

pytestmark = pytest.mark.django_db


def enter_runs(folder):
    task = import_task(folder / "task.toml").task
    track, phase = task.tracks.first(), task.phases.get(slug="test")
    for file in sorted(folder.glob("runs/*.zip")):
        upload = Upload(
            io.BytesIO(file.read_bytes()), file.name, timezone.now(), force=True, by_organizer=True
        )
        accept_run(find_or_create_team(task, file.stem.split("-")[0], None), track, phase, upload)
    work()
    return track, phase


def check_kit(folder, track, phase, out):
    expected = json.loads((folder / "expected.json").read_text())
    write_bundle(phase, Bundle.Kind.KIT, out)
    printed = typeset(out)
    others = {f"ranking-{name}": name for name in phase.gold.profile.measures if name != "entity"}
    compared = 0
    for table, measure in {"ranking": "entity", "all-runs": "entity", **others}.items():
        for row in csv.DictReader(io.StringIO((out / "tables" / track.slug / f"{table}.csv").read_text())):
            official = expected[f"runs/{row['run']}.zip"]
            for name, value in official["measures"].get(measure, {}).items():
                assert float(row[name]) == pytest.approx(value, abs=1e-9), (table, row["run"], name)
                assert isinstance(value, int) or f"{float(row[name]):.4f}" in printed
                compared += 1
            if "leak" in row:
                assert float(row["leak"]) == pytest.approx(official["leak"], abs=1e-9)
    assert compared > 200


def test_meddocan(shared_data, tmp_path):
    folder = shared_data / "meddocan"
    track, phase = enter_runs(folder)
    check_kit(folder, track, phase, tmp_path / "kit")

    tab = words(client_of(None).get("/tasks/meddocan/leaderboard/ner/test/significance/"))
    for text in (tab, (tmp_path / "kit/methods.md").read_text(encoding="utf-8")):
        assert "are 0.0033 apart in F1" in text and "four times in five is 0.0030." in text
        assert "margin is ahead by more than chance" in text and "0.0117" not in text

    url = "/tasks/meddocan/leaderboard/ner/test/p-values.json?runs=all"
    assert client_of(None).get(url).status_code == 202
    work()
    pairs = {
        frozenset((row["run_a"], row["run_b"])): row
        for row in json.loads(body(client_of(None).get(url)))["rows"]
    }
    reference = json.loads((folder / "significance.json").read_text())["pairs"]
    assert len(pairs) == len(reference) == 231
    for pair in reference:
        for name in ("p_precision", "p_recall", "p_f1"):
            p, found = pair[name], pairs[frozenset((pair["a"], pair["b"]))][name]
            assert abs(found - p) <= 5 * math.sqrt(p * (1 - p) / 9999) + 2 / 9999


def test_i2b2_style_goes_by_patients(shared_data, tmp_path):
    folder = shared_data / "i2b2-style"
    track, phase = enter_runs(folder)
    check_kit(folder, track, phase, tmp_path / "kit")

    answer = significance_answer(track, phase)
    names = [run["name"] for run in answer["runs"]]
    counts = [counts_of(phase.runs.get(team__name=name)) for name in names]
    by_patients = compare(counts, units=load_gold(phase.gold).scorer.patients).as_json(names)
    assert answer["runs"] == by_patients["runs"] != compare(counts).as_json(names)["runs"]

    publish_phase(phase, None)
    write_bundle(phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")
    subprocess.run([sys.executable, "-I", tmp_path / "archive/recompute.py"], check=True)
    with (tmp_path / "archive/tracks/deid/counts.csv").open() as file:
        assert len({row["unit"] for row in csv.DictReader(file)}) == 50
