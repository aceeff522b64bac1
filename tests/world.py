"""The cast and the small task that the site's tests share. The notes in tests/data/inputs are invented."""

import hashlib
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

from django.core.files.storage import default_storage
from django.test import Client
from django.utils import timezone

from accounts.models import User
from benchmarks.rig.files import zipped as zipped
from competitions.domain.task_import import import_task
from competitions.domain.teams import add_member, create_team
from competitions.models import Phase, Role, Task, Team, Track
from core.files import storage_name
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from core.models import StoredFile
from submissions.domain.intake import Upload, accept_run

INPUTS = Path(__file__).parent / "data" / "inputs"
GOLD = INPUTS / "gold.zip"
PASSWORD = "correct horse battery"

TASK_TOML = """\
format = 1
slug = "{slug}"
title = "Invented notes"
profile = "meddocan"
timezone = "Europe/Madrid"

[significance]
shuffles = 199

[[tracks]]
slug = "ner"
title = "Entities"
rank_by = "entity"
also_show = ["leak"]
folder = "subtask1"

[[tracks]]
slug = "spans"
title = "Spans"
rank_by = "binary_entity"
also_show = ["merged_span"]
folder = "subtask2"

[[phases]]
slug = "test"
title = "Test"
gold = "gold.zip"
opens = 2020-01-01T00:00:00
closes = 2090-05-31T23:59:59
results = "live"
"""


def sample(name):
    """One of the sample runs. Against the gold, clean.zip has TP 13, FP 2, FN 3."""
    return (INPUTS / "runs" / name).read_bytes()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def is_in_storage(content):
    sha256 = hashlib.sha256(content).hexdigest()
    return default_storage.exists(storage_name(sha256)) or StoredFile.objects.filter(pk=sha256).exists()


def write_task(folder, slug="notes", toml=TASK_TOML, gold=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "gold.zip").write_bytes(gold or GOLD.read_bytes())
    (folder / "task.toml").write_text(toml.replace("{slug}", slug), encoding="utf-8")
    return folder / "task.toml"


def person(role):
    return User.objects.create_user(f"{role}@example.org", PASSWORD)


def client_of(user):
    client = Client()
    if user:
        client.force_login(user)
    return client


def work():
    """Do what the workers would, until nothing is due."""
    while sum(work_off(queue) for queue in Queue):
        pass


@dataclass
class World:
    task_file: Path
    task: Task
    ner: Track
    spans: Track
    phase: Phase
    team: Team
    rivals: Team
    member: User
    teammate: User
    rival: User
    organizer: User
    outsider: User

    def send(self, content="clean.zip", team=None, track=None, phase=None, at=None, **options):
        """Accept a sample's name or some bytes, and leave the run queued."""
        filename, data = (content, sample(content)) if isinstance(content, str) else ("run.zip", content)
        upload = Upload(io.BytesIO(data), filename, at or timezone.now(), **options)
        phase = Phase.objects.get(pk=(phase or self.phase).pk)
        return accept_run(team or self.team, track or self.ner, phase, upload)

    def scored(self, *args, **options):
        run = self.send(*args, **options)
        work()
        return type(run).objects.get(pk=run.pk)

    def set_phase(self, **values):
        Phase.objects.filter(pk=self.phase.pk).update(**values)
        self.phase.refresh_from_db()


def build_world(folder, **task):
    task_file = write_task(folder, **task)
    return cast_in(import_task(task_file).task, task_file)


def cast_in(task, task_file=None):
    team, rivals = create_team(task, "Ours", None), create_team(task, "Rivals", None)
    people = [person(role) for role in ("member", "teammate", "rival", "organizer", "outsider")]
    for user, joined in zip(people, (team, team, rivals), strict=False):
        add_member(joined, user, None)
    Role.objects.create(task=task, user=people[3])
    tracks = task.tracks.first(), task.tracks.last()
    return World(task_file, task, *tracks, task.phases.first(), team, rivals, *people)
