"""Filling the demo site, through the same functions that real teams' runs go through."""

import io
import random
import zipfile
from datetime import timedelta
from pathlib import Path
from string import Template

from django.db import transaction
from django.utils import timezone

from accounts.domain.users import generate_password
from accounts.models import User
from competitions.domain.task_import import import_task
from competitions.domain.teams import add_member, create_team
from competitions.models import Role, SystemDescription, Task
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from scoring.profile import Profile, load_profile
from scoring.writers import write_spans
from submissions.domain.intake import Upload, accept_runs

from .annotators import add_adjudication
from .notes import Notes, invent_notes
from .systems import brat_counting_bytes, simulate_run

PARTICIPANT = "team@example.org"
ORGANIZER = "organizer@example.org"
SAMPLES = {
    "good-run.zip": "scores near the top",
    "byte-offsets.zip": "counts bytes instead of characters, and is told so",
    "broken-line.zip": "is refused with its file and line, and costs no slot",
}
# Name, country, runs, and the last run's rates of misses and slips.
TEAMS = (
    ("Heron", "NL", 3, 0.016, 0.014),
    ("Avocet", "ES", 3, 0.026, 0.009),
    ("Kestrel", "US", 2, 0.014, 0.042),
    ("Plover", "CN", 3, 0.055, 0.022),
    ("Siskin", "GB", 2, 0.052, 0.050),
    ("Dunlin", "BR", 1, 0.130, 0.020),
    ("Wagtail", "JP", 2, 0.110, 0.110),
)
DAYS_OPEN = 14


def seed_demo(folder: Path) -> Task:
    if task := Task.objects.filter(slug="demo").first():
        return task
    chance, profile = random.Random(2014), load_profile("i2b2-2014")
    released = invent_notes(range(200, 260), chance)
    _write_samples(folder / "samples", released, profile, chance)
    task_file = _write_task(folder / "task", released, profile, chance)
    # All or nothing, so that a demo stopped at its first start is whole at its second.
    with transaction.atomic():
        task = import_task(task_file).task
        organizer = User.objects.create_user(ORGANIZER, name="Demo organizer", may_create_tasks=True)
        Role.objects.create(task=task, user=organizer)
        own_team = create_team(task, "Your team", None, affiliations="An invented institute")
        add_member(own_team, User.objects.create_user(PARTICIPANT, name="Demo participant"), None)
        _enter_rivals(task, released, chance)
        add_adjudication(task)
    for queue in Queue:
        work_off(queue)
    return task


def new_password(email: str) -> str:
    user, password = User.objects.get(email=email), generate_password()
    user.set_password(password)
    user.save()
    return password


def _write_task(folder: Path, released: Notes, profile: Profile, chance: random.Random) -> Path:
    (folder / "background").mkdir(parents=True, exist_ok=True)
    patients = sorted({profile.patient_of(name) for name in released.texts})
    tested = chance.sample(patients, 40)
    gold = released.only([name for name in released.texts if profile.patient_of(name) in tested])
    for name in released.texts.keys() - gold.texts.keys():
        (folder / "background" / f"{name}.txt").write_bytes(released.texts[name].encode())
    for name, notes in {"gold.zip": gold, "training.zip": invent_notes(range(100, 130), chance)}.items():
        (folder / name).unlink(missing_ok=True)
        write_spans(notes.spans, profile, folder / name, texts=notes.texts, with_texts=True)
    today = timezone.now().date()
    times = {
        "opens": f"{today - timedelta(DAYS_OPEN)}T09:00:00",
        "closes": f"{today + timedelta(90)}T23:59:59",
    }
    template = Template(Path(__file__).with_name("task.toml").read_text(encoding="utf-8"))
    (folder / "task.toml").write_text(template.substitute(times), encoding="utf-8")
    return folder / "task.toml"


def _write_samples(folder: Path, released: Notes, profile: Profile, chance: random.Random) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    good, byte_offsets, broken = (folder / name for name in SAMPLES)
    run = simulate_run(released, 0.02, 0.016, chance)
    good.unlink(missing_ok=True)
    write_spans(run, profile, good, texts=released.texts)
    with zipfile.ZipFile(byte_offsets, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in brat_counting_bytes(run, released.texts).items():
            archive.writestr(name, content)
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(broken, "w", zipfile.ZIP_DEFLATED) as archive:
        for position, name in enumerate(source.namelist()):
            archive.writestr(
                name, source.read(name) + (b"T99\tDATE None None\t2071\n" if position == 2 else b"")
            )


def _enter_rivals(task: Task, released: Notes, chance: random.Random) -> None:
    tracks, phase = list(task.tracks.all()), task.phases.get()
    for name, country, runs, misses, slips in TEAMS:
        team = create_team(task, name, None, affiliations=f"{name} Institute (invented)", countries=[country])
        summary = "An invented system: the gold with random errors."
        SystemDescription.objects.create(team=team, summary=summary, tools="A random number generator")
        for number in range(1, runs + 1):
            handicap = 1 + 0.9 * (runs - number)
            content = io.BytesIO()
            spans = simulate_run(released, misses * handicap, slips * handicap, chance)
            write_spans(spans, task.profile, content, texts=released.texts)
            at = phase.opens + timedelta(days=(number - chance.random()) / runs * (DAYS_OPEN - 1))
            accept_runs(team, tracks, phase, Upload(content, f"{name.lower()}-{number}.zip", at))
