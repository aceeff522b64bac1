import io
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from competitions.domain.gold import load_gold
from competitions.domain.task_import import import_task
from competitions.models import AuditEntry, DownloadRecord, Extension, Role
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from core.models import Job
from leaderboard.domain.references import build
from leaderboard.domain.standings import official_standings, standing_results
from leaderboard.models import ReferenceRow, ReferenceSystem
from scoring.annotations import spans_by_document
from scoring.readers import read_gold
from submissions.domain.interventions import disqualify_run
from submissions.domain.publication import publish_phase, take_back_publication
from submissions.models import Run
from tests.boards import add_runs
from tests.world import GOLD, TASK_TOML, client_of, person, sample, unzipped, work, zipped

PAGE = "/tasks/notes/organize/references/phases/test/"
CLOSED = datetime(2021, 1, 1, tzinfo=UTC)
NOTES = unzipped(GOLD.read_bytes())
# It shares two mentions with the gold, and one document's name.
TRAINING = {
    "nota-3.txt": "Vive en Cádiz con su hermana.\n",
    "nota-3.ann": "T1\tTERRITORIO 8 13\nT2\tFAMILIARES_SUJETO_ASISTENCIA 21 28\n",
}
# The gold again: renamed and saved otherwise, and corrected.
LEAKED = {
    "copy.txt": NOTES["nota-1.txt"].replace(b".\n", b"\r\n"),
    "copy.ann": NOTES["nota-1.ann"],
    "nota-2.txt": NOTES["nota-2.txt"] + b"Fin.",
    "nota-2.ann": NOTES["nota-2.ann"],
}
MORE_TOML = """background = "background.zip"

[[phases]]
slug = "dev"
title = "Development"
gold = "dev.zip"
opens = 2019-01-01T00:00:00

[[downloads]]
title = "Training set"
file = "train.zip"

[[downloads]]
title = "Guidelines"
file = "guidelines.txt"
"""


@pytest.fixture
def client(world):
    files = {
        "train.zip": zipped(TRAINING | LEAKED),
        "dev.zip": zipped({"d.txt": "Nació en León.", "d.ann": "T1\tTERRITORIO 9 13\n"}),
        "background.zip": zipped({"extra.txt": "De Cádiz a León."}),
        "guidelines.txt": b"Mark every name.",
        "task.toml": (TASK_TOML.replace("{slug}", "notes") + MORE_TOML).encode(),
    }
    for name, content in files.items():
        (world.task_file.parent / name).write_bytes(content)
    import_task(world.task_file)
    world.phase.refresh_from_db()
    return client_of(world.organizer)


def add_baseline(client, system="dictionary", training=None):
    """With the boxes as the page ticks them."""
    ticked = client.get(PAGE).context["baseline"]["training"].value()
    return client.post(PAGE, {"system": system, "training": ticked if training is None else training})


def true_positives(world, track=None):
    results = standing_results(track or world.ner, world.phase).filter(run__team=None)
    return [result.measures["entity"]["tp"] for result in results.order_by("pk")]


def actions():
    return list(AuditEntry.objects.order_by("pk").values_list("action", flat=True))


def send_two_runs(world):
    extras = ("T1\tTERRITORIO 3 8\nT2\tTERRITORIO 11 15\n", "T1\tTERRITORIO 3 8\n")
    for team, files, extra in zip(
        (world.team, world.rivals), (unzipped(sample("clean.zip")), NOTES), extras, strict=True
    ):
        world.scored(zipped(files | {"extra.ann": extra}), team=team)


def add_ensemble(client, world, **fields):
    return client.post(PAGE, {"track": world.ner.pk, "method": "vote"} | fields)


def test_one_click_enters_a_baseline_in_every_track_and_it_never_sees_the_gold(world, client):
    form = client.get("/tasks/notes/organize/references/").context["baseline"]
    assert [(it.title, it.is_download) for it in form.sources] == [
        ("Training set", True),
        ("The gold of Development", False),
    ]
    assert add_baseline(client).status_code == 302
    assert Job.objects.get(kind="reference-system").queue == Queue.TRAINING
    assert "Waiting for a training worker" in client.get(PAGE).text
    work()
    assert true_positives(world) == true_positives(world, world.spans) == [2]
    assert official_standings(world.ner, world.phase) == []
    assert [run.warnings for run in Run.objects.all()] == [[], []]
    page = client.get(PAGE).text
    assert "Documents used: 1. Left out as this phase's gold: 2." in page
    assert "0.2222" in page
    assert "hx-trigger" not in page

    assert "already there" in add_baseline(client).text
    add_baseline(client, training=[source.sha256 for source in form.sources])
    work()
    assert true_positives(world) == [2, 3]
    assert {run.name for run in Run.objects.all()} == {"dictionary baseline", "dictionary baseline 2"}


