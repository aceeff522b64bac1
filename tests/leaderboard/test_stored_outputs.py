"""Workers make pictures, large exports and analyses once. The web process only reads them."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from django.db import connection

from competitions.domain.audit import touch
from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.models import Role
from core.models import Job
from leaderboard.domain import caching, exports, outputs
from leaderboard.domain.analysis import runs, storage
from leaderboard.domain.pictures import stored
from leaderboard.models import StoredOutput
from tests.boards import add_runs, board_url, body, draw_quickly, fill_board, when_made
from tests.world import client_of, work, write_task, zipped


@pytest.fixture
def drawn(monkeypatch):
    return draw_quickly(monkeypatch)


def test_a_worker_draws_a_pages_pictures_once(world, drawn):
    fill_board(world.ner, world.phase, 3)
    work()
    public, page = client_of(None), board_url(world, "pictures/")
    assert "are being drawn" in body(public.get(page)) and '<img src="/tasks' not in body(public.get(page))
    assert public.get(board_url(world, "f1.svg")).status_code == 202
    assert "HX-Refresh" not in public.get(page + "drawing/")
    assert (drawn, Job.objects.count()) == ([], 1)
    work()
    assert public.get(page + "drawing/")["HX-Refresh"] == "true"
    caching.clear()
    touch(world.task.pk)
    assert body(public.get(page)).count('<img src="/tasks') == 4
    assert "Team 2" in body(client_of(world.member).get(board_url(world, "f1.svg")))
    assert (len(drawn), Job.objects.count()) == (4, 0)


def test_a_stored_picture_follows_its_board_and_language(world, drawn):
    (run,) = fill_board(world.ner, world.phase, 1)
    public, url = client_of(None), board_url(world, "progress.svg")
    assert "Team 2" in body(when_made(public, url))
    assert "The best score" not in body(when_made(public, url, headers={"Accept-Language": "es"}))
    world.task.teams.filter(pk=run.team_id).update(name="Renamed")
    touch(world.task.pk)
    assert public.get(url).status_code == 202
    assert "Renamed" in body(when_made(public, url))
    world.set_phase(results="hidden")
    assert public.get(url).status_code == 404


def test_pictures_that_cannot_be_drawn_are_said_to_be_missing(world, monkeypatch):
    def fail(picture):
        raise outputs.Denied("broken", "A detail for the operator")

    monkeypatch.setattr(stored, "every_svg", fail)
    fill_board(world.ner, world.phase, 2)
    assert "could not be drawn" in body(when_made(client_of(None), board_url(world, "pictures/")))
    response = client_of(None).get(board_url(world, "f1.svg"))
    assert response.status_code == 503 and b"A detail" not in response.content
    assert Job.objects.count() == 1


@pytest.mark.parametrize("file", ["p-values.json?runs=all", "ranking.csv", "matrix.xlsx?show=p", "API"])
def test_a_large_export_is_made_by_a_worker_and_equals_a_small_one(world, monkeypatch, file):
    fill_board(world.ner, world.phase, 4, runs_each=2)
    url = "/api/v1/tasks/notes/significance?track=ner&phase=test" if file == "API" else board_url(world, file)
    client = client_of(world.member)
    at_once = when_made(client, url).getvalue()
    assert not StoredOutput.objects.filter(kind="export").exists()
    monkeypatch.setattr(exports, "MAX_CELLS_AT_ONCE", 10)
    assert client.get(url).status_code == 202
    work()
    monkeypatch.delattr(exports.Export, "_content")
    assert client.get(url).getvalue() == at_once


def test_visitors_cannot_queue_many_drawings(world):
    fill_board(world.ner, world.phase, 2)
    work()
    for measure in world.task.profile.all_measures:
        client_of(None).get(board_url(world, f"f1.svg?average=macro&measure={measure}"))
    assert Job.objects.count() == outputs.MAX_REQUESTED_JOBS


def test_the_oldest_outputs_make_room(world, monkeypatch):
    def store(kind, key):
        outputs.store_output(kind, key, world.ner.pk, world.phase.pk, [("a", "text"), ("b", "text")])

    store("other", "kept")
    monkeypatch.setattr(outputs, "MAX_STORED_BYTES", 4 * StoredOutput.objects.first().size)
    for key in ("first", "second", "third"):
        store("pictures", key)
    assert [outputs.is_stored(key) for key in ("kept", "first", "second", "third")] == [
        True,
        False,
        True,
        True,
    ]


def test_a_program_gets_its_picture_from_one_request(transactional_db, world, drawn, monkeypatch):
    fill_board(world.ner, world.phase, 2)
    monkeypatch.setattr(outputs, "sleep", lambda seconds: work())
    assert "Team 2" in body(client_of(None).get(board_url(world, "f1.svg?measure=token")))


def test_while_one_request_waits_the_others_are_answered(transactional_db, world, drawn, monkeypatch):
    fill_board(world.ner, world.phase, 2)
    work()
    url, is_waiting, is_made = board_url(world, "f1.svg"), threading.Event(), threading.Event()
    monkeypatch.setattr(outputs, "sleep", lambda seconds: (is_waiting.set(), is_made.wait(60)))

    def ask():
        with closing(connection):
            return client_of(None).get(url).status_code

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(ask)
        assert is_waiting.wait(60)
        assert pool.submit(ask).result(timeout=30) == 202
        work()
        is_made.set()
        assert first.result() == 200


def analysed(world, folder, documents, spans):
    """The address of a run's analysis. Each document has so many gold spans, and the run one in each."""
    lines = "".join(f"T{number}\tPAIS {5 * number} {5 * number + 4}\tPerú\n" for number in range(spans))
    names = [f"d{number:04}" for number in range(documents)]
    gold = {f"{name}.txt": "Perú " * spans for name in names} | {f"{name}.ann": lines for name in names}
    task = import_task(write_task(folder, folder.name, gold=zipped(gold))).task
    Role.objects.create(task=task, user=world.organizer)
    content = zipped({f"{name}.ann": lines.split("\n")[0] for name in names})
    run = world.scored(
        content, create_team(task, "Ours", None), task.tracks.first(), task.phases.get(), force=True
    )
    return f"/tasks/{task.slug}/runs/{run.pk}/errors/"


