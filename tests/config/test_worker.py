"""The workers beside `spanboard serve`: its own child processes, or a bare `celery -A config worker`."""

import io
import os
import resource
import zipfile
from contextlib import ExitStack, contextmanager, suppress

import psutil
import pytest

from benchmarks.rig.mail_server import mail_server
from benchmarks.rig.processes import has_ended
from benchmarks.rig.services import BIN, free_port, redis_server, wait_for
from benchmarks.rig.sites import finished, serving, upload
from core.files import storage_name
from tests.sites import site_with_teams
from tests.world import sample, unzipped

pytestmark = [pytest.mark.service, pytest.mark.slow]
both_setups = pytest.mark.parametrize("setup", ["embedded", "celery"])


@contextmanager
def site_with_a_worker(folder, setup, **settings):
    """Gives the site, the process whose children score, and a team's client."""
    site = site_with_teams(folder, **{"LEASE_SECONDS": 1, "SWEEP_SECONDS": 0.3, **settings})
    token, site.rival_token = site.tokens[:2]
    with ExitStack() as stack:
        if setup == "celery":
            site.environment["REDIS_URL"] = f"redis://127.0.0.1:{(port := free_port())}/0"
            stack.enter_context(redis_server(port))
            command = [BIN / "celery", "-A", "config", "worker", "--concurrency", "1"]
            stack.callback(site.add("worker", command).kill)
        with serving(site), site.client(token) as team:
            yield site, site.processes.get("worker", site.processes["web"]), team


@contextmanager
def gold_out_of_reach(site):
    """A worker that has yet to load it meets an outage, so that runs are accepted and wait."""
    golds = list(site.data_dir.glob("files/??/*"))
    for gold in golds:
        gold.rename(gold.with_suffix(".aside"))
        gold.mkdir()
    yield
    for gold in golds:
        gold.rmdir()
        gold.with_suffix(".aside").rename(gold)


@both_setups
def test_a_run_that_keeps_killing_its_worker_fails_and_no_other_does(tmp_path, setup):
    with site_with_a_worker(tmp_path, setup) as (site, worker, team):
        with gold_out_of_reach(site):
            deadly, innocent = (upload(team, sample(name)).json() for name in ("xml.zip", "clean.zip"))
            # A pipe in the file's place shows the moment at which a worker has the run in hand.
            pipe = site.data_dir / "files" / storage_name(deadly["sha256"])
            pipe.unlink()
            os.mkfifo(pipe)

        def has_failed():
            with (
                suppress(OSError, psutil.NoSuchProcess),
                os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb"),
            ):
                for child in worker.children():
                    child.kill()
            return team.get(f"/api/v1/runs/{deadly['id']}").json()["state"] == "failed"

        wait_for(has_failed, "the run to be given up", 120)
        assert finished(team, innocent)["state"] == "scored"
        mail = site.data_dir / "mail"
        wait_for(
            lambda: any("scoring-failed" in path.read_text() for path in mail.glob("*")), "the team's mail"
        )


@both_setups
def test_a_run_that_outlasts_its_time_fails(tmp_path, setup):
    spans = "".join(f"T{number}\tFECHAS {number} {number + 1}\tx\n" for number in range(300_000))
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in unzipped(sample("clean.zip")):
            archive.writestr(name, spans)
    with site_with_a_worker(tmp_path, setup, SCORING_SECONDS=0.2) as (_, worker, team):
        assert finished(team, upload(team, packed.getvalue()).json(), 180)["state"] == "failed"
        assert "SoftTimeLimitExceeded" in worker.log.read_text()


@both_setups
def test_a_run_passes_the_checks_that_were_sent_before_it(tmp_path, setup):
    with site_with_a_worker(tmp_path, setup, LEASE_SECONDS=30) as (site, worker, team):
        finished(team, upload(team, sample("bom.zip"), check_only=True).json())
        with site.client(site.rival_token) as rival:
            for child in (children := worker.children()):
                child.suspend()
            checks = [upload(rival, sample("xml.zip"), check_only=True).json() for _ in range(6)]
            run = upload(team, sample("clean.zip")).json()
            for child in children:
                child.resume()
            finished(team, run)
            for check in checks:
                finished(rival, check)
        ends = (
            "from submissions.models import Run; print(*(r.pk for r in Run.objects.order_by('finished_at')))"
        )
        assert run["id"] in site.python(ends).split()[:3]


@both_setups
def test_a_hanging_mail_server_holds_up_no_other_work(tmp_path, setup):
    # One bare Celery process does everything, so there it waits for one timeout, and not for one a message.
    timeout = 600 if setup == "embedded" else 2
    with (
        mail_server() as mail,
        site_with_a_worker(tmp_path, setup, EMAIL_TIMEOUT=timeout, **mail.settings) as (site, _, team),
    ):
        with mail.hanging():
            runs = [finished(team, upload(team, sample(name)).json()) for name in ("clean.zip", "xml.zip")]
            wait_for(lambda: "background     0 waiting" in site.run("manage", "queues"), "the statistics")
            assert "EHLO" in mail.commands
            assert not mail.messages
        wait_for(lambda: all(run["sha256"] in mail.text for run in runs), "the receipts")


def test_the_embedded_scorer_is_a_capped_child_that_ends_with_its_server(tmp_path):
    def scorer():
        [found] = [child for child in web.children() if child.cmdline()[-1:] == ["scoring"]]
        return found

    for name in ("scoring.py", "config.py", "queue.py"):
        (tmp_path / name).write_text("raise SystemExit('a script of the operator')")
    caps = {"WORKER_MEMORY_MB": 2000, "SCORING_SECONDS": 3}
    with site_with_a_worker(tmp_path, "embedded", **caps) as (_, web, team):
        assert finished(team, upload(team, sample("clean.zip")).json())["state"] == "scored"
        assert scorer().rlimit(resource.RLIMIT_DATA)[0] == 2000 << 20

        # One that ignores its time cap is killed and replaced.
        (stuck := scorer()).suspend()
        assert finished(team, upload(team, sample("xml.zip")).json())["state"] == "scored"
        assert has_ended(stuck)

        children = web.children()
        # Niceness counts only within a session.
        assert {os.getsid(child.pid) for child in children} == {os.getsid(web.popen.pid)}
        web.popen.kill()
        wait_for(lambda: all(map(has_ended, children)), "its children to end")
