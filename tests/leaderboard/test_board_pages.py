import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from lxml import etree, html

from competitions.domain.audit import touch
from competitions.domain.task_setup import save_track
from competitions.models import SystemDescription
from leaderboard.models import ReferenceRow
from submissions.domain.publication import publish_phase
from tests.boards import add_runs, board_url, body, draw_quickly, fill_board, when_made
from tests.world import client_of, work

PAGES = ["", "significance/", "head-to-head/", "pictures/"]
PICTURES = ["f1", "precision-recall", "categories", "progress"]
TABLES = ["ranking", "significance", "matrix", "p-values", "head-to-head", *PICTURES]
FILES = [f"{name}.{suffix}" for name in TABLES for suffix in ("csv", "json", "xlsx")] + [
    f"{name}.svg" for name in PICTURES
]
AWKWARD = ["R&D_100%", "=1+1", "<b>", "$x$", "北京 🙂"]


def counts(tp, fp=0, fn=0):
    return [[tp, fp, fn]] * 20


def get(world, rest="", user=None):
    return client_of(user).get(board_url(world, rest))


def made(world, rest):
    return when_made(client_of(None), board_url(world, rest))


def rows(world, query=""):
    return get(world, "ranking.json" + query).json()["rows"]


def shown(world, query=""):
    """The first words of each line of the page's table."""
    page = html.fromstring(body(get(world, query)))
    return [" ".join(" ".join(line.itertext()).split()[:3]) for line in page.xpath("//tbody/tr")]


@pytest.fixture
def board(world):
    entries = [
        (world.team, "a", {"entity": counts(9, 1, 1), "token": counts(5, 5, 5)}),
        (world.team, "b", {"entity": counts(8, 2, 2), "token": counts(10)}),
        (world.rivals, "c", {"entity": counts(7, 3, 3), "token": counts(19, 1, 1)}),
        (None, "Rules", counts(6, 4, 4)),
    ]
    add_runs(world.ner, world.phase, entries)
    work()
    return world


def test_an_upload_reaches_the_board(world):
    assert "No team has a scored run" in body(get(world))
    world.scored()
    (row,) = rows(world)
    assert (row["rank"], row["team"], row["tp"], row["fp"], row["fn"]) == (1, "Ours", 13, 2, 3)
    page = body(get(world))
    assert all(text in page for text in ("0.8387", "Provisional", world.phase.gold.signature, "* Estimated"))


@pytest.mark.parametrize("runs", [0, 1])
@pytest.mark.slow
def test_every_page_and_file_copes_with_few_runs(world, runs):
    for _ in range(runs):
        world.scored()
    assert {get(world, page).status_code for page in PAGES} == {200}
    assert {made(world, file).status_code for file in FILES} == {200, 404}


def test_other_measures_rank_the_runs_that_count_officially(board):
    assert [(row["run"], row["rank"], row["official_rank"]) for row in rows(board, "?measure=token")] == [
        ("c", 1, 2),
        ("a", 2, 1),
        ("Rules", None, None),
    ]
    assert [row["run"] for row in rows(board, "?measure=token&runs=all")] == ["b", "c", "a", "Rules"]
    assert "is not the track's ranking" in body(get(board, "?measure=token"))
    assert "The official ranking" in body(get(board))


def test_macro_orders_by_macro_f1(world):
    uneven, even = [[90, 0, 0], [0, 1, 1]], [[60, 0, 30], [1, 0, 0]]
    add_runs(world.ner, world.phase, [(world.team, "uneven", uneven), (world.rivals, "even", even)])
    assert [row["run"] for row in rows(world)] == ["uneven", "even"]
    assert [row["run"] for row in rows(world, "?average=macro")] == ["even", "uneven"]


@pytest.mark.slow
def test_baselines_and_references_are_marked_and_unranked(board):
    measures = {"entity": {"precision": None, "recall": None, "f1": 0.99}}
    ReferenceRow.objects.create(track=board.ner, phase=board.phase, name="Earlier", measures=measures)
    touch(board.task.pk)
    assert shown(board) == [
        "1 Ours a",
        "2 Rivals c",
        "For comparison, not",
        "– Rules Baseline",
        "– Earlier Reference",
    ]
    assert {made(board, file).status_code for file in FILES} == {200}


