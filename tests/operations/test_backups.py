import json
import sqlite3
import stat
from contextlib import closing

import pytest

from benchmarks.rig.processes import postgres, s3_server
from benchmarks.rig.sites import add_teams, finished, migrated_site, serving, unstarted_site, upload
from tests.make_backup import TOTP_SECRET, fill
from tests.world import PASSWORD, sample, unzipped, zipped

pytestmark = [pytest.mark.service, pytest.mark.slow]

BOARD = "/api/v1/tasks/notes/leaderboard?track=ner&phase=test"
ADD_A_RANKING = 'world.task.rankings.create(slug="all", title="All").tracks.set([world.ner, world.spans])'
ADJUDICATE = """
from competitions.domain.adjudication.decisions import decide_by_majority
from competitions.domain.adjudication.uploads import read_upload, save_upload
from competitions.models import Adjudication
from core.files import store
from django.db import transaction
from tests.adjudicating import annotators
row = Adjudication(task=world.task, title="Second round")
upload = read_upload(row, store(annotators()).pk, None, "annotators.zip")
with transaction.atomic():
    assert decide_by_majority(save_upload(row, upload, [], None), world.organizer) == 1
"""
SETTLED = """
from competitions.domain.adjudication.listing import load_documents
from competitions.models import Adjudication
print([(it.text, it.settled()) for it in load_documents(Adjudication.objects.get()).values()])
"""
SIGN_IN = f"""
from allauth.mfa.adapter import get_adapter
from accounts.models import User
organizer = User.objects.get(email="organizer@example.org")
secret = get_adapter().decrypt(organizer.authenticator_set.get(type="totp").data["secret"])
print(organizer.check_password({PASSWORD!r}), secret)
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    site = fill(migrated_site(tmp_path_factory.mktemp("source")), ADD_A_RANKING, ADJUDICATE)
    site.backup = site.folder / "backup.zip"
    site.run("backup", site.backup)
    return site


def contents(backup):
    """Its rows and files. PostgreSQL orders the keys of JSON in its own way."""
    return {
        name: [json.loads(line) for line in content.splitlines()] if name.endswith(".jsonl") else content
        for name, content in unzipped(backup.read_bytes()).items()
        if name != "manifest.json"
    }


def altered(source, folder, change):
    members = unzipped(source.backup.read_bytes())
    change(members)
    (folder / "altered.zip").write_bytes(zipped(members))
    return folder / "altered.zip"


def test_a_site_moves_to_postgresql_and_s3_unchanged_and_goes_on(source, tmp_path):
    with postgres(tmp_path) as database, s3_server(tmp_path) as s3:
        site = unstarted_site(tmp_path, **s3.settings)
        site.environment["DATABASE_URL"] = database.url
        site.run("manage", "migrate")
        site.run("restore", source.backup)
        site.run("backup", tmp_path / "again.zip")
        assert contents(tmp_path / "again.zip") == contents(source.backup)
        assert not (site.data_dir / "files").exists()
        assert site.python(SETTLED) == source.python(SETTLED) and "FECHAS" in source.python(SETTLED)

        # New rows need the sequences to have moved on.
        (token,) = add_teams(site, "notes", 1)
        with serving(site), site.client(token) as client:
            assert finished(client, upload(client, sample("crlf.zip")).json())["state"] == "scored"
            assert len(client.get(BOARD).json()["rows"]) == 3
            assert len(client.get(BOARD.replace("ner", "all")).json()["rows"]) == 3


def test_a_backup_of_an_older_schema_is_migrated(source, tmp_path):
    old, new = migrated_site(tmp_path / "old"), migrated_site(tmp_path / "new")
    old.run("restore", source.backup)
    old.run("manage", "migrate", "mfa", "0001")
    old.run("backup", tmp_path / "old.zip")
    new.run("restore", tmp_path / "old.zip")
    new.run("manage", "migrate", "--check")
    assert new.python(SIGN_IN) == f"True {TOTP_SECRET}"


def test_mail_that_the_first_release_queued_moves_to_its_own_queue(tmp_path):
    site = unstarted_site(tmp_path)
    site.run("manage", "migrate", "core", "0001")
    with closing(sqlite3.connect(site.data_dir / "spanboard.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO core_job (id, due_at, attempts, kind, queue, key, arguments, created_at, failure) "
            "VALUES (hex(zeroblob(16)), '2020-01-01', 0, 'mail', 'background', '', '{}', '2020-01-01', '')"
        )
    assert "mail           1 waiting" in site.run("manage", "queues")


def test_a_backup_neither_waits_for_a_writer_nor_sees_its_work(source, tmp_path):
    with closing(sqlite3.connect(source.data_dir / "spanboard.sqlite3")) as writer:
        writer.execute("UPDATE competitions_team SET name = name || ' renamed'")
        source.run("backup", tmp_path / "during.zip")
    assert contents(tmp_path / "during.zip") == contents(source.backup)
    assert stat.S_IMODE((tmp_path / "during.zip").stat().st_mode) == 0o600


def test_a_damaged_file_leaves_the_last_backup_as_it_was(source, tmp_path):
    site = migrated_site(tmp_path)
    site.run("restore", source.backup)
    assert (site.data_dir / "secret-key").read_text() == (source.data_dir / "secret-key").read_text()
    damaged = next(site.data_dir.glob("files/??/*"))
    damaged.write_bytes(b"rotten")
    (out := tmp_path / "out" / "backup.zip").parent.mkdir()
    out.write_bytes(b"yesterday's")
    assert damaged.name in site.run("backup", out, status=1)
    assert [file.read_bytes() for file in out.parent.iterdir()] == [b"yesterday's"]


def test_there_is_no_backup_of_no_site(tmp_path):
    assert "no-site" in unstarted_site(tmp_path).run("backup", tmp_path / "out.zip", status=1)


def test_a_restore_overwrites_nothing(source):
    assert "site-not-empty" in source.run("restore", source.backup, status=1)


def test_a_refused_restore_leaves_the_site_empty(source, tmp_path):
    def swap_a_file(members):
        members[next(name for name in members if name.startswith("files/"))] = b"other"

    def drop_rows(members):
        members["tables/submissions.result.jsonl"] = b""

    def from_the_future(members):
        manifest = json.loads(members["manifest.json"])
        manifest["migrations"].append(["core", "9999_later"])
        members["manifest.json"] = json.dumps(manifest)

    site = migrated_site(tmp_path)
    for change, code in [
        (swap_a_file, "damaged"),
        (drop_rows, "damaged"),
        (from_the_future, "newer-release"),
    ]:
        assert code in site.run("restore", altered(source, tmp_path, change), status=1)
    (tmp_path / "cut.zip").write_bytes(source.backup.read_bytes()[:-100])
    assert "damaged-backup" in site.run("restore", tmp_path / "cut.zip", status=1)
    assert "runs: 4" in site.run("restore", source.backup)
