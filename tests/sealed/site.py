"""The cast of the site's tests in a sealed task."""

from benchmarks.rig.sealed import write_sealed_task
from tests.world import cast_in, import_task


def build_sealed_world(folder):
    task_file = write_sealed_task(folder)
    return cast_in(import_task(task_file).task, task_file)


def counts_of(run, measure="entity"):
    figures = run.results.latest("pk").measures[measure]
    return figures["tp"], figures["fp"], figures["fn"]
