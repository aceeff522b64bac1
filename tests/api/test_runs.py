import hashlib
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competitions.domain.gold import load_gold
from competitions.models import Extension, Team, Track
from submissions.models import Run
from tests.api_calls import TASK, api_of, refusal_of, submit
from tests.world import sample, work, zipped

DEADLINE = datetime(2030, 5, 31, 12, tzinfo=UTC)


@pytest.fixture
def api(world):
    return api_of(world.member)


def mostly_missing(world):
    return zipped({f"{next(iter(load_gold(world.phase.gold).released_texts))}.ann": ""})


def test_a_run_is_received_then_scored(world, api):
    response = submit(api, name="First try")
    receipt = response.json()
    assert response.status_code == 202
    assert receipt | {"id": 0, "received_at": 0} == {
        "id": 0,
        "name": "First try",
        "track": "ner",
        "phase": "test",
        "state": "queued",
        "received_at": 0,
        "sha256": hashlib.sha256(sample("clean.zip")).hexdigest(),
        "errors": [],
        "warnings": [],
        "measures": None,
        "figures": None,
        "leak": None,
        "signature": None,
        "chosen": False,
        "rank_by": "entity",
        "rank_on": "f1",
        "stage": None,
        "part": None,
        "parts": [],
        "type_macro_f1": None,
    }
    work()
    scored = api_of(world.teammate).get(response["Location"]).json()
    assert (scored["id"], scored["state"]) == (receipt["id"], "scored")
    assert [scored["measures"]["entity"][count] for count in ("tp", "fp", "fn")] == [13, 2, 3]
    assert api.get(f"{TASK}/runs").json() == {"runs": [scored]}


def test_a_bad_file_is_refused_with_findings_and_a_check_has_no_score(world, api):
    submit(api, b"\0\1\2")
    submit(api, check_only="true")
    work()
    refused, checked = api.get(f"{TASK}/runs").json()["runs"]
    assert (refused["state"], refused["errors"][0]["code"]) == ("refused", "unreadable-file")
    assert {"code", "message", "file", "line", "count"} <= set(refused["errors"][0])
    assert "cause" not in refused["errors"][0]
    assert (checked["state"], checked["measures"]) == ("checked", None)
    assert api.get(TASK).json()["team"]["quotas"][0]["left"] == 5


def test_a_repeated_key_gives_the_first_run_even_after_the_deadline(world, api):
    first = submit(api, key="once").json()
    world.set_phase(closes=datetime(2021, 1, 1, tzinfo=UTC))
    again = submit(api, key="once")
    assert (again.status_code, again.json()) == (202, first)
    assert Run.objects.count() == 1


def test_keys_of_different_teams_do_not_meet(world, api):
    assert submit(api, key="1").json()["id"] != submit(api_of(world.rival), key="1").json()["id"]


def test_only_an_approved_team_submits(world, api):
    assert refusal_of(submit(api_of(None))) == (401, "token-required")
    for user in (world.outsider, world.organizer):
        assert refusal_of(submit(api_of(user))) == (403, "not-a-participant")
    Team.objects.update(status=Team.Status.PENDING)
    assert refusal_of(submit(api)) == (403, "not-a-participant")


def test_quotas(world, api):
    world.set_phase(max_runs=1)
    submit(api)
    assert refusal_of(submit(api)) == (409, "quota-reached")
    world.set_phase(max_runs=5, max_runs_per_day=1)
    assert refusal_of(submit(api)) == (429, "daily-limit-reached")
    assert api.get(TASK).json()["team"]["quotas"] == [
        {"track": "ner", "phase": "test", "allowed": 5, "left": 4, "left_today": 0},
        {"track": "spans", "phase": "test", "allowed": 5, "left": 5, "left_today": 1},
    ]


def test_the_deadline_holds_to_the_second(world, api):
    world.set_phase(closes=DEADLINE)
    with time_machine.travel(DEADLINE, tick=False):
        assert submit(api).json()["received_at"] == DEADLINE.isoformat()
    with time_machine.travel(DEADLINE + timedelta(seconds=1), tick=False):
        assert refusal_of(submit(api)) == (403, "phase-closed")
        assert not api.get(TASK).json()["phases"][0]["open"]
        later = DEADLINE + timedelta(days=1)
        Extension.objects.create(team=world.team, phase=world.phase, closes=later)
        phase = api.get(TASK).json()["phases"][0]
        assert (phase["open"], phase["closes"]) == (True, later.isoformat())


def test_an_upload_that_begins_in_time_and_ends_late_is_late(world, api, monkeypatch):
    world.set_phase(closes=DEADLINE)
    receive = MemoryFileUploadHandler.receive_data_chunk
    with time_machine.travel(DEADLINE, tick=False) as clock:

        def slowly(*arguments):
            clock.shift(60)
            return receive(*arguments)

        monkeypatch.setattr(MemoryFileUploadHandler, "receive_data_chunk", slowly)
        assert refusal_of(submit(api)) == (403, "phase-closed")


def test_a_large_upload_is_stored_whole(world, api, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 10
    receipt = submit(api).json()
    work()
    assert api.get(f"/api/v1/runs/{receipt['id']}").json()["state"] == "scored"


def test_a_run_is_known_to_its_team_and_the_organizers_and_changed_by_its_team(world, api):
    url = f"/api/v1/runs/{world.scored().pk}"
    for user, reading, changing in (
        (world.rival, 404, 404),
        (world.outsider, 404, 404),
        (world.organizer, 200, 403),
    ):
        other = api_of(user)
        assert other.get(url).status_code == reading
        changes = [other.delete(url), other.post(f"{url}/force"), other.post(f"{url}/choose")]
        assert [refusal_of(response)[0] for response in changes] == [changing] * 3
        assert other.get(f"{TASK}/runs").json() == {"runs": []}
    assert api.delete(url).json()["state"] == "withdrawn"
    assert api.delete(url).status_code == 200


def test_submitting_anyway_keeps_the_time_of_receipt(world, api):
    receipt = submit(api, mostly_missing(world)).json()
    url = f"/api/v1/runs/{receipt['id']}"
    work()
    assert api.get(url).json()["errors"][0]["code"] == "suspect"
    assert api.post(f"{url}/force").status_code == 202
    work()
    run = api.get(url).json()
    assert (run["state"], run["received_at"]) == ("scored", receipt["received_at"])
    assert refusal_of(api.post(f"{url}/force")) == (409, "not-suspect")


def test_choosing_a_run(world, api):
    first, second = (f"/api/v1/runs/{world.scored(name=name).pk}" for name in ("first", "second"))
    assert refusal_of(api.post(f"{first}/choose")) == (409, "not-choosable")
    Track.objects.update(counts=Track.Counts.CHOSEN)
    api.post(f"{second}/choose")
    assert api.post(f"{first}/choose").json()["chosen"]
    assert not api.get(second).json()["chosen"]
    assert api.get(f"{TASK}/leaderboard?track=ner&phase=test").json()["rows"][0]["run"] == "first"


def test_the_list_is_filtered_and_its_queries_do_not_grow(world, api):
    def listed():
        with CaptureQueriesContext(connection) as queries:
            runs = api.get(f"{TASK}/runs?track=ner&phase=test").json()["runs"]
        return len(runs), len(queries)

    world.scored()
    listed()
    _, queries = listed()
    for track in (world.ner, world.ner, world.spans):
        world.scored(track=track)
    assert listed() == (3, queries)
