"""The public board's rate, every long page at two sizes, receipts under a crawl, and error analysis."""

import copy
import random
import re
import threading
import time
import uuid
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median

from django.conf import settings
from django.db import transaction
from django.test import Client
from django.utils import timezone

from accounts.models import User
from competitions.domain.audit import record, touch
from competitions.models import Membership, Role, Team
from core.models import Job
from scoring.counts import figures
from scoring.tally import Tally
from submissions.domain.results import keep
from submissions.domain.tallies import tallies_of
from submissions.domain.worker import board_changed
from submissions.models import Result, Run

from .report import TASK, Figure
from .uploads import the_phase, upload_request, wait_until_idle
from .wire import connect, exchange, request_bytes, requests_a_second

BOARD = f"/tasks/{TASK}/leaderboard/ner/test/"
RUNS_A_TEAM = 5
VISITORS, RECEIPTS = 16, 9
CRAWLED = ("f1.svg", "precision-recall.svg", "categories.svg", "progress.svg", "p-values.json")
CLICKS = ("", "?kind=missed&page=9", "?search=name%207", "confusion/", "patients/", "documents/?page=2")
CLICKS += ("documents/text/?document=note-7",)
INVENTED_TASK = """\
format = 1
slug = "{slug}"
title = "Invented notes"
profile = "meddocan"
tracks = [{{ slug = "ner", title = "Entities", rank_by = "entity" }}]
phases = [{{ slug = "test", title = "Test", gold = "gold.zip", opens = 2020-01-01T00:00:00 }}]
"""


def _varied(result, run, chance):
    """A real result in which a few spans more are missed, so that no two runs are the same."""
    counts = {measure: tally.counts for measure, tally in tallies_of(result).items()}
    for by_document in counts.values():
        for document in chance.sample(range(len(by_document)), 20):
            by_document[document] += (-1, 0, 1) if by_document[document, 0] else 0
    varied = copy.copy(result)
    varied.pk, varied.run = None, run
    varied.unsaved_tallies = {measure: Tally.from_counts(rows) for measure, rows in counts.items()}
    varied.measures = {measure: figures(by_document) for measure, by_document in counts.items()}
    return varied


def grow_to(teams):
    """Give so many teams five runs each. The new ones are written straight to the database."""
    phase, chance = the_phase(), random.Random(teams)
    task, results = phase.task, list(Result.objects.filter(run__track__slug="ner").order_by("pk")[:100])
    for number in range(task.teams.count() + 1, teams + 1):
        with transaction.atomic():
            team = Team.objects.create(task=task, name=f"Team {number}", status=Team.Status.APPROVED)
            Membership.objects.create(
                task=task, team=team, user=User.objects.create_user(f"{number}@example.org")
            )
    for team in task.teams.all():
        with transaction.atomic():
            for slot in range(team.runs.filter(track__slug="ner").count() + 1, RUNS_A_TEAM + 1):
                result = chance.choice(results)
                run = copy.copy(result.run)
                run.pk, run.team, run.slot = uuid.uuid4(), team, slot
                Run.objects.bulk_create([run])
                keep(_varied(result, run, chance))
                record(task, None, "run.received", run, team=team, changes_boards=False)
    board_changed(results[0].run)
    wait_until_idle()


def board_rate(site):
    for path in (BOARD, "/healthz"):
        requests_a_second(site, path, 0.5)
    pairs = [(requests_a_second(site, BOARD), requests_a_second(site, "/healthz")) for _ in range(7)]
    ratio = median(board / health for board, health in pairs)
    board, health = map(median, zip(*pairs, strict=True))
    yield Figure("the public board", f"{board:.0f} requests/s, {ratio:.0%} of /healthz's {health:.0f}", None)


