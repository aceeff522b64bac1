import hashlib
import json
import random
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from playwright.sync_api import expect

from accounts.domain.tokens import create_token
from benchmarks.rig.files import zipped
from benchmarks.rig.sealed import TAGGER, TRIAL, busybox_image, code
from cli.main import main
from submissions.domain.sealed import resumable_uploads
from submissions.domain.sealed.consent import consent_of
from submissions.models import PartialUpload, Run
from tests.api_calls import TASK, api_of, refusal_of
from tests.browser import sign_in
from tests.sealed.site import counts_of
from tests.world import PASSWORD, work

pytestmark = pytest.mark.service

SMALL = code(TAGGER, weights=random.Random(0).randbytes(2000))


@pytest.fixture
def large(tmp_path):
    """A system of three chunks."""
    path = tmp_path / "system.zip"
    path.write_bytes(code(TAGGER, weights=random.Random(0).randbytes(2 * resumable_uploads.CHUNK_BYTES)))
    return path


@pytest.fixture
def offsets(monkeypatch):
    """The number of each chunk that is stored. The third is refused the first time."""
    stored, save = [], default_storage.save

    def save_or_drop(name, content):
        if name.startswith("parts/"):
            stored.append(int(name.rpartition(".")[2]))
            if stored == [0, 1, 2]:
                raise ConnectionResetError
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", save_or_drop)
    return stored


def send(api, offset=None, length=1000, **changes):
    data = {"phase": "test", "key": "k", "filename": "s.zip", "size": len(SMALL)} | changes
    if offset is not None:
        data |= {"offset": offset, "part": SimpleUploadedFile("part", SMALL[offset : offset + length])}
    return api.post(f"{TASK}/uploads", data)


def submit(api, upload):
    return api.post(f"{TASK}/runs", {"track": "ner", "phase": "test", "upload": upload, "consent": True})


def test_chunks_are_safe_to_repeat_and_make_one_run(sealed, monkeypatch):
    monkeypatch.setattr(resumable_uploads, "CHUNK_BYTES", 1000)
    api = api_of(sealed.member)
    upload = send(api).json()["id"]

    assert [send(api, offset).json()["received"] for offset in (0, 0, 2000, 1000)] == [1000, 1000, 1000, 2000]
    assert refusal_of(submit(api, upload)) == (400, "upload-incomplete")
    assert refusal_of(send(api, 2000, length=5)) == (400, "bad-part")
    assert send(api_of(sealed.teammate), 2000).json()["received"] == len(SMALL)
    assert refusal_of(submit(api_of(sealed.rival), upload)) == (400, "upload-incomplete")

    answer = submit(api, upload).json()
    work()

    assert (answer["sha256"], answer["state"]) == (hashlib.sha256(SMALL).hexdigest(), "queued")
    run = Run.objects.get()
    assert (counts_of(run), run.filename, consent_of(run.team)) == ((3, 1, 5), "s.zip", "site")


def test_chunks_are_bounded(sealed, settings):
    api = api_of(sealed.member)
    assert refusal_of(send(api, size=settings.MAX_IMAGE_BYTES + 1)) == (413, "limit-exceeded")
    assert refusal_of(send(api_of(sealed.outsider))) == (403, "not-a-participant")

    ids = [send(api, 0, len(SMALL), key=number).json()["id"] for number in range(5)]
    kept = {name.partition(".")[0] for name in default_storage.listdir("parts")[1]}
    assert kept == set(ids[2:])

    PartialUpload.objects.update(touched_at=timezone.now() - timedelta(days=3))
    resumable_uploads.remove_stale_chunks()
    assert not default_storage.listdir("parts")[1]
    sealed.set_phase(closes=timezone.now() - timedelta(seconds=2))
    assert refusal_of(send(api)) == (403, "phase-closed")


def test_an_upload_whose_chunks_are_gone_starts_afresh(sealed):
    api = api_of(sealed.member)
    upload = send(api, 0, len(SMALL)).json()["id"]
    default_storage.delete(f"parts/{upload}.0")

    assert refusal_of(submit(api, upload)) == (400, "upload-incomplete")
    assert send(api).json()["received"] == 0


@pytest.mark.slow
def test_submit_resumes_a_dropped_upload(transactional_db, sealed, live_server, large, offsets):
    def submit_once():
        arguments = [
            "submit",
            "--url",
            live_server.url,
            "--task",
            "notes",
            "--track",
            "ner",
            "--phase",
            "test",
        ]
        environment = {"SPANBOARD_TOKEN": create_token(sealed.member)[1]}
        return CliRunner().invoke(
            main, [*arguments, "--retries", "0", "--consent", str(large)], env=environment
        )

    assert submit_once().exit_code == 1
    assert not Run.objects.exists()
    assert submit_once().exit_code == 0

    assert offsets == [0, 1, 2, 2]
    run = Run.objects.get()
    assert (run.sha256, consent_of(run.team)) == (hashlib.sha256(large.read_bytes()).hexdigest(), "site")


@pytest.mark.slow
def test_a_browser_resumes_a_dropped_upload(transactional_db, sealed, live_server, browser, large, offsets):
    page = browser.new_page()
    sign_in(page, live_server.url, sealed.member.email, PASSWORD)
    page.goto(f"{live_server.url}/tasks/notes/submit/?phase=test")
    page.set_input_files("[name=file]", large)
    page.check("[name=consent]")
    page.locator("#upload .actions button").first.click()
    expect(page.locator("main")).to_contain_text("waiting for its trial", timeout=60_000)
    work()
    expect(page.locator(".container-log")).to_contain_text("tagged open-0.txt", timeout=60_000)

    assert offsets == [0, 1, 2, 2]
    run = Run.objects.get()
    assert (run.sha256, consent_of(run.team)) == (hashlib.sha256(large.read_bytes()).hexdigest(), "site")


@pytest.mark.parametrize(
    ("script", "errors"),
    [(TAGGER, []), ("echo oops; exit 4", ["system-failed"]), ("echo oops", ["no-documents"])],
)
def test_try_runs_a_folder_as_the_site_would(tmp_path, script, errors):
    (tmp_path / "system").mkdir()
    (tmp_path / "system" / "run").write_text(script)
    (tmp_path / "trial.zip").write_bytes(zipped(TRIAL))
    arguments = ["try", "--profile", "meddocan", "--image", busybox_image(), "--runtime", "runc", "--json"]
    paths = ["--out", tmp_path / "out", tmp_path / "trial.zip", tmp_path / "system"]

    done = CliRunner().invoke(main, [*arguments, *map(str, paths)])

    answer = json.loads(done.stdout)
    assert (done.exit_code, [error["code"] for error in answer["errors"]]) == (len(errors), errors)
    assert answer["log"] == ("oops\n" if errors else "tagged open-0.txt open-1.txt\n")
    assert (tmp_path / "out" / "open-0.ann").exists() == (not errors)
