"""Error analysis, baselines and ensembles on a task with fragments, attributes and relations."""

import json
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from django.urls import reverse
from django.utils import timezone

from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.models import Role
from leaderboard.domain.references.systems import add_ensemble, baseline_tracks
from submissions.models import Run
from tests.boards import when_made
from tests.world import client_of, work, write_task

MEDICATION = Path(__file__).parents[1] / "data/structure/medication"
TOML = """
format = 1
slug = "{slug}"
title = "Invented medication notes"
profile = "profile.toml"

[[tracks]]
slug = "all"
title = "Spans and relations"
rank_by = "attribute"
also_show = ["relation"]

[[tracks]]
slug = "relations"
title = "Relations"
rank_by = "relation"

[[phases]]
slug = "test"
title = "Test"
gold = "gold.zip"
opens = 2020-01-01T00:00:00
closes = 2090-05-31T23:59:59
results = "live"
"""


@pytest.fixture
def runs(world, tmp_path):
    file = write_task(tmp_path / "medication", "medication", TOML, (MEDICATION / "gold.zip").read_bytes())
    (file.parent / "profile.toml").write_bytes((MEDICATION / "profile.toml").read_bytes())
    task = import_task(file).task
    Role.objects.create(task=task, user=world.organizer)
    return [
        world.scored(
            path.read_bytes(), create_team(task, path.stem, None), task.tracks.first(), task.phases.get()
        )
        for path in sorted((MEDICATION / "runs").iterdir())
    ]


def test_the_errors_add_up_to_the_score(world, runs):
    client, url = client_of(world.organizer), reverse("run_analysis", args=["medication", runs[1].pk])
    rows = json.loads(when_made(client, url + "?format=json").getvalue())["rows"]
    kinds, scored = Counter(row["kind"] for row in rows), runs[1].results.get().measures
    paired = kinds["reversed-relation"] + kinds["mistyped-relation"]
    assert kinds["spurious-relation"] + paired == scored["relation"]["fp"]
    assert kinds["missed-relation"] + paired == scored["relation"]["fn"]
    assert kinds["wrong-attribute"] == scored["entity"]["tp"] - scored["attribute"]["tp"] > 0
    assert any(" … " in (row["gold_text"] or "") and "; " in row["gold_fragments"] for row in rows)

    page = client.get(url + "?kind=wrong-attribute").text
    assert "<code>attribute</code> 163 FP, 184 FN" in page
    assert "NEGATION=TRUE" in page
    assert "reads its file differently" not in page
    board = reverse("board_analysis", args=["medication", "all", "test"])
    missed = json.loads(when_made(client, board + "?format=json").getvalue())["rows"]
    assert {"DOSE-DRUG", "PROBLEM"} <= {row["gold_label"] for row in missed}


def test_an_ensemble_keeps_relations_and_a_baseline_needs_spans_to_count(runs):
    track, phase, now = runs[0].track, runs[0].phase, timezone.now()
    assert baseline_tracks(phase) == [track]
    phase.closes = now - timedelta(days=1)
    phase.save()
    add_ensemble(track, phase, "vote", 1, None, now)
    work()
    merged = Run.objects.get(kind=Run.Kind.ENSEMBLE).results.get().measures
    assert merged["relation"]["tp"] > max(run.results.get().measures["relation"]["tp"] for run in runs)