def _cookie(user):
    client = Client()
    client.force_login(user)
    return {"Cookie": f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"}


def _pages():
    task = the_phase().task
    team, home = task.teams.get(name="Team 1"), f"/tasks/{TASK}/"
    organizer = User.objects.filter(roles__task=task).first()
    if organizer is None:
        organizer = Role.objects.create(
            task=task, user=User.objects.create_user("organizer@example.org")
        ).user
    run = team.runs.filter(track__slug="ner").earliest("pk")
    public = ["/", home, BOARD, f"{BOARD}significance/", f"{BOARD}pictures/", f"{home}teams/{team.pk}/"]
    members = [BOARD, *(home + path for path in ("team/", "submit/", "runs/", f"runs/{run.pk}/"))]
    organizing = ("", "teams/", f"teams/{team.pk}/", "runs/", "runs/new/", "publishing/", "audit/")
    for viewer, headers, paths in (
        ("public", {}, public),
        ("team", _cookie(team.memberships.get().user), members),
        ("organizer", _cookie(organizer), [f"{home}organize/{path}" for path in organizing]),
    ):
        for path in paths:
            yield f"{viewer} {path.replace(str(run.pk), 'ID')}", request_bytes(path, headers)


@transaction.atomic
def _replace_run(result):
    """Withdraw a run, and add its like as a new one. Gives the new result."""
    Run.objects.filter(pk=result.run_id).update(state=Run.State.WITHDRAWN, slot=None)
    run, result = copy.copy(result.run), copy.copy(result)
    run.pk, run.received_at = uuid.uuid4(), timezone.now()
    result.unsaved_tallies = tallies_of(result)
    result.pk, result.run = None, run
    Run.objects.bulk_create([run])
    keep(result)
    touch(run.phase.task_id)
    return run.results.get()


def page_times(site):
    """The least of nine times for each page: as it is usually served, and just after a new run."""
    pages, times = dict(_pages()), {}
    # A run that does not count, so that no worker computes statistics meanwhile.
    own = Result.objects.filter(run__track__slug="ner", run__team__name="Team 2", run__state=Run.State.SCORED)
    changing = min(own, key=lambda result: result.measures["entity"]["f1"])
    with connect(site) as connection:
        for _ in range(9):
            for name, request in pages.items():
                changing = _replace_run(changing)
                for key in ((name, "first"), (name, "again")):
                    started = time.perf_counter()
                    exchange(connection, request, 200)
                    times[key] = min(times.get(key, 600), time.perf_counter() - started)
    return times


def slowdown(small, large):
    for kind, title in (
        ("again", "slowest-growing page"),
        ("first", "the same, first request after a change"),
    ):
        name, _ = key = max((key for key in small if key[1] == kind), key=lambda key: large[key] / small[key])
        ratio = large[key] / small[key]
        measured = f"{ratio:.1f}× ({name}, {small[key] * 1000:.0f} to {large[key] * 1000:.0f} ms)"
        yield Figure(f"10× the size: {title}", measured, ratio <= 2 if kind == "again" else None)


def _receipt_times(site, contents, tokens):
    times = []
    for content, token in zip(contents, tokens, strict=False):
        request = upload_request(content, token, "spans")
        with connect(site) as connection:
            started = time.perf_counter()
            exchange(connection, request, 202)
            times.append(time.perf_counter() - started)
        while Run.objects.filter(state__in=Run.PENDING).exists():
            time.sleep(0.1)
        time.sleep(1)
    return times


def receipt_under_crawl(site, contents, tokens):
    """Each visitor asks without a pause for other pictures and exports, also after a 202."""
    choices = product(CRAWLED, the_phase().task.profile.all_measures, ("", "all"), ("", "dark"))
    urls = [f"{BOARD}{file}?measure={name}&runs={runs}&theme={theme}" for file, name, runs, theme in choices]
    is_over, answers = threading.Event(), Counter()

    def crawl(visitor):
        chance = random.Random(visitor)
        with site.client(timeout=600) as client:
            while not is_over.is_set():
                answers[client.get(chance.choice(urls)).status_code] += 1

    wait_until_idle()
    idle = median(_receipt_times(site, contents, tokens[:RECEIPTS]))
    with ThreadPoolExecutor(VISITORS) as threads:
        crawls = threads.map(crawl, range(VISITORS))
        try:
            time.sleep(5)
            busy = _receipt_times(site, contents, tokens[RECEIPTS : 2 * RECEIPTS])
        finally:
            is_over.set()
        list(crawls)
    # Making every file that the crawl asked for would take many minutes, and is no part of any figure.
    Job.objects.filter(claim=None).delete()
    wait_until_idle()
    assert answers.keys() <= {200, 202}, answers
    ratio = median(busy) / idle
    yield Figure(
        f"a receipt while {VISITORS} visitors crawl",
        f"{median(busy) * 1000:.0f} ms, {ratio:.1f}× the idle {idle * 1000:.0f} ms; the slowest "
        f"{max(busy) * 1000:.0f} ms; they got {answers[200]} files and {answers[202]} times 202",
        median(busy) <= 1,
    )


def _invented_run(site, slug, documents, spurious=0):
    """In a task of its own. Each note has 20 names. The run misses a quarter, and adds `spurious` to one."""
    folder = site.folder / slug
    folder.mkdir()
    (folder / "task.toml").write_text(INVENTED_TASK.format(slug=slug))
    with zipfile.ZipFile(folder / "gold.zip", "w") as gold, (folder / "run.tsv").open("w") as run:
        run.write("document\tstart\tend\tlabel\n")
        for note in range(documents):
            lines = [
                f"Name {(note * 20 + line) % 9973:<4} was seen on the ward, and went home well.\n"
                for line in range(20)
            ]
            starts = [len(lines[0]) * line for line in range(20)]
            gold.writestr(f"note-{note}.txt", "".join(lines))
            spans = (f"T{start}\tPAIS {start} {start + 9}\n" for start in starts)
            gold.writestr(f"note-{note}.ann", "".join(spans))
            run.writelines(f"note-{note}\t{start}\t{start + 9}\tPAIS\n" for start in starts[5:])
        run.writelines(f"note-7\t{span % 500}\t{501 + span // 500}\tCALLE\n" for span in range(spurious))
    site.run("task", "import", folder / "task.toml")
    options = ("--track", "ner", "--phase", "test", "--team", "Invented", "--force")
    site.run("run", "add", slug, *options, folder / "run.tsv")
    return Run.objects.get(phase__task__slug=slug)


def _click_times(site, run):
    """How long the worker took, and then each click's first time and its least of five."""
    task, url = run.phase.task, f"{run.get_absolute_url()}errors/"
    organizer = Role.objects.create(task=task, user=User.objects.create_user(f"{task.slug}@example.org")).user
    with site.client(timeout=600) as client:
        client.headers.update(_cookie(organizer))

        def click(rest):
            response = client.get(url + rest)
            assert response.status_code == 200, (rest, response.status_code)
            return response.elapsed.total_seconds()

        wait_until_idle()
        started = time.perf_counter()
        while client.get(url + "confusion/").status_code == 202:
            time.sleep(0.2)
        made = time.perf_counter() - started
        times = [[click(rest) for _ in range(5)] for rest in CLICKS]
    return made, max(own[0] for own in times), max(map(min, times))


def analysis_clicks(site):
    _, _, yardstick = _click_times(site, _invented_run(site, "small", 2500))
    for title, run, has_target in (
        ("10,000 documents", _invented_run(site, "large", 10_000), True),
        ("a run with 300,000 errors in one document", _invented_run(site, "huge", 2500, 300_000), False),
    ):
        made, first, usual = _click_times(site, run)
        yield Figure(
            f"the slowest click of error analysis, {title}",
            f"{usual * 1000:.0f} ms, {usual / yardstick:.1f}× the {yardstick * 1000:.0f} ms with 2,500; "
            f"{first * 1000:.0f} ms the first time; made in {made:.1f} s",
            usual <= 2 * yardstick if has_target else None,
        )


def worker_memory(site):
    names = [name for name in ("scoring", "background") if name in site.processes] or ["web"]
    for name in names:
        statuses = (Path(f"/proc/{one.pid}/status").read_text() for one in site.processes[name].family())
        peak = max(int(re.search(r"VmHWM:\s+(\d+)", status)[1]) for status in statuses) * 1024 / 1e6
        yield Figure(f"10× the size: peak memory of a {name} process", f"{peak:.0f} MB", peak < 500)
