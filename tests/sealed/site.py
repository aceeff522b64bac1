"""The cast of the site's tests in a sealed task."""

from benchmarks.rig.sealed import write_sealed_task
from competitions.domain.teams import add_member, create_team
from competitions.models import Role
from tests.world import World, import_task, person


def build_sealed_world(folder):
    task_file = write_sealed_task(folder)
    task = import_task(task_file).task
    team, rivals = create_team(task, "Ours", None), create_team(task, "Rivals", None)
    people = [person(role) for role in ("member", "teammate", "rival", "organizer", "outsider")]
    for user, joined in zip(people, (team, team, rivals), strict=False):
        add_member(joined, user, None)
    Role.objects.create(task=task, user=people[3])
    return World(task_file, task, *task.tracks.all(), task.phases.get(slug="test"), team, rivals, *people)


def counts_of(run, measure="entity"):
    figures = run.results.latest("pk").measures[measure]
    return figures["tp"], figures["fp"], figures["fn"]
