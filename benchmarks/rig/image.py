"""Run docker-compose.yml's own services from a built image, and take a run from upload to board.

python -m benchmarks.rig.image IMAGE
"""

import random
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..drill.uploads import make_upload, task_file
from .mail_server import mail_server
from .services import wait_for
from .sites import add_teams, compose_services, finished, unstarted_site, upload, wait_until_healthy

PODMAN = ["podman", "--runtime", "runc"]
# As root, podman would ask for higher limits than it may have.
RUN = [*PODMAN, "run", "--network=host", "--pull=never", "--ulimit=nofile=4096", "--ulimit=nproc=4096"]


def podman(*arguments):
    return subprocess.run([*PODMAN, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def run_command(project, name, service, image):
    options = [
        *["--init"] * service["init"],
        *(f"--cap-drop={one}" for one in service["cap_drop"]),
        *(f"--security-opt={one.removesuffix(':true')}" for one in service["security_opt"]),
        *(f"--volume={project}-{one['source']}:{one['target']}" for one in service["volumes"]),
        *(f"--env={key}={value}" for key, value in service["environment"].items()),
    ]
    return [*RUN, f"--name={project}-{name}", *options, image, *service["command"]]


@contextmanager
def image_site(folder, image, **settings):
    site, project = unstarted_site(folder), f"spanboard-trial-{uuid.uuid4().hex[:8]}"
    with compose_services(site, **settings) as services, ExitStack() as stack:
        stack.callback(podman, "volume", "rm", podman("volume", "create", f"{project}-data"))
        stack.callback(
            podman, "rm", "--force", "--time=0", "--ignore", *(f"{project}-{one}" for one in services)
        )
        migrate = run_command(project, "migrate", services["migrate"], image)
        subprocess.run(migrate, check=True, stdout=subprocess.DEVNULL)
        site.containers = {name: f"{project}-{name}" for name in services if name != "migrate"}
        for name in site.containers:
            site.add(name, run_command(project, name, services[name], image))
        for name, container in site.containers.items():
            check = [*PODMAN, "exec", container, *services[name]["healthcheck"]["test"][1:]]
            wait_until_healthy(site.processes[name], check)
        site.spanboard = (*PODMAN, "exec", site.containers["web"], "spanboard")
        yield site


def try_out(site, mail):
    web = site.containers["web"]
    assert podman("exec", web, "id", "-u") == "10001"
    podman("cp", str(task_file(site.folder / "task").parent), f"{web}:/tmp/task")
    site.run("task", "import", "/tmp/task/task.toml")
    (token,) = add_teams(site, "notes", 1)
    sent = make_upload(0, token, random.Random(0), "scored")
    with site.client(token) as team:
        run = finished(team, upload(team, sent.content).json())
        assert tuple(run["measures"]["entity"][count] for count in ("tp", "fp", "fn")) == sent.counts
        board = "/tasks/notes/leaderboard/ner/test/"
        assert f"{run['measures']['entity']['f1']:.4f}" in team.get(board).text
        assert team.get("/static/css/spanboard.css").status_code == 200
    wait_for(lambda: sent.sha256 in mail.text, "the receipt")
    assert "runs: 1" in site.run("backup", "/tmp/backup.zip")
    podman("stop", "--time=60", *site.containers.values())
    statuses = {name: site.processes[name].popen.wait() for name in site.containers}
    assert not any(statuses.values()), f"a service did not stop cleanly: {statuses}"


def main(image):
    with (
        tempfile.TemporaryDirectory() as scratch,
        mail_server() as mail,
        image_site(Path(scratch), image, **mail.settings) as site,
    ):
        try:
            try_out(site, mail)
        except BaseException:
            print(site.logs(), file=sys.stderr)
            raise
        print(f"From upload to board and receipt, in containers: {', '.join(site.containers)}.")


if __name__ == "__main__":
    main(sys.argv[1])
