"""Kill the scorers' worker in the middle of scoring, then check that every run ends with one result.

    python -m benchmarks.drill.scorer production|embedded

The exit status is 1 where a check fails. It needs what benchmarks.drill.sealed needs.
"""

import json
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.rig.scorers import answers, scorer_site
from benchmarks.rig.services import wait_for
from benchmarks.rig.sites import add_teams, finished, upload
from scoring.sandbox import leftovers

TEAMS, KILLS = 4, 2
FACTS = """
import json
from competitions.models import ScorerExecution
from submissions.domain.sealed.upkeep import _prefix
from submissions.models import Run
runs = {str(run.pk): [run.slot, run.results.count()] for run in Run.objects.all()}
print(json.dumps([_prefix(), runs, sum(it.attempts - 1 for it in ScorerExecution.objects.all())]))
"""


def drill(site, worker, engine):
    prefix, problems, sent = json.loads(site.python(FACTS))[0], [], []
    for right, token in enumerate(add_teams(site, "codes", TEAMS), 1):
        with site.client(token) as client:
            sent.append(
                (
                    token,
                    right,
                    upload(client, answers(right, fault="slow"), task="codes", track="codes").json(),
                )
            )

    def running():
        return {it for it in engine.call("ps", "--format", "{{.Names}}").split() if it.startswith(prefix)}

    seen = set()
    for _ in range(KILLS):
        wait_for(lambda: running() - seen, "a scorer to start", 120)
        seen.update(running())
        worker.kill()
        click.echo("Killed the scorers' worker in the middle of a run.", err=True)
        worker.start()
        wait_for(site.is_ready, "the site", 120)
    for token, right, run in sent:
        with site.client(token) as client:
            if (figures := finished(client, run, 180)["figures"] or {}).get("found") != right:
                problems.append(f"Run {run['id']} has the figures {figures}.")
    _, runs, repeats = json.loads(site.python(FACTS))
    problems += [f"Run {run} has slot and results {it}." for run, it in runs.items() if it != [1, 1]]
    problems += ["No kill interrupted a scorer."] * (not repeats)
    return problems + [f"{name} was left behind." for name in leftovers(engine, prefix)]


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "embedded"]))
def main(setup):
    with (
        tempfile.TemporaryDirectory() as scratch,
        scorer_site(Path(scratch), setup, LEASE_SECONDS=4, SWEEP_SECONDS=1) as (site, worker, engine),
    ):
        if problems := drill(site, worker, engine):
            click.echo(site.logs(), err=True)
    click.echo("\n".join(problems) or "Every run has one slot and one right result, and nothing is left.")
    sys.exit(bool(problems))


main()
