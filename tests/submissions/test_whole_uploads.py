"""An upload as one thing: several tracks, a passed check, and an archive of several runs."""

import json
from datetime import timedelta

import pytest
import time_machine
from click.testing import CliRunner
from django.core import mail
from django.utils import timezone

from cli.main import main
from competitions.domain.task_import import import_task
from competitions.domain.teams import add_member, create_team
from competitions.models import Track
from leaderboard.domain.standings import official_standings
from submissions.domain.publication import publish_phase, take_back_publication
from submissions.domain.verification import verify_task
from submissions.models import Run
from tests.api_calls import api_of, refusal_of, submit
from tests.pages import upload, words
from tests.world import client_of, sample, unzipped, work, zipped

CLEAN = unzipped(sample("clean.zip"))
ONE_DOCUMENT = zipped({"nota-1.ann": CLEAN["nota-1.ann"]})
BOTH = ["ner", "spans"]


def in_folders(**folders):
    return zipped(
        {f"{folder}/{name}": data for folder, files in folders.items() for name, data in files.items()}
    )


THREE_RUNS = in_folders(
    crf=CLEAN, rules=CLEAN | {"nota-1.ann": b""}, vote=CLEAN | {"nota-1.ann": b"", "nota-2.ann": b""}
)


@pytest.fixture
def member(world):
    return client_of(world.member)


def sent(client, content, **fields):
    url = upload(client, "run.zip", content, **fields).url
    work()
    return url


def entered():
    work()
    return list(Run.objects.filter(slot__isnull=False).order_by("track", "slot"))


def test_a_check_does_not_pass_while_one_of_its_tracks_is_refused(member):
    broken = in_folders(subtask1=CLEAN, subtask2=unzipped(sample("no-offsets.zip")))
    url = sent(member, broken, tracks=BOTH, check_only="on")
    page = words(member.get(url))

    assert "can be scored for Entities, but it did not pass for: Spans" in page
    assert "nothing in it looks wrong" not in page
    assert len(member.get("/tasks/notes/runs/").context["uploads"]) == 1
    member.post(f"{url}enter/")
    assert [run.track.slug for run in entered()] == ["ner"]


def test_submit_anyway_enters_every_track_or_the_ticked_ones(world, member):
    url = sent(member, ONE_DOCUMENT, tracks=BOTH)
    member.post(f"{url}force/")
    assert [(run.track.slug, run.state) for run in entered()] == [("ner", "scored"), ("spans", "scored")]

    world.set_phase(max_runs=2)
    url = sent(member, zipped(unzipped(ONE_DOCUMENT) | {".DS_Store": "Other bytes."}), tracks=BOTH)
    world.send()
    assert member.post(f"{url}force/").status_code == 409 and len(entered()) == 3
    assert member.post(f"{url}force/", {"has_boxes": "1"}).status_code == 400
    member.post(f"{url}force/", {"has_boxes": "1", "tracks": ["spans"]})
    assert len(entered()) == 4


def test_a_passed_check_is_submitted_once_with_the_time_of_that_moment(world, member):
    url, pressed = sent(member, sample("clean.zip"), tracks=BOTH, check_only="on"), timezone.now()
    assert "Submit this file as a run" in words(member.get(url))

    answers = {client.post(f"{url}enter/").url for client in (member, member, client_of(world.teammate))}

    first, second = entered()
    assert answers == {first.get_absolute_url()} and (first.state, second.state) == ("scored", "scored")
    assert first.received_at == second.received_at > pressed
    assert len([message for message in mail.outbox if "we received" in message.subject]) == 2
    page = words(member.get(url))
    assert "It was submitted for Spans" in page and "Submit this file" not in page


def test_a_check_gives_no_way_past_the_deadline(world, member):
    url = sent(member, sample("clean.zip"), check_only="on")
    world.set_phase(closes=timezone.now())

    with time_machine.travel(timezone.now() + timedelta(seconds=2)):
        page = words(member.get(url))
        assert "Test closed on" in page and "Submit this file" not in page
        assert member.post(f"{url}enter/").status_code == 403
    assert not entered()


def test_the_api_enters_a_passed_check_and_no_other(world):
    api = api_of(world.member)
    passed, broken = (world.scored(name, check_only=True) for name in ("clean.zip", "truncated.zip"))

    assert refusal_of(api.post(f"/api/v1/runs/{broken.pk}/enter")) == (409, "not-checked")
    [run] = api.post(f"/api/v1/runs/{passed.pk}/enter").json()["runs"]
    assert [str(run.pk) for run in entered()] == [run["id"]]


def test_the_api_takes_several_tracks_all_or_none(world):
    world.set_phase(max_runs=1)
    api = api_of(world.member)
    first, again = (submit(api, key="k", track=["spans", "ner"]).json() for _ in range(2))

    assert first == again
    assert [run["track"] for run in (first, *first["other_tracks"])] == ["spans", "ner"]
    world.send(team=world.rivals)
    assert refusal_of(submit(api_of(world.rival), track=["spans", "ner"])) == (409, "quota-reached")
    assert world.rivals.runs.count() == 1


