import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from competitions.domain import releases
from competitions.domain.task_import import import_task
from competitions.domain.task_setup import save_agreement
from competitions.domain.teams import add_member, create_team
from competitions.models import Acceptance, DownloadRecord, Role
from competitions.views.guards import PREVIEW_KEY
from core.files import store
from scoring.readers import read_gold, read_sentences
from scoring.scorer import Scorer
from submissions.domain.publication import publish_phase, release_gold
from tests.pages import body, words
from tests.world import GOLD, TASK_TOML, client_of, person, unzipped, work, write_task, zipped

TEXTS, AGREEMENT = "/tasks/notes/phases/test/texts/", "/tasks/notes/agreement/"
GOLD_URL, SENTENCES = "/tasks/notes/phases/test/gold/", "/tasks/notes/phases/test/sentences/"
GOLD_TEXTS = {
    name.split("/")[-1]: data for name, data in unzipped(GOLD.read_bytes()).items() if ".txt" in name
}
BACKGROUND = {"000.txt": b"\xef\xbb\xbfFirst.\r\n", "zzz.txt": "Último\n".encode()}


@pytest.fixture
def mixed(world):
    """The phase, with background texts and a table of sentences that also covers another phase."""
    folder = world.task_file.parent
    extras = {"unlabelled/zzz.ann": "T1\tFECHAS 0 2\n"}
    (folder / "background.zip").write_bytes(
        zipped({f"unlabelled/{n}": d for n, d in BACKGROUND.items()} | extras)
    )
    rows = [f"{name.removesuffix('.txt')}\t7\n" for name in [*GOLD_TEXTS, "of-another-phase"]]
    (folder / "sentences.tsv").write_text("document\tsentences\n" + "".join(rows))
    import_task(
        write_task(folder, toml=TASK_TOML + 'background = "background.zip"\nsentences = "sentences.tsv"\n')
    )
    world.phase.refresh_from_db()


def test_the_texts_are_exact_and_nothing_tells_gold_from_background(world, mixed):
    content = body(client_of(world.member).get(TEXTS))
    assert unzipped(content) == GOLD_TEXTS | BACKGROUND
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert archive.namelist() == sorted(archive.namelist()) and not archive.comment
        traits = "date_time compress_type external_attr internal_attr create_system flag_bits extra comment"
        assert (
            len({tuple(getattr(entry, name) for name in traits.split()) for entry in archive.infolist()}) == 1
        )


def test_the_meddocan_texts_come_out_byte_for_byte(db, shared_data):
    folder = shared_data / "meddocan"
    task, member = import_task(folder / "task.toml").task, person("member")
    add_member(create_team(task, "Ours", None), member, None)
    handed_in = {
        name.split("/")[-1]: data
        for archive in ("test-brat.zip", "background.zip")
        for name, data in unzipped((folder / archive).read_bytes()).items()
        if name.endswith(".txt")
    }
    assert len(handed_in) == 3001
    assert unzipped(body(client_of(member).get("/tasks/meddocan/phases/test/texts/"))) == handed_in


def test_the_texts_are_built_once_and_each_download_is_logged(world, monkeypatch):
    first = body(client_of(world.member).get(TEXTS))
    monkeypatch.delattr(releases, "load_gold")
    assert body(client_of(world.rival).get(TEXTS)) == first
    assert set(DownloadRecord.objects.values_list("user", "team", "sha256")) == {
        (world.member.pk, world.team.pk, store(first).pk),
        (world.rival.pk, world.rivals.pk, store(first).pk),
    }


def test_downloads_open_at_their_second(world):
    opens = datetime(2031, 5, 1, 10, tzinfo=UTC)
    world.set_phase(opens=opens)
    part = world.task.downloads.create(title="Part 2", file=store(b"notes"), filename="two.zip", opens=opens)
    for url in (TEXTS, f"/tasks/notes/downloads/{part.pk}/"):
        with time_machine.travel(opens - timedelta(microseconds=1), tick=False):
            client = client_of(world.member)
            assert "opens on 1 May 2031, 12:00:00 CEST" in words(client.get(url))
            assert url.encode() not in client.get("/tasks/notes/").content
        with time_machine.travel(opens, tick=False):
            assert body(client.get(url)) and url.encode() in client.get("/tasks/notes/").content
    assert DownloadRecord.objects.count() == 2


def test_each_member_accepts_each_version_that_they_saw(world):
    save_agreement(world.task, "Keep it safe.", None)
    run_file = f"{world.scored('with-texts.zip').get_absolute_url()}file/"
    member, teammate = client_of(world.member), client_of(world.teammate)
    for _ in range(2):
        member.post(AGREEMENT, {"version": "1"})
    assert Acceptance.objects.get().user == world.member
    assert "You accepted this version" in words(member.get(AGREEMENT))
    assert "Keep it safe" in words(client_of(None).get(AGREEMENT))
    for url in (TEXTS, run_file):
        assert body(member.get(url)) and teammate.get(url).status_code == 403
    save_agreement(world.task, "Keep it safer.", None)
    assert member.post(AGREEMENT, {"version": "1"}).status_code == 409
    assert member.get(TEXTS).status_code == 403


def test_outsiders_advisors_and_previews_get_and_log_nothing(world):
    advisor = person("advisor")
    Role.objects.create(task=world.task, user=advisor, kind="advisor")
    previewing = client_of(world.organizer)
    session = previewing.session
    session[PREVIEW_KEY] = {"task": world.task.pk, "team": world.team.pk}
    session.save()
    run_file = f"{world.scored().get_absolute_url()}file/"
    for client in (client_of(advisor), previewing):
        assert client.get(TEXTS).status_code == client.get(run_file).status_code == 403
    assert client_of(world.outsider).get(TEXTS).status_code == 403
    assert client_of(world.rival).get(run_file).status_code == 404
    assert client_of(None).get(TEXTS).status_code == 302
    assert not DownloadRecord.objects.exists()


def test_gold_comes_only_once_released_and_gives_the_official_signature(world, mixed):
    client = client_of(world.member)
    publish_phase(world.phase, None)
    assert client.get(GOLD_URL).status_code == client.get(SENTENCES).status_code == 404
    assert GOLD_URL.encode() not in client.get("/tasks/notes/").content
    release_gold(world.phase, None)
    corpus = read_gold(io.BytesIO(body(client.get(GOLD_URL))), world.task.profile)
    sentences = read_sentences(io.BytesIO(body(client.get(SENTENCES))))
    assert sentences == dict.fromkeys(corpus.texts, 7)
    assert Scorer(corpus, world.task.profile, sentences).signature == world.phase.gold.signature
    assert client_of(world.outsider).get(GOLD_URL).status_code == 404


def test_a_file_that_is_not_built_yet_is_left_to_a_worker(world):
    client, url = client_of(world.member), "/tasks/notes/phases/test/texts/"
    texts = body(client.get(url))
    world.task.prepared.all().delete()
    for_a_script, for_a_browser = client.get(url), client.get(url, headers={"Accept": "text/html"})
    assert (for_a_script.status_code, for_a_script["Retry-After"]) == (503, "2")
    assert (for_a_browser.status_code, for_a_browser["Refresh"]) == (202, "2")
    work()
    assert body(client.get(url)) == texts and world.task.download_records.count() == 2