def test_training_data_must_be_among_that_offered(world, client):
    assert "valid choice" in add_baseline(client, training=[world.phase.gold.gold_id]).text
    assert "Choose some training data" in add_baseline(client, training=[]).text
    assert not ReferenceSystem.objects.exists()


def test_a_job_that_runs_twice_at_once_enters_its_runs_once(world, client, monkeypatch):
    add_baseline(client, "rules", training=[])
    system_id, run_in_subprocess = ReferenceSystem.objects.get().pk, build.run_in_subprocess

    def overtaken(*arguments):
        spans = run_in_subprocess(*arguments)
        monkeypatch.undo()
        build.make_system(system_id)
        return spans

    monkeypatch.setattr(build, "run_in_subprocess", overtaken)
    work()
    build.make_system(system_id)
    assert Run.objects.count() == 2


def test_progress_is_shown_and_removal_stops_the_training(world, client, monkeypatch):
    add_baseline(client)
    run_in_subprocess, pages = build.run_in_subprocess, []

    def watched(system, profile, training, texts, report):
        def look(percent):
            report(percent)
            if percent:
                pages.append(client.get(PAGE, headers={"HX-Target": "systems"}).text)
                client.post(reverse("organizer:remove_reference_system", args=["notes", system_id]))

        return run_in_subprocess(system, profile, training, texts, look)

    system_id = ReferenceSystem.objects.get().pk
    monkeypatch.setattr(build, "run_in_subprocess", watched)
    work()
    assert len(pages) == 1
    assert "Working: 20%" in pages[0]
    assert not Run.objects.exists()
    assert not Job.objects.exists()


def test_a_missing_extra_is_shown_and_the_system_can_be_added_again(world, client, tmp_path, monkeypatch):
    pytest.importorskip("pycrfsuite")
    (tmp_path / "pycrfsuite.py").write_text("raise ImportError")
    monkeypatch.syspath_prepend(tmp_path)
    add_baseline(client, "crf")
    work()
    assert "pip install python-crfsuite" in client.get(PAGE).text
    monkeypatch.undo()
    add_baseline(client, "crf")
    work()
    assert len(true_positives(world)) == 1
    assert "Failed" not in client.get(PAGE).text


def test_a_training_process_that_dies_is_shown_as_a_failure(world, client, tmp_path, monkeypatch):
    (tmp_path / "pycrfsuite.py").write_text("import os; os._exit(9)")
    monkeypatch.syspath_prepend(tmp_path)
    add_baseline(client, "crf")
    while Job.objects.filter(queue=Queue.TRAINING, due_at__isnull=False).update(due_at=CLOSED):
        work_off(Queue.TRAINING)
    page = client.get(PAGE).text
    assert "training ended with status 9" in page
    assert "hx-trigger" not in page


def test_an_ensemble_waits_for_the_last_deadline_and_the_queue(world, client):
    world.set_phase(closes=CLOSED)
    assert "at least two teams" in add_ensemble(client, world).text
    world.set_phase(closes=None)
    send_two_runs(world)
    assert "once the phase has closed" in add_ensemble(client, world).text
    world.set_phase(closes=CLOSED)
    Extension.objects.create(team=world.team, phase=world.phase, closes=timezone.now() + timedelta(hours=1))
    assert "once the phase has closed" in add_ensemble(client, world).text
    world.send()
    Extension.objects.all().delete()
    assert "still being scored" in add_ensemble(client, world).text
    work()
    assert "this track has 2" in add_ensemble(client, world, threshold=3).text
    assert not ReferenceSystem.objects.exists()


