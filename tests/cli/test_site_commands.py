"""The server's commands, each as a process of its own on a fresh embedded site."""

import json
import os
import re
import subprocess

import httpx
import pytest

from benchmarks.rig.schema import add_tables
from benchmarks.rig.services import BIN, free_port, running, wait_for
from tests.browser import sign_in
from tests.world import GOLD, INPUTS, TASK_TOML, sample, unzipped, write_task, zipped

pytestmark = pytest.mark.service

RUNS = INPUTS / "runs"


@pytest.fixture
def environment(tmp_path):
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    return inherited | {"SPANBOARD_DATA_DIR": str(tmp_path / "data")}


@pytest.fixture
def spanboard(environment, tmp_path):
    add_tables(tmp_path / "data")

    def call(*arguments, status=0):
        command = [BIN / "spanboard", *arguments, "--json"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return call


def test_a_task_is_imported_given_runs_and_corrected(spanboard, tmp_path):
    enter = ("run", "add", "notes", "--track", "ner", "--phase", "test", "--team", "Equipo Ñu")
    assert spanboard("task", "import", write_task(tmp_path))["created"]

    files = [RUNS / "truncated.zip", *[RUNS / "clean.zip"] * 6]
    entered = spanboard(*enter, *files, status=1)
    assert [run["state"] for run in entered["runs"]] == ["refused"] + ["scored"] * 5
    assert [error["code"] for error in entered["errors"]] == ["unreadable-file", "quota-reached"]
    assert entered["runs"][1]["measures"]["entity"]["tp"] == 13

    member = spanboard("team", "add", "notes", "equipo ñu", "--email", "Member@Example.org")
    assert (member["team"], member["email"], len(member["password"])) == (
        "Equipo Ñu",
        "member@example.org",
        20,
    )

    corrected = write_task(tmp_path, gold=zipped(unzipped(GOLD.read_bytes()) | unzipped(sample("clean.zip"))))
    staged = spanboard("task", "import", corrected)
    switched = spanboard("task", "import", corrected, "--activate-gold")
    assert (staged["correction"], switched["correction"]) == ("staged", "switched")
    assert staged["signatures"]["test"] == entered["runs"][1]["signature"] != switched["signatures"]["test"]

    [error] = spanboard("team", "add", "note", "X", "--email", "x@example.org", status=1)["errors"]
    assert "Did you mean “notes”?" in error["message"]


def test_an_exported_zip_imports_and_gold_in_a_download_is_pointed_out(spanboard, environment, tmp_path):
    def call(*arguments):
        command = [BIN / "spanboard", "task", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    toml = TASK_TOML + '[[downloads]]\ntitle = "Texts"\nfile = "gold.zip"\nexposes = ["test"]\n'
    assert "Texts holds annotations of" in call("import", write_task(tmp_path, toml=toml)).stderr

    call("export", "notes", tmp_path / "bundle.zip")
    assert spanboard("task", "import", tmp_path / "bundle.zip")["task"] == "notes"
    for wrong, code in (("clean.zip", "invalid-bundle"), ("truncated.zip", "unreadable-file")):
        assert spanboard("task", "import", RUNS / wrong, status=1)["errors"][0]["code"] == code


def test_a_lost_upload_stops_a_rescore_with_a_refusal(spanboard, tmp_path):
    spanboard("task", "import", write_task(tmp_path))
    enter = ("run", "add", "notes", "--track", "ner", "--phase", "test", "--team", "Ours")
    [run] = spanboard(*enter, RUNS / "clean.zip")["runs"]
    next((tmp_path / "data").rglob(run["sha256"])).unlink()

    corrected = write_task(tmp_path, gold=zipped(unzipped(GOLD.read_bytes()) | unzipped(sample("clean.zip"))))
    [error] = spanboard("task", "import", corrected, "--activate-gold", status=1)["errors"]

    assert error["code"] == "damaged-file"


def test_a_newcomer_uploads_a_run_to_the_demo_and_sees_it_ranked(environment, tmp_path, browser):
    port, log = free_port(), tmp_path / "demo.log"
    url = f"http://127.0.0.1:{port}"
    real_database = tmp_path / "real.sqlite3"
    environment["DATABASE_URL"] = f"sqlite:///{real_database}"

    with (
        log.open("w") as out,
        running([BIN / "spanboard", "demo", "--port", str(port)], port, env=environment, stdout=out),
    ):
        wait_for(lambda: "Ctrl+C" in log.read_text(), "the demo's greeting")
        page = browser.new_page()
        sign_in(page, url, *re.search(r"Team login: +(\S+) +password: (\S+)", log.read_text()).groups())
        page.goto(f"{url}/tasks/demo/submit/")
        page.set_input_files("[name=file]", re.search(r"\S+good-run\.zip", log.read_text())[0])
        page.get_by_role("button", name="Submit the run").click()
        page.get_by_role("heading", level=1).get_by_text("Scored").wait_for()
        board = httpx.get(f"{url}/api/v1/tasks/demo/leaderboard?track=entities&phase=test", trust_env=False)

    assert [row["team"] for row in board.json()["rows"]].index("Your team") < 4
    assert not real_database.exists()
