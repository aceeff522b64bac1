import csv
import io

import pytest
from click.testing import CliRunner
from django.core import mail

from cli.main import main
from competitions.domain.account_removal import remove_account
from competitions.domain.departures import remove_member
from competitions.domain.roles import give_role
from competitions.models import Task, Team
from core.errors import Denied
from tests.competitions.test_team_pages import DETAILS, TEAM, invite, team_of
from tests.organizing import Desk
from tests.pages import mailed_path, words
from tests.world import PASSWORD, client_of


def mail_to(user):
    return "\n".join(f"{sent.subject}\n{sent.body}" for sent in mail.outbox if sent.to == [user.email])


def test_a_person_invited_by_mistake_is_removed_and_the_team_sees_who_did_what(world):
    run, guest, member = world.scored(), client_of(world.outsider), client_of(world.member)
    _, accept = invite(world)
    link = mailed_path()
    guest.post(accept)
    assert "You are in the team Ours" in words(guest.get(link))
    assert "outsider@example.org accepted an invitation from member@" in mail_to(world.teammate)
    guest.post(f"{run.get_absolute_url()}withdraw/")
    removal = f"{TEAM}members/{world.outsider.pk}/remove/"
    assert removal in member.get(TEAM).text
    assert "Remove outsider@example.org from Ours?" in words(member.get(removal))
    assert team_of(world.outsider) == world.team

    page = words(member.post(removal, follow=True))
    assert team_of(world.outsider) is None and guest.get(run.get_absolute_url()).status_code == 404
    assert f"outsider@example.org withdrew the run {run.name}." in page
    for told in (page, mail_to(world.teammate)):
        assert "member@example.org removed outsider@example.org from the team" in told
    assert "only if the organizers allow it" in mail_to(world.outsider)


@pytest.mark.parametrize("bond", ["a run", "a withdrawn run", "disqualified"])
def test_who_goes_after_runs_or_a_sanction_joins_no_other_team_until_allowed(world, bond):
    client, desk = client_of(world.member), Desk(world.task, world.organizer)
    if bond == "disqualified":
        Team.objects.filter(pk=world.team.pk).update(status="disqualified")
    else:
        run = world.send()
        if bond == "a withdrawn run":
            client.post(f"{run.get_absolute_url()}withdraw/")
    assert "only if the organizers allow it" in words(client.get(f"{TEAM}leave/"))
    assert "You were in Ours" in words(client.post(f"{TEAM}leave/", follow=True))
    assert "member@example.org left the team" in mail_to(world.teammate)
    assert client.post(TEAM, DETAILS).status_code == 409
    client_of(world.rival).post(f"{TEAM}invite/", {"email": world.member.email})
    accept = f"{TEAM}invitations/{world.rivals.invitations.get().pk}/accept/"
    assert client.post(accept).status_code == 409
    assert team_of(world.member) is None and Team.objects.count() == 2

    assert "cannot join another team" in words(desk.get("team", world.team.pk))
    desk.do("release_member", world.team.pk, world.member.pk, reason="Invited by mistake.")
    client.post(accept)
    assert team_of(world.member) == world.rivals


def test_who_goes_before_any_run_is_free_and_who_goes_after_can_come_back(world):
    remove_member(world.team, world.teammate, world.teammate)
    world.send()
    client_of(world.teammate).post(TEAM, DETAILS)
    assert team_of(world.teammate).name == "Newcomers"
    desk = Desk(world.task, world.organizer)
    desk.do("remove_member", world.team.pk, world.member.pk, reason="Asked for it.")
    assert "Asked for it." in mail_to(world.member)
    assert "already has a team named" in words(
        client_of(world.outsider).post(TEAM, DETAILS | {"name": "Ours"})
    )
    desk.do("add_member", world.team.pk, email=world.member.email, reason="A mistake.")
    assert team_of(world.member) == world.team and not world.team.former_members.exists()


def test_a_member_who_was_just_removed_removes_nobody(world):
    remove_member(world.team, world.teammate, world.member)
    with pytest.raises(Denied, match="Only the team's members"):
        remove_member(world.team, world.member, world.teammate)


