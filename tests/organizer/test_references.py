import io
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from baselines import SYSTEMS
from competitions.domain.gold import files_of, load_gold
from competitions.domain.task_import import import_task
from competitions.jobs import prepare_task
from competitions.models import AuditEntry, DownloadRecord, Extension, Role
from core.files import store
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from core.models import Job
from leaderboard.domain.references import build
from leaderboard.domain.standings import official_standings, standing_results
from leaderboard.models import ReferenceRow, ReferenceSystem
from scoring.annotations import spans_by_document
from scoring.readers import read_gold
from submissions.domain.corrections.replacement import replace_gold
from submissions.domain.corrections.switch import request_switch
from submissions.domain.interventions import disqualify_run
from submissions.domain.publication import publish_phase, take_back_publication
from submissions.models import Run
from tests.boards import add_runs
from tests.world import GOLD, TASK_TOML, client_of, person, sample, unzipped, work, zipped

PAGE = "/tasks/notes/organize/references/phases/test/"
CLOSED = datetime(2021, 1, 1, tzinfo=UTC)
# Each test that builds a baseline starts its training process.
pytestmark = pytest.mark.service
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
exposes = ["test"]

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
    prepare_task(world.task.pk)
    world.phase.refresh_from_db()
    return client_of(world.organizer)


def add_baseline(client, system="dictionary", training=None):
    """With the boxes as the page ticks them."""
    ticked = client.get(PAGE).context["baseline"]["training"].value()
    return client.post(PAGE, {"system": system, "training": ticked if training is None else training})


def true_positives(world, track=None):
    world.phase.refresh_from_db()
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
    assert "notes-test-ner-vote-ensemble-silver.zip" in response["Content-Disposition"]
    assert "no-store" in response["Cache-Control"]
    assert DownloadRecord.objects.get().user == world.organizer

    advisor = person("advisor")
    Role.objects.create(task=world.task, user=advisor, kind=Role.Kind.ADVISOR)
    removal = reverse("organizer:remove_reference_system", args=["notes", system.pk])
    for user, status in ((None, 302), (world.member, 404), (advisor, 403)):
        other = client_of(user)
        responses = [other.get(url), other.get(PAGE), other.post(removal), other.post(PAGE + "rows/new/")]
        assert {response.status_code for response in responses} == {status}

    assert "Remove vote ensemble?" in client.get(removal).text
    assert true_positives(world) == [13, 16]
    client.post(removal)
    assert true_positives(world) == [16]
    assert actions()[-4:] == ["ensemble.added", "ensemble.added", "data.downloaded", "ensemble.removed"]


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


@pytest.mark.slow
def test_every_system_is_one_click(world, client):
    page = client.get(PAGE).text
    for name in SYSTEMS:
        assert f'name="system" value="{name}">' in page
        add_baseline(client, name)
    work()
    assert len(true_positives(world)) == len(SYSTEMS)


def test_a_vote_on_a_track_that_ignores_labels_needs_none_to_agree(world, client):
    for team, label in ((world.team, "PAIS"), (world.rivals, "CALLE")):
        relabelled = {
            name: re.sub(rb"\t\w+ (?=\d+ \d+\t)", f"\t{label} ".encode(), it) for name, it in NOTES.items()
        }
        for track in (world.ner, world.spans):
            world.scored(zipped(relabelled), team=team, track=track, force=True)
    world.set_phase(closes=CLOSED)
    for track in (world.ner, world.spans):
        add_ensemble(client, world, track=track.pk)
    work()
    found = [
        standing_results(it, world.phase).get(run__team=None).measures for it in (world.ner, world.spans)
    ]
    assert [measures["binary_entity"]["tp"] for measures in found] == [0, 16]


def correct(phase, files):
    """Switch to new gold, and give the correction's page."""
    phase.refresh_from_db()
    gold = replace(files_of(phase.gold), gold=store(io.BytesIO(zipped(files))).pk)
    if correction := replace_gold(phase, gold, None, "A slip"):
        work()
        assert request_switch(correction, None)
        return reverse("organizer:correction", args=["notes", correction.pk])
    return PAGE


def rebuild(client):
    url = reverse("organizer:rebuild_reference_system", args=["notes", ReferenceSystem.objects.get().pk])
    assert url in client.get(PAGE).text
    response = client.post(url)
    work()
    return response


def test_a_correction_of_texts_offers_to_rebuild_a_baseline_and_one_of_spans_does_not(world, client):
    add_baseline(client)
    work()
    assert "Rebuild" not in client.get(correct(world.phase, NOTES | {"nota-1.ann": ""})).text
    page = correct(world.phase, NOTES | {"new.txt": "En Cádiz.", "new.ann": "T1\tTERRITORIO 3 8\n"})
    assert "Baselines and ensembles to rebuild" in client.get(page).text
    assert true_positives(world) == [2]
    rebuild(client)
    assert true_positives(world) == true_positives(world, world.spans) == [3]
    assert "Rebuild" not in client.get(page).text + client.get(PAGE).text


def test_a_baseline_is_rebuilt_on_the_corrected_gold_of_the_phase_that_it_trained_on(world, client):
    dev = world.task.phases.get(slug="dev")
    add_baseline(client, training=[dev.gold.gold_id])
    work()
    assert true_positives(world) == [1]
    world.task.downloads.all().delete()
    correct(dev, TRAINING)
    assert "trained on has been corrected" in client.get(PAGE).text
    rebuild(client)
    assert true_positives(world) == [2]
    assert "Rebuild" not in client.get(PAGE).text


def test_a_rebuild_that_cannot_be_done_keeps_the_system(world, client):
    add_baseline(client)
    work()
    correct(world.phase, NOTES | {"new.txt": "En Cádiz.", "new.ann": ""})
    world.task.downloads.all().delete()
    assert "can no longer be trained on" in rebuild(client).text
    assert true_positives(world) == [2]


def test_a_priority_ensemble_is_rebuilt_once_a_correction_turns_the_ranks(world, client):
    send_two_runs(world)
    world.set_phase(closes=CLOSED)
    add_ensemble(client, world, method="priority")
    work()
    before = ReferenceSystem.objects.get().recipe["runs"]
    ours = {name: it for name, it in unzipped(sample("clean.zip")).items() if name.endswith(".ann")}
    assert "rank in another order" in client.get(correct(world.phase, NOTES | ours)).text
    rebuild(client)
    assert ReferenceSystem.objects.get().recipe["runs"] == before[::-1]
    assert len(true_positives(world)) == 1


def test_a_sealed_phase_has_no_silver_corpus_and_shows_its_output_to_organizers_alone(world, client):
    send_two_runs(world)
    world.set_phase(closes=CLOSED, submit="systems", published_at=timezone.now())
    add_ensemble(client, world)
    work()
    system = ReferenceSystem.objects.get()
    assert (system.silver, true_positives(world)) == (None, [13])
    advisor = person("advisor")
    Role.objects.create(task=world.task, user=advisor, kind=Role.Kind.ADVISOR)
    file = reverse("run_file", args=["notes", system.runs.get().pk])
    statuses = [client_of(user).get(file).status_code for user in (world.organizer, advisor, world.member)]
    assert statuses == [200, 404, 404]
