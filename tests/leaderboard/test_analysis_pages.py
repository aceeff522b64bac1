import csv
import io
import json
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.models import Agreement, Role, Team
from leaderboard import urls
from tests.boards import when_made
from tests.world import GOLD, TASK_TOML, client_of, person, sample, unzipped, work, write_task, zipped

# In the gold, and in no run's name or finding.
SECRET = "4410297"
BOARD = "/tasks/notes/leaderboard/ner/test/errors/"


def with_lines(*lines):
    """clean.zip, with more spans in the one document that has no gold spans."""
    spans = "".join(f"T{number}\t{line}\n" for number, line in enumerate(lines, 1))
    return zipped(unzipped(sample("clean.zip")) | {"nota-4.ann": spans})


def run_url(run):
    return reverse("run_analysis", args=[run.phase.task.slug, run.pk])


def rows_at(user, url):
    response = when_made(client_of(user), f"{url}{'&' if '?' in url else '?'}format=json")
    return json.loads(response.getvalue())["rows"]


def every_url(run):
    """Those of the run, and those of its board. Each as a page and as every file."""
    values = {"task": "notes", "run": run.pk, "track": "ner", "phase": "test"}
    found = {True: [], False: []}
    for route in (route for route in urls.urlpatterns if "analysis" in route.name):
        path = reverse(route.name, kwargs={name: values[name] for name in route.pattern.converters})
        found["run" in route.pattern.converters] += [
            f"{path}?document=nota-1&format={suffix}" for suffix in ("", "csv", "json", "xlsx")
        ]
    return found[True], found[False]


def statuses(user, addresses):
    client, seen = client_of(user), set()
    for url in addresses:
        response = client.get(url)
        seen.add(response.status_code)
        if response.status_code == 200:
            assert set(response["Cache-Control"].split(", ")) == {"private", "no-store"}
        else:
            assert SECRET.encode() not in response.getvalue()
    return seen


def test_who_gets_the_gold(world):
    run = world.scored()
    of_run, of_board = every_url(run)
    for url in (BOARD, run_url(run)):
        client_of(world.organizer).get(url)
    work()
    advisor, other_organizer = person("advisor"), person("other")
    Role.objects.create(task=world.task, user=advisor, kind=Role.Kind.ADVISOR)
    other_task = import_task(write_task(world.task_file.parent / "other", "other")).task
    Role.objects.create(task=other_task, user=other_organizer)

    assert statuses(world.organizer, of_run + of_board) == {200}
    world.set_phase(published_at=timezone.now())
    assert statuses(world.member, of_run) == {404}
    world.set_phase(gold_released_at=timezone.now())
    assert statuses(world.member, of_run) == {200}
    assert statuses(world.member, of_board) == {404}
    assert statuses(None, of_run + of_board) == {302}
    for user in (world.rival, world.outsider, advisor, other_organizer):
        assert statuses(user, of_run + of_board) == {404}
    assert statuses(other_organizer, [of_run[0].replace("/notes/", "/other/")]) == {404}

    agreement = Agreement.objects.create(task=world.task, version=9, text="Keep it safe.")
    assert statuses(world.member, of_run[:1]) == {404}
    agreement.acceptances.create(user=world.member)
    Team.objects.update(status=Team.Status.DISQUALIFIED)
    assert statuses(world.member, of_run[:1]) == {404}


def test_a_run_without_a_score_has_no_analysis(world):
    checked, queued = world.scored(check_only=True), world.send()
    assert statuses(world.organizer, [run_url(checked), run_url(queued)]) == {404}


def test_errors_are_sorted_and_filtered(world):
    url = run_url(world.scored(with_lines("FECHAS 0 11")))

    def errors(query=""):
        return [
            (row["kind"], row["gold_text"], row["run_text"]) for row in rows_at(world.organizer, url + query)
        ]

    assert errors() == [
        ("missed", SECRET, None),
        ("wrong-type", "Begoña Urrutia", "Begoña Urrutia"),
        ("wrong-boundary", "panadera", "panadera en"),
        ("spurious", None, "Exploración"),
    ]
    assert errors("?kind=missed") == errors("?search=NOTA-1") == errors()[:1]
    assert errors("?label=NOMBRE_SUJETO_ASISTENCIA") == errors("?search=BEGOÑA") == errors()[1:2]
    assert errors("?search=NOTA") == errors()
    assert errors(f"?search=1{SECRET}") == errors(f"?search={SECRET}nota") == errors("?search=%FF") == []
    page = client_of(world.organizer).get(url + "?kind=missed").text
    assert f'<mark class="missed">{SECRET}</mark>' in page
    assert "?document=nota-1#at-31" in page
    assert "No error fits" in client_of(world.organizer).get(url + "?label=%00&page=x").text


def test_the_other_tables_agree_with_the_score(world):
    url = run_url(world.scored())
    cells = {
        (row["gold_label"], row["run_label"]): row["spans"]
        for row in rows_at(world.organizer, url + "confusion/")
    }
    assert sum(spans for (gold, run), spans in cells.items() if gold == run) == 13
    assert (
        cells["NOMBRE_PERSONAL_SANITARIO", "NOMBRE_SUJETO_ASISTENCIA"]
        == cells["ID_SUJETO_ASISTENCIA", None]
        == 1
    )

    def counts(query):
        rows = rows_at(world.organizer, f"{url}documents/{query}")
        return [(row["document"][-1], row["tp"], row["fp"], row["fn"]) for row in rows]

    assert counts("") == [("2", 3, 1, 1), ("3", 4, 1, 1), ("1", 6, 0, 1), ("4", 0, 0, 0)]
    assert counts("?measure=binary_entity&order=name")[:2] == [("1", 6, 0, 1), ("2", 4, 0, 0)]
    exposed = rows_at(world.organizer, url + "patients/")
    assert [(row["patient"], row["gold_text"]) for row in exposed] == [("nota-1", SECRET)]


