"""Measure adjudication: what a decision costs as a corpus grows, and what the checks find again.

    uv run python -m benchmarks.adjudication [--data FOLDER] [--only decisions|checks] [--times 10]

FOLDER holds MEDDOCAN's train-brat.zip, dev-brat.zip and test-brat.zip. All times are CPU seconds.
"""

import argparse
import io
import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from baselines.gold_checks import KINDS, check_gold
from benchmarks.rig.files import zipped
from benchmarks.rig.sites import bare_environment
from cli.server.site import start_django
from scoring.adjudication.statements import Mention
from scoring.annotations import spans_by_document
from scoring.profile import load_profile
from scoring.readers import read_gold

ROOT = Path(__file__).resolve().parents[1]
PROFILE = load_profile("meddocan")
DECISIONS, MOST_GROWTH = 100, 1.5


def meddocan(data):
    texts, spans = {}, {}
    for part in ("train", "dev", "test"):
        corpus = read_gold(data / f"{part}-brat.zip", PROFILE)
        texts |= corpus.texts
        spans |= spans_by_document(corpus.spans, PROFILE)
    return texts, spans


def damaged(spans, chance):
    """Of a hundred spans, three are missed, two are cut short and two get another label."""
    for start, end, label in spans:
        luck = chance.random()
        if luck >= 0.03:
            end -= luck < 0.05 and end - start > 1
            yield start, end, "OTROS_SUJETO_ASISTENCIA" if 0.05 <= luck < 0.07 else label


def annotators(texts, spans, times):
    chance, names = random.Random(1), [(f"{copy}-{name}", name) for copy in range(times) for name in texts]
    files = {f"texts/{copy}.txt": texts[name] for copy, name in names}
    for annotator in "abc":
        records = ({"document": copy, "spans": list(damaged(spans[name], chance))} for copy, name in names)
        files[f"{annotator}/spans.jsonl"] = "\n".join(map(json.dumps, records))
    return zipped(files)


def uploaded(user, content, slug):
    """A new task's adjudication of the files, and the worker's seconds."""
    from django.db import transaction

    from competitions.domain.adjudication.uploads import read_upload, save_upload
    from competitions.models import Adjudication, Task
    from core.files import store

    task = Task.objects.create(slug=slug, title=slug, profile_source=PROFILE.source)
    row, start = Adjudication(task=task, title=slug), time.process_time()
    upload = read_upload(row, store(io.BytesIO(content)).pk, None, "annotators.zip")
    with transaction.atomic():
        return save_upload(row, upload, [], user), time.process_time() - start


def decisions(texts, spans, times):
    from django.conf import settings
    from django.test import Client

    from accounts.models import User

    user = User.objects.create_superuser("organizer@example.org")
    client = Client(SERVER_NAME=settings.ALLOWED_HOSTS[0].replace("*", "localhost"))
    client.force_login(user)
    pages, seconds = {}, {1: [], times: []}
    for size in seconds:
        row, worked = uploaded(user, annotators(texts, spans, size), f"times-{size}")
        print(
            f"{size * len(texts):,} documents, {row.total:,} disputes: a worker reads them in {worked:.0f} s"
        )
        pages[size] = client.get(f"{row.task.organizer_url('disputes', row.pk)}?after={row.total // 2}")
    # The sizes take turns, so that the machine's load bears on both alike.
    for size in list(seconds) * DECISIONS:
        action, take = re.search(
            r'(?s)"versions".*?action="(.*?)".*?"take" value="(\w+)', pages[size].text
        ).groups()
        start = time.process_time()
        pages[size] = client.post(action, {"take": take}, follow=True)
        seconds[size].append(time.process_time() - start)
    assert row.decisions.count() == DECISIONS
    small, large = map(statistics.median, seconds.values())
    print(f"a decision and the next page: {small * 1000:.0f} ms, and {large * 1000:.0f} ms at {times}×")
    print(f"growth: {large / small:.2f} (target: at most {MOST_GROWTH})")
    return large <= MOST_GROWTH * small


def checks(texts, spans):
    every = [(name, span) for name in sorted(spans) for span in spans[name]]
    removed = set(random.Random(1).sample(every, len(every) // 20))
    gold = {name: tuple(Mention(it) for it in spans[name] if (name, it) not in removed) for name in texts}
    start, outcomes, reached = time.process_time(), Counter(), set()
    for name, dispute in check_gold(texts, gold, PROFILE):
        span = dispute.versions[0].statements[0].span
        hits = {(name, it) for it in spans[name] if it.start < span.end and span.start < it.end} & removed
        outcomes[
            dispute.kind, "exact" if (name, span) in removed else "overlapping" if hits else "false"
        ] += 1
        reached |= hits
    exact = sum(outcomes[kind, "exact"] for kind in KINDS)
    print(f"checks: {time.process_time() - start:.0f} s. Removed: {len(removed):,} of {len(every):,} spans.")
    print(f"proposed again: {exact / len(removed):.1%} exactly, {len(reached) / len(removed):.1%} in all")
    for kind in KINDS:
        print(
            f"{kind:>12}: "
            + ", ".join(f"{outcomes[kind, it]} {it}" for it in ("exact", "overlapping", "false"))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "meddocan")
    parser.add_argument("--only", choices=["decisions", "checks"])
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    if not (options.data / "test-brat.zip").is_file():
        print(f"Skipped: {options.data} holds no test-brat.zip. Give the MEDDOCAN folder with --data.")
        return
    texts, spans = meddocan(options.data)
    if options.only != "decisions":
        checks(texts, spans)
    if options.only != "checks":
        with tempfile.TemporaryDirectory() as folder:
            environment = bare_environment(DATA_DIR=f"{folder}/site")
            os.environ.clear()
            os.environ.update(environment)
            start_django()
            from core.schema import migrate_if_due

            migrate_if_due()
            sys.exit(0 if decisions(texts, spans, options.times) else 1)


if __name__ == "__main__":
    main()
