import json
from dataclasses import replace

import pytest
from django.core import mail
from django.core.files.storage import default_storage

from competitions.domain import gold
from competitions.domain.access import viewer_of
from competitions.domain.task_import import import_task
from competitions.domain.task_setup import save_agreement
from core.files import StorageUnavailable, storage_name
from core.jobs.leases import claim, due_in
from submissions.domain import worker
from submissions.domain.findings import shown_findings
from submissions.domain.verification import verify_task
from submissions.domain.visibility import visible_results
from submissions.domain.worker import MAX_ATTEMPTS, score_run
from submissions.models import Result, Run
from tests.boards import counts_of
from tests.organizing import gold_like_the_clean_run
from tests.world import TASK_TOML, sample, unzipped, work, write_task, zipped


def try_again(run):
    Run.objects.filter(pk=run.pk, due_at__isnull=False).update(due_at=due_in())
    work()
    run.refresh_from_db()


def test_a_result_holds_every_measure_by_document(world):
    result = world.scored("clean.zip").results.get()

    assert [result.measures["entity"][name] for name in ("tp", "fp", "fn")] == [13, 2, 3]
    assert set(result.measures) == set(world.task.profile.measures)
    by_document = counts_of(result.run)
    assert by_document.shape == (4, 3)
    assert by_document.sum(axis=0).tolist() == [13, 2, 3]
    assert result.signature == world.phase.gold.signature


def test_scoring_twice_changes_nothing(world):
    run = world.scored()
    before = list(Run.objects.values()), list(Result.objects.values_list("pk", "created_at"))

    score_run(str(run.pk))

    assert (list(Run.objects.values()), list(Result.objects.values_list("pk", "created_at"))) == before


def test_a_result_cannot_be_changed(world):
    result = world.scored().results.get()

    for change in (result.save, result.delete, Result.objects.all().delete, Result.objects.all().update):
        with pytest.raises(TypeError):
            change()


def test_a_broken_file_names_its_line_and_frees_its_slot(world):
    run = world.scored("no-offsets.zip")

    assert (run.state, run.slot) == ("refused", None)
    assert [(error["code"], error["file"], error["line"]) for error in run.errors] == [
        ("malformed", "nota-1.ann", 7)
    ]
    assert "nota-1.ann:7" in mail.outbox[-1].body
    assert world.send().slot == 1


def test_a_check_has_findings_and_no_score(world):
    run = world.scored("unknown-label.zip", check_only=True)

    assert (run.state, run.slot, run.warnings[0]["code"]) == ("checked", None, "unknown-label")
    assert not Result.objects.exists()


def test_each_track_reads_its_own_folder(world):
    files = unzipped(sample("clean.zip"))
    both = {f"subtask1/{name}": content for name, content in files.items()}
    both |= {f"subtask2/{name}": b"" for name in files}

    found = [
        world.scored(zipped(both), track=track, force=True).results.get() for track in world.task.tracks.all()
    ]

    assert [result.measures["entity"]["tp"] for result in found] == [13, 0]


def test_findings_with_a_nul_can_be_stored(world):
    files = unzipped(sample("clean.zip"))
    rows = [{"document": name[:-4], "spans": []} for name in files]
    rows[0]["spans"] = [{"start": 0, "end": 3, "label": "A\0\ud800", "text": "Pac"}]

    run = world.scored("\n".join(map(json.dumps, rows)).encode())

    assert (run.state, run.warnings[0]["code"]) == ("scored", "unknown-label")


def test_findings_quote_the_texts_only_to_those_who_signed(world):
    run = world.scored("wrong-mention.zip")
    assert "aci" in json.dumps(shown_findings(run.warnings, viewer_of(world.task, world.member)))

    save_agreement(world.task, "Keep the notes to yourself.", None)

    assert "aci" not in json.dumps(shown_findings(run.warnings, viewer_of(world.task, world.member)))


def test_a_held_run_is_left_alone_until_its_lease_ends(world):
    run = world.send()
    with claim(Run.objects.filter(pk=run.pk), state="scoring") as stalled:
        work()
        assert not Result.objects.exists()

        try_again(run)

        assert run.state == "scored"
        assert not stalled.finish(state="refused", slot=None)


def test_a_run_that_keeps_killing_its_worker_fails_and_frees_its_slot(world):
    run = world.send()
    for _ in range(MAX_ATTEMPTS):
        with claim(Run.objects.filter(pk=run.pk), state="scoring"):
            Run.objects.update(due_at=due_in())

    try_again(run)

    assert (run.state, run.slot) == ("failed", None)
    assert [world.organizer.email] in [message.to for message in mail.outbox]


def test_a_damaged_upload_is_our_failure_and_is_never_scored(world):
    run = world.send(zipped(unzipped(sample("clean.zip")) | {"README": "bytes that no other test stores"}))
    with default_storage.open(storage_name(run.file_id), "wb") as stored:
        stored.write(sample("reversed.zip"))

    for _ in range(MAX_ATTEMPTS + 1):
        try_again(run)

    assert run.state == "failed"
    assert "no longer has that hash" in run.failure


def test_an_outage_of_any_length_fails_no_run(world, monkeypatch):
    def unavailable(*_):
        raise StorageUnavailable

    run = world.send()
    with monkeypatch.context() as patch:
        patch.setattr(worker, "read_upload", unavailable)
        for _ in range(MAX_ATTEMPTS * 2):
            try_again(run)
        assert (run.state, run.slot) == ("queued", 1)

    try_again(run)
    assert run.state == "scored"


def test_a_fault_in_the_gold_is_never_told_to_the_team(world, settings):
    run = world.send()
    gold._load.cache_clear()
    settings.LIMITS = replace(settings.LIMITS, files=5)

    for _ in range(MAX_ATTEMPTS + 1):
        try_again(run)

    assert [error["code"] for error in run.errors] == ["scoring-failed"]


def test_a_run_without_any_span_is_suspect(world):
    run = world.scored(zipped(dict.fromkeys(unzipped(sample("clean.zip")), "")))

    assert run.is_suspect and run.slot is None and run.warnings[0]["code"] == "no-spans"


def test_a_run_without_any_code_is_suspect_only_where_codes_rank(world):
    folder = world.task_file.parent
    (folder / "own.toml").write_text('extends = "meddocan"\n[codes]\n')
    toml = TASK_TOML.replace('"meddocan"', '"own.toml"').replace('rank_by = "entity"', 'rank_by = "link"')
    import_task(write_task(folder, toml=toml))

    assert [world.scored(track=track).is_suspect for track in world.task.tracks.all()] == [True, False]


def test_each_track_is_scored_against_its_own_gold(world):
    folder = world.task_file.parent
    (folder / "own.zip").write_bytes(gold_like_the_clean_run())
    import_task(write_task(folder, toml=TASK_TOML + '[phases.tracks.spans]\ngold = "own.zip"\n'))

    runs = [world.scored(track=track) for track in (world.ner, world.spans)]

    results = visible_results(viewer_of(world.task, world.member), runs)
    assert [results[run.pk].measures["entity"]["tp"] for run in runs] == [13, 15]
    assert not verify_task(world.task).differences
