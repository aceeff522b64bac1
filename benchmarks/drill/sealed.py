"""Kill the runner in the middle of each stage, then check that every system ends with one result.

    python -m benchmarks.drill.sealed production|embedded

The exit status is 1 where a check fails. It needs podman, runc and busybox-static, and for production root
and Docker's engine, of which it starts its own.
"""

import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.rig.sealed import TAGGER, code, saved_image, sealed_site
from benchmarks.rig.services import wait_for
from benchmarks.rig.sites import add_teams, finished, upload
from scoring.sandbox import leftovers

# Long enough to be killed in, and for a dead runner's container to outlive its lease.
SLOW_TAGGER = f"sleep 3\n{TAGGER}"
FACTS = """
import json
from submissions.domain.sealed.upkeep import _prefix
from submissions.models import Run
runs = {str(run.pk): [run.slot, run.results.count(), run.execution.attempts] for run in Run.objects.all()}
print(json.dumps([_prefix(), runs]))
"""


def drill(site, runner, engine):
    tokens, problems = add_teams(site, "notes", 4), []
    prefix = json.loads(site.python(FACTS))[0]

    def is_running():
        return prefix in engine.call("ps", "--format", "{{.Names}}")

    faults = [(pack, stage) for pack in (code, saved_image) for stage in ("trial", "sealed")]
    for token, (pack, stage) in zip(tokens, faults, strict=True):
        with site.client(token) as client:
            run = upload(client, pack(SLOW_TAGGER)).json()

            def is_in_stage(client=client, run=run, stage=stage):
                return client.get(f"/api/v1/runs/{run['id']}").json()["stage"] == stage and is_running()

            wait_for(is_in_stage, f"the {stage} stage")
            runner.kill()
            click.echo(f"Killed the runner in the {stage} stage of {pack.__name__}.", err=True)
            if not leftovers(engine, prefix):
                problems.append("The kill came too late to leave anything behind.")
            runner.start()
            wait_for(site.is_ready, "the site")
            entity = (finished(client, run, 180)["measures"] or {}).get("entity", {})
            if (entity.get("precision"), entity.get("recall")) != (3 / 4, 3 / 8):
                problems.append(f"Run {run['id']} has the figures {entity}.")
    for run, (slot, results, attempts) in json.loads(site.python(FACTS))[1].items():
        if (slot, results) != (1, 1) or attempts < 2:
            problems.append(f"Run {run} has slot {slot} and {results} results, after {attempts} attempts.")
    return problems + [f"{name} was left behind." for name in leftovers(engine, prefix)]


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "embedded"]))
def main(setup):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site, runner, engine = stack.enter_context(
            sealed_site(folder, setup, LEASE_SECONDS=4, SWEEP_SECONDS=1)
        )
        if problems := drill(site, runner, engine):
            click.echo(site.logs(), err=True)
    click.echo("\n".join(problems) or "Every system has one slot and one right result, and nothing is left.")
    sys.exit(bool(problems))


main()
