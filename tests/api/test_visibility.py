import pytest
from django.utils import timezone

from competitions.models import Task
from tests.api_calls import TASK, api_of, refusal_of, submit
from tests.world import work

BOARD = "?track=ner&phase=test"


@pytest.mark.parametrize(
    ("results", "published", "team_sees", "all_see"),
    [
        ("live", False, True, True),
        ("own", False, True, False),
        ("hidden", False, False, False),
        ("hidden", True, True, True),
    ],
)
def test_every_answer_heeds_the_phase(world, results, published, team_sees, all_see):
    world.set_phase(results=results)
    api = api_of(world.member)
    url = submit(api, key="k")["Location"]
    work()
    if published:
        world.set_phase(published_at=timezone.now())

    for user in (None, world.outsider, world.member, world.rival, world.organizer):
        for call in ("leaderboard", "significance"):
            status = api_of(user).get(f"{TASK}/{call}{BOARD}").status_code
            assert status == (200 if all_see or user == world.organizer else 404), (user, call)
    assert api_of(world.organizer).get(url).json()["measures"]

    answers = [api.get(url).json(), api.get(f"{TASK}/runs").json()["runs"][0], submit(api, key="k").json()]
    if not published:
        world.ner.counts = "chosen"
        world.ner.save()
        answers += [api.post(f"{url}/choose").json(), api.delete(url).json()]
    for answer in answers:
        assert [answer[field] is not None for field in ("measures", "leak", "signature")] == [team_sees] * 3


def test_a_board_and_its_significance(world):
    world.scored(name="ours")
    world.scored(team=world.rivals, name="theirs")
    board = api_of(None).get(f"{TASK}/leaderboard{BOARD}").json()
    figures = {"precision": 13 / 15, "recall": 13 / 16, "f1": pytest.approx(26 / 31)}
    figures["value"] = figures["f1"]
    assert board == {
        "rank_on": "f1",
        "rank_by": "entity",
        "signature": world.phase.gold.signature,
        "rows": [
            {"rank": 1, "team": "Ours", "run": "ours", **figures},
            {"rank": 1, "team": "Rivals", "run": "theirs", **figures},
        ],
    }
    Task.objects.update(seed=7)
    waiting = api_of(None).get(f"{TASK}/significance{BOARD}")
    assert (waiting.status_code, waiting["Retry-After"]) == (202, "2")
    work()
    tests = api_of(None).get(f"{TASK}/significance{BOARD}").json()
    assert [tests[name] for name in ("measure", "shuffles", "alpha", "seed")] == ["entity", 199, 0.1, 7]
    assert [set(run) for run in tests["runs"]] == [{"name", "f1", "f1_interval", "rank", "rank_interval"}] * 2
    assert tests["pairs"] == [{"a": "Ours", "b": "Rivals", "p_precision": 1, "p_recall": 1, "p_f1": 1}]


def test_an_empty_board(world):
    assert api_of(None).get(f"{TASK}/leaderboard{BOARD}").json()["rows"] == []
    api_of(None).get(f"{TASK}/significance{BOARD}")
    work()
    assert api_of(None).get(f"{TASK}/significance{BOARD}").json()["pairs"] == []


def test_a_draft_is_for_its_organizers_alone(world):
    run = world.scored()
    Task.objects.update(is_draft=True)
    member, organizer = api_of(world.member), api_of(world.organizer)
    unknown = member.get("/api/v1/tasks/other")
    calls = ("", "/runs", f"/leaderboard{BOARD}", f"/significance{BOARD}")
    for url in (*(TASK + call for call in calls), f"/api/v1/runs/{run.pk}"):
        assert member.get(url).json() == unknown.json()
        assert organizer.get(url).status_code == 200
    assert refusal_of(submit(member)) == (404, "not-found")
    assert api_of(None).get("/api/v1/tasks").json() == {"tasks": []}
    assert organizer.get("/api/v1/tasks").json() == {"tasks": [{"slug": "notes", "title": "Invented notes"}]}
