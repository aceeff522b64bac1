import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from threading import Barrier

import pytest
import time_machine
from django.core import mail
from django.db import connection
from django.test import Client
from django.utils import timezone

from accounts.domain import sent_forms
from accounts.models import SentForm
from competitions.models import SlotGrant, SystemDescription
from tests.pages import hidden_fields, words
from tests.permissions.scene import Visitor
from tests.world import PASSWORD, client_of

SYSTEM = "/tasks/notes/team/system/"


def twin(client):
    """The same browser, for a second click that leaves before the first is answered."""
    other = Client(enforce_csrf_checks=True)
    other.cookies = deepcopy(client.cookies)
    return other


def at_once(*posts):
    start = Barrier(len(posts))

    def send(post):
        client, url, data = post
        start.wait()
        try:
            return client.post(url, data)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(posts)) as pool:
        return list(pool.map(send, posts))


@pytest.fixture
def grant(world):
    client, url = client_of(world.organizer), world.task.organizer_url("grant_slot", world.team.pk)
    data = {"phase": world.phase.pk, "track": world.ner.pk, "reason": "A fault of ours."}
    return client, url, hidden_fields(client.get(url)) | data


def test_clicks_at_one_moment_act_once_and_all_get_the_answer(transactional_db, grant):
    client, url, data = grant
    answers = at_once(*[(twin(client), url, data) for _ in range(4)])
    assert SlotGrant.objects.count() == 1
    assert (
        len(
            {(answer.status_code, answer["Location"], answer.cookies["messages"].value) for answer in answers}
        )
        == 1
    )


def test_a_later_repeat_says_that_nothing_was_done_and_a_new_page_acts_again(grant):
    client, url, data = grant
    with time_machine.travel(timezone.now(), tick=False) as clock:
        client.post(url, data)
        clock.shift(60)
        assert "nothing was done again" in words(client.post(url, data, follow=True))
    assert SlotGrant.objects.count() == 1
    client.post(url, data | hidden_fields(client.get(url)))
    client.post(
        url, data | {"reason": "Another fault.", "expected": hidden_fields(client.get(url))["expected"]}
    )
    assert SlotGrant.objects.count() == 3


def test_a_refused_form_can_be_sent_again(world, grant):
    client, url, data = grant
    world.task.teams.update(status="pending")
    assert "cannot take part" in words(client.post(url, data))
    world.task.teams.update(status="approved")
    client.post(url, data)
    assert SlotGrant.objects.count() == 1


def test_a_form_whose_answer_was_lost_in_a_crash_is_not_repeated(grant, monkeypatch):
    client, url, data = grant
    client.post(url, data)
    SentForm.objects.update(answer="")
    monkeypatch.setattr(sent_forms, "WAIT_SECONDS", 0)
    assert "See whether it took effect" in words(client.post(url, data))
    assert SlotGrant.objects.count() == 1


def test_a_double_click_shows_one_token_which_is_not_stored_and_not_shown_later(world):
    client = client_of(world.member)
    data = hidden_fields(client.get("/account/"))
    with time_machine.travel(timezone.now(), tick=False) as clock:
        [secret] = {re.search(r"spb_\w+", client.post("/account/tokens/", data).text)[0] for _ in range(2)}
        clock.shift(60)
        assert secret not in client.post("/account/tokens/", data, follow=True).text
    assert world.member.tokens.count() == 1 and secret not in str(list(SentForm.objects.values()))


def test_either_click_signs_in_but_only_in_the_browser_that_sent_the_form(world, client):
    url = "/accounts/login/"
    data = hidden_fields(client.get(url)) | {"login": world.member.email, "password": PASSWORD}
    first, second, elsewhere = twin(client), twin(client), Client(enforce_csrf_checks=True)
    with time_machine.travel(timezone.now(), tick=False):
        for browser in (first, second, first):
            assert browser.post(url, data).status_code == 302
            assert browser.get("/account/").status_code == 200
        elsewhere.get(url)
        assert elsewhere.post(url, data).status_code == 403
    assert elsewhere.get("/account/").status_code == 302


def test_a_double_click_sends_one_reset_mail(world, client):
    url = "/accounts/password/reset/"
    data = hidden_fields(client.get(url)) | {"email": world.member.email}
    client.post(url, data)
    client.post(url, data)
    assert len(mail.outbox) == 1


NEW_PASSWORD = "another long password"
REASON = {"reason": "A slip."}
# Forms that the table of all routes sends with data that is refused, or not at all.
FORMS = {
    "/accounts/signup/": (None, {"name": "New", "email": "new@example.org", "password1": NEW_PASSWORD}),
    "/accounts/password/change/": (
        "member",
        {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD},
    ),
    "/accounts/email/": ("member", {"email": "moved@example.org", "action_add": ""}),
    "/tasks/notes/team/": ("outsider", {"name": "New", "affiliations": "A clinic", "countries": "ES"}),
    "/organize/new/": (
        "organizer",
        {"title": "New", "slug": "new", "timezone": "UTC", "template": "meddocan"},
    ),
    "/tasks/notes/organize/setup/tracks/spans/remove/": ("organizer", REASON),
    "/tasks/notes/organize/setup/phases/test/remove/": ("organizer", REASON),
    "/tasks/notes/organize/setup/phases/test/gold/remove/": ("organizer", REASON),
    "/tasks/notes/organize/setup/delete/": ("organizer", {"slug": "notes"}),
}


@pytest.mark.parametrize("url", FORMS)
def test_a_second_click_gets_the_answer_of_the_first_and_writes_nothing(world, settings, url):
    settings.ANYONE_CREATES_TASKS = True
    role, data = FORMS[url]
    visitor = Visitor(role and getattr(world, role))
    data = data | {"csrfmiddlewaretoken": hidden_fields(visitor.send("GET", url))["csrfmiddlewaretoken"]}
    with time_machine.travel(timezone.now(), tick=False):
        first = visitor.send("POST", url, data)
        mails = len(mail.outbox)
        second = visitor.send("POST", url, data)
    assert first.status_code == 302 and first.writes
    assert (second.get("Location"), second.writes, len(mail.outbox)) == (first["Location"], [], mails)


def test_of_two_edits_at_one_moment_the_second_is_shown_the_first(transactional_db, world):
    clients = {"Rules.": client_of(world.member), "A CRF.": client_of(world.teammate)}
    posts = [
        (one, SYSTEM, hidden_fields(one.get(SYSTEM)) | {"summary": text}) for text, one in clients.items()
    ]
    refused, saved = sorted(at_once(*posts), key=lambda answer: answer.status_code)
    assert (refused.status_code, saved.status_code) == (200, 302)
    assert "Rules." in refused.text and "A CRF." in refused.text


def test_a_line_break_counts_as_one_character(world):
    lines = ["x" * 100, *["x" * 99] * 9]
    client_of(world.member).post(SYSTEM, {"summary": "Rules.", "tools": "\r\n".join(lines)})
    assert SystemDescription.objects.get().tools == "\n".join(lines)
