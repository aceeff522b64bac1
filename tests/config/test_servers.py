"""What both web servers must do, with real sockets."""

import http.client
import json
import os
import select
import socket
import sqlite3
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from benchmarks.rig.services import BIN, is_listening, program, wait_for
from benchmarks.rig.sites import add_teams, finished, migrated_site, serving, upload
from tests.sites import site_with_teams
from tests.world import sample, write_task

pytestmark = [pytest.mark.service, pytest.mark.slow]

RUNS = "/api/v1/tasks/notes/runs"


def start(request, site, server):
    command = {
        "waitress": [BIN / "spanboard", "serve", "--port", site.port],
        "gunicorn": [BIN / "gunicorn", "-c", "python:config.gunicorn", "--bind", f"127.0.0.1:{site.port}"],
    }
    web = site.add("web", command[server], port=site.port)
    request.addfinalizer(web.kill)
    return web.wait_until_listening()


@pytest.fixture(scope="module", params=["waitress", "gunicorn"])
def site(request, tmp_path_factory):
    site = site_with_teams(tmp_path_factory.mktemp(request.param), MAX_UPLOAD_BYTES=100_000, WEB_PROCESSES=1)
    start(request, site, request.param)
    return site


@pytest.fixture
def small_disks(tmp_path):
    """Two file systems of 16 MB: one for the data folder, and one for TMPDIR."""
    with ExitStack() as stack:
        for disk in (disks := [tmp_path / "data", tmp_path / "tmp"]):
            disk.mkdir()
            mount = [program("mount"), "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
            if subprocess.run(mount, capture_output=True).returncode:
                pytest.skip("this user may not mount a small disk")
            stack.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
        yield disks


@pytest.fixture
def team(site):
    with site.client(site.tokens.pop()) as client:
        yield client


def form(client, content, **more):
    fields = {"data": {"track": "ner", "phase": "test", **more}, "files": {"file": ("run.zip", content)}}
    request = client.build_request("POST", RUNS, **fields)
    return request.read(), {name: request.headers[name] for name in ("Content-Type", "Authorization")}


def send(site, body, headers):
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)
    connection.request("POST", RUNS, body, headers)
    return connection


def answer_of(connection):
    with closing(connection):
        answer = connection.getresponse()
        return answer.status, json.load(answer)


def wait_until_read(site, connections):
    """Linux lists each socket with its state, and the bytes that wait in it to be read."""

    def drained():
        sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        open_ones = [one for one in sockets if one[1].endswith(f":{site.port:04X}") and one[3] == "01"]
        return len(open_ones) >= connections and all(one[4].endswith(":00000000") for one in open_ones)

    wait_for(drained, "the server to read every upload")


def next_second():
    """Receipts give whole seconds, so only a later one tells two moments apart."""
    second = (datetime.now(UTC) + timedelta(seconds=1.5)).replace(microsecond=0)
    wait_for(lambda: datetime.now(UTC) >= second, "the clock")
    return second


def test_twelve_uploads_at_once_take_five_slots_and_are_stamped_on_arrival(site, team):
    with (
        closing(sqlite3.connect(site.data_dir / "spanboard.sqlite3")) as lock,
        ThreadPoolExecutor(12) as pool,
    ):
        # Every thread that runs Django now blocks, and most uploads queue behind them.
        lock.execute("BEGIN IMMEDIATE")
        sent = [send(site, *form(team, sample("clean.zip"), check_only=True)) for _ in range(12)]
        wait_until_read(site, 12)
        freed_at = next_second()
        lock.rollback()
        assert max(datetime.fromisoformat(answer_of(one)[1]["received_at"]) for one in sent) < freed_at

        answers = pool.map(lambda _: upload(team, sample("clean.zip")).status_code, range(12))
        assert Counter(answers) == {202: 5, 409: 7}


def test_a_server_that_starts_on_a_busy_database_reads_requests_at_once(tmp_path):
    site = migrated_site(tmp_path)
    with closing(sqlite3.connect(site.data_dir / "spanboard.sqlite3")) as lock:
        lock.execute("BEGIN IMMEDIATE")
        with serving(site), site.client() as client:
            assert client.get("/healthz").status_code == 200


def test_a_slow_upload_is_stamped_at_its_last_byte(team):
    body, headers = form(team, sample("clean.zip"))
    last_byte_at = []

    def trickle():
        yield body[:-1]
        last_byte_at.append(next_second())
        yield body[-1:]

    run = team.post(RUNS, content=trickle(), headers=headers).json()
    assert datetime.fromisoformat(run["received_at"]) >= last_byte_at[0]


def test_a_body_that_breaks_off_makes_no_run(site, team):
    body, headers = form(team, sample("clean.zip"))
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.request("POST", RUNS, body[:-60], {**headers, "Content-Length": str(len(body))})
        connection.sock.shutdown(socket.SHUT_WR)
        assert b" 202 " not in connection.sock.recv(100)
    assert team.get(RUNS).json()["runs"] == []


