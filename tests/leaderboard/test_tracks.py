"""Boards follow their track: its gold, its profile, its unit and the figure that it ranks on."""

import json
import subprocess
import sys

import openpyxl
import pytest
from lxml import html

from competitions.domain.audit import touch
from competitions.domain.gold import gold_for
from competitions.domain.task_import import import_task
from competitions.domain.task_setup import save_track
from competitions.domain.teams import create_team
from competitions.models import Role
from leaderboard.domain.answers import leaderboard_answer
from leaderboard.domain.boards import Board
from leaderboard.domain.paper import report
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.models import Bundle, ReferenceRow
from scoring.statistics import compare
from submissions.domain.publication import publish_phase
from tests.boards import add_runs, board_url, body, fill_board, significance_answer, when_made
from tests.world import client_of, work, zipped

BALANCED, THOROUGH, TWIN = [[8, 0, 2]] * 20, [[9, 9, 1]] * 10 + [[10, 9, 0]] * 10, [[8, 5, 2]] * 20
PROFILE = """\
name = "symptoms"
measures = ["entity"]
labels = ["SYMPTOM"]
[codes]
"""
TWO_GOLDS = """\
format = 1
slug = "two"
title = "Invented, in two languages"
profile = "profile.toml"
tracks = [
  { slug = "en", title = "English", rank_by = "partial" },
  { slug = "es", title = "Spanish", rank_by = "link", rank_on = "recall" },
]
[[phases]]
slug = "test"
title = "Test"
opens = 2020-01-01T00:00:00
results = "live"
tracks.en.gold = "en.zip"
tracks.es.gold = "es.zip"
"""


def get(url, user=None):
    return body(when_made(client_of(user), url))


def recompute(folder):
    return subprocess.run([sys.executable, "-I", folder / "recompute.py"], capture_output=True, text=True)


@pytest.fixture
def by_recall(world):
    world.ner.rank_on = "recall"
    save_track(world.ner, None)
    third = create_team(world.task, "Third", None)
    entries = [(world.team, "balanced", BALANCED), (world.team, "thorough", THOROUGH)]
    add_runs(world.ner, world.phase, [*entries, (world.rivals, "c", TWIN), (third, "d", BALANCED)])
    work()
    return world


def test_ties_intervals_and_neighbours_follow_the_ranked_figure(by_recall):
    answer = json.loads(get(board_url(by_recall, "ranking.json")))
    rows, expected = answer["rows"], compare([THOROUGH, TWIN, BALANCED], shuffles=199, rank_on="recall")
    assert [(row["rank"], row["run"]) for row in rows] == [(1, "thorough"), (2, "c"), (2, "d")]
    assert [row["p_next"] for row in rows] == [0.005, 1, None]
    assert [row["recall_interval"] for row in rows] == expected.intervals.tolist()
    assert [row["f1_interval"] for row in rows] == expected.f1_intervals.tolist()
    assert (
        answer["rank_on"] == leaderboard_answer(Board(by_recall.ner, by_recall.phase))["rank_on"] == "recall"
    )
    names = ["Ours", "Rivals", "Third"]
    assert significance_answer(by_recall.ner, by_recall.phase) == {"measure": "entity"} | expected.as_json(
        names
    )

    page = html.fromstring(get(board_url(by_recall)))
    assert page.xpath("//td[contains(@class, 'deciding')]/text()") == ["0.9500", "0.8000", "0.8000"]
    assert "Ours leads with recall 0.9500, 0.1500 ahead of Rivals." in page.text_content()
    progress = json.loads(get(board_url(by_recall, "progress.json")))["rows"]
    assert [row["recall"] for row in progress] == [0.8, 0.95]


def test_a_threshold_stays_on_f1_and_a_reference_row_needs_only_the_ranked_figure(by_recall):
    by_recall.ner.threshold = 0.85
    save_track(by_recall.ner, None)
    for name, figures in (("Recall", {"recall": 0.9, "f1": None}), ("F1", {"recall": None, "f1": 0.9})):
        ReferenceRow.objects.create(
            track=by_recall.ner, phase=by_recall.phase, name=name, measures={"entity": figures}
        )
    touch(by_recall.task.pk)
    rows = json.loads(get(board_url(by_recall, "ranking.json")))["rows"]
    meets = {row["team"]: row["meets_threshold"] for row in rows}
    assert meets == {"Ours": False, "Rivals": False, "Third": True, "Recall": None}


