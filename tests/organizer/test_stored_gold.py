"""Gold that earlier readers took may be in force, though today's refuse it or read other texts from it."""

import io
import json
from hashlib import sha256

import pytest
from django.db.models import QuerySet
from django.utils import timezone

from competitions.domain import gold, training_data
from competitions.domain.rereading import digests_of
from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.models import GoldVersion, Phase, Prepared, Role, Team
from core.errors import Denied
from core.files import store
from leaderboard.domain.paper.archive import archive_files
from leaderboard.domain.paper.kit import build_kit
from scoring.readers.formats import conll_columns
from submissions.domain.publication import publish_phase
from submissions.domain.verification import verify_task
from submissions.models import Result, Run, StoredDocuments
from tests.organizing import Desk, gold_with, upload
from tests.pages import words
from tests.world import GOLD, TASK_TOML, client_of, unzipped, work, write_task, zipped

NESTED = b"1\tAna\tB-PAIS\tO\n2\tvive\tO\tO\n3\tLugo\tB-CALLE\tB-PAIS\n"
FILES = unzipped(GOLD.read_bytes())


def upgrade(stored_files=None):
    """Make the gold one that earlier readers audited. With `stored_files`, they read it from those."""
    changes = {"gold": store(io.BytesIO(stored_files))} if stored_files else {}
    QuerySet(GoldVersion).update(reader_version=1, **changes)
    Prepared.objects.all().delete()
    gold._load.cache_clear()


def dashboard(desk):
    desk.get("dashboard")
    work()
    return words(desk.get("dashboard"))


def switch(desk):
    work()
    correction = desk.task.corrections.get()
    assert desk.get("correction", correction.pk).status_code == 200
    desk.do("switch", correction.pk)
    Run.objects.filter(state=Run.State.QUEUED).update(due_at=timezone.now())
    work()


@pytest.mark.parametrize(
    "stored",
    [
        FILES | {"copy.pubtator": "nota-1|t|Other\nnota-1\t0\t5\tOther\tPAIS\n"},
        FILES | {"nota-1.txt": FILES["nota-1.txt"] + b" More."},
    ],
    ids=["refused", "other texts"],
)
def test_runs_wait_until_the_gold_is_uploaded_again(world, stored):
    desk, earlier = Desk(world.task, world.organizer), world.scored()
    upgrade(zipped(stored))
    waiting = world.scored()
    assert (waiting.state, waiting.attempts, waiting.slot) == (Run.State.QUEUED, 0, 2)
    assert "New runs wait" in dashboard(desk)

    # These files give the fingerprint that was stored, and must still take the others' place.
    desk.do("gold", "test", gold=upload(GOLD.read_bytes()), reason="Mended")
    switch(desk)
    assert [run.results.latest("pk").measures["entity"]["tp"] for run in (earlier, waiting)] == [13, 13]
    assert "This release" not in dashboard(desk)


def test_gold_that_reads_as_before_is_left_alone(world):
    desk = Desk(world.task, world.organizer)
    upgrade()
    assert world.scored().state == Run.State.SCORED
    assert "This release" not in dashboard(desk)


def test_other_spans_in_the_same_texts_are_told_and_hold_no_run(world):
    upgrade(gold_with(nota_1=""))
    assert world.scored().state == Run.State.SCORED
    assert "reads the gold of Test differently" in dashboard(Desk(world.task, world.organizer))


def test_published_gold_that_cannot_be_read_takes_no_more_runs(world):
    assert publish_phase(world.phase, world.organizer, "It is time.")
    upgrade(b"No gold")
    assert "takes no post-evaluation runs" in dashboard(Desk(world.task, world.organizer))
    with pytest.raises(Denied, match="can no longer be read"):
        world.send(phase=Phase.objects.get(follows=world.phase))


def test_a_run_that_came_before_published_gold_was_found_unreadable_is_kept_and_told_why(world):
    assert publish_phase(world.phase, world.organizer, "It is time.")
    run = world.send(phase=Phase.objects.get(follows=world.phase))
    upgrade(b"No gold")
    work()

    run.refresh_from_db()
    assert (run.state, run.slot, run.attempts) == (Run.State.FAILED, None, 1)
    member = client_of(world.member)
    assert "The gold of this phase can no longer be read" in words(member.get(run.get_absolute_url()))
    assert sha256(member.get(f"{run.get_absolute_url()}file/").getvalue()).hexdigest() == run.sha256