@pytest.mark.parametrize("way", ["leaving", "removing the account", "under an earlier release"])
def test_an_empty_team_gives_up_its_name(world, way):
    if way == "leaving":
        client_of(world.rival).post(f"{TEAM}leave/")
    elif way == "removing the account":
        remove_account(world.rival)
    else:
        world.rivals.memberships.all().delete()
    client_of(world.outsider).post(TEAM, DETAILS | {"name": "Rivals"})
    assert team_of(world.outsider).name == "Rivals"
    assert Team.objects.get(pk=world.rivals.pk).status == "dissolved"


def test_a_size_limit_counts_invitations_and_holds_when_it_is_lowered(world):
    Task.objects.update(max_team_size=3)
    invite(world)
    page, accept = invite(world)
    assert "is invited" in words(page) and "Invite by email" not in words(page)
    assert "Ours is full" in words(invite(world, "fourth@example.org")[0])
    Task.objects.update(max_team_size=2)
    assert "Ours is full" in words(client_of(world.outsider).post(accept))
    assert team_of(world.outsider) is None


def test_the_commands_remove_a_member_and_hold_the_same_rule(transactional_db, world):
    def team(*arguments):
        return CliRunner().invoke(main, ["team", arguments[0], "notes", *arguments[1:]])

    world.send()
    email = ["--email", world.member.email.upper()]
    assert "no team named" in team("remove", "Nobody", *email).output
    assert "is not in the team Rivals" in team("remove", "Rivals", *email).output
    assert team("remove", "ours", *email).exit_code == 0 and team_of(world.member) is None
    assert "The site's operator removed you" in mail_to(world.member)
    assert team("add", "Rivals", *email).exit_code == 1
    assert team("add", "Rivals", *email, "--force").exit_code == 0
    assert "added member@example.org to the team" in mail_to(world.rival)


def test_a_team_that_was_turned_down_is_not_asked_to_accept_the_agreement(world):
    world.task.agreements.create(version=1, text="Keep it to yourself.")
    for status, is_asked in (("pending", True), ("rejected", False), ("disqualified", False)):
        Team.objects.update(status=status)
        client = client_of(world.member)
        assert ("Read the agreement" in words(client.get(TEAM))) == is_asked
        assert ("I accept" in words(client.get("/tasks/notes/agreement/"))) == is_asked


def test_participants_are_exported_as_text(world):
    world.send()
    world.task.agreements.create(version=1, text="Terms.").acceptances.create(user=world.member)
    Team.objects.filter(pk=world.team.pk).update(name="=1+1", affiliations="A\nB", countries="CL,ES")
    world.rivals.memberships.all().delete()
    exported = Desk(world.task, world.organizer).get("participants_csv").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(exported)))
    assert [(row["team"], row["runs"], row["email"], bool(row["accepted_at"])) for row in rows] == [
        ("'=1+1", "1", "member@example.org", True),
        ("'=1+1", "1", "teammate@example.org", False),
        ("Rivals", "0", "", False),
    ]
    assert (rows[0]["affiliations"], rows[0]["countries"]) == ("A; B", "CL ES")


def test_the_role_mail_leads_to_a_draft_by_way_of_signing_in_and_the_log_names_the_person(world, client):
    Task.objects.update(is_draft=True)
    give_role(world.task, world.outsider, "advisor", world.organizer)
    link, dashboard = mailed_path(), world.task.organizer_url("dashboard")
    assert client.get(link).status_code == 200
    assert f"/accounts/login/?next={dashboard}" in client.get(dashboard).text
    assert client.post(link, {"login": world.outsider.email, "password": PASSWORD}).url == dashboard
    assert client.get(link).url == dashboard
    desk = Desk(world.task, world.organizer)
    assert "user: outsider@example.org" in words(desk.get("audit"))
    assert desk.get("audit_json").json()["entries"][-1]["person"] == "outsider@example.org"


def test_a_disqualified_teams_waiting_checks_end(world):
    check = world.send(check_only=True)
    Desk(world.task, world.organizer).do("disqualify_team", world.team.pk, reason="Shared the data.")
    check.refresh_from_db()
    assert not check.is_pending