CLICKS = [
    "",
    "?kind=missed&label=PAIS&search=per&page=2",
    "confusion/",
    "patients/",
    "documents/?order=name",
    "documents/text/?document=d0007",
]


@pytest.mark.slow
def test_a_click_reads_the_same_at_any_size_and_never_the_gold(world, tmp_path, monkeypatch):
    client, read = client_of(world.organizer), []
    small, large = (analysed(world, tmp_path / f"n{size}", size, 5) for size in (100, 1000))
    for url in (small, large):
        assert client.get(url).status_code == 202
        work()
    monkeypatch.delattr(runs, "_blobs")
    monkeypatch.setattr("core.files._open", None)
    monkeypatch.setattr(
        storage, "read_blobs", lambda *args: read.append(outputs.read_blobs(*args)) or read[-1]
    )

    def bytes_read(url):
        body(client.get(url))
        read.clear()
        body(client.get(url))
        return sum(len(part) for parts in read for part in parts.values())

    assert [bytes_read(large + click) for click in CLICKS] == [bytes_read(small + click) for click in CLICKS]
    assert client.get(large).context["total"] == 4000 and not Job.objects.exists()

    export = large + "?format=json&search=d09"
    assert client.get(export).status_code == 202
    assert len(json.loads(when_made(client, export).getvalue())["rows"]) == 400


def test_a_document_with_many_spans_is_shown_in_parts(world, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "SEGMENTS_IN_A_SHEET", 10)
    client, url = client_of(world.organizer), analysed(world, tmp_path / "long", 2, 12)
    assert "?document=d0001&amp;sheet=3#at-55" in body(when_made(client, url))
    pages = [body(client.get(f"{url}documents/text/?document=d0001&sheet={sheet}")) for sheet in (1, 2, 3)]
    assert [page.count('<mark id="at-') for page in pages] == [5, 5, 2]
    assert 'id="at-55"' in pages[2] and "Part 3 of 3" in pages[2]


def test_a_failed_analysis_is_shown_and_can_be_tried_again(world, settings):
    client, limits = client_of(world.organizer), settings.LIMITS
    url = f"/tasks/notes/runs/{world.scored().pk}/errors/"
    settings.LIMITS = replace(limits, spans=1)
    assert "could not be analysed" in when_made(client, url).text
    settings.LIMITS = limits
    client.post(url)
    assert "Wrong type" in body(when_made(client, url))


def test_an_analysis_says_when_the_run_no_longer_reads_as_it_was_scored(world):
    client, run = client_of(world.organizer), world.scored()
    (earlier,) = add_runs(world.ner, world.phase, [(world.rivals, "earlier", [[1, 1, 1]] * 4)])
    world.phase.runs.filter(pk=earlier.pk).update(file=run.file, filename=run.filename)
    pages = [body(when_made(client, f"/tasks/notes/runs/{it.pk}/errors/")) for it in (run, earlier)]
    assert ["reads its file differently" in page for page in pages] == [False, True]
