"""Whole sites as real processes: the embedded one, and the one that docker-compose.yml describes."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import django
import httpx

from benchmarks.rig.processes import Process, postgres
from benchmarks.rig.schema import add_tables
from benchmarks.rig.services import BIN, ROOT, free_port, program, wait_for, without_site_settings

KEPT = ("HOME", "LANG", "TMPDIR", "DOCKER_HOST", "DOCKER_CONFIG")


def bare_environment(**settings):
    """An environment with nothing of a developer's own site, and with `settings` as SPANBOARD_ variables."""
    kept = {name: os.environ[name] for name in KEPT if name in os.environ}
    ours = {f"SPANBOARD_{name}": str(value) for name, value in settings.items()}
    return {
        **kept,
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "AWS_EC2_METADATA_DISABLED": "true",
        **ours,
    }


@dataclass
class Site:
    folder: Path
    environment: dict
    port: int = field(default_factory=free_port)
    processes: dict = field(default_factory=dict)
    spanboard: tuple = (BIN / "spanboard",)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def data_dir(self):
        return Path(self.environment["SPANBOARD_DATA_DIR"])

    def run(self, *arguments, status=0):
        """Call `spanboard` for this site, and give what it printed."""
        command = [*self.spanboard, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + (done.stderr if status else "")

    def python(self, code):
        return self.run("manage", "shell", "--verbosity", "0", "--command", code).strip()

    def client(self, token=None, timeout=60):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=timeout, trust_env=False)

    def is_ready(self):
        with suppress(httpx.TransportError), self.client() as client:
            return client.get("/readyz").status_code == 200
        return False

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes.values())

    def add(self, name, command, environment=None, port=None):
        options = {"env": environment or self.environment, "cwd": self.folder}
        self.processes[name] = Process(command, self.folder / f"{name}.log", port, **options)
        return self.processes[name].start()


def unstarted_site(folder, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    return Site(folder, bare_environment(DATA_DIR=folder / "data", **settings))


def migrated_site(folder, **settings):
    """An unstarted site whose database has its tables already."""
    site = unstarted_site(folder, **settings)
    add_tables(site.data_dir)
    return site


@contextmanager
def serving(site):
    """`spanboard serve`."""
    web = site.add("web", [BIN / "spanboard", "serve", "--port", site.port], port=site.port)
    try:
        web.wait_until_listening()
        yield site
    finally:
        web.kill()


def embedded_site(folder, **settings):
    return serving(migrated_site(folder, **settings))


def compose_project(folder, **variables):
    """A folder with the Compose file, after the operator's first step and with `variables` added to .env."""
    project = folder / "project"
    shutil.copytree(ROOT / "deploy", project / "deploy")
    shutil.copy(ROOT / "docker-compose.yml", project)
    subprocess.run([project / "deploy" / "make-env"], check=True, capture_output=True)
    with (project / ".env").open("a") as env_file:
        env_file.writelines(f"{name}='{value}'\n" for name, value in variables.items())
    return project


def compose_config(folder, *profiles, **settings):
    """The services as Compose resolves them, with `settings` in .env."""
    project = compose_project(folder, **{f"SPANBOARD_{name}": value for name, value in settings.items()})
    chosen = [f"--profile={name}" for name in profiles]
    command = [program("docker-compose"), *chosen, "config", "--format=json"]
    printed = subprocess.run(command, cwd=project, env=bare_environment(), check=True, stdout=subprocess.PIPE)
    # It prints a dollar sign as a Compose file would write it.
    return json.loads(printed.stdout.replace(b"$$", b"$"))["services"]


@contextmanager
def compose_services(site, *profiles, **options):
    """Start PostgreSQL and Redis on loopback. Gives Spanboard's own services, with those addresses."""
    services, redis_port = compose_config(site.folder, *profiles, URL=site.url, **options), free_port()
    redis = [program("redis-server", "valkey-server"), *services.pop("redis")["command"][1:]]
    redis += ["--bind", "127.0.0.1", "--port", redis_port]
    given = services.pop("postgres")["environment"]
    account = (given[f"POSTGRES_{name}"] for name in ("USER", "PASSWORD", "DB"))
    with postgres(site.folder, *account) as database, ExitStack() as stack:
        site.processes["postgres"] = database
        stack.callback(site.add("redis", redis, port=redis_port).kill)
        text = json.dumps(services)
        for inside, outside in {
            "postgres:5432": f"127.0.0.1:{database.port}",
            "redis:6379": f"127.0.0.1:{redis_port}",
            "0.0.0.0:8000": f"127.0.0.1:{site.port}",
            "127.0.0.1:8000/": f"127.0.0.1:{site.port}/",
        }.items():
            text = text.replace(inside, outside)
        yield json.loads(text)


def wait_until_healthy(process, check, **options):
    def is_settled():
        return subprocess.run(check, capture_output=True, **options).returncode == 0 or not process.is_running

    wait_for(is_settled, f"{process.log.stem} to be healthy", 300)
    assert process.is_running, process.log.read_text()


@contextmanager
def compose_site(folder, *profiles, **options):
    """Start each service's own command in its own environment. Only addresses and paths are replaced."""
    site = unstarted_site(folder)
    with compose_services(site, *profiles, **options) as services, ExitStack() as stack:
        environments = {}
        for name, service in services.items():
            # With S3, the services share no folder at all.
            data = folder / (f"data-{name}" if "S3_BUCKET" in options else "data")
            here = bare_environment(DATA_DIR=data, HEARTBEAT_FILE=folder / f"{name}.heartbeat")
            environments[name] = service["environment"] | here | {"TMPDIR": tempfile.gettempdir()}
        migrate, site.environment = services.pop("migrate")["command"], environments["migrate"]
        subprocess.run(migrate, env=site.environment, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for name, service in services.items():
            port = site.port if name == "web" else None
            stack.callback(site.add(name, service["command"], environments[name], port).kill)
        site.processes["web"].wait_until_listening()
        for name, service in services.items():
            check = service["healthcheck"]["test"][1:]
            wait_until_healthy(site.processes[name], check, env=environments[name])
        yield site


def add_teams(site, task, count):
    """Teams named "Team 1" and so on, each of one member. Gives their API tokens."""
    code = f"""
from accounts.models import User
from accounts.domain.tokens import create_token
from competitions.models import Task
from competitions.domain.teams import add_member, create_team

task = Task.objects.get(slug={task!r})
for number in range(task.teams.count() + 1, task.teams.count() + {count} + 1):
    user = User.objects.create_user(f"member{{number}}@{task}.example.org")
    add_member(create_team(task, f"Team {{number}}", None, approved=True), user, None)
    print(create_token(user)[1])
"""
    return site.python(code).split()


def upload(client, content, task="notes", track="ner", phase="test", key=None, **fields):
    return client.post(
        f"/api/v1/tasks/{task}/runs",
        data={"track": track, "phase": phase, **fields},
        files={"file": ("run.zip", content)},
        headers={"Idempotency-Key": key} if key else {},
    )


def finished(client, run, seconds=90):
    """Poll a run until the workers are done with it."""

    def answer():
        found = client.get(f"/api/v1/runs/{run['id']}").json()
        return found.get("state") not in ("queued", "scoring", None) and found

    return wait_for(answer, "the run to be scored", seconds)


def join(site):
    """Set Django up in this process for the site's database. For benchmarks: tests have a Django already."""
    for name in os.environ.keys() - without_site_settings().keys():
        del os.environ[name]
    os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="config.settings", SPANBOARD_LOG_LEVEL="ERROR")
    django.setup()
