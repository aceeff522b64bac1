"""Tasks beyond flat spans, from the teams' uploads to the paper kit and the archive's recomputation."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from competitions.domain.task_import import import_task
from competitions.domain.teams import add_member, create_team
from competitions.models import Role
from leaderboard.domain.paper import report
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.models import Bundle
from scoring.findings import Refused
from submissions.domain.publication import publish_phase
from submissions.domain.verification import verify_task
from tests.api_calls import api_of
from tests.boards import body, when_made
from tests.organizing import Desk, upload
from tests.pages import words
from tests.world import client_of, person, unzipped, work, zipped

pytestmark = pytest.mark.slow

MEDICATION = Path(__file__).parents[1] / "data" / "structure" / "medication"
TASK = """\
format = 1
slug = "task"
title = "A task"
profile = "{profile}"
significance = {{ shuffles = 199 }}

[[phases]]
slug = "test"
title = "Test"
opens = 2020-01-01T00:00:00
results = "live"
"""


def host(folder, tmp_path, profile, files, tracks, runs):
    """Import a task with tracks {slug: (measure, figure)}, and have a team upload each run to them all."""
    shutil.copytree(folder, tmp_path / "task")
    toml = TASK.format(profile=profile) + "".join(f'{key} = "{name}"\n' for key, name in files.items())
    for slug, (measure, figure) in tracks.items():
        toml += (
            f'[[tracks]]\nslug = "{slug}"\ntitle = "{slug}"\nrank_by = "{measure}"\nrank_on = "{figure}"\n'
        )
    (tmp_path / "task/task.toml").write_text(toml)
    task = import_task(tmp_path / "task/task.toml", accept_gold_faults=True).task
    Role.objects.create(task=task, user=person("organizer"))
    for name in runs:
        member = person(team := name.partition(".")[0])
        add_member(create_team(task, team, None), member, None)
        file = SimpleUploadedFile(name, (folder / "runs" / name).read_bytes())
        sent = {"file": file, "tracks": list(tracks), "phase": "test", "key": name}
        assert client_of(member).post("/tasks/task/submit/", sent).status_code == 302
    work()
    return task


def check(task, tmp_path, expected):
    """`expected` has each track's teams and their figures, best first."""
    phase, public = task.phases.get(), client_of(None)
    publish_phase(phase, None)
    for kind in Bundle.Kind:
        write_bundle(phase, kind, tmp_path / kind)
    for track in task.tracks.all():
        name, figures = track.rank_on, expected[track.slug]
        wanted = [(team, pytest.approx(value, abs=1e-6)) for team, value in figures.items()]
        query, board = f"?track={track.slug}&phase=test", f"/tasks/task/leaderboard/{track.slug}/test/"
        rows = public.get(f"/api/v1/tasks/task/leaderboard{query}").json()["rows"]
        assert [(row["team"], row[name]) for row in rows] == wanted
        tests = when_made(public, f"/api/v1/tasks/task/significance{query}").json()
        assert [(run["name"], run[name]) for run in tests["runs"]] == wanted
        assert 0 < tests["pairs"][0][f"p_{name}"] <= 1 and len(tests["runs"][0][f"{name}_interval"]) == 2
        with (tmp_path / f"kit/tables/{track.slug}/ranking.csv").open() as table:
            assert [(row["team"], float(row[name])) for row in csv.DictReader(table)] == wanted

        team, best = next(iter(figures.items()))
        run = track.runs.get(team__name=team)
        member = run.team.memberships.get().user
        answer = api_of(member).get(f"/api/v1/runs/{run.pk}").json()
        assert answer["measures"][track.rank_by][name] == pytest.approx(best, abs=1e-6)
        for url in (run.get_absolute_url(), "/tasks/task/runs/", f"/tasks/task/teams/{run.team_id}/"):
            assert f"{best:.4f}" in words(client_of(member).get(url)), url
        assert "Significance of" in body(public.get(board + "significance/"))
        for page in ("", "head-to-head/", "pictures/"):
            assert f"{best:.4f}" in body(public.get(board + page)), page
        assert f"{best:.4f}" in (tmp_path / f"kit/tables/{track.slug}/ranking.tex").read_text()

    # Without the site's own folder among its paths, as on a reader's machine.
    script = "import runpy, sys; sys.path = ['.', *(p for p in sys.path if 'python3' in p)]; "
    script += "runpy.run_path('recompute.py', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "archive", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not verify_task(task).differences
    return (tmp_path / "kit/methods.md").read_text()


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a kit's time, so only one track of the medication notes is drawn."""
    draw = report.pictures_of
    monkeypatch.setattr(report, "pictures_of", lambda it: draw(it) if it.board.track.slug == "labels" else [])


def official(shared_data, folder, measure, figure="f1"):
    """Each run's figure in the folder's expected.json, best first."""
    figures = {}
    for case in json.loads((shared_data / "structure/expected.json").read_text()):
        if case["run"].startswith(f"{folder}/runs/") and (found := case["measures"].get(measure)):
            value = found.get(figure) or 2 * found["tp"] / (2 * found["tp"] + found["fp"] + found["fn"])
            figures[Path(case["run"]).name] = value
    return dict(sorted(figures.items(), key=lambda item: -item[1]))


