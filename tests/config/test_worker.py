"""A bare `celery -A config worker` beside `spanboard serve`, and runs that it cannot finish."""

import io
import os
import zipfile
from contextlib import contextmanager, suppress

import psutil
import pytest

from benchmarks.rig.services import BIN, free_port, redis_server, wait_for
from benchmarks.rig.sites import add_teams, finished, serving, unstarted_site, upload
from core.files import storage_name
from tests.world import sample, unzipped, write_task

pytestmark = [pytest.mark.service, pytest.mark.slow]


@contextmanager
def site_with_a_worker(folder, **settings):
    site, port = unstarted_site(folder, LEASE_SECONDS=1, SWEEP_SECONDS=0.3, **settings), free_port()
    site.environment["REDIS_URL"] = f"redis://127.0.0.1:{port}/0"
    with redis_server(port):
        site.run("task", "import", write_task(folder / "task"))
        (token,) = add_teams(site, "notes", 1)
        worker = site.add("worker", [BIN / "celery", "-A", "config", "worker", "--concurrency", "1"])
        try:
            with serving(site), site.client(token) as team:
                yield site, worker, team
        finally:
            worker.kill()


def test_a_run_that_keeps_killing_its_worker_fails_and_no_other_does(tmp_path):
    with site_with_a_worker(tmp_path) as (site, worker, team):
        worker.freeze()
        deadly, innocent = (upload(team, sample(name)).json() for name in ("xml.zip", "clean.zip"))
        # A pipe in the file's place shows the moment at which a worker has the run in hand.
        pipe = site.data_dir / "files" / storage_name(deadly["sha256"])
        pipe.unlink()
        os.mkfifo(pipe)
        worker.thaw()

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


def test_a_run_that_outlasts_its_time_fails(tmp_path):
    spans = "".join(f"T{number}\tFECHAS {number} {number + 1}\tx\n" for number in range(300_000))
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in unzipped(sample("clean.zip")):
            archive.writestr(name, spans)
    with site_with_a_worker(tmp_path, SCORING_SECONDS=0.2) as (_, worker, team):
        assert finished(team, upload(team, packed.getvalue()).json(), 180)["state"] == "failed"
        assert "SoftTimeLimitExceeded" in worker.log.read_text()
