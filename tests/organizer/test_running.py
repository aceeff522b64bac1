from datetime import UTC, datetime, timedelta

import pytest
from django.core import mail
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from competitions.domain.task_setup import save_agreement
from competitions.domain.teams import add_member, create_team
from competitions.models import Phase, SystemDescription, Team
from core.errors import Denied
from core.models import Job
from leaderboard.domain.standings import official_standings
from submissions.domain.publication import publish_phase
from submissions.models import Run
from tests.organizing import upload
from tests.world import person, sample, work


def standing(world, phase=None):
    return [row.run for row in official_standings(world.ner, phase or world.phase)]


def told(world):
    """The last mail, which must have gone to both members."""
    last = mail.outbox[-2:]
    assert {message.to[0] for message in last} == {world.member.email, world.teammate.email}
    return f"{last[0].subject}\n{last[0].body}"


def logged(world):
    entry = world.task.audit_entries.first()
    assert entry.actor == world.organizer
    return entry.action, entry.before, entry.after, entry.reason


def fail(run):
    Run.objects.filter(pk=run.pk).update(state="failed", slot=None, due_at=None, failure="MemoryError")


def test_approving_and_turning_down(world, desk):
    Team.objects.filter(pk=world.team.pk).update(status="pending")
    assert list(desk.get("dashboard").context["registrations"]) == [world.team]
    desk.do("reject_team", world.team.pk, reason="No <affiliation> & no reply")
    assert "was not approved" in told(world) and "No <affiliation> & no reply" in told(world)
    desk.do("approve_team", world.team.pk)
    assert logged(world) == ("team.approved", {"status": "rejected"}, {"status": "approved"}, "")
    assert "is approved" in told(world)
    desk.do("disqualify_team", world.team.pk, reason="Cheated")
    assert desk.post("approve_team", world.team.pk).status_code == 409


@pytest.mark.parametrize("name", ["reject_team", "disqualify_team", "reinstate_team", "extend", "grant_slot"])
def test_an_intervention_needs_a_reason(world, desk, name):
    assert "reason" in desk.post(name, world.team.pk, reason="  ").context["form"].errors


def test_an_extension_is_for_one_team_and_can_be_taken_back(world, desk):
    world.set_phase(closes=datetime(2021, 1, 1, tzinfo=UTC))
    extension = {"phase": world.phase.pk, "reason": "Flood"}
    assert "must end after" in desk.post("extend", world.team.pk, closes="2020-06-01T00:00", **extension).text
    desk.do("extend", world.team.pk, closes="2021-01-02T12:00:00", **extension)
    before, after = {"closes": "2021-01-01T00:00:00Z"}, {"closes": "2021-01-02T11:00:00Z"}
    assert logged(world) == ("extension.granted", before, after, "Flood")
    assert "until 2 Jan 2021, 12:00:00 CET" in told(world)

    last_second = datetime(2021, 1, 2, 11, tzinfo=UTC)
    world.send(at=last_second)
    for team, at in ((world.rivals, last_second), (world.team, last_second + timedelta(seconds=1))):
        with pytest.raises(Denied, match="closed"):
            world.send(team=team, at=at)
    desk.do("extend", world.team.pk, **extension)
    with pytest.raises(Denied, match="closed"):
        world.send(at=last_second)


def test_an_entered_run_keeps_to_the_quota_but_not_to_the_deadline(world, desk):
    world.set_phase(closes=datetime(2021, 1, 1, tzinfo=UTC), max_runs=1)
    place = {"phase": world.phase.pk, "track": world.ner.pk, "reason": "Came by mail"}

    def enter(**more):
        return desk.post("enter_run", team=world.team.pk, file=upload(sample("clean.zip")), **place, **more)

    assert "yet to come" in enter(received_at="2999-01-01T00:00").text
    enter(name="mailed", received_at="2020-12-31T10:00:00")
    assert "Came by mail" in told(world) and logged(world)[0] == "run.entered"
    work()
    assert standing(world) == ["mailed"]
    assert Run.objects.get().received_at == datetime(2020, 12, 31, 9, tzinfo=UTC)
    assert "has used all" in enter().text
    desk.do("grant_slot", world.team.pk, **place)
    assert logged(world) == ("slot.granted", {"allowed": 1}, {"allowed": 2}, "Came by mail")
    assert "may now have 2 runs" in told(world)
    assert "Enter the same file again" in enter().text
    assert enter(again=Run.objects.get().pk).status_code == 302


def test_disqualifying_and_reinstating_a_run(world, desk):
    run = world.scored(name="first")
    assert "reason" in desk.post("run", run.pk, action="disqualify").context["form"].errors
    desk.do("run", run.pk, action="disqualify", reason="Edited by hand")
    assert standing(world) == [] and "no longer counts" in told(world)
    assert logged(world) == (
        "run.disqualified",
        {"disqualified": False},
        {"disqualified": True},
        "Edited by hand",
    )
    assert Job.objects.filter(kind="board").exists()
    # A second click must not turn it back.
    assert "does not count" in desk.post("run", run.pk, action="disqualify", reason="Again").text
    desk.do("run", run.pk, action="reinstate", reason="It was not")
    assert standing(world) == ["first"]