def test_the_medication_notes(db, tmp_path, undrawn):
    tracks = {
        "labels": ("attribute", "label_macro_f1"),
        "pooled": ("entity+relation", "f5"),
        "documents": ("overlap_relation", "document_mean_f1"),
    }
    task = host(
        MEDICATION, tmp_path, "profile.toml", {"gold": "gold.zip"}, tracks, ["seeded-1.zip", "seeded-2.zip"]
    )
    expected = {
        "labels": {"seeded-1": 0.919643, "seeded-2": 0.772876},
        "pooled": {"seeded-1": 0.875421, "seeded-2": 0.750738},
        "documents": {"seeded-1": 0.83137, "seeded-2": 0.716929},
    }
    methods = check(task, tmp_path, expected)
    assert "mean F1 of the labels" in methods and "F5" in methods and "acro" not in methods
    assert "F1 by label (attribute)" in (tmp_path / "kit/figures/labels/f1.svg").read_text()


def test_a_correction_of_attributes_and_relations_is_previewed_by_the_tracks_figure(db, tmp_path):
    tracks = {"main": ("entity+relation", "f5")}
    task = host(MEDICATION, tmp_path, "profile.toml", {"gold": "gold.zip"}, tracks, ["seeded-1.zip"])
    gold = unzipped((MEDICATION / "gold.zip").read_bytes())
    name = next(name for name, lines in gold.items() if b"\nA1\t" in lines and b"\nR1\t" in lines)
    gold[name] = re.sub(rb"(?m)^[AR]1\t.*\n?", b"", gold[name])
    desk = Desk(task, task.roles.get().user)
    desk.do("gold", "test", gold=upload(zipped(gold)), reason="Two slips")
    work()
    page = words(desk.get("correction", task.corrections.get().pk))
    assert "(entity+relation, F5)" in page and "0.8754" in page
    assert (
        "With other codes, attributes or fragments: 1." in page and "Relations added: 0. Removed: 1." in page
    )


def test_a_reference_row_quotes_the_tracks_figure(db, tmp_path):
    tracks = {"main": ("relation", "label_macro_f1")}
    task = host(MEDICATION, tmp_path, "profile.toml", {"gold": "gold.zip"}, tracks, ["seeded-1.zip"])
    organizer, url = (
        client_of(task.roles.get().user),
        reverse("organizer:new_reference_row", args=["task", "test"]),
    )
    row = {"track": task.tracks.get().pk, "name": "Last year", "relation-f1": "0.7"}
    assert "ranks on F1 by label, so give it" in organizer.post(url, row).text
    assert organizer.post(url, row | {"relation-label_macro_f1": "0.65"}).status_code == 302
    rows = client_of(None).get("/tasks/task/leaderboard/main/test/ranking.json").json()["rows"]
    assert [(it["team"], round(it["label_macro_f1"], 5)) for it in rows] == [
        ("seeded-1", 0.79495),
        ("Last year", 0.65),
    ]


def test_a_run_without_relations_is_held_back_from_a_track_that_ranks_them(db, tmp_path):
    task = host(
        MEDICATION,
        tmp_path,
        "profile.toml",
        {"gold": "gold.zip"},
        {"main": ("relation", "f1")},
        ["seeded-1.zip"],
    )
    files = unzipped((MEDICATION / "runs/seeded-1.zip").read_bytes())
    spans = zipped({name: re.sub(rb"(?m)^[R*].*\n?", b"", lines) for name, lines in files.items()})
    member = client_of(task.memberships.get().user)
    sent = member.post("/tasks/task/submit/", {"file": upload(spans), "tracks": ["main"], "phase": "test"})
    work()
    assert "no relation at all" in words(member.get(sent.url))


@pytest.mark.parametrize(
    ("figure", "said"), [("map", "has no figure “map”"), ("f", "There is no figure “f”")]
)
def test_a_figure_that_the_measure_lacks_is_refused(db, tmp_path, figure, said):
    with pytest.raises(Refused, match=said):
        host(MEDICATION, tmp_path, "profile.toml", {"gold": "gold.zip"}, {"main": ("entity", figure)}, [])


@pytest.mark.parametrize(
    ("folder", "profile", "files", "measure", "figure"),
    [
        ("germeval", "profile.toml", {"gold": "NER-de-test.tsv.gz"}, "entity", "f1"),
        ("cdr", "profile.toml", {"gold": "CDR_sample.gold.PubTator"}, "concept_relation", "f1"),
        ("codiesp", "coding.toml", {"gold": "devD.tsv", "texts": "texts.zip"}, "concept", "map"),
    ],
)
def test_a_public_task(db, shared_data, tmp_path, undrawn, folder, profile, files, measure, figure):
    figures = official(shared_data, folder, measure, figure)
    task = host(
        shared_data / "structure" / folder, tmp_path, profile, files, {"main": (measure, figure)}, figures
    )
    methods = check(task, tmp_path, {"main": {it.partition(".")[0]: value for it, value in figures.items()}})
    counts = task.tracks.get().runs.first().results.get().measures[measure]
    in_gold, kind = (
        counts["tp"] + counts["fn"],
        {"germeval": "spans", "cdr": "relations"}.get(folder, "codes"),
    )
    with (tmp_path / "kit/tables/corpus.csv").open() as table:
        assert [*csv.DictReader(table)][-1][kind] == str(in_gold) and f"{in_gold:,} gold {kind}" in methods