def test_the_threshold_is_met_exactly_and_may_have_another_measure(board):
    board.ner.threshold = 0.9
    save_track(board.ner, None)
    assert shown(board)[:3] == ["1 Ours a", "Above this line:", "2 Rivals c"]
    board.ner.threshold, board.ner.threshold_measure = 0.95, "token"
    save_track(board.ner, None)
    assert [(row["token_f1"], row["meets_threshold"]) for row in rows(board)[:2]] == [
        (0.5, False),
        (0.95, True),
    ]
    assert "Above this line:" not in shown(board)


def test_neighbours_that_cannot_be_told_apart_are_joined(board):
    add_runs(board.ner, board.phase, [(board.rivals, "twin", counts(9, 1, 1))])
    work()
    assert [(row["rank"], row["p_next"], row["rank_interval"]) for row in rows(board)[:2]] == [
        (1, 1, [1, 1]),
        (1, None, [1, 1]),
    ]
    page = body(get(board))
    assert "like-next" in page and "n.s. 1.0000" in page


def test_head_to_head(board):
    a, b = board.team.runs.all()
    query = f"head-to-head.json?a={b.pk}&b={a.pk}"
    assert get(board, query).json()["rows"][2]["p"] is None
    work()
    f1 = get(board, query).json()["rows"][2]
    assert f1 == {"figure": "f1", "a": 0.8, "b": 0.9, "difference": pytest.approx(-0.1), "p": 0.005}


@pytest.mark.parametrize("rest", ["?measure=none", "head-to-head/?a=x", "nothing.csv", "nothing.svg"])
def test_what_does_not_exist_is_not_found(board, rest):
    assert get(board, rest).status_code == 404


@pytest.mark.parametrize("results", ["hidden", "own"])
@pytest.mark.slow
def test_a_hidden_board_says_the_same_whatever_it_holds(world, results):
    world.set_phase(results=results)
    empty = [body(get(world, page)) for page in PAGES]
    fill_board(world.ner, world.phase, 3)
    world.scored()
    assert [body(get(world, page)) for page in PAGES] == empty
    assert "after the deadline of" in empty[0]
    for user in (None, world.member, world.outsider):
        client = client_of(user)
        assert {client.get(board_url(world, file)).status_code for file in [*FILES, "statistics/"]} == {404}
        assert not any("0.8387" in body(client.get(board_url(world, page))) for page in PAGES)
    assert "0.8387" in body(get(world, "", world.organizer))
    assert "0.8387" not in body(get(world))
    publish_phase(world.phase, None)
    assert "0.8387" in body(get(world)) and "Published" in body(get(world))
    assert "Unofficial" in body(client_of(None).get("/tasks/notes/leaderboard/ner/test-post/"))


def test_a_correction_is_announced(board):
    gold = board.phase.gold
    correction = board.task.corrections.create(
        state="switched", reason="Two dates <were> missing", switched_at=timezone.now()
    )
    correction.changes.create(phase=board.phase, old=gold, new=gold)
    touch(board.task.pk)
    page = body(get(board))
    assert "The gold was corrected on" in page and "Two dates &lt;were&gt; missing" in page


def test_the_tab_leads_to_a_board(board):
    assert client_of(None).get("/tasks/notes/leaderboard/").url == board_url(board)


@pytest.mark.slow
def test_names_stay_text(world):
    fill_board(world.ner, world.phase, AWKWARD)
    work()
    for page in PAGES:
        text = body(get(world, page))
        assert "&lt;b&gt;" in text and "<b><" not in text
    table = csv.DictReader(io.StringIO(body(get(world, "ranking.csv"))))
    assert {row["team"] for row in table} == {*AWKWARD, "'=1+1"} - {"=1+1"}
    picture = etree.fromstring(made(world, "f1.svg?theme=dark").content)
    assert set(AWKWARD) <= set(picture.itertext())
    assert not picture.xpath("//*[@style or local-name() = 'style' or local-name() = 'script']")


def test_long_boards_are_paged_and_exported_whole(world):
    fill_board(world.ner, world.phase, 60)
    work()
    assert (len(shown(world)), len(shown(world, "?page=2")), len(rows(world))) == (50, 10, 60)
    assert len(shown(world, "?page=nonsense")) == 50
    window = get(world, "significance.json?down=1&across=3").json()["rows"]
    assert (len(window), len(window[0])) == (20, 3 + 20)