@pytest.mark.slow
@pytest.mark.service
def test_the_pictures_the_kit_and_the_archive_follow_it(by_recall, tmp_path):
    assert "Micro recall (entity)" in get(board_url(by_recall, "f1.svg"))
    publish_phase(by_recall.phase, None)
    write_bundle(by_recall.phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")
    checked = recompute(tmp_path / "archive")
    assert checked.returncode == 0 and "1  0.9500  Ours" in checked.stdout
    write_bundle(by_recall.phase, Bundle.Kind.KIT, tmp_path / "kit")
    methods = (tmp_path / "kit/methods.md").read_text(encoding="utf-8")
    assert "by the micro recall of its best run" in methods and "apart in recall" in methods
    assert r"\textbf{0.9500}" in (tmp_path / "kit/tables/ner/ranking.tex").read_text(encoding="utf-8")


def notes(text, *spans):
    """One note. A span is its offsets and its code."""
    lines = (
        f"T{n}\tSYMPTOM {start} {end}\n#{n}\tAnnotatorNotes T{n}\t{code}\n"
        for n, (start, end, code) in enumerate(spans, 1)
    )
    return zipped({"note.txt": text, "note.ann": "".join(lines)})


@pytest.fixture
def two(world, tmp_path):
    """Two tracks whose different texts share a name, and a run in each."""
    english, spanish = "fever and cough", "fiebre y mareos nocturnos"
    (tmp_path / "en.zip").write_bytes(notes(english, (0, 5, "A1"), (10, 15, "B2")))
    (tmp_path / "es.zip").write_bytes(notes(spanish, (0, 6, "A1"), (9, 25, "C3")))
    (tmp_path / "profile.toml").write_text(PROFILE)
    (tmp_path / "task.toml").write_text(TWO_GOLDS)
    task = import_task(tmp_path / "task.toml").task
    Role.objects.create(task=task, user=world.organizer)
    team, phase = create_team(task, "Ours", None), task.phases.get()
    contents = notes(english, (0, 5, "A1"), (6, 15, "B2")), notes(spanish, (0, 6, "A1"), (9, 25, "X9"))
    return [
        world.scored(content, team, track, phase)
        for content, track in zip(contents, task.tracks.all(), strict=True)
    ]


def test_each_track_has_its_own_board_and_analysis(world, two):
    english, spanish = (f"/tasks/two/leaderboard/{track}/test/" for track in ("en", "es"))
    assert ",1.5,0.5,0.5,0.75," in get(english + "ranking.csv")
    for url, run in zip((english, spanish), two, strict=True):
        assert gold_for(run.track, run.phase).signature in get(url)
    of_english, of_spanish = (f"/tasks/two/runs/{run.pk}/errors/" for run in two)
    assert ">1.5<" in get(of_english + "documents/", world.organizer)
    page = get(of_english, world.organizer) + get(english + "errors/", world.organizer)
    assert "cough" in page and "mareos" not in page and "wrong code" not in page

    page = get(of_spanish + "?kind=wrong-code", world.organizer)
    assert all(text in page for text in ("Right span, wrong code", "mareos nocturnos", ">C3<", ">X9<"))
    (row,) = json.loads(get(of_spanish + "?format=json", world.organizer))["rows"]
    assert (row["kind"], row["gold_code"], row["run_code"]) == ("wrong-code", "C3", "X9")


@pytest.mark.slow
@pytest.mark.service
def test_the_kit_and_the_archive_have_each_tracks_gold(world, two, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "pictures_of", lambda standings: [])
    phase = two[0].phase
    phase.runs.update(name="misses mareos nocturnos")
    publish_phase(phase, None)
    phase.refresh_from_db()
    for kind in Bundle.Kind:
        write_bundle(phase, kind, tmp_path / kind)
    methods = (tmp_path / "kit/methods.md").read_text(encoding="utf-8")
    for run in two:
        signature = gold_for(run.track, phase).signature
        assert f"in “{run.track.title}” is `{signature}`" in methods
        track = json.loads((tmp_path / f"archive/tracks/{run.track.slug}/track.json").read_text())
        assert (track["signature"], track["runs"][0]["name"]) == (signature, "misses […]")
    assert "for “Spanish”" in (tmp_path / "kit/tables/corpus-2.md").read_text(encoding="utf-8")
    book = openpyxl.load_workbook(tmp_path / "kit/tables.xlsx")
    assert {"participants", "corpus-2", "es matrix-holm"} < set(book.sheetnames)
    assert book["en ranking"]["E2"].value == 1.5
    checked = recompute(tmp_path / "archive")
    assert checked.returncode == 0 and "0.7500" in checked.stdout and "0.5000" in checked.stdout


@pytest.mark.slow
def test_a_sealed_phases_archive_has_no_counts_by_document(world, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "pictures_of", lambda standings: [])
    fill_board(world.ner, world.phase, 2)
    publish_phase(world.phase, None)
    world.set_phase(submit="systems")
    write_bundle(world.phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")
    names = {file.name for file in (tmp_path / "archive").rglob("*")}
    assert "resources.csv" in names and not names & {"counts.csv", "recompute.py"}
    assert "The phase was sealed" in (tmp_path / "archive/index.html").read_text(encoding="utf-8")
    assert "Peak memory" in get(board_url(world)) and "memory_mb" in get(board_url(world, "resources.csv"))