def test_the_ticked_runs_of_an_archive_are_entered_with_its_time(world, member):
    Track.objects.update(counts="last")
    url = sent(member, THREE_RUNS)
    archive = Run.objects.get()
    crf, _rules, vote = archive.listed_parts
    assert archive.slot is None and "holds 3 runs for Entities" in words(member.get(url))
    assert "holds 3 runs" in mail.outbox[-1].body
    world.set_phase(closes=archive.received_at)

    with time_machine.travel(timezone.now() + timedelta(hours=1)):
        for parts in ([vote], [crf, vote]):
            member.post(f"{url}enter/", {"has_parts": "1", "parts": parts})

    runs = entered()
    assert [(run.name, run.slot, run.received_at) for run in runs] == [
        ("vote", 1, archive.received_at),
        ("crf", 2, archive.received_at),
    ]
    found = [run.results.get().measures["entity"]["tp"] for run in runs]
    assert found[0] < found[1] == 13
    assert official_standings(Track.objects.get(slug="ner"), world.phase)[0].run == "vote"
    assert not verify_task(world.task).differences


def test_an_archive_enters_all_that_are_ticked_or_none(world):
    world.set_phase(max_runs=2)
    archive, api = world.scored(THREE_RUNS), api_of(world.member)
    parts = api.get(f"/api/v1/runs/{archive.pk}").json()["parts"]

    def enter(*parts):
        return api.post(f"/api/v1/runs/{archive.pk}/enter", query_params={"part": parts})

    assert refusal_of(enter(*parts)) == (409, "quota-reached")
    assert refusal_of(enter()) == refusal_of(enter("elsewhere/")) == (400, "unknown-part")
    assert not entered()
    assert [run["part"] for run in enter(*parts[:2]).json()["runs"]] == parts[:2]


def test_no_run_is_picked_from_an_archive_once_the_results_were_seen(world, member):
    url = sent(member, THREE_RUNS)
    ticked = {"has_parts": "1", "parts": Run.objects.get().listed_parts}
    publish_phase(world.phase, world.organizer)
    assert member.post(f"{url}enter/", ticked).status_code == 409
    take_back_publication(world.phase, world.organizer, "The gold has a fault.")

    with time_machine.travel(timezone.now() + timedelta(seconds=2)):
        assert "Enter the ticked runs" not in words(member.get(url))
        assert member.post(f"{url}enter/", ticked).status_code == 403


def test_organizers_pick_only_from_an_archive_that_they_entered(world):
    organizer = client_of(world.organizer)
    statuses = [
        organizer.post(
            f"{run.get_absolute_url()}enter/", {"has_parts": 1, "parts": run.listed_parts[0]}
        ).status_code
        for run in (world.scored(THREE_RUNS), world.scored(THREE_RUNS, by_organizer=True))
    ]
    assert statuses == [403, 302] and len(entered()) == 1


def test_after_a_take_back_only_organizers_pick_from_their_entry(world, member):
    publish_phase(world.phase, world.organizer)
    take_back_publication(world.phase, world.organizer, "An archive was overlooked.")
    archive = world.scored(THREE_RUNS, by_organizer=True)
    url, ticked = f"{archive.get_absolute_url()}enter/", {"has_parts": 1, "parts": archive.listed_parts}

    with time_machine.travel(timezone.now() + timedelta(seconds=2)):
        assert member.post(url, ticked).status_code == 403
        assert client_of(world.organizer).post(url, ticked).status_code == 302


def test_run_add_enters_each_run_of_an_archive_when_asked(world, tmp_path):
    (tmp_path / "three.zip").write_bytes(THREE_RUNS)
    add = [
        "run",
        "add",
        "notes",
        "--track",
        "ner",
        "--phase",
        "test",
        "--team",
        "Ours",
        str(tmp_path / "three.zip"),
    ]

    assert "add --all-runs" in CliRunner().invoke(main, add).stderr
    answer = json.loads(CliRunner().invoke(main, [*add, "--all-runs", "--json"]).stdout)
    assert [(run["name"], run["state"]) for run in answer["runs"]] == [
        (name, "scored") for name in ("crf", "rules", "vote")
    ]


def test_symptemists_five_runs_are_entered_from_one_upload(world, shared_data):
    folder = shared_data / "more-tasks" / "symptemist"
    task = import_task(folder / "task.toml").task
    team, track, phase = (
        create_team(task, "Five", None, approved=True),
        task.tracks.first(),
        task.phases.first(),
    )
    add_member(team, world.member, None)
    archive = world.scored((folder / "runs" / "five-runs.zip").read_bytes(), team, track, phase)

    client_of(world.member).post(
        f"{archive.get_absolute_url()}enter/", {"has_parts": 1, "parts": archive.listed_parts}
    )

    runs = entered()
    assert [run.state for run in runs] == ["scored"] * 5
    assert len({run.results.get().measures["entity"]["f1"] for run in runs}) == 5
