"""What both web servers must do, with real sockets."""

import http.client
import socket
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.services import BIN
from tests.sites import add_teams, serving, unstarted_site, upload
from tests.world import sample, write_task

RUNS = "/api/v1/tasks/notes/runs"


@pytest.fixture(scope="module", params=["waitress", "gunicorn"])
def site(request, tmp_path_factory):
    site = unstarted_site(tmp_path_factory.mktemp(request.param), MAX_UPLOAD_BYTES=100_000, WEB_PROCESSES=1)
    site.run("task", "import", write_task(site.folder / "task"))
    site.tokens = add_teams(site, "notes", 6)
    command = {
        "waitress": [BIN / "spanboard", "serve", "--port", site.port],
        "gunicorn": [BIN / "gunicorn", "-c", "python:config.gunicorn", "--bind", f"127.0.0.1:{site.port}"],
    }
    web = site.add("web", command[request.param], port=site.port)
    request.addfinalizer(web.kill)
    web.wait_until_listening()
    return site


@pytest.fixture
def team(site):
    with site.client(site.tokens.pop()) as client:
        yield client


def form(client, content):
    fields = {"data": {"track": "ner", "phase": "test"}, "files": {"file": ("run.zip", content)}}
    request = client.build_request("POST", RUNS, **fields)
    return request.read(), {name: request.headers[name] for name in ("Content-Type", "Authorization")}


def test_twelve_uploads_at_once_take_five_slots_and_are_stamped_on_arrival(site, team):
    with (
        closing(sqlite3.connect(site.data_dir / "spanboard.sqlite3")) as lock,
        ThreadPoolExecutor(12) as pool,
    ):
        # Every thread that runs Django now blocks, and most uploads queue behind them.
        lock.execute("BEGIN IMMEDIATE")
        sent = [pool.submit(upload, team, sample("clean.zip"), check_only=True) for _ in range(12)]
        time.sleep(3)
        freed_at = datetime.now(UTC)
        lock.rollback()
        assert max(datetime.fromisoformat(one.result().json()["received_at"]) for one in sent) < freed_at

        answers = pool.map(lambda _: upload(team, sample("clean.zip")).status_code, range(12))
        assert Counter(answers) == {202: 5, 409: 7}


def test_a_server_that_starts_on_a_busy_database_reads_requests_at_once(tmp_path):
    site = unstarted_site(tmp_path)
    site.run("manage", "migrate")
    with closing(sqlite3.connect(site.data_dir / "spanboard.sqlite3")) as lock:
        lock.execute("BEGIN IMMEDIATE")
        with serving(site), site.client() as client:
            assert client.get("/healthz").status_code == 200


def test_a_slow_upload_is_stamped_at_its_last_byte(team):
    body, headers = form(team, sample("clean.zip"))
    last_byte_at = []

    def trickle():
        yield body[:-1]
        time.sleep(1.5)
        last_byte_at.append(datetime.now(UTC).replace(microsecond=0))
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


def test_static_files_are_served(site):
    with site.client() as client:
        assert ":root" in client.get("/static/css/spanboard.css").text


def test_a_taken_port_is_explained(site):
    assert f"Port {site.port} is taken" in site.run("serve", "--port", site.port, status=1)