def test_an_ensemble_gives_a_row_and_a_silver_corpus_even_after_publication(world, client):
    send_two_runs(world)
    world.set_phase(published_at=timezone.now())
    for fields in ({}, {"threshold": 1}):
        add_ensemble(client, world, **fields)
        work()
    assert (true_positives(world), true_positives(world, world.spans)) == ([13, 16], [])

    system = ReferenceSystem.objects.get(name="vote ensemble")
    url = reverse("organizer:silver_corpus", args=["notes", system.pk])
    response = client.get(url)
    content, profile = response.getvalue(), world.task.profile
    assert set(unzipped(content)) == {"extra.txt", "extra.ann", "README.md"}
    assert b"model-labelled" in unzipped(content)["README.md"]
    silver = read_gold(io.BytesIO(content), profile)
    assert spans_by_document(silver.spans, profile) == {"extra": [(3, 8, "TERRITORIO")]}
    assert silver.texts["extra"] == load_gold(world.phase.gold).released_texts["extra"]
    assert "no-store" in response["Cache-Control"]
    assert DownloadRecord.objects.get().user == world.organizer

    advisor = person("advisor")
    Role.objects.create(task=world.task, user=advisor, kind=Role.Kind.ADVISOR)
    removal = reverse("organizer:remove_reference_system", args=["notes", system.pk])
    for user, status in ((None, 302), (world.member, 404), (advisor, 403)):
        other = client_of(user)
        responses = [other.get(url), other.get(PAGE), other.post(removal), other.post(PAGE + "rows/new/")]
        assert {response.status_code for response in responses} == {status}

    client.post(removal)
    assert true_positives(world) == [16]
    assert actions()[-4:] == ["ensemble.added", "ensemble.added", "data.downloaded", "ensemble.removed"]


def test_figures_are_added_changed_and_removed(world, client):
    fields = {"track": world.ner.pk, "name": "<b>2014", "entity-f1": "0.936", "url": "example.org/paper"}
    client.post(PAGE + "rows/new/", fields | {"merged_span-precision": "1", "merged_span-recall": "0.6"})
    row = ReferenceRow.objects.get()
    assert row.url == "https://example.org/paper"
    assert row.measures == {
        "entity": {"precision": None, "recall": None, "f1": 0.936},
        "merged_span": {"precision": 1, "recall": 0.6, "f1": pytest.approx(0.75)},
    }
    assert "&lt;b&gt;2014" in client.get(PAGE).text
    url = f"{PAGE}rows/{row.pk}/"
    assert 'value="0.936"' in client.get(url).text
    client.post(url, fields | {"entity-f1": "0.94"})
    change = AuditEntry.objects.first()
    assert [side["measures"]["entity"]["f1"] for side in (change.before, change.after)] == [0.936, 0.94]
    client.post(url, {"remove": ""})
    assert not ReferenceRow.objects.exists()
    assert actions()[-3:] == ["reference.added", "reference.changed", "reference.removed"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "at least one measure"),
        ({"entity-f1": "93.6"}, "not a percentage"),
        ({"entity-f1": "nan"}, "Enter a number"),
        ({"entity-recall": "0.9"}, "Give F1"),
        ({"entity-f1": "0.9", "url": "javascript:alert(1)"}, "valid URL"),
    ],
)
def test_wrong_figures_are_explained(world, fields, message):
    response = client_of(world.organizer).post(
        PAGE + "rows/new/", {"track": world.ner.pk, "name": "A"} | fields
    )
    assert message in response.text
    assert not ReferenceRow.objects.exists()


def test_the_page_makes_no_query_for_each_row(world, client):
    send_two_runs(world)
    world.set_phase(closes=CLOSED)

    def queries_after(method):
        add_ensemble(client, world, method=method)
        ReferenceRow.objects.create(track=world.ner, phase=world.phase, name=method)
        work()
        client.get(PAGE)
        with CaptureQueriesContext(connection) as captured:
            client.get(PAGE)
        return len(captured)

    assert queries_after("vote") == queries_after("longest") == queries_after("priority")


def test_the_dashboard_counts_no_baseline_among_the_teams_runs(world, client):
    world.scored()
    add_runs(world.ner, world.phase, [(None, "Rules", [[1, 1, 1]])])
    assert client.get("/tasks/notes/organize/").context["totals"]["scored"] == 1


def test_an_ensemble_is_said_to_be_out_of_date_once_other_runs_count(world, client):
    send_two_runs(world)
    publish_phase(world.phase, None)
    add_ensemble(client, world)
    work()
    assert "vote ensemble" in client.get(PAGE).text and "Other runs count now" not in client.get(PAGE).text
    take_back_publication(world.phase, None, "A team cheated")
    disqualify_run(world.rivals.runs.get(), None, "It cheated")
    assert "Other runs count now" in client.get(PAGE).text


def test_modules_in_the_working_directory_do_not_reach_the_training(world, client, tmp_path, monkeypatch):
    for name in ("scoring", "baselines", "random"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    add_baseline(client)
    work()
    assert true_positives(world) == [2]
