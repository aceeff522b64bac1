"""One upload on an idle site, one without Redis, and a hundred at the deadline."""

import io
import json
import multiprocessing
import time
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import cycle, islice
from statistics import median

from django import db
from django.utils import timezone

from benchmarks.rig.services import wait_for
from competitions.domain.gold import gold_for, load_gold
from competitions.models import Phase
from core.models import Job
from scoring.readers import read_run
from submissions.models import Run

from .report import TASK, Figure
from .wire import connect, exchange, request_bytes

SECONDS_TO_THE_DEADLINE = 3


def the_phase(task=TASK):
    return Phase.objects.get(task__slug=task, slug="test")


def wait_until_idle():
    def is_idle():
        time.sleep(0.2)
        return not any(model.objects.filter(due_at__isnull=False).exists() for model in (Run, Job))

    wait_for(is_idle, "the queues to drain", 1800)


def upload_request(content, token, track, task=TASK, **fields):
    """A comment of its own makes the archive new to the storage, which keeps equal files once."""
    comment = uuid.uuid4().hex.encode()
    assert content.endswith(b"\0\0")
    content = content[:-2] + len(comment).to_bytes(2, "little") + comment
    form = {"data": {"track": track, "phase": "test", **fields}, "files": {"file": ("run.zip", content)}}
    return request_bytes(f"/api/v1/tasks/{task}/runs", {"Authorization": f"Bearer {token}"}, **form)


def send(site, request):
    with connect(site) as connection:
        return json.loads(exchange(connection, request, 202))["id"]


def _read_members(content):
    started = time.perf_counter()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            archive.read(member)
    return time.perf_counter() - started


def time_to_score(site, request):
    started = time.perf_counter()
    pending = Run.objects.filter(pk=send(site, request), state__in=Run.PENDING)
    while pending.exists():
        time.sleep(0.01)
    return time.perf_counter() - started


def idle_site(site, contents, tokens):
    # Each process loads the gold once. That wait is not what is measured.
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda token: send(site, upload_request(contents[0], token, "spans")), tokens[-6:]))
    pairs = []
    for content, token in zip(contents, tokens, strict=False):
        wait_until_idle()
        pairs.append((_read_members(content), time_to_score(site, upload_request(content, token, "spans"))))
    ratio = median(site_time / zip_time for zip_time, site_time in pairs)
    zip_time, site_time = (median(times) * 1000 for times in zip(*pairs, strict=True))
    yield Figure(
        "upload to score", f"{site_time:.0f} ms, {ratio:.1f}× zipfile's {zip_time:.0f} ms", ratio <= 6
    )


def without_redis(site, contents, tokens):
    broker = site.processes["redis"]
    for name, fault, repair in (
        ("frozen", broker.freeze, broker.thaw),
        ("killed", broker.kill, broker.start),
    ):
        wait_until_idle()
        time.sleep(2)
        request = upload_request(contents[0], tokens[-7], "spans")
        fault()
        started = time.perf_counter()
        send(site, request)
        seconds = time.perf_counter() - started
        repair()
        yield Figure(f"receipt with Redis {name}", f"{seconds * 1000:.0f} ms", seconds <= 1)


def _score(content):
    gold = _score.gold
    reading = read_run(io.BytesIO(content), gold.scorer.profile, gold.released_texts)
    gold.scorer.score(reading.spans).as_json()


def _scorer_alone(contents, processes):
    """Runs a second, checked and counted as the site does it, from memory."""
    _score.gold = load_gold(gold_for(the_phase().task.tracks.get(slug="ner"), the_phase()))
    db.connections.close_all()
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        pool.map(_score, contents[:processes], chunksize=1)
        started = time.perf_counter()
        pool.map(_score, contents, chunksize=1)
        return len(contents) / (time.perf_counter() - started)


def deadline_rush(site, contents, tokens):
    contents = list(islice(cycle(contents), len(tokens)))
    requests = [
        upload_request(content, token, "ner") for content, token in zip(contents, tokens, strict=True)
    ]
    scoring_processes = len(site.processes["scoring"].children()) if "scoring" in site.processes else 1
    wait_until_idle()
    before = _scorer_alone(contents[:44], scoring_processes)

    closes, started = the_phase().closes, timezone.now()
    deadline = started + timedelta(seconds=SECONDS_TO_THE_DEADLINE)
    Phase.objects.filter(pk=the_phase().pk).update(closes=deadline)
    with ThreadPoolExecutor(len(requests)) as threads:
        runs = Run.objects.filter(pk__in=list(threads.map(lambda request: send(site, request), requests)))
    acknowledged = timezone.now()
    wait_until_idle()
    Phase.objects.filter(pk=the_phase().pk).update(closes=closes)

    alone = (before + _scorer_alone(contents[:44], scoring_processes)) / 2
    stamped, receipts = max(run.received_at for run in runs), acknowledged - started
    scored = [run.finished_at for run in runs if run.state == Run.State.SCORED]
    yield Figure(
        f"{len(tokens)} uploads, {SECONDS_TO_THE_DEADLINE} s before the deadline",
        f"{len(scored)} scored; last byte after {(stamped - started).total_seconds():.1f} s, "
        f"last receipt after {receipts.total_seconds():.1f} s",
        len(scored) == len(tokens) and stamped <= deadline,
    )
    for name, since, has_target in (("last receipt", acknowledged, True), ("first byte", started, False)):
        rate = sum(moment > since for moment in scored) / (max(scored) - since).total_seconds()
        measured = f"{rate:.1f} runs/s, {rate / alone:.0%} of the scorer's {alone:.1f}"
        yield Figure(f"drain, from the {name}", measured, rate >= 0.7 * alone if has_target else None)