@pytest.mark.parametrize("rest", [*PAGES, "ranking.csv", "?runs=all&measure=token"])
def test_queries_do_not_grow_with_the_teams(world, rest, monkeypatch):
    draw_quickly(monkeypatch)
    client, numbers = client_of(world.member), []
    for teams in (3, 40):
        fill_board(world.ner, world.phase, teams, runs_each=2)
        work()
        client.get(board_url(world, rest))
        work()
        with CaptureQueriesContext(connection) as queries:
            body(client.get(board_url(world, rest)))
        numbers.append(len(queries))
    assert numbers[0] == numbers[1]


class TestThePublicsCopy:
    def test_it_costs_one_query_and_has_an_etag(self, board, django_assert_num_queries):
        first = get(board)
        with django_assert_num_queries(1):
            second = get(board)
        assert second.content == first.content and not second.cookies and b"csrf" not in second.content
        assert (
            client_of(None).get(board_url(board), headers={"If-None-Match": first["ETag"]}).status_code == 304
        )
        add_runs(board.ner, board.phase, [(board.rivals, "newer", counts(10))])
        assert "newer" in body(
            client_of(None).get(board_url(board), headers={"If-None-Match": first["ETag"]})
        )

    def test_it_is_not_shared_with_other_viewers_or_languages(self, board):
        for _ in range(2):
            assert "member@example.org" in body(get(board, "", board.member))
            assert "@example.org" not in body(get(board))
            assert '<html lang="en">' in body(get(board))
            assert '<html lang="es">' in body(
                client_of(None).get(board_url(board), headers={"Accept-Language": "es"})
            )

    def test_it_goes_when_the_scores_are_hidden(self, board):
        assert "0.9000" in body(get(board))
        board.set_phase(results="hidden")
        assert "0.9000" not in body(get(board))


class TestATeamsPage:
    def page(self, world, user=None, rest=""):
        return client_of(user).get(f"/tasks/notes/teams/{world.team.pk}/{rest}")

    def test_it_describes_the_system_without_addresses(self, board):
        SystemDescription.objects.create(
            team=board.team, summary="A <CRF>. Ask ana.b@uni.example.", code_url="https://example.org/crf"
        )
        page = body(self.page(board))
        assert all(text in page for text in ("A &lt;CRF&gt;. Ask […].", "https://example.org/crf", "0.9000"))
        assert "@" not in page
        assert [
            (row["run"], row["rank"]) for row in self.page(board, rest="results.json").json()["rows"]
        ] == [("a", 1), ("b", None)]

    def test_own_scores_come_without_a_rank(self, board):
        board.set_phase(results="own")
        assert [row["rank"] for row in self.page(board, board.member, "results.json").json()["rows"]] == [
            None,
            None,
        ]
        assert self.page(board, board.rival, "results.json").json()["rows"] == []
        assert "0.9000" not in body(self.page(board))

    def test_a_team_that_waits_for_approval_has_none(self, world):
        world.task.teams.update(status="pending")
        assert (self.page(world).status_code, self.page(world, world.member).status_code) == (404, 200)


def test_a_reference_row_meets_the_threshold_by_its_quoted_figure(board):
    board.ner.threshold, board.ner.threshold_measure = 0.95, "token"
    save_track(board.ner, None)
    for name, token in (("Above", {"f1": 0.95}), ("Below", {"f1": 0.94}), ("Unknown", None)):
        measures = {"entity": {"f1": 0.9}} | ({"token": token} if token else {})
        ReferenceRow.objects.create(track=board.ner, phase=board.phase, name=name, measures=measures)
    touch(board.task.pk)
    meets = {row["team"]: row["meets_threshold"] for row in rows(board) if row["kind"] == "reference"}
    assert meets == {"Above": True, "Below": False, "Unknown": None}


def test_a_far_weaker_baseline_does_not_squeeze_the_teams_intervals(board):
    def dots():
        work()
        return html.fromstring(body(get(board))).xpath("//tr[not(contains(@class, 'unranked'))]//circle/@cx")

    before = dots()
    add_runs(board.ner, board.phase, [(None, "Weak", counts(1, 9, 9))])
    assert dots() == before and len(before) == 2
