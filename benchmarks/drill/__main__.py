"""Send uploads to a real site while its parts are killed, frozen and restarted, then check every run.

    python -m benchmarks.drill production|s3|embedded [--short] [--uploads N] [--seed N] [--keep FOLDER]

All along one team floods the site with checks, and for the first half the mail server hangs.
Halfway a backup is taken, which is restored and verified at the end.
The seed fixes the uploads and the order and length of the faults. The exit status is 1 where a check fails.
"""

import math
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path

import click

from benchmarks.rig.mail_server import mail_server
from benchmarks.rig.processes import s3_server
from benchmarks.rig.services import wait_for
from benchmarks.rig.sites import add_teams, compose_site, embedded_site, join

from .backup import Backup

# Short, so that a freeze outlasts a lease and a worker wakes to find its run taken.
LEASE_SECONDS = 4
SETTINGS = {"LEASE_SECONDS": LEASE_SECONDS, "SWEEP_SECONDS": 1, "EMAIL_TIMEOUT": 10, "RATE_CHECK": 0}
# The checks that the flooding team sends ahead of each fault's share of the uploads.
FLOOD = 16
# A little more than a team's quota over both tracks.
UPLOADS_A_TEAM = 12
RECOVERY_SECONDS = 600


def start_site(stack, setup, folder, settings):
    if setup == "embedded":
        return stack.enter_context(embedded_site(folder, **settings))
    s3 = stack.enter_context(s3_server(folder)) if setup == "s3" else None
    site = stack.enter_context(compose_site(folder, **settings, **(s3.settings if s3 else {})))
    scoring = site.processes["scoring"]
    stack.callback(site.add("scoring-2", scoring.command, scoring.options["env"]).kill)
    if s3:
        site.processes["s3"] = s3
    return site


def strike(site, uploads, flood, plan, chance, backup):
    """Each fault comes amid its share of the uploads, while a run is being scored. Yields what went wrong."""
    from . import audit

    give_up_at = math.inf
    clients = {
        token: site.client(token, timeout=10) for token in {upload.token for upload in uploads + flood}
    }
    site.mail.hangs_at = "EHLO"
    with ThreadPoolExecutor(16) as senders, ThreadPoolExecutor(1) as operator:

        def send(batch):
            return [senders.submit(one.send, clients[one.token], lambda: give_up_at) for one in batch]

        try:
            for number, (name, fault) in enumerate(plan):
                if number == len(plan) // 2:
                    yield from audit.mail_outage_problems()
                    site.mail.hangs_at = None
                    operator.submit(backup.take, uploads + flood)
                wait(send(flood[number :: len(plan)]), RECOVERY_SECONDS)
                share = uploads[number :: len(plan)]
                seconds = (
                    chance.uniform(1.2, 2) * LEASE_SECONDS if "frozen" in name else chance.uniform(0.5, 2)
                )
                sent = send(share[: len(share) * 2 // 3])
                with suppress(TimeoutError):
                    wait_for(audit.is_scoring, "a run to be in hand", 3)
                click.echo(f"{number + 1:3}. {name}, {seconds:.1f} s", err=True)
                with fault():
                    sent += send(share[len(sent) :])
                    time.sleep(seconds)
                if wait(sent, RECOVERY_SECONDS).not_done:
                    break
        finally:
            give_up_at = 0
    with suppress(TimeoutError):
        wait_for(lambda: audit.is_idle() and site.is_ready(), "the queues to drain", RECOVERY_SECONDS)


def drill(site, is_short, count, chance):
    join(site)
    from . import audit
    from .faults import SHORT_FORM, faults_of
    from .uploads import make_flood, make_upload, task_file

    site.run("task", "import", task_file(site.folder / "task"))
    flooder, *tokens = add_teams(site, "notes", 1 + max(count // UPLOADS_A_TEAM, 1))
    uploads = [make_upload(number, chance.choice(tokens), chance) for number in range(count)]
    plan = [(name, fault) for name, fault in faults_of(site).items() if name in SHORT_FORM or not is_short]
    plan *= 1 if is_short else math.ceil(30 / len(plan))
    chance.shuffle(plan)
    flood = make_flood(FLOOD * len(plan), flooder, chance)
    started = time.monotonic()
    backup = Backup(site)
    problems = list(strike(site, uploads, flood, plan, chance, backup))

    ends = Counter(one.state if one.answer and one.answer.is_success else "turned away" for one in uploads)
    click.echo(
        f"{count} uploads under {len(plan)} faults in {time.monotonic() - started:.0f} s: {dict(ends)}"
    )
    click.echo(f"Uploads sent more than once: {sum(one.tries > 1 for one in uploads)}")
    click.echo(f"Runs taken from a dead or frozen worker: {audit.interrupted_runs()}")
    passed = audit.checks_that_passed(uploads, flood)
    usual, workers = passed[len(passed) * 9 // 10], 4 if "scoring" in site.processes else 1
    click.echo(
        f"Of the flood's {len(flood)} checks, at most {usual} ended during the wait of nine runs in ten, "
        f"and at most {passed[-1]} during any"
    )
    # Those that were in hand as the run came, and those that other workers took while it was scored.
    if usual > 2 * workers:
        problems.append("the flood held up other teams' runs")
    problems += backup.problems()
    click.echo(
        f"A backup halfway, at try {len(backup.failures) + 1}, after {len(backup.acknowledged)} "
        f"acknowledged uploads. Restored: {backup.verdict or 'no'}"
    )
    return [*problems, *audit.problems(site, uploads + flood)]


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "s3", "embedded"]))
@click.option("--short", "is_short", is_flag=True, help="60 uploads and the chief faults, in place of 500.")
@click.option("--uploads", "count", type=click.IntRange(10), help="Another number of uploads.")
@click.option("--seed", default=0)
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder in which data and logs stay.")
def main(setup, is_short, count, seed, keep):
    with ExitStack() as stack:
        folder = keep.resolve() if keep else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        mail = stack.enter_context(mail_server())
        site = start_site(stack, setup, folder, SETTINGS | mail.settings)
        site.mail = mail
        problems = drill(site, is_short, count or (60 if is_short else 500), random.Random(seed))
        if problems and not keep:
            click.echo(site.logs(), err=True)
    click.echo("\n".join(problems) or "Every acknowledged run has its one right result.")
    sys.exit(bool(problems))


main()
