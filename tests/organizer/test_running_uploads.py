"""What organizers see of uploads: entered runs, identical files, the archive of all, and granted slots."""

import csv
import hashlib
import io

from django.core import mail
from django.core.files.storage import default_storage

from competitions.domain.teams import create_team
from competitions.models import Team
from core.files import storage_name
from tests.organizing import upload
from tests.pages import body, words
from tests.world import sample, unzipped, work, zipped


def downloaded(desk, **query):
    files = unzipped(body(desk.get("uploads", **query)))
    return files, list(csv.DictReader(io.StringIO(files.pop("manifest.csv").decode("utf-8-sig"))))


def test_an_entered_run_that_is_refused_was_never_said_to_take_a_slot(world, desk):
    place = {"team": world.team.pk, "phase": world.phase.pk, "track": world.ner.pk}
    url = desk.do("enter_run", **place, file=upload(sample("no-offsets.zip")), reason="By mail").url
    assert "uses a slot only if it can be scored" in mail.outbox[-1].body
    asking = {"X-Run-States": "queued"}
    assert 'hx-trigger="every 2s"' in desk.client.get(url).text
    assert desk.client.get(url, headers=asking).status_code == 204

    work()

    page = words(desk.client.get(url, headers=asking))
    assert "Refused" in page and "lacks a label" in page


def test_a_file_that_two_teams_sent_is_pointed_out(world, desk):
    ours = world.send(name="ours")
    world.send(track=world.spans), world.send("xml.zip", world.rivals)
    assert "byte for byte" not in words(desk.get("runs"))

    world.send(team=world.rivals, name="theirs")

    page = words(desk.get("runs"))
    assert "1 file was sent by more than one team, byte for byte. Ours: ours, Rivals: theirs" in page
    assert "the same file, byte for byte: Rivals" in words(desk.get("run", ours.pk))
    assert words(desk.get("team", world.rivals.pk)).count("Same file as another team") == 1

    for name in ("Third", "Fourth"):
        world.send(team=create_team(world.task, name, None, approved=True))
    assert "Rivals: theirs, Third: clean (4 teams in all" in words(desk.get("runs"))
    assert "Fourth" in words(desk.get("run", ours.pk))


def test_all_uploads_come_as_one_zip_with_a_manifest(world, desk):
    Team.objects.filter(pk=world.rivals.pk).update(name="../Équipe: *.")
    world.scored(name="=1+1"), world.send(track=world.spans), world.scored("truncated.zip", world.rivals)
    world.send("xml.zip", check_only=True)

    files, manifest = downloaded(desk)

    assert [(row["run"], row["state"]) for row in manifest] == [
        ("'=1+1", "scored"),
        ("clean", "scored"),
        ("truncated", "refused"),
    ]
    assert all(hashlib.sha256(files[row["path"]]).hexdigest() == row["sha256"] for row in manifest)
    assert [path.partition("/")[0] for path in files] == [
        f"{world.team.pk}-Ours",
        f"{world.rivals.pk}-..Équipe_",
    ]
    assert world.task.audit_entries.first().action == "uploads.downloaded"
    assert len(downloaded(desk, team=world.rivals.pk)[1]) == 1


def test_a_damaged_upload_is_named_and_left_out(world, desk):
    default_storage.delete(storage_name(world.send(zipped({"README": "only for this test"})).sha256))

    files, [row] = downloaded(desk)

    assert list(files) == ["MISSING.txt"] and "is missing" in row["problem"]


def test_a_granted_slot_is_taken_back_once_and_only_while_unused(world, desk):
    world.set_phase(max_runs=1)
    first, second = (world.team.slot_grants.create(track=world.ner, phase=world.phase) for _ in range(2))

    def take_back(grant):
        return desk.post("take_back_slot", world.team.pk, grant=grant.pk, reason="A slip")

    assert take_back(second).status_code == 302 and "may now have 2 runs" in mail.outbox[-1].body
    assert "taken back already" in take_back(second).text
    world.send(), world.send()
    assert "has used this run" in take_back(first).text
    assert world.team.slot_grants.count() == 1