def test_patients_are_grouped_and_counted_by_subset(world, tmp_path):
    gold = {"1-01.txt": "Ann Dr Bo", "1-01.ann": "T1\tPATIENT 0 3\nT2\tDOCTOR 7 9\n", "2-01.txt": "Dr Cy"}
    gold |= {"1-02.txt": "Ann", "1-02.ann": "T1\tPATIENT 0 3\n", "2-01.ann": "T1\tDOCTOR 3 5\n"}
    toml = TASK_TOML.replace('"meddocan"', '"i2b2-2014"')
    task = import_task(write_task(tmp_path / "i2b2", "i2b2", toml, zipped(gold))).task
    Role.objects.create(task=task, user=world.organizer)
    content = zipped({"1-01.ann": "T1\tPATIENT 0 3\n", "1-02.ann": "", "2-01.ann": ""})
    run = world.scored(content, create_team(task, "Ours", None), task.tracks.first(), task.phases.get())
    url = run_url(run) + "patients/"
    assert [row["patient"] for row in rows_at(world.organizer, url)] == ["1", "1", "2"]
    assert [row["document"] for row in rows_at(world.organizer, url + "?subset=hipaa")] == ["1-02"]
    assert "1 / 2" in client_of(world.organizer).get(url + "?subset=hipaa").text


def test_the_text_is_highlighted(world):
    url = run_url(world.scored()) + "documents/text/?document="
    client = client_of(world.organizer)
    page = when_made(client, url + "nota-3").text
    assert 'id="at-28" class="mismatch">panadera</mark>' in page
    assert (
        'class="spurious"> en</mark><span class="tag">Gold: PROFESION</span><span class="tag">Run: ' in page
    )
    assert 'title="TERRITORIO">León</mark>' in page
    assert client.get(url + "nota-9").status_code == 404


def test_a_wild_run_is_paged_and_stays_text(world):
    lines = [f"=<b>{number} 0 11" for number in range(120)] + [f"FECHAS 5 {10**17}", "FECHAS 9 2"]
    url = run_url(world.scored(with_lines(*lines)))
    client = client_of(world.organizer)
    for path in ("", "confusion/", "documents/text/?document=nota-4"):
        assert "<B>" not in when_made(client, url + path).text
    assert "rarest labels" in client.get(url + "confusion/").text
    assert len(client.get(url + "?page=3").context["page"]) == 25
    rows = list(csv.DictReader(io.StringIO(client.get(url + "?format=csv").getvalue().decode())))
    assert len(rows) == 125
    assert "'=<B>7" in {row["run_label"] for row in rows}


def test_agreement_follows_the_runs_that_count(world):
    client = client_of(world.organizer)
    assert "No team has" in client.get(BOARD).text
    world.scored(with_lines("FECHAS 0 11"))
    world.scored(with_lines("FECHAS 0 11", "PAIS 12 15"), team=world.rivals)
    assert statuses(world.organizer, [BOARD, BOARD + "?format=csv"]) == {202}
    work()
    assert [row["gold_text"] for row in rows_at(world.organizer, BOARD)] == [
        SECRET,
        "Begoña Urrutia",
        "panadera",
    ]
    found = [
        (row["teams"], row["run_text"], row["gold_text"])
        for row in rows_at(world.organizer, BOARD + "found/")
    ]
    assert found[1:] == [(2, "panadera en", "panadera"), (2, "Exploración", None)]
    assert 'class="spurious">Exploración' in client.get(BOARD + "text/?document=nota-4").text

    world.scored(GOLD.read_bytes(), team=world.rivals)
    assert client.get(BOARD).status_code == 202
    work()
    assert rows_at(world.organizer, BOARD) == rows_at(world.organizer, BOARD + "found/") == []


def test_a_track_that_ignores_labels_agrees_by_offsets(world):
    world.scored(with_lines("FECHAS 0 11"), track=world.spans)
    world.scored(with_lines("PAIS 0 11"), track=world.spans, team=world.rivals)
    board = BOARD.replace("/ner/", "/spans/")
    client_of(world.organizer).get(board)
    work()
    assert [row["gold_text"] for row in rows_at(world.organizer, board)] == [SECRET, "panadera"]
    assert [row["run_text"] for row in rows_at(world.organizer, board + "found/")] == [
        "panadera en",
        "Exploración",
    ]


def test_a_failed_comparison_is_shown_and_can_be_tried_again(world, settings):
    world.scored()
    client, limits = client_of(world.organizer), settings.LIMITS
    client.get(BOARD)
    settings.LIMITS = replace(limits, spans=1)
    work()
    assert "could not be compared" in client.get(BOARD).text
    settings.LIMITS = limits
    client.post(BOARD, follow=True)
    work()
    assert SECRET in client.get(BOARD).text


@pytest.mark.parametrize("of_board", [False, True])
def test_queries_do_not_grow_with_errors_or_teams(world, of_board):
    def queries(run):
        client, url = client_of(world.organizer), BOARD if of_board else run_url(run)
        client.get(url)
        work()
        client.get(url)
        with CaptureQueriesContext(connection) as captured:
            assert client.get(url).status_code == 200
        return len(captured)

    few = queries(world.scored())
    assert (
        queries(world.scored(with_lines(*(f"PAIS 0 {end}" for end in range(1, 30))), team=world.rivals))
        == few
    )
