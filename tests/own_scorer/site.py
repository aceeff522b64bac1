"""The cast of the site's tests in a task whose track has its own scorer."""

import io

from django.utils import timezone

from accounts.domain.tokens import create_token
from benchmarks.rig.scorers import TASK_TOML, write_scorer_task
from submissions.domain.intake import Upload, accept_run
from submissions.models import Run
from tests.world import cast_in, client_of, import_task, work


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
