"""Measure the gate: how its search grows with a task, and what it costs an organizer's requests.

    uv run python -m benchmarks.gate [--data FOLDER] [--only growth|requests] [--times 40]

FOLDER holds MEDDOCAN's train-brat.zip, dev-brat.zip and test-brat.zip. All times are CPU seconds.
"""

import argparse
import io
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.rig.sites import bare_environment
from cli.server.site import start_django

ROOT = Path(__file__).resolve().parents[1]
HEAD = 'format = 1\nslug = "{slug}"\ntitle = "Gate"\nprofile = "meddocan"\n'
TRACK = '[[tracks]]\nslug = "t{n}"\ntitle = "Track {n}"\nrank_by = "entity"\n'
PHASE = '[[phases]]\nslug = "{slug}"\ntitle = "{slug}"\nopens = 2020-01-01T00:00:00\ngold = ""\n'
TRACKS, GROWTH, MOST_SECONDS = 6, 5, 1.0


def copies(path, marks):
    """A zip of the corpus, once for each mark, which makes its names and texts differ."""
    with zipfile.ZipFile(path) as source:
        files = {
            Path(name).name: source.read(name) for name in source.namelist() if name[-4:] in (".txt", ".ann")
        }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for mark in marks:
            for name, content in files.items():
                archive.writestr(f"{mark}-{name}", content + f"\n{mark}".encode() * name.endswith(".txt"))
    return packed.getvalue()


def timed(work):
    from django.core.cache import cache

    cache.clear()
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def imported(folder, toml):
    from competitions.domain.task_import import import_task

    (folder / "task.toml").write_text(toml)
    return import_task(folder / "task.toml").task


def search_seconds(data, folder, count):
    """The whole search of a task with that many tracks, each with its own gold, and as many downloads."""
    from competitions.domain import gold
    from competitions.domain.preparation import exposures
    from competitions.models import Fingerprints

    numbers, slug = range(count), f"tracks-{count}"
    toml = HEAD.format(slug=slug) + "".join(TRACK.format(n=n) for n in numbers) + PHASE.format(slug="test")
    toml += "".join(f'[phases.tracks.t{n}]\ngold = "gold{n}.zip"\n' for n in numbers)
    toml += "".join(f'[[downloads]]\ntitle = "{n}"\nfile = "train{n}.zip"\n' for n in numbers)
    for n in numbers:
        (folder / f"gold{n}.zip").write_bytes(copies(data / "test-brat.zip", [f"{slug}-{n}"]))
        (folder / f"train{n}.zip").write_bytes(copies(data / "dev-brat.zip", [f"{slug}-{n}"]))
    task = imported(folder, toml)

    def from_scratch():
        Fingerprints.objects.all().delete()
        gold._load.cache_clear()
        return timed(lambda: exposures(task))[0]

    return min(from_scratch() for _ in range(3)), timed(lambda: exposures(task))[0]


def growth(data, folder):
    (small, small_again), (large, large_again) = (
        search_seconds(data, folder, n) for n in (TRACKS, GROWTH * TRACKS)
    )
    print(f"{TRACKS} tracks and downloads: {small:.2f} s, and {small_again:.3f} s after a restart")
    print(f"{GROWTH * TRACKS} tracks and downloads: {large:.2f} s, and {large_again:.3f} s after a restart")
    print(f"growth: {large / small:.2f} (target: at most {GROWTH})")
    return large <= GROWTH * small


def requests(data, folder, times):
    from django.conf import settings
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.test import Client
    from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

    from accounts.models import User
    from competitions.models import Change
    from core.jobs.dispatch import Queue
    from core.jobs.sweep import work_off

    toml = HEAD.format(slug="large") + TRACK.format(n=1) + PHASE.format(slug="dev") + 'results = "live"\n'
    task = imported(folder, toml + PHASE.format(slug="test"))
    client, slowest = Client(SERVER_NAME=settings.ALLOWED_HOSTS[0].replace("*", "localhost")), 0.0
    client.force_login(User.objects.create_superuser("organizer@example.org"))

    def ask(what, url, **fields):
        nonlocal slowest
        body = encode_multipart(BOUNDARY, fields)
        method = "POST" if fields else "GET"
        seconds, response = timed(lambda: client.generic(method, url, body * bool(fields), MULTIPART_CONTENT))
        assert response.status_code in (200, 202, 302), (what, response.status_code)
        worked = timed(lambda: work_off(Queue.PAGES))[0]
        print(f"{what}: {seconds:.2f} s" + f", then {worked:.0f} s of a worker" * (worked > 0.5))
        slowest = max(slowest, seconds)
        return response

    def corpus(name):
        return SimpleUploadedFile(f"{name}.zip", copies(data / f"{name}-brat.zip", range(times)))

    for name in ("dev", "test"):
        ask(f"upload the {name} gold", task.organizer_url("gold", name), gold=corpus(name))
    adding = task.organizer_url("add_download")
    ask("add the training set", adding, title="Train", position=0, upload=corpus("train"))
    page = ask("add the test as a download", adding, title="Slip", position=1, upload=corpus("test")).url
    ask("see what it would expose", page)
    [question] = Change.objects.get(state=Change.State.ASKING).questions
    ask("accept that", page, accept=question["key"])
    assert task.downloads.count() == 2
    ask("remove a download", task.organizer_url("remove_download", task.downloads.first().pk), reason="Done")
    for name in ("dashboard", "setup", "checklist", "publishing"):
        ask(f"open the page {name}", task.organizer_url(name))
    print(f"slowest request at {times} times MEDDOCAN: {slowest:.2f} s (target: at most {MOST_SECONDS})")
    return slowest <= MOST_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data" / "meddocan")
    parser.add_argument("--only", choices=["growth", "requests"])
    parser.add_argument("--times", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, environment = Path(scratch), bare_environment(DATA_DIR=f"{scratch}/site")
        os.environ.clear()
        os.environ.update(environment)
        start_django()
        from core.schema import migrate_if_due

        migrate_if_due()
        held = [growth(options.data, folder)] if options.only != "requests" else []
        held += [requests(options.data, folder, options.times)] if options.only != "growth" else []
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
