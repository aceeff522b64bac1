from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.core import mail, serializers
from django.db import connection
from django.utils import timezone

from accounts.domain.tokens import create_token, user_of_token
from accounts.models import User
from competitions.domain.account_removal import remove_account
from competitions.domain.invitations import register_team
from competitions.models import Role
from core.errors import Denied
from core.jobs.queue import enqueue
from leaderboard.domain.standings import official_standings
from tests.organizing import Desk
from tests.pages import words
from tests.world import PASSWORD, client_of, person, work


def whole_database():
    return "".join(serializers.serialize("json", model.objects.all()) for model in apps.get_models())


def test_the_person_goes_and_the_teams_results_stay(world):
    member, address = world.member, world.member.email
    member.name = "Quorra Zalfen"
    member.save()
    world.scored(sent_by=member)
    session, (_, secret) = client_of(member), create_token(member)
    Authenticator.objects.create(user=member, type="totp", data={})
    world.rivals.invitations.create(email=address.upper(), invited_by=world.rival, expires_at=timezone.now())
    enqueue("mail", to=[address], subject="Hello", body="Hello")
    assert session.get("/tasks/notes/runs/").status_code == 200

    remove_account(member)
    left = whole_database().lower()
    assert address not in left and "zalfen" not in left
    assert session.get("/tasks/notes/runs/").status_code == 302
    assert user_of_token(secret) is None and not Authenticator.objects.exists()
    assert [membership.user for membership in world.team.memberships.all()] == [world.teammate]
    assert [row.team for row in official_standings(world.ner, world.phase)] == ["Ours"]
    assert f"Removed account {member.pk}" in Desk(world.task, world.organizer).get("audit").text
    assert User.objects.create_user(address).pk != member.pk


def test_the_last_organizer_must_hand_over_first(world):
    with pytest.raises(Denied, match="without an organizer"):
        remove_account(world.organizer)
    Role.objects.create(task=world.task, user=world.outsider)
    remove_account(world.organizer)
    assert world.task.roles.get().user == world.outsider


def test_of_two_organizers_who_leave_at_once_one_stays(transactional_db, world):
    Role.objects.create(task=world.task, user=world.outsider)
    start = Barrier(2)

    def leave(user):
        start.wait()
        try:
            remove_account(user)
        except Denied as denied:
            return denied.code
        finally:
            connection.close()
        return "removed"

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(leave, [world.organizer, world.outsider])) == ["last-organizer", "removed"]
    assert world.task.roles.get().user.is_active


def test_an_only_member_is_warned_and_gets_no_new_team_by_signing_up_again(world):
    world.send(team=world.rivals)
    client = client_of(world.rival)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    page = words(client.get("/account/remove/"))
    assert "the only member of Rivals" in page and "no other team than Rivals" in page
    client.post("/account/remove/")

    again = person("rival")
    team = {"name": "Fresh start", "affiliations": "A clinic", "countries": "ES"}
    assert "was in the team Rivals" in words(client_of(again).post("/tasks/notes/team/", team))
    assert not world.task.teams.filter(name="Fresh start").exists()

    Desk(world.task, world.organizer).do(
        "add_member", world.rivals.pk, email=again.email, reason="It is them."
    )
    assert world.rivals.memberships.get().user == again and not world.rivals.former_members.exists()


def test_organizers_can_release_a_removed_account_and_nobody_is_mailed(world):
    world.send(team=world.rivals)
    remove_account(world.rival)
    Desk(world.task, world.organizer).do(
        "release_member", world.rivals.pk, world.rival.pk, reason="A mistake."
    )
    assert register_team(world.task, person("rival"), "Fresh start")
    work()
    assert not [message for message in mail.outbox if "removed.invalid" in message.to[0]]