def test_an_oversized_upload_is_refused_before_it_is_sent(site):
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.request("POST", RUNS, headers={"Content-Length": str(10**10)})
        answer = connection.getresponse()
        assert (answer.status, b'"limit-exceeded"' in answer.read()) == (413, True)


def test_a_client_that_sends_too_much_still_gets_its_answer(team):
    body, headers = form(team, bytes(20_000_000))
    for content in (body, iter([body])):
        answer = team.post(RUNS, content=content, headers=headers)
        assert (answer.status_code, answer.json()["errors"][0]["code"]) == (413, "limit-exceeded")


def test_a_proxy_can_pass_on_all_of_an_oversized_upload_before_it_reads_the_answer(site):
    # nginx answers 502 if a write fails, even where the refusal has come.
    with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)) as connection:
        connection.request("POST", RUNS, bytes(40_000_000))
        assert connection.getresponse().status == 413


@pytest.mark.parametrize("server", ["waitress", "gunicorn"])
def test_a_full_disk_is_a_503_and_not_ready_until_it_has_room(small_disks, tmp_path, server, request):
    site = site_with_teams(tmp_path, WEB_PROCESSES=1)
    site.environment["TMPDIR"] = str(small_disks[1])
    start(request, site, server)
    with site.client(site.tokens[0]) as team:
        for disk in small_disks:
            assert site.is_ready()
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(20_000_000))
            answer = upload(team, bytes(3_000_000))
            assert (answer.status_code, answer.json()["errors"][0]["code"]) == (503, "storage-unavailable")
            assert team.get("/readyz").json() == {"database": True, "storage": False}
            (disk / "filler").unlink()
        # It fits the server's buffer, and Django's copy of it does not.
        assert upload(team, bytes(10_000_000)).json()["errors"][0]["code"] == "storage-unavailable"
        assert team.get(RUNS).json()["runs"] == []
        assert upload(team, bytes(3_000_000)).status_code == 202


def test_a_stopping_server_finishes_the_uploads_that_wait_or_are_under_way(tmp_path, request):
    site = site_with_teams(tmp_path, WEB_THREADS=1)
    web = start(request, site, "waitress")
    with site.client(site.tokens[0]) as team:
        body, headers = form(team, sample("clean.zip"))
        with closing(sqlite3.connect(site.data_dir / "spanboard.sqlite3")) as lock:
            lock.execute("BEGIN IMMEDIATE")
            sent = [send(site, body, headers) for _ in range(3)]
            sent.append(send(site, body[:-9], {**headers, "Content-Length": str(len(body))}))
            wait_until_read(site, 4)
            web.popen.terminate()
            wait_for(lambda: not is_listening(site.port), "the server to stop listening")
        sent[-1].send(body[-9:])
        answers = [answer_of(one) for one in sent]
        assert [status for status, _ in answers] == [202] * 4
        assert web.popen.wait(60) == 0
        web.start().wait_until_listening()
        assert {finished(team, run)["state"] for _, run in answers} == {"scored"}


def test_a_sealed_phase_takes_an_image_past_the_ordinary_limit(site, team):
    site.run("task", "import", write_task(site.folder / "sealed", "sealed"))
    site.python("""
from django.utils import timezone
from competitions.domain.sealed.engine import SIGHTING
from competitions.models import Phase
from core.models import WorkerSighting
Phase.objects.filter(task__slug="sealed").update(submit="systems")
# As if a runner had reached its engine, which this machine need not have.
WorkerSighting.objects.get_or_create(queue=SIGHTING + "elsewhere", defaults={"seen_at": timezone.now()})
""")
    with site.client(add_teams(site, "sealed", 1)[0]) as own:
        for client, status in ((own, 202), (team, 403)):
            body, headers = form(client, bytes(3_000_000))
            for content in (body, iter([body])):
                answer = client.post("/api/v1/tasks/sealed/runs", content=content, headers=headers)
                assert answer.status_code == status


def test_an_upload_is_answered_while_visitors_hold_every_thread_for_reads(site, team):
    name = site.python("""
from competitions.models import Task
from core.files import storage_name, store
Task.objects.filter(slug="notes").update(logo=(logo := store(b"logo")))
print(storage_name(logo.pk))
""")
    # With a pipe in the logo's place, a thread that reads it waits.
    (pipe := site.data_dir / "files" / name).unlink()
    os.mkfifo(pipe)
    with ExitStack() as stack:
        stack.callback(os.close, os.open(pipe, os.O_RDWR))
        stack.callback(pipe.unlink)
        for _ in range(8):
            visitor = stack.enter_context(closing(http.client.HTTPConnection("127.0.0.1", site.port)))
            visitor.request("GET", "/tasks/notes/logo")
        wait_until_read(site, 8)
        assert upload(team, sample("clean.zip")).status_code == 202
        assert select.select([visitor.sock], [], [], 0)[0] == []


def test_static_files_are_served(site):
    with site.client() as client:
        assert ":root" in client.get("/static/css/spanboard.css").text


def test_a_taken_port_is_explained(site):
    assert f"Port {site.port} is taken" in site.run("serve", "--port", site.port, status=1)
