"""The cast of the site's tests in a task whose track has its own scorer."""

import io

from django.utils import timezone

from accounts.domain.tokens import create_token
from benchmarks.rig.scorers import TASK_TOML, write_scorer_task
from competitions.domain.teams import add_member, create_team
from competitions.models import Role
from submissions.domain.intake import Upload, accept_run
from submissions.models import Run
from tests.world import World, client_of, import_task, person, work


def cast_in(task, task_file=None):
    team, rivals = create_team(task, "Ours", None), create_team(task, "Rivals", None)
    people = [person(role) for role in ("member", "teammate", "rival", "organizer", "outsider")]
    for user, joined in zip(people, (team, team, rivals), strict=False):
        add_member(joined, user, None)
    Role.objects.create(task=task, user=people[3])
    tracks = task.tracks.first(), task.tracks.last()
    return World(task_file, task, *tracks, task.phases.first(), team, rivals, *people)


def build_scorer_world(folder, toml=TASK_TOML):
    task_file = write_scorer_task(folder, toml)
    return cast_in(import_task(task_file).task, task_file)


def scored(world, content, team=None, track=None, filename="run.txt", **options):
    upload = Upload(io.BytesIO(content), filename, timezone.now(), **options)
    phase = world.task.phases.get(pk=world.phase.pk)
    run = accept_run(team or world.team, track or world.task.tracks.get(pk=world.ner.pk), phase, upload)
    work()
    return Run.objects.get(pk=run.pk)


def api(user, path):
    """An answer of the API, once the workers have made it."""
    headers = {"Authorization": f"Bearer {create_token(user, 'test')[1]}"} if user else {}
    if (response := client_of(None).get(f"/api/v1/{path}", headers=headers)).status_code == 202:
        work()
        response = client_of(None).get(f"/api/v1/{path}", headers=headers)
    return response.json()
