from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from allauth.mfa.models import Authenticator
from django.apps import apps
from django.core import serializers
from django.db import connection
from django.utils import timezone

from accounts.domain.tokens import create_token, user_of_token
from accounts.models import User
from competitions.domain.account_removal import remove_account
from competitions.models import Role
from core.errors import Denied
from core.jobs.queue import enqueue
from leaderboard.domain.standings import official_standings
from tests.organizing import Desk
from tests.world import client_of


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