def test_results_stand_until_a_correction_chooses_the_column_of_tags(world, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(conll_columns, "_refuse_second_column", lambda *arguments: None)
        task = import_task(write_task(tmp_path / "nested", "nested", TASK_TOML, NESTED)).task
        board = {
            "team": create_team(task, "A", None),
            "track": task.tracks.first(),
            "phase": task.phases.get(),
        }
        run = world.scored(NESTED, **board)
    upgrade()
    Role.objects.create(task=task, user=world.organizer)
    desk = Desk(task, world.organizer)

    assert "[conll]" in str(vars(verify_task(task)))
    assert "[conll]" in dashboard(desk)
    for page in ("setup", "checklist", "runs"):
        assert desk.get(page).status_code == 200
    desk.do("profile", source='extends = "meddocan"\n[conll]\ntags = 3', reason="Score the outer names")
    switch(desk)

    assert [each.measures["entity"]["tp"] for each in run.results.order_by("pk")] == [1, 2]
    assert not verify_task(task).differences


def test_a_worker_reads_the_downloads_that_a_baseline_can_train_on(world, monkeypatch):
    training = zipped({"t.txt": "De Cádiz.", "t.ann": "T1\tTERRITORIO 3 8\n"})
    world.task.downloads.create(title="Train", file=store(training), filename="train.zip")
    desk = Desk(world.task, world.organizer)
    with monkeypatch.context() as patch:
        patch.delattr(training_data, "read_gold")
        assert "A worker is still reading" in words(desk.get("phase_references", "test"))
        assert desk.post("phase_references", "test", system="rules").status_code == 503
    work()
    monkeypatch.delattr(training_data, "read_gold")
    assert "Train (documents: 1)" in words(desk.get("phase_references", "test"))


def test_a_worker_adds_the_digests_that_an_earlier_audit_lacks(world, monkeypatch):
    version = world.phase.gold
    digests = version.audit.pop("digests")
    version.save(update_fields=["audit"])
    with monkeypatch.context() as patch, pytest.raises(Denied, match="A worker is still reading"):
        patch.delattr(gold, "_load")
        digests_of(version)
    work()
    assert digests_of(version) == digests


def publish_and_upgrade(world, stored, unit="document"):
    world.scored(name="Tuned on nota-1")
    world.scored(team=world.rivals, name="crf")
    Team.objects.filter(pk=world.rivals.pk).update(name="Fans of nota-2")
    world.set_phase(unit=unit)
    assert publish_phase(world.phase, world.organizer, "It is time.")
    upgrade(stored)
    QuerySet(Result).update(reads_differently=None, reader_version=1)
    StoredDocuments.objects.all().delete()
    return Phase.objects.get(pk=world.phase.pk)


@pytest.mark.parametrize(
    "stored",
    [zipped(FILES | {"copy.pubtator": "nota-1|t|Other\nnota-1\t0\t5\tOther\tPAIS\n"}), gold_with(nota_1="")],
    ids=["refused", "other spans"],
)
def test_the_archive_of_gold_that_reads_no_more_withholds_what_could_quote_it(world, stored):
    files = dict(archive_files(publish_and_upgrade(world, stored)))
    track = json.loads(files["tracks/ner/track.json"])
    assert [(run["team"], run["name"]) for run in track["runs"]] == [
        (world.team.name, "[…]"),
        ("Fans of […]", "crf"),
    ]
    assert [row["rank"] for row in track["ranking"]] == [1, 1] and track["tested"]
    assert "left out whole" in files["README.md"]
    assert not any("nota-" in text for text in files.values() if isinstance(text, str))


def test_gold_without_names_to_find_gives_its_kit_and_no_archive(world):
    phase = publish_and_upgrade(world, b"No gold")
    assert "Tuned on nota-1" in "".join(dict(build_kit(phase)[0])["tables/ner/all-runs.csv"])
    with pytest.raises(Denied, match="cannot keep its documents' names out"):
        dict(archive_files(phase))


def test_statistics_by_patient_name_the_gold_that_cannot_be_read(world):
    phase = publish_and_upgrade(world, b"No gold", unit="patient")
    with pytest.raises(Denied, match="cannot read the gold of Test, which statistics by patient"):
        build_kit(phase)
