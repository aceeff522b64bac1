"""Bring docker-compose.yml up on a Docker engine of our own, and take each kind of run from upload to board.

    python -m benchmarks.rig.compose_trial IMAGE STAND_IN

Both are podman's images, which deploy/try-image builds. No setting of the site is given: .env only says where
the engine's socket and the runner's folder are.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from ..drill.uploads import make_upload, task_file
from .docker import docker, enter_network_of
from .scorers import answers, write_scorer_task
from .sealed import TAGGER, code, docker_with_busybox, saved_image, wait_until_open, write_sealed_task
from .services import program, wait_for
from .sites import Site, add_teams, bare_environment, compose_project, finished, upload

SITE_USER = 10001


def an_ordinary_run(site):
    site.import_task(task_file(site.folder / "ordinary"))
    (token,) = add_teams(site, "notes", 1)
    sent = make_upload(0, token, random.Random(0), "scored")
    reaches_the_board(site, "notes", token, sent.content, sent.counts)
    find_receipt = ("exec", "-T", "mail", "sh", "-c", f"grep -rs {sent.sha256} /data/mail || true")
    wait_for(lambda: site.compose(*find_receipt), "the receipt")


def sealed_systems(site):
    site.import_task(write_sealed_task(site.folder / "sealed", slug="sealed"))
    wait_until_open(site, "sealed")
    for token, pack in zip(add_teams(site, "sealed", 2), (code, saved_image), strict=True):
        reaches_the_board(site, "sealed", token, pack(TAGGER), (3, 1, 5), decimals=3)


def a_tracks_own_scorer(site):
    site.import_task(write_scorer_task(site.folder / "scorer"))
    with site.client(*add_teams(site, "codes", 1)) as team:
        run = finished(team, upload(team, answers(6, 2), "codes", "codes").json())
        assert run["state"] == "scored" and run["figures"]["codes"] == 0.75, run
        assert "0.7500" in team.get("/tasks/codes/leaderboard/codes/test/").text


def upkeep(site):
    assert site.compose("exec", "-T", "web", "id", "-u") == str(SITE_USER)
    with site.client() as visitor:
        assert visitor.get("/static/css/spanboard.css").status_code == 200
    assert "runs: " in site.run("backup", "/tmp/backup.zip")


# Each takes the running site. A new kind of run gets a function here, with a task of its own.
TRIALS = (an_ordinary_run, sealed_systems, a_tracks_own_scorer, upkeep)


def reaches_the_board(site, task, token, content, counts, decimals=4):
    with site.client(token) as team:
        run = finished(team, upload(team, content, task).json(), 300)
        assert run["state"] == "scored", run
        # A team is not shown the counts of a sealed run.
        entity, (tp, fp, fn) = run["measures"]["entity"], counts
        assert (entity["precision"], entity["recall"]) == (tp / (tp + fp), tp / (tp + fn)), entity
        assert f"{entity['f1']:.{decimals}f}" in team.get(f"/tasks/{task}/leaderboard/ner/test/").text


class ComposedSite(Site):
    def __init__(self, project):
        self.command = (program("docker-compose"), "--profile=sealed")
        inside = (*self.command, "exec", "-T", "web", "spanboard")
        super().__init__(project, bare_environment(), port=8000, spanboard=inside)

    def compose(self, *arguments):
        options = {"cwd": self.folder, "env": self.environment, "capture_output": True, "text": True}
        done = subprocess.run([*self.command, *map(str, arguments)], **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def import_task(self, file):
        self.compose("cp", file.parent, "web:/tmp")
        self.run("task", "import", f"/tmp/{file.parent.name}/{file.name}")


def load_images(site, image, stand_in):
    """Give the engine each image that the Compose file names."""
    save = ["podman", "save", "--quiet", "--multi-image-archive", image, stand_in]
    with subprocess.Popen(save, stdout=subprocess.PIPE) as saving:
        docker("load", stdin=saving.stdout)
    config = json.loads(site.compose("config", "--format=json"))
    for name, service in config["services"].items():
        is_built = "build" in service
        docker("tag", *((image, f"{config['name']}-{name}") if is_built else (stand_in, service["image"])))


@contextmanager
def composed_site(folder, image, stand_in):
    (runner_folder := folder / "runner").mkdir(mode=0o700)
    os.chown(runner_folder, SITE_USER, SITE_USER)
    with docker_with_busybox() as engine:
        enter_network_of(engine)
        places = {"ENGINE_SOCKET": engine.socket, "ENGINE_GROUP": engine.socket.stat().st_gid}
        site = ComposedSite(compose_project(folder, **places, RUNNER_TMPDIR=runner_folder))
        load_images(site, image, stand_in)
        try:
            site.compose("up", "--detach", "--no-build", "--pull=never")
            wait_for(site.is_ready, "the site", 300)
            yield site
        except BaseException:
            print(site.compose("logs"), file=sys.stderr)
            raise


def states():
    shown = "{{.Name}} {{.State.ExitCode}} {{.RestartCount}} {{with index .State `Health`}}{{.Status}}{{end}}"
    containers = docker("ps", "--all", "--quiet", "--filter=label=com.docker.compose.project").split()
    lines = docker("inspect", f"--format={shown}", *map(bytes.decode, containers)).decode().splitlines()
    return {name: rest for name, *rest in map(str.split, lines)}


def main(image, stand_in):
    with tempfile.TemporaryDirectory() as scratch, composed_site(Path(scratch), image, stand_in) as site:
        for trial in TRIALS:
            trial(site)
            print(f"Under Compose: {trial.__name__.replace('_', ' ')}.", flush=True)
        wait_for(lambda: all(it[2:] in ([], ["healthy"]) for it in states().values()), "health checks", 300)
        site.compose("stop")
        ended = states()
        assert all(it[:2] == ["0", "0"] for it in ended.values()), f"a service failed or restarted: {ended}"
        print(f"All {len(ended)} services were healthy, and stopped cleanly.")


if __name__ == "__main__":
    main(*sys.argv[1:])
