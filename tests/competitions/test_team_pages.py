from datetime import timedelta

import time_machine
from django.core import mail
from django.utils import timezone

from competitions.models import Invitation, SystemDescription, Task, Team
from submissions.domain.publication import publish_phase
from tests.pages import mailed_path, upload, words
from tests.world import client_of

TEAM = "/tasks/notes/team/"
DETAILS = {"name": "Newcomers", "affiliations": "A lab\r\n\r\n A clinic ", "countries": ["ES", "CL"]}


def invite(world, email="Outsider@example.org"):
    page = client_of(world.member).post(f"{TEAM}invite/", {"email": email}, follow=True)
    return page, f"{TEAM}invitations/{Invitation.objects.last().pk}/accept/"


def team_of(user):
    return Team.objects.filter(memberships__user=user).first()


def test_a_double_click_creates_one_team(world):
    client = client_of(world.outsider)
    for _ in range(2):
        page = words(client.post(TEAM, DETAILS, follow=True))
    assert "Chile, Spain" in page and "Approved" in page
    assert team_of(world.outsider).affiliations == "A lab\nA clinic"
    assert Team.objects.count() == 3


def test_a_taken_name_or_an_organizer_makes_no_team(world):
    assert "already has a team named" in words(
        client_of(world.outsider).post(TEAM, DETAILS | {"name": "OURS"})
    )
    assert client_of(world.organizer).post(TEAM, DETAILS).status_code == 409
    assert Team.objects.count() == 2


def test_a_team_that_needs_approval_waits_and_the_organizers_hear_of_it(world):
    Task.objects.update(registration="approval")
    client = client_of(world.outsider)
    assert "waiting for the organizers' approval" in words(client.post(TEAM, DETAILS, follow=True))
    assert mail.outbox[0].to == [world.organizer.email] and "A lab; A clinic" in mail.outbox[0].body
    assert upload(client).status_code == 403
    assert client.get("/tasks/notes/phases/test/texts/").status_code == 403


def test_an_invitation_is_shown_once_stored_hashed_and_used_once(world):
    page, accept = invite(world)
    link = mailed_path()
    assert link in words(page) and link not in words(client_of(world.member).get(TEAM))
    stored = [*Invitation.objects.values(), *world.task.audit_entries.values()]
    assert link.split("/")[-2] not in str(stored)
    assert "outsider@" not in str(list(world.task.audit_entries.values()))
    assert "you need an account" in words(client_of(None).get(link))
    client = client_of(world.outsider)
    assert accept.encode() in client.get(link).content and accept.encode() in client.get(TEAM).content
    client.post(accept)
    assert team_of(world.outsider) == world.team
    client.post(f"{TEAM}leave/")
    assert client.post(accept).status_code == client.get(link).status_code == 404
    assert team_of(world.outsider) is None


def test_an_invitation_is_for_one_address(world):
    _, accept = invite(world, "someone@example.org")
    client = client_of(world.outsider)
    assert "is for someone@example.org" in words(client.get(mailed_path()))
    assert client.post(accept).status_code == 404


def test_an_invitation_expires(world):
    start = timezone.now()
    with time_machine.travel(start, tick=False) as clock:
        _, accept = invite(world)
        client = client_of(world.outsider)
        clock.shift(timedelta(days=7, seconds=-1))
        assert client.get(mailed_path()).status_code == 200
        clock.shift(1)
        assert client.get(mailed_path()).status_code == client.post(accept).status_code == 404


def test_only_its_team_revokes_an_invitation(world):
    _, accept = invite(world)
    revoke = accept.replace("accept", "revoke")
    assert client_of(world.rival).post(revoke).status_code == 404
    client_of(world.teammate).post(revoke)
    assert client_of(world.outsider).post(accept).status_code == 404


def test_nobody_joins_a_second_team(world):
    _, accept = invite(world, world.rival.email)
    assert "one team in a task" in words(client_of(world.rival).post(accept))
    assert team_of(world.rival) == world.rivals


def test_invitations_are_rate_limited(world, settings):
    settings.RATE_LIMITS = {**settings.RATE_LIMITS, "invite": (1, 10**9)}
    invite(world)
    assert invite(world, "another@example.org")[0].status_code == 429
    assert len(mail.outbox) == 1


def test_who_leaves_takes_their_invitations_along(world):
    world.scored(check_only=True)
    invite(world)
    client_of(world.member).post(f"{TEAM}leave/")
    assert team_of(world.member) is None and not Invitation.objects.exists()


def test_edits_are_audited_and_a_published_name_is_frozen(world):
    client = client_of(world.member)
    client.post(f"{TEAM}edit/", DETAILS)
    entry = world.task.audit_entries.first()
    assert (entry.action, entry.actor, entry.before["name"]) == ("team.changed", world.member, "Ours")
    assert entry.after == {"name": "Newcomers", "affiliations": "A lab\nA clinic", "countries": ["CL", "ES"]}
    world.scored()
    publish_phase(world.phase, None)
    assert "published and frozen" in words(client.post(f"{TEAM}edit/", DETAILS | {"name": "Other"}))
    client.post(f"{TEAM}edit/", DETAILS | {"affiliations": "Moved"})
    assert (team_of(world.member).name, team_of(world.member).affiliations) == ("Newcomers", "Moved")


def test_a_system_description_stays_text_and_takes_only_web_links(world):
    client, form = client_of(world.member), f"{TEAM}system/"
    assert "Enter a valid URL" in words(
        client.post(form, {"summary": "x", "code_url": "javascript:alert(1)"})
    )
    page = client.post(form, {"summary": "<b>CRF</b>", "code_url": "example.org/code"}, follow=True)
    assert b"&lt;b&gt;CRF" in page.content
    assert SystemDescription.objects.get(team=world.team).code_url == "https://example.org/code"
    client.post(form, {"summary": "Rules"})
    assert world.task.audit_entries.first().before["summary"] == "<b>CRF</b>"
