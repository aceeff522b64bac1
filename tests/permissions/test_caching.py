"""What was kept for one viewer, or under one visibility, is never served to another."""

import pytest

from submissions.domain.publication import take_back_publication
from tests.boards import draw_quickly, when_made

BOARD = "/tasks/notes/leaderboard/ner/test/"
URLS = [BOARD + rest for rest in ("", "head-to-head/", "ranking.csv", "ranking.json", "f1.svg")]
URLS.append("/api/v1/tasks/notes/leaderboard?track=ner&phase=test")


@pytest.fixture(autouse=True)
def _quick_pictures(monkeypatch):
    draw_quickly(monkeypatch)


def store_pictures(scene):
    when_made(scene.visitors["organizer"].client, BOARD + "f1.svg")


def showing_the_board(visitor, tags=None):
    """The addresses that name the rivals, or that tell a browser to use the copy which it has."""
    answers = {url: visitor.ask("GET", url, **{"If-None-Match": (tags or {}).get(url, "")}) for url in URLS}
    return [url for url, answer in answers.items() if answer.status_code == 304 or b"Rivals" in answer.body]


def test_a_hidden_board_that_staff_have_read_stays_hidden(hidden_scene):
    store_pictures(hidden_scene)
    visitors = hidden_scene.visitors
    for person in ("organizer", "public", "advisor", "member", "public", "organizer"):
        assert showing_the_board(visitors[person]) == (URLS if person in ("organizer", "advisor") else []), (
            person
        )


def test_a_live_board_carries_nothing_from_the_last_viewer(scene):
    for person in ("member", "public", "rival", "public", "organizer", "public", "member"):
        page = scene.visitors[person].ask("GET", BOARD).body
        assert (b"/organize/" in page) == (person == "organizer"), person
        assert (b"/accounts/login/" in page) == (person == "public"), person
        assert not [other for other in scene.visitors if other != person and f"{other}@".encode() in page]


@pytest.mark.parametrize("change", ["hidden", "own", "draft", "taken back"])
def test_a_board_is_gone_as_soon_as_it_is_no_longer_public(scene, change):
    if change == "taken back":
        scene.hide_scores()
        scene.publish()
    store_pictures(scene)
    public = scene.visitors["public"]
    answers = {url: public.ask("GET", url) for url in URLS}
    assert showing_the_board(public) == URLS
    # No proxy may keep a page, and a browser must ask again.
    assert {answers[url]["Cache-Control"] for url in URLS if url.startswith(BOARD)} == {"private, no-cache"}

    if change == "taken back":
        take_back_publication(scene.current_phase(), scene.people.organizer, "Too early.")
    elif change == "draft":
        scene.make_draft()
    else:
        scene.show(change)
    assert showing_the_board(public, {url: answer.get("ETag", "") for url, answer in answers.items()}) == []
