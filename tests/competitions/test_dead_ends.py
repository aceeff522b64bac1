"""Pages that once led nowhere say what happened, and what to do next."""

import ast
import re
from pathlib import Path

import pytest
from django.core import mail
from django.test import Client
from django.utils import timezone
from lxml.html import fromstring

import scoring
from competitions.domain.invitations import accept_invitation, invite
from competitions.models import Task
from submissions.domain.findings import FLAG_IN_BRACKETS
from submissions.domain.publication import publish_phase
from tests.organizing import Desk, upload
from tests.pages import mailed_path, words
from tests.world import GOLD, PASSWORD, client_of, sample, unzipped, work, zipped


def test_signing_in_after_a_button_leads_to_its_page(world):
    run, client = world.scored(), Client()
    login = client.post(f"{run.get_absolute_url()}choose/")["Location"]
    page = client.post(login, {"login": world.member.email, "password": PASSWORD}, follow=True)
    assert (page.status_code, page.wsgi_request.path) == (200, run.get_absolute_url())
    assert "press it again" in words(page)


def test_changing_the_language_on_a_refusal_leads_to_the_page_of_its_form(world):
    run, client = world.scored(), client_of(world.member)
    for headers in (
        {"Referer": "http://testserver/tasks/notes/runs/"},
        {"Referer": "https://example.org/"},
        {},
    ):
        refusal = client.post(f"{run.get_absolute_url()}choose/", headers=headers)
        assert refusal.status_code == 409
        page = client.get(fromstring(refusal.text).xpath("//a[@lang='es']/@href")[0], follow=True)
        is_ours = "testserver" in str(headers)
        assert page.status_code == 200
        assert page.wsgi_request.path == ("/tasks/notes/runs/" if is_ours else run.get_absolute_url())


@pytest.mark.parametrize("page", ["team/leave/", "team/members/{}/remove/", "/account/remove/"])
def test_an_invitation_that_ends_with_its_sender_is_announced_to_all(world, page):
    invite(world.team, "guest@example.org", world.member)
    link = mailed_path()
    client = client_of(world.teammate if "members" in page else world.member)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    url = page if "account" in page else "/tasks/notes/" + page.format(world.member.pk)
    assert "account" in page or "guest@example.org" in words(client.get(url))
    assert client.post(url).status_code == 302
    work()
    latest = {message.to[0]: message for message in mail.outbox}
    assert "has ended" in latest["guest@example.org"].subject
    assert "guest@example.org" in latest[world.teammate.email].body
    assert world.task.audit_entries.filter(action="invitation.lapsed").count() == 1
    assert "its sender has left" in words(Client().get(link))


def test_revoking_an_invitation_that_was_just_accepted_shows_the_new_member(world):
    invite(world.team, world.outsider.email, world.member)
    pk = world.team.invitations.get().pk
    url, client = f"/tasks/notes/team/invitations/{pk}/revoke/", client_of(world.member)
    accept_invitation(world.task, pk, world.outsider)
    for page in (client.get(url, follow=True), client.post(url, follow=True)):
        assert "was accepted or has ended" in words(page) and world.outsider.email in words(page)
    assert client_of(world.rival).post(url).status_code == 404


def test_remove_says_when_it_bars_from_other_teams(world):
    def pages():
        own = client_of(world.member).get(f"/tasks/notes/team/members/{world.teammate.pk}/remove/")
        organizers = Desk(world.task, world.organizer).get("remove_member", world.team.pk, world.teammate.pk)
        return ["barred from every other team" in words(page) for page in (own, organizers)]

    assert pages() == [False, False]
    world.send()
    assert pages() == [True, True]


def test_no_finding_on_a_page_advises_a_flag(world):
    annotations = {name: text for name, text in unzipped(GOLD.read_bytes()).items() if name.endswith(".ann")}
    page = words(Desk(world.task, world.organizer).post("gold", "test", gold=upload(zipped(annotations))))
    assert "give the texts apart." in page and "--" not in page
    # Only `convert` writes CoNLL without texts, and the other flags are tar's own.
    for file in Path(scoring.__file__).with_name("readers").rglob("*.py"):
        texts = (
            node.value for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Constant)
        )
        for text in (text for text in texts if isinstance(text, str) and "with tar" not in text):
            flag = re.search(r" \(?--[a-z]", FLAG_IN_BRACKETS.sub("", text))
            assert not flag or file.name == "conll_writer.py", text


def test_an_organizer_adds_a_team_with_a_member_an_invitation_or_nobody(world):
    desk = Desk(world.task, world.organizer)
    Task.objects.update(registration="approval")
    assert desk.url("add_team") in desk.get("teams").text
    for name, email in (("Known", world.outsider.email), ("Invited", "guest@example.org"), ("Empty", "")):
        desk.do("add_team", name=name, email=email)
    work()
    teams = [world.task.teams.get(name=name, status="approved") for name in ("Known", "Invited", "Empty")]
    assert [(it.memberships.count(), it.invitations.count()) for it in teams] == [(1, 0), (0, 1), (0, 0)]
    assert {message.to[0] for message in mail.outbox} == {world.outsider.email, "guest@example.org"}
    assert "already has a team named" in words(desk.post("add_team", name="known"))
    assert "already in the team Ours" in words(desk.post("add_team", name="Other", email=world.member.email))
    assert world.task.teams.count() == 5


def test_no_run_slot_or_extension_is_given_where_none_could_be_used(world):
    def answers():
        place = {"track": world.ner.pk, "phase": world.phase.pk, "reason": "They asked."}
        return [
            words(desk.post("grant_slot", world.team.pk, **place)),
            words(desk.post("extend", world.team.pk, closes="2091-01-01T12:00", **place)),
            words(desk.post("enter_run", team=world.team.pk, file=upload(sample("clean.zip")), **place)),
        ]

    desk = Desk(world.task, world.organizer)
    desk.do("archive_task")
    assert all("This task is archived" in answer for answer in answers())
    assert not world.team.runs.exists()
    desk.do("restore_task")
    world.set_phase(gold_released_at=timezone.now())
    assert all("closed for good" in answer for answer in answers()[:2])
    assert not world.team.slot_grants.exists() and not world.team.extensions.exists()


def test_taking_back_a_publication_tells_of_the_extensions_that_it_ends(world):
    desk = Desk(world.task, world.organizer)
    desk.do("extend", world.team.pk, phase=world.phase.pk, closes="2091-01-15T12:00", reason="Illness.")
    publish_phase(world.phase, world.organizer)
    assert "The extension of Ours until 15 Jan 2091" in words(desk.get("unpublish", "test"))
    desk.do("unpublish", "test", reason="An error in the gold.")
    work()
    entry = world.task.audit_entries.get(action="extension.ended")
    assert entry.team == world.team and entry.before["closes"].startswith("2091-01-15")
    told = [message for message in mail.outbox if "extension for Test has ended" in message.subject]
    assert {message.to[0] for message in told} == {world.member.email, world.teammate.email}
    assert "15 Jan 2091" in told[0].body
