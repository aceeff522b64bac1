"""The production site: docker-compose.yml's own commands and environment, run as processes."""

import resource
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
from playwright.sync_api import expect

from benchmarks.rig.services import ROOT, program, wait_for
from benchmarks.rig.sites import add_teams, bare_environment, compose_config, compose_site, finished, upload
from tests.browser import sign_in
from tests.world import INPUTS, sample, write_task

pytestmark = [pytest.mark.service, pytest.mark.slow]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with compose_site(tmp_path_factory.mktemp("compose"), LEASE_SECONDS=5, SWEEP_SECONDS=0.5) as site:
        site.run("task", "import", write_task(site.folder / "task"))
        site.tokens = add_teams(site, "notes", 8)
        yield site


@pytest.fixture
def team(site):
    with site.client(site.tokens.pop()) as client:
        yield client


def test_there_is_no_default_secret(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    command = [program("docker-compose"), "config"]
    done = subprocess.run(command, cwd=tmp_path, env=bare_environment(), capture_output=True, text=True)
    assert done.returncode
    assert "Run deploy/make-env first" in done.stderr


def test_only_the_web_is_published_and_everything_waits_for_the_migration(tmp_path):
    services = compose_config(tmp_path / "plain")
    assert [name for name in services if "ports" in services[name]] == ["web"]
    assert services["web"]["ports"][0]["host_ip"] == "127.0.0.1"
    assert {name for name in services if "healthcheck" not in services[name]} == {"migrate"}
    for name in services.keys() - {"migrate", "postgres", "redis"}:
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
    assert compose_config(tmp_path / "tls", "tls").keys() - services.keys() == {"proxy"}


def test_the_two_runners_alone_reach_the_engine_and_share_its_paths(tmp_path):
    services = compose_config(tmp_path, "sealed")
    mounts = {
        name: {one["source"]: one["target"] for one in service.get("volumes", [])}
        for name, service in services.items()
    }
    assert [name for name in mounts if "/var/run/docker.sock" in mounts[name]] == ["runner", "scorer"]
    for path in ("/dev/shm", services["runner"]["environment"]["TMPDIR"]):
        assert mounts["runner"][path] == mounts["scorer"][path] == path


def test_a_quoted_password_keeps_its_dollar_sign(tmp_path):
    services = compose_config(tmp_path, EMAIL_PASSWORD="pa$word #1")
    assert services["mail"]["environment"]["SPANBOARD_EMAIL_PASSWORD"] == "pa$word #1"


def test_a_run_goes_from_the_browser_through_celery_to_the_board(site, browser):
    password = site.run("team", "add", "notes", "Browsers", "--email", "web@example.org").split()[-1]
    page, scoring = browser.new_page(), site.processes["scoring"]
    sign_in(page, site.url, "web@example.org", password)
    page.goto(f"{site.url}/tasks/notes/submit/")
    page.set_input_files("[name=file]", INPUTS / "runs" / "clean.zip")
    page.check("[name=tracks][value=ner]")
    scoring.freeze()
    try:
        page.get_by_role("button", name="Submit the run").click()
        expect(page.get_by_role("main")).to_contain_text("Queued", timeout=30_000)
        page.evaluate("window.wasNotReloaded = true")
    finally:
        scoring.thaw()
    expect(page.get_by_role("main")).to_contain_text("0.8387", timeout=60_000)
    assert page.evaluate("window.wasNotReloaded")
    assert " scored" in scoring.log.read_text()
    page.goto(f"{site.url}/tasks/notes/leaderboard/ner/test/")
    expect(page.get_by_role("row").filter(has_text="Browsers").first).to_contain_text("0.8387")


def test_twelve_uploads_at_once_take_five_slots(site, team):
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda _: upload(team, sample("clean.zip")), range(12)))
    assert Counter(answer.status_code for answer in answers) == {202: 5, 409: 7}
    for run in team.get("/api/v1/tasks/notes/runs").json()["runs"]:
        assert finished(team, run)["measures"]["entity"]["tp"] == 13
        assert f"run {run['id']} accepted" in site.logs()


@pytest.mark.parametrize(("fault", "repair"), [("kill", "start"), ("freeze", "thaw")])
def test_without_redis_an_upload_is_accepted_and_later_scored(site, team, fault, repair):
    broker = site.processes["redis"]
    getattr(broker, fault)()
    try:
        answer = upload(team, sample("clean.zip"))
        assert answer.status_code == 202
        # Only against a hang, on a machine however busy. benchmarks/load has the figure.
        assert answer.elapsed.total_seconds() < 5
        assert team.get("/readyz").json() == {"database": True, "storage": True, "broker": False}
        with site.client() as visitor:
            visitor.get("/accounts/login/")
            fields = {"login": "nobody@example.org", "password": "wrong"}
            page = visitor.post(
                "/accounts/login/", data=fields | {"csrfmiddlewaretoken": visitor.cookies["csrftoken"]}
            )
        assert "not correct" in page.text
    finally:
        getattr(broker, repair)()
    assert finished(team, answer.json())["state"] == "scored"
    assert all(process.is_running for process in site.processes.values())


def test_messages_do_not_pile_up_while_no_worker_takes_them(site):
    training = site.processes["training"]
    training.freeze()
    try:
        beats, heartbeat = set(), site.folder / "beat.heartbeat"
        wait_for(lambda: beats.add(heartbeat.stat().st_mtime_ns) or len(beats) > 5, "five sweeps")
        with redis.Redis("127.0.0.1", site.processes["redis"].port) as broker:
            assert broker.llen("training") == 1
    finally:
        training.thaw()


def test_a_database_outage_is_a_503_and_passes(site, team):
    database = site.processes["postgres"]
    database.stop()
    try:
        answer = upload(team, sample("clean.zip"))
        assert (answer.status_code, answer.json()["errors"][0]["code"]) == (503, "database-unavailable")
        assert [team.get(path).status_code for path in ("/", "/readyz", "/healthz")] == [503, 503, 200]
    finally:
        database.start()
    wait_for(site.is_ready, "the database to be back")
    assert finished(team, upload(team, sample("clean.zip")).json())["state"] == "scored"


def test_a_process_that_freezes_holding_a_lock_loses_it(site, team):
    hold = """
import time
from django.db import transaction
from competitions.domain.locks import lock_task
with transaction.atomic():
    lock_task(1)
    print("holding", flush=True)
    time.sleep(600)
"""
    holder = site.add("holder", ["spanboard", "manage", "shell", "--command", hold])
    try:
        wait_for(lambda: "holding" in holder.log.read_text(), "the lock to be held")
        holder.freeze()
        assert finished(team, upload(team, sample("clean.zip")).json())["state"] == "scored"
    finally:
        site.processes.pop("holder").kill()


def test_mail_has_a_worker_of_its_own(site, team):
    def saved_mail():
        return "".join(path.read_text() for path in site.data_dir.glob("mail/*.eml"))

    mail = site.processes["mail"]
    mail.stop()
    try:
        run = finished(team, upload(team, sample("crlf.zip")).json())
        wait_for(lambda: "background     0 waiting" in site.run("manage", "queues"), "the statistics")
        assert run["sha256"] not in saved_mail()
    finally:
        mail.start()
    wait_for(lambda: run["sha256"] in saved_mail(), "the receipt")


def test_workers_have_a_memory_cap(site):
    caps = [child.rlimit(resource.RLIMIT_DATA)[0] for child in site.processes["scoring"].children()]
    assert caps == [4096 << 20] * 2
