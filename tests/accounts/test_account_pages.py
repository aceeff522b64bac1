import re
import time

import pytest
from allauth.mfa.totp.internal.auth import TOTP, format_hotp_value, generate_totp_secret, hotp_value
from django.core import mail
from django.test import Client

from accounts.domain.tokens import create_token, user_of_token
from accounts.models import User
from tests.pages import mailed_path, words
from tests.world import PASSWORD, client_of

NEWCOMER = {"name": "New Comer", "email": "New@Example.org", "password1": PASSWORD}


def sign_in(client, email, password=PASSWORD):
    return client.post("/accounts/login/", {"login": email, "password": password}, follow=True)


def signed_in(user):
    """With the password given once more, as the pages that guard the account demand."""
    client = Client()
    sign_in(client, user.email)
    assert_obeys_the_policy(client.get("/accounts/reauthenticate/"))
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    return client


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def assert_obeys_the_policy(response):
    assert response.status_code == 200
    assert not re.search(r" style=|<style|<script(?![^>]* src=)", response.content.decode())
    assert b"spanboard.css" in response.content


def test_a_newcomer_is_signed_in_and_back_on_the_task_once_verified(world, client):
    client.post("/accounts/signup/", NEWCOMER | {"next": "/tasks/notes/"})
    assert not is_signed_in(client)
    assert mail.outbox[0].alternatives == [] and "New Comer" not in mail.outbox[0].body
    assert_obeys_the_policy(client.get(mailed_path()))
    assert client.post(mailed_path()).url == "/tasks/notes/"
    assert is_signed_in(client)
    assert User.objects.get(email="new@example.org").name == "New Comer"


def test_the_link_leads_back_in_another_browser_but_signs_nobody_in(world, client):
    client.post("/accounts/signup/", NEWCOMER | {"next": "/tasks/notes/"})
    other = Client()
    assert other.post(mailed_path()).url == "/tasks/notes/"
    assert not is_signed_in(other)
    assert "expired or was already used" in words(other.get(mailed_path()))


@pytest.mark.parametrize("page", ["/accounts/confirm-email/", "/accounts/password/reset/done/"])
def test_the_site_says_where_mail_goes(db, client, settings, page):
    assert str(settings.MAIL_DIR) in words(client.get(page))
    settings.SITE_URL = "https://tasks.example.org"
    said = words(client.get(page))
    assert "Ask the operator" in said and str(settings.MAIL_DIR) not in said
    settings.EMAIL_HOST = "mail.example.org"
    assert "no mail server" not in words(client.get(page))


def test_a_password_is_reset_by_mail(world, client):
    client.post("/accounts/password/reset/", {"email": world.member.email})
    form = client.get(mailed_path()).url
    assert_obeys_the_policy(client.get(form))
    client.post(form, {"password1": "quite another phrase", "password2": "quite another phrase"})
    sign_in(client, world.member.email, "quite another phrase")
    assert is_signed_in(client)


def test_an_address_changes_only_once_confirmed(world):
    client = signed_in(world.member)
    client.post("/accounts/email/", {"email": "moved@example.org", "action_add": ""})
    assert_obeys_the_policy(client.get("/accounts/email/"))
    assert not User.objects.filter(email="moved@example.org").exists()
    client.post(mailed_path())
    assert User.objects.get(email="moved@example.org") == world.member


def test_the_address_of_an_unfinished_sign_up_is_refused_with_a_way_out(world, client):
    client.post("/accounts/signup/", NEWCOMER)
    member = signed_in(world.member)
    member.post("/accounts/email/", {"email": "new@example.org", "action_add": ""})
    assert mailed_path() == "/accounts/password/reset/"


def test_a_taken_address_is_told_so_by_mail_and_the_page_gives_nothing_away(world):
    def page(email):
        answer = client.post("/accounts/email/", {"email": email, "action_add": ""}, follow=True)
        return words(answer).replace(email, "")

    client = signed_in(world.member)
    client.get("/")
    assert page("free@example.org") == page(world.rival.email)
    assert mail.outbox[-1].to == [world.rival.email] and "another account has it" in mail.outbox[-1].body
    assert mailed_path() == "/accounts/password/reset/"

    page("soon@example.org")
    link = mailed_path()
    User.objects.create_user("soon@example.org")
    assert "Another account has this address" in words(client.get(link))


