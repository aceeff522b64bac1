"""`spanboard submit` against `spanboard serve`, also through a relay that misbehaves."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from click.testing import CliRunner

from benchmarks.rig.schema import add_tables
from benchmarks.rig.services import BIN, ROOT, free_port, running
from cli.main import main
from cli.submit import _print_outcome
from tests.world import GOLD, INPUTS, TASK_TOML, sample, unzipped, write_task, zipped

pytestmark = pytest.mark.service

CLEAN = INPUTS / "runs" / "clean.zip"
PHASES = """max_runs = 100
exposes = ["later"]

[[phases]]
slug = "later"
title = "Later"
gold = "gold.zip"
opens = 2091-01-01T00:00:00
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("site"), free_port()
    env = os.environ | {
        "SPANBOARD_DATA_DIR": str(folder / "data"),
        "DJANGO_SETTINGS_MODULE": "config.settings",
    }

    def spanboard(*arguments):
        return subprocess.check_output([BIN / "spanboard", *arguments], env=env, text=True)

    add_tables(folder / "data")
    spanboard("task", "import", write_task(folder, toml=TASK_TOML + PHASES))
    spanboard("team", "add", "notes", "Ours", "--email", "member@example.org")
    printed = spanboard("token", "create", "Member@example.org")
    with running([BIN / "spanboard", "serve", "--port", port], port, env=env):
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", printed=printed, token=printed.strip())


@pytest.fixture
def submit(site, monkeypatch):
    monkeypatch.setattr("cli.client.FIRST_PAUSE_SECONDS", 0.01)

    def invoke(*arguments, url=site.url, token=site.token):
        given = ["submit", "--url", url, "--task", "notes", "--track", "ner", *map(str, arguments)]
        return CliRunner().invoke(main, given, env={"SPANBOARD_TOKEN": token}, catch_exceptions=False)

    return invoke


def count_runs(site):
    answer = httpx.get(
        f"{site.url}/api/v1/tasks/notes/runs", headers={"Authorization": f"Bearer {site.token}"}
    )
    return len(answer.json()["runs"])


def code_of(result):
    assert result.exit_code == 1
    return json.loads(result.stdout)["errors"][0]["code"]


@contextmanager
def relay(site, faults):
    """Passes calls on to the site. Each upload meets the next of the faults."""
    faults = iter(faults)

    class Relay(BaseHTTPRequestHandler):
        def do_GET(self, fault=None):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if fault == "damage":
                body = body.replace(b"PK\3\4", b"PK\3\5", 1)
            if isinstance(fault, int):
                answer = httpx.Response(fault, text="<h1>No</h1>")
            else:
                answer = httpx.request(
                    self.command, site.url + self.path, content=body, headers=self.headers.items()
                )
            if fault != "lose the answer":
                self.send_response(answer.status_code)
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(answer.content)

        def do_POST(self):
            self.do_GET(next(faults, None))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_token_create_prints_the_token_alone(site):
    assert site.printed.split() == [site.token]


def test_it_finds_the_open_phase_and_waits_for_scores(submit, site):
    result = submit("--wait", "--json", "--name", "año [b]", CLEAN, url=f"{site.url}/tasks/notes/")
    run = json.loads(result.stdout)
    assert (result.exit_code, run["name"], run["phase"], run["state"]) == (0, "año [b]", "test", "scored")
    assert run["measures"]["entity"]["tp"] == 13


def test_a_folder_is_sent_and_its_scores_are_printed(submit, tmp_path):
    for name, content in unzipped(sample("clean.zip")).items():
        if not name.endswith("/"):
            (tmp_path / "crf" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "crf" / name).write_bytes(content)
    result = submit("--wait", tmp_path / "crf")
    assert "Received crf for ner in test" in result.stdout
    assert ["entity", "13", "2", "3", "0.8667", "0.8125", "0.8387"] in map(
        str.split, result.stdout.split("\n")
    )


def test_a_refused_run_ends_with_1_and_force_has_it_scored(submit, tmp_path):
    first = next(name for name in unzipped(GOLD.read_bytes()) if name.endswith(".ann"))
    (tmp_path / "few.zip").write_bytes(zipped({first: ""}))
    refused = submit("--wait", tmp_path / "few.zip")
    assert refused.exit_code == 1
    assert "[suspect]" in refused.stderr
    assert "--force" in refused.stdout
    assert json.loads(submit("--wait", "--json", "--force", tmp_path / "few.zip").stdout)["state"] == "scored"


def test_several_tracks_are_entered_by_one_upload(submit):
    runs = json.loads(submit("--track", "spans", "--wait", "--json", CLEAN).stdout)["runs"]
    assert [(run["track"], run["state"]) for run in runs] == [("ner", "scored"), ("spans", "scored")]
    assert runs[0]["received_at"] == runs[1]["received_at"]
    assert submit("--track", "spans", "--wait", CLEAN).stdout.count("Received clean for") == 2


def test_a_track_that_the_site_left_out_is_named(submit):
    submit("--idempotency-key", "used", CLEAN)
    assert (
        code_of(submit("--json", "--idempotency-key", "used", "--track", "spans", CLEAN)) == "track-left-out"
    )


def test_a_check_waits_by_itself(submit):
    assert json.loads(submit("--check-only", "--json", CLEAN).stdout)["state"] == "checked"


def test_a_lost_answer_and_a_failing_gateway_cost_no_second_slot(submit, site):
    before = count_runs(site)
    with relay(site, ["lose the answer", 502, 429, "lose the answer"]) as url:
        result = submit("--wait", "--json", CLEAN, url=url)
    assert json.loads(result.stdout)["state"] == "scored"
    assert result.stderr.count("Again in") == 4
    assert count_runs(site) == before + 1


def test_after_giving_up_it_names_the_key_that_makes_a_repeat_safe(submit, site):
    before = count_runs(site)
    with relay(site, ["lose the answer"] * 2) as url:
        result = submit("--retries", 1, CLEAN, url=url)
    assert result.exit_code == 1
    assert submit("--idempotency-key", result.stderr.split()[-1], CLEAN).exit_code == 0
    assert count_runs(site) == before + 1


@pytest.mark.parametrize(
    ("fault", "code"), [("damage", "checksum-mismatch"), (413, "limit-exceeded"), (200, "unexpected-answer")]
)
def test_what_a_relay_spoils_is_named(submit, site, fault, code):
    with relay(site, [fault]) as url:
        assert code_of(submit("--json", CLEAN, url=url)) == code


def test_refusals(submit, tmp_path):
    assert code_of(submit("--json", "--phase", "later", CLEAN)) == "phase-closed"
    assert code_of(submit("--json", CLEAN, token="wrong")) == "invalid-token"
    assert code_of(submit("--json", CLEAN, token="")) == "token-required"
    assert code_of(submit("--json", tmp_path / "absent.zip")) == "unreadable-file"
    assert submit(CLEAN, url="tasks").exit_code == 2


def test_it_needs_no_django():
    script = "import sys, cli.submit; sys.exit('django' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_the_figure_that_ranks_is_printed_where_it_is_not_f1(capsys):
    figures = {"precision": 0.5, "recall": 0.25, "f2": 0.278}
    answer = {"errors": [], "warnings": [], "rank_by": "entity", "rank_on": "f2", "figures": figures}
    _print_outcome(answer | {"measures": {"entity": figures}}, "")
    assert capsys.readouterr().out.split()[-2:] == ["entity", "0.278"]
