"""How much one team, one heavy check, several golds or a mail server hold up other work."""

import io
import time
import zipfile
from datetime import timedelta
from statistics import median

from django.db import transaction
from django.utils import timezone

from benchmarks.rig.services import wait_for
from competitions.domain.teams import add_member, create_team
from competitions.models import Task
from core.jobs import names
from core.models import Job
from submissions.domain.publication import publish_phase
from submissions.models import Run

from .report import TASK, Figure
from .uploads import send, the_phase, time_to_score, upload_request, wait_until_idle
from .wire import connect, exchange

FLOOD = 84
GOLDS = 5


def _alone(site, contents, tokens, task=TASK):
    wait_until_idle()
    return time_to_score(site, upload_request(contents[0], tokens.pop(), "ner", task))


def warm_up(site, contents, tokens, task=TASK):
    """Each scoring process loads the gold once. That wait is not what is measured."""
    for _ in range(6):
        send(site, upload_request(contents[0], tokens[0], "ner", task, check_only="true"))
    wait_until_idle()


def behind_a_flood(site, contents, tokens):
    alone = median(_alone(site, contents, tokens) for _ in range(3))
    wait_until_idle()
    for number in range(FLOOD):
        send(site, upload_request(contents[number % len(contents)], tokens[0], "ner", check_only="true"))
    waiting = Run.objects.filter(check_only=True, state__in=Run.PENDING)
    before = waiting.count()
    behind = median(time_to_score(site, upload_request(contents[0], tokens.pop(), "ner")) for _ in range(3))
    measured = (
        f"{behind * 1000:.0f} ms, {behind / alone:.1f}× its {alone * 1000:.0f} ms alone; "
        f"{before} checks waited before three such runs, and {waiting.count()} after"
    )
    # The check in hand, then the run itself, on cores that the other checks share.
    yield Figure(f"a run after another team's {FLOOD} checks", measured, behind <= 4 * alone)


def _blank_files(run):
    names = [name for name in zipfile.ZipFile(io.BytesIO(run)).namelist() if name.endswith(".ann")]
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names[:10]:
            archive.writestr(name, b"\n" * 99_000_000)
    return packed.getvalue()


def stamps_beside_a_heavy_check(site, contents, tokens):
    wait_until_idle()
    heavy = send(site, upload_request(_blank_files(contents[0]), tokens[0], "ner", check_only="true"))
    in_hand, delays = Run.objects.filter(pk=heavy, state=Run.State.SCORING), []
    wait_for(Run.objects.filter(pk=heavy, attempts__gt=0).exists, "the check to be taken")
    while len(delays) < 20 and (not delays or in_hand.exists()):
        request = upload_request(contents[0], tokens[1], "ner", check_only="true")
        with connect(site) as connection:
            sent_at = timezone.now()
            exchange(connection, request, 202)
        delays.append((Run.objects.latest("received_at").received_at - sent_at) / timedelta(seconds=1))
    measured = f"at most {max(delays) * 1000:.0f} ms after the first byte, over {len(delays)} uploads"
    yield Figure("stamps while ten blank files of 99 MB are checked", measured, max(delays) <= 0.2)


def copies_of_the_task(site, folder, teams):
    """Further tasks with the same data and the same people, each with a gold of its own."""
    (copy := site.folder / "copy").mkdir()
    for path in folder.resolve().glob("*.*"):
        if path.name != "task.toml":
            (copy / path.name).symlink_to(path)
    slugs = [f"{TASK}-{number}" for number in range(1, GOLDS)]
    for slug in slugs:
        (copy / "task.toml").write_text(
            (folder / "task.toml").read_text().replace(f'"{TASK}"', f'"{slug}"', 1)
        )
        site.run("task", "import", copy / "task.toml")
        task = Task.objects.get(slug=slug)
        with transaction.atomic():
            for team in the_phase().task.teams.order_by("pk")[:teams]:
                add_member(
                    create_team(task, team.name, None, approved=True), team.memberships.get().user, None
                )
    return slugs


def among_several_golds(site, contents, tokens, copies):
    tasks = [TASK, *copies]
    one = median(_alone(site, contents, tokens) for _ in range(5))
    for task in tasks:
        warm_up(site, contents, tokens, task)
    several = median(_alone(site, contents, tokens, task) for task in tasks * 2)
    measured = f"{several * 1000:.0f} ms, {several / one:.1f}× the {one * 1000:.0f} ms with one"
    yield Figure(f"upload to score, with {GOLDS} golds in turn", measured, several <= 1.5 * one)


def _time_to_publish(site, contents, tokens, task):
    """From the first of five uploads, each of which mails a receipt, to the publication and its p-values."""
    started = time.perf_counter()
    for content in contents[:5]:
        send(site, upload_request(content, tokens.pop(), "ner", task))
    publish_phase(the_phase(task), None)
    jobs = Job.objects.exclude(kind=names.MAIL).filter(due_at__isnull=False)
    wait_for(lambda: the_phase(task).published_at and not jobs.exists(), "the publication", 900)
    return time.perf_counter() - started


def beside_a_hanging_mail_server(site, mail, contents, tokens, copies):
    wait_until_idle()
    usual = _time_to_publish(site, contents, tokens, copies[0])
    wait_until_idle()
    with mail.hanging():
        hanging = _time_to_publish(site, contents, tokens, copies[1])
        unsent = Job.objects.filter(kind=names.MAIL).count()
    measured = (
        f"{hanging:.1f} s, {hanging / usual:.1f}× the usual {usual:.1f} s, with {unsent} messages waiting"
    )
    yield Figure("publication and p-values while the mail server hangs", measured, hanging <= 2 * usual)


def measure(site, mail, folder, contents, tokens):
    warm_up(site, contents, tokens)
    yield from behind_a_flood(site, contents, tokens)
    yield from stamps_beside_a_heavy_check(site, contents, tokens)
    copies = copies_of_the_task(site, folder, len(tokens))
    yield from among_several_golds(site, contents, tokens, copies)
    yield from beside_a_hanging_mail_server(site, mail, contents, tokens, copies)