def test_send_it_again_sends_it_or_says_why_not(world):
    def press(button):
        return words(client.post("/accounts/email/", {"email": "moved@example.org", button: ""}, follow=True))

    client = signed_in(world.member)
    press("action_add")
    assert "No mail" not in press("action_send") + press("action_send")
    assert "No mail was sent, because several" in press("action_send")
    assert [message.to for message in mail.outbox] == [["moved@example.org"]] * 3
    press("action_remove")
    assert "confirmed or cancelled meanwhile" in press("action_send")


def test_with_two_factor_no_new_address_is_offered_and_recovery_codes_are_named(world):
    client = signed_in(world.member)
    TOTP.activate(world.member, generate_totp_secret())
    page = client.get("/accounts/email/")
    assert "Turn it off, change" in words(page) and "action_add" not in page.text
    assert "recovery codes" in words(client.get("/accounts/2fa/reauthenticate/"))
    assert "recovery codes" in words(sign_in(Client(), world.member.email))


def test_two_factor_guards_signing_in_and_a_recovery_code_works_once(world):
    client = signed_in(world.member)
    page = client.get("/accounts/2fa/totp/activate/")
    assert_obeys_the_policy(page)
    secret = re.search(r'id="authenticator_secret" value="(\w+)"', page.content.decode())[1]
    code = format_hotp_value(hotp_value(secret, int(time.time()) // 30))
    codes = client.post("/accounts/2fa/totp/activate/", {"code": code}, follow=True)
    assert_obeys_the_policy(codes)
    assert_obeys_the_policy(client.get("/accounts/2fa/"))
    recovery = re.search(r"readonly>(\d{8})\n", codes.content.decode())[1]
    for works in (True, False):
        other = Client()
        assert_obeys_the_policy(sign_in(other, world.member.email))
        assert not is_signed_in(other)
        other.post("/accounts/2fa/authenticate/", {"code": recovery})
        assert is_signed_in(other) == works


def test_a_token_is_shown_once_and_revoked_by_its_owner_alone(world):
    client = client_of(world.member)
    shown = client.post("/account/tokens/", {"token-name": "laptop"})
    secret = re.search(r"spb_\w+", shown.content.decode())[0]
    assert "no-store" in shown["Cache-Control"]
    again = words(client.get("/account/"))
    assert "laptop" in again and secret not in again
    revoke = f"/account/tokens/{world.member.tokens.get().pk}/revoke/"
    assert client_of(world.teammate).post(revoke).status_code == 404
    assert user_of_token(secret) == world.member
    client.post(revoke)
    assert user_of_token(secret) is None


def test_name_and_language_are_saved_and_follow_to_another_browser(world):
    client_of(world.member).post("/account/", {"name": " A\tMember ", "language": "es"})
    world.member.refresh_from_db()
    assert (world.member.name, world.member.language) == ("A Member", "es")
    assert b'<html lang="es">' in signed_in(world.member).get("/").content


def test_the_language_link_stays_on_the_site(world):
    client = client_of(world.member)
    assert client.get("/language/es/?next=/tasks/notes/").url == "/tasks/notes/"
    assert User.objects.get(pk=world.member.pk).language == "es"
    assert Client().get("/language/en/?next=//elsewhere.example/").url == "/"
    assert client.get("/language/xx/").status_code == 404


def test_removing_an_account_asks_for_the_password_first(world):
    secret = create_token(world.member)[1]
    assert "reauthenticate" in client_of(world.member).post("/account/remove/").url
    assert user_of_token(secret)
    client = signed_in(world.member)
    assert_obeys_the_policy(client.get("/account/remove/"))
    assert "Your account is removed" in words(client.post("/account/remove/", follow=True))
    assert not is_signed_in(client) and user_of_token(secret) is None


def test_a_language_chosen_before_signing_in_stays_and_is_chosen_once(world, client):
    User.objects.update(language="en")
    client.get("/language/es/")
    assert '<html lang="es">' in sign_in(client, world.member.email).text
    assert User.objects.get(pk=world.member.pk).language == "es"
    client.post("/accounts/logout/")
    assert '<html lang="en">' in sign_in(client, world.rival.email).text


def test_a_new_password_tells_of_live_tokens_and_a_used_link_of_the_way_on(world, client):
    create_token(world.member)
    new = {"password1": "quite another phrase", "password2": "quite another phrase"}
    changed = signed_in(world.member).post(
        "/accounts/password/change/", new | {"oldpassword": PASSWORD}, follow=True
    )
    assert "Your API token still works" in words(changed)
    client.post("/accounts/password/reset/", {"email": world.member.email})
    link = mailed_path()
    assert "Your API token still works" in words(client.post(client.get(link).url, new, follow=True))
    assert "expired or was already used" in words(client.get(link, follow=True))
