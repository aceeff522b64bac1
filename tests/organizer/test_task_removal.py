import json

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from cli.main import main
from competitions.domain.task_import import import_task
from competitions.domain.task_removal import delete_task
from competitions.domain.task_setup import remove
from competitions.models import Task
from core.errors import Denied
from core.files import storage_name
from core.models import Job, StoredFile
from operations.domain.backups import back_up
from scoring.findings import Refused
from submissions.domain import intake
from submissions.domain.publication import publish_phase
from submissions.domain.verification import verify_task
from submissions.models import PartialUpload
from tests.api_calls import api_of, refusal_of, submit
from tests.organizing import gold_like_the_clean_run, upload
from tests.pages import hidden_fields
from tests.world import client_of, is_in_storage, unzipped, work, write_task


def delete(*arguments):
    return CliRunner().invoke(main, ["task", "delete", *arguments])


def rows_of_tasks():
    names = ("competitions", "submissions", "leaderboard")
    models = [model for name in names for model in apps.get_app_config(name).get_models()]
    return {model.__name__: model._base_manager.count() for model in models}


def test_an_organizer_deletes_a_task_without_runs_by_its_name(world, desk):
    client_of(world.member).get("/tasks/notes/phases/test/texts/").getvalue()
    desk.edit("add_download", title="Guide", upload=upload("A guide", "guide.txt"))
    desk.edit("download", world.task.downloads.get().pk, upload=upload("Another guide", "guide.txt"))
    files = list(StoredFile.objects.values_list("pk", flat=True))
    assert "not this task" in desk.post("delete_task", slug="note").text
    assert "Invented notes is deleted" in desk.client.get(desk.do("delete_task", slug="notes").url).text
    assert not any(rows_of_tasks().values())
    assert len(files) == 5 and not any(default_storage.exists(storage_name(sha256)) for sha256 in files)


def test_a_task_with_runs_is_archived_and_brought_back(world, desk):
    world.scored()
    assert "only the operator" in desk.post("delete_task", slug="notes").text
    desk.do("archive_task")
    with pytest.raises(Denied, match="archived"):
        world.send()
    assert client_of(None).get("/tasks/notes/leaderboard/ner/test/").status_code == 200
    desk.do("restore_task")
    assert world.scored().state == "scored"


def test_the_operator_deletes_any_task_and_leaves_what_another_uses(world, desk, tmp_path):
    before = rows_of_tasks()
    other = import_task(write_task(tmp_path / "other", "other")).task
    of_other = {name: count - before[name] for name, count in rows_of_tasks().items()}
    texts = desk.client.get("/tasks/notes/phases/test/texts/").getvalue()
    other.roles.create(user=world.organizer)
    desk.client.get("/tasks/other/phases/test/texts/").getvalue()
    world.scored()
    desk.do("track_gold", "test", "ner", gold=upload(gold_like_the_clean_run()), reason="Errors")
    desk.do("switch", world.task.corrections.get().pk)
    work()
    world.send()
    publish_phase(world.phase, None)

    assert delete("notes").exit_code == 1 and Task.objects.count() == 2
    assert "runs: 2" in delete("notes", "--yes").stdout
    work()

    added = {"Role": 1, "DownloadRecord": 1, "AuditEntry": of_other["AuditEntry"] + 1, "Fingerprints": 3}
    assert rows_of_tasks() == of_other | added
    assert StoredFile.objects.count() == 3 and not Job.objects.exists()
    assert not verify_task(other).differences
    assert desk.client.get("/tasks/other/phases/test/texts/").getvalue() == texts


def test_deleting_twice_with_one_form_ends_on_the_front_page(transactional_db, world, desk):
    form = hidden_fields(desk.get("delete_task")) | {"slug": "notes"}
    assert [desk.post("delete_task", **form)["Location"] for _ in range(2)] == ["/", "/"]
    assert not StoredFile.objects.exists()


def test_refused_files_and_checks_stop_no_removal(world, desk):
    for track in (world.ner, world.spans):
        assert world.scored(b"No run at all", track=track).state == "refused"
    world.scored(check_only=True, track=world.spans)
    desk.do("remove_track", "spans")
    assert list(world.task.tracks.all()) == [world.ner] and world.team.runs.count() == 1
    desk.do("delete_task", slug="notes")
    assert not Task.objects.exists()


@pytest.mark.parametrize("held", [{"errors": [{"code": "suspect"}]}, {"listed_parts": ["a", "b"]}])
def test_a_run_that_its_team_can_still_enter_keeps_its_track_and_phase(world, held):
    run = world.scored(b"No run at all", track=world.spans)
    world.team.runs.filter(pk=run.pk).update(**held)
    for row in (world.spans, world.phase):
        with pytest.raises(Denied, match="has runs"):
            remove(row, None)


@pytest.mark.parametrize("moment", ["store", "_require_acceptable"])
def test_an_upload_in_flight_is_told_that_its_task_is_deleted(transactional_db, world, monkeypatch, moment):
    def after_the_deletion(*arguments):
        delete_task(Task.objects.get())
        return step(*arguments)

    step = getattr(intake, moment)
    monkeypatch.setattr(intake, moment, after_the_deletion)
    assert refusal_of(submit(api_of(world.member), b"In flight")) == (404, "task-deleted")
    assert not is_in_storage(b"In flight")


def test_the_chunks_of_unfinished_uploads_go_with_the_task(transactional_db, world):
    partial = PartialUpload.objects.create(team=world.team, key="k", filename="s.zip", size=5, received=5)
    name = default_storage.save(f"parts/{partial.pk}.0", ContentFile(b"Chunk"))
    assert delete("notes", "--yes").exit_code == 0
    assert not default_storage.exists(name)


def test_a_backup_outlasts_the_deletion_of_a_task(transactional_db, world, tmp_path):
    def delete_once(done, total):
        if task := Task.objects.filter(slug="notes").first():
            delete_task(task, with_runs=True)

    import_task(write_task(tmp_path / "other", "other", gold=gold_like_the_clean_run()))
    world.scored()
    manifest = back_up(tmp_path / "backup.zip", delete_once)
    members = unzipped((tmp_path / "backup.zip").read_bytes())
    hashes = {json.loads(line)[0] for line in members["tables/core.storedfile.jsonl"].splitlines()}
    assert manifest["tables"]["competitions.task"]["rows"] == 1
    assert hashes == set(StoredFile.objects.values_list("pk", flat=True))
    assert hashes and {f"files/{sha256}" for sha256 in hashes} <= set(members)

    default_storage.delete(storage_name(hashes.pop()))
    with pytest.raises(Refused, match="is missing"):
        back_up(tmp_path / "again.zip", delete_once)