def test_reinstating_a_team_restores_just_the_runs_that_fell_with_it(world, desk):
    official = world.scored(name="official")
    publish_phase(world.phase, None)
    later = Phase.objects.get(follows=world.phase)
    alone = world.scored(name="alone", phase=later)
    desk.do("run", alone.pk, action="disqualify", reason="Edited by hand")
    queued = world.send(name="queued", phase=later)

    desk.do("disqualify_team", world.team.pk, reason="Shared the data")
    assert logged(world)[2] == {"status": "disqualified", "runs": [str(queued.pk)]}
    work()
    assert (standing(world), standing(world, later)) == (["official"], [])
    assert "approved team" in desk.post("run", queued.pk, action="reinstate", reason="Try").text

    desk.do("reinstate_team", world.team.pk, reason="They did not")
    assert standing(world, later) == ["queued"] and "is reinstated" in told(world)
    assert list(Run.objects.filter(is_disqualified=True)) == [alone]
    assert "published and frozen" in desk.post("run", official.pk, action="disqualify", reason="Late").text
    assert standing(world) == ["official"]


def test_reinstating_a_team_leaves_standings_that_were_published_meanwhile(world, desk):
    world.scored()
    desk.do("disqualify_team", world.team.pk, reason="Shared the data")
    publish_phase(world.phase, None)
    desk.do("reinstate_team", world.team.pk, reason="They did not")
    assert standing(world) == [] and "published meanwhile" in desk.get("team", world.team.pk).text


def test_a_retried_run_keeps_its_time_and_needs_a_slot(world, desk):
    world.set_phase(max_runs=1)
    run = world.send(at=timezone.now() - timedelta(days=2))
    fail(run)
    assert "MemoryError" in desk.get("dashboard").text
    other = world.scored()
    assert "Only a run that failed" in desk.post("run", other.pk, action="retry", reason="Fixed").text
    assert "has used all" in desk.post("run", run.pk, action="retry", reason="Fixed").text
    world.set_phase(max_runs=2, closes=timezone.now() - timedelta(days=1))
    desk.do("run", run.pk, action="retry", reason="Fixed")
    assert logged(world)[1:3] == (
        {"state": "failed", "slot": None},
        {"state": "queued", "slot": 2},
    )
    work()
    retried = Run.objects.get(pk=run.pk)
    assert (retried.state, retried.received_at) == ("scored", run.received_at)


def test_announcements_go_on_the_page_and_by_mail(world, desk):
    Team.objects.filter(pk=world.rivals.pk).update(status="rejected")
    desk.do("announcements", title="Quiet", body="Nothing much")
    assert not mail.outbox
    desk.do("announcements", title="New\ndata", body="**Part two** is out <script>", by_mail="on")
    assert len(mail.outbox) == 2 and told(world).startswith(
        "Invented notes: New data\nPart two is out <script>"
    )
    assert "<strong>Part two</strong> is out &lt;script&gt;" in desk.client.get("/tasks/notes/").text
    desk.do("remove_announcement", world.task.announcements.first().pk)
    assert [announcement.title for announcement in world.task.announcements.all()] == ["Quiet"]


def test_the_dashboard_counts(world, desk):
    save_agreement(world.task, "Be good.", None)
    world.task.agreements.get().acceptances.create(user=world.member)
    for _ in range(2):
        world.task.download_records.create(user=world.member, team=world.team, title="Train", sha256="0")
    SystemDescription.objects.create(team=world.rivals, summary="Rules")
    for name in ("clean.zip", "truncated.zip", "truncated.zip", "texts-only.zip"):
        world.scored(name)
    world.scored(team=world.rivals)
    world.scored("truncated.zip", check_only=True)
    world.send()

    shown = desk.get("dashboard").context
    assert shown["totals"] == {
        "teams": 2,
        "members": 3,
        "signed": 1,
        "downloaded": 1,
        "scored": 2,
        "pending": 1,
    }
    ours = shown["summaries"][0]
    assert (ours.members, ours.signed, ours.downloaded) == (2, 1, 1)
    assert ours.runs == {"scored": 1, "refused": 3, "queued": 1}
    assert [refusal[1:] for refusal in shown["refusals"]] == [
        ("unreadable-file", 2, 1),
        ("no-documents", 1, 1),
    ]
    assert list(shown["undescribed"]) == [world.team]
    assert len(desk.get("runs", state="refused", team=world.team.pk).context["rows"]) == 3
    assert len(desk.get("teams", name="riv").context["summaries"]) == 1


def test_the_dashboard_tells_of_a_stalled_queue(world, desk):
    world.send()
    assert "No worker is taking" not in desk.get("dashboard").text
    Run.objects.update(due_at=timezone.now() - timedelta(days=1))
    assert "No worker is taking" in desk.get("dashboard").text


def test_lists_take_no_more_queries_as_they_grow(world, desk):
    def queries():
        counts = []
        for route in (["dashboard"], ["teams"], ["runs"], ["audit"], ["team", world.team.pk]):
            with CaptureQueriesContext(connection) as captured:
                assert desk.get(*route).status_code == 200
            counts.append(len(captured))
        return counts

    def grow(number):
        for status in ("approved", "pending"):
            team = create_team(world.task, f"{status} {number}", None)
            add_member(team, person(f"{status}{number}"), None)
            fail(world.send(team=team))
            world.scored(team=team)
            Team.objects.filter(pk=team.pk).update(status=status)
        world.scored()

    grow(0)
    before = queries()
    grow(1)
    grow(2)
    assert queries() == before
