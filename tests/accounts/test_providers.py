"""Signing in through an OpenID Connect provider that runs on loopback."""

import json
import secrets
import socket
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
import requests
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from allauth.socialaccount.models import SocialAccount
from django.core import mail
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from accounts.models import User
from config.account_settings import sign_in_providers
from tests.accounts.test_account_pages import is_signed_in, signed_in
from tests.pages import mailed_path, words
from tests.world import PASSWORD

pytestmark = pytest.mark.service

CLIENT_ID, SECRET = "spanboard", "a secret that only the two sides know"
LOGIN, SIGNUP = "/accounts/oidc/127.0.0.1/login/", "/accounts/providers/signup/"
VERIFIED = {"sub": "u-1", "name": "New Comer", "email": "New@example.org", "email_verified": True}


class Provider(BaseHTTPRequestHandler):
    """It lets in `server.person` without asking."""

    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/authorize":
            server.code = secrets.token_hex()
            self.send_response(302)
            self.send_header(
                "Location",
                f"{query['redirect_uri']}?{urlencode({'code': server.code, 'state': query['state']})}",
            )
            self.end_headers()
        elif address.path == "/userinfo":
            self.answer(server.person, self.headers["Authorization"] == "Bearer access")
        else:
            ends = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
            ends |= {"userinfo_endpoint": "userinfo", "jwks_uri": "keys"}
            self.answer({"issuer": server.url, **{name: f"{server.url}/{end}" for name, end in ends.items()}})

    def do_POST(self):
        server = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        claims = {"iss": server.url, "aud": server.audience, "exp": time.time() + 600, **server.person}
        tokens = {"access_token": "access", "token_type": "Bearer", "id_token": jwt.encode(claims, SECRET)}
        self.answer(tokens, (sent["code"], sent["client_secret"]) == (server.code, SECRET))

    def answer(self, document, is_allowed=True):
        self.send_response(200 if is_allowed else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document if is_allowed else {}).encode())

    def log_message(self, *arguments):
        pass


def use(settings, monkeypatch, **variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"SPANBOARD_{name}", value)
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": sign_in_providers()}}


@pytest.fixture
def provider(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.person, server.audience = (
            f"http://127.0.0.1:{server.server_port}",
            VERIFIED,
            CLIENT_ID,
        )
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        names = {"OIDC_CLIENT_ID": CLIENT_ID, "OIDC_SECRET": SECRET, "OIDC_NAME": "The university"}
        use(settings, monkeypatch, OIDC_ISSUER=server.url, **names)
        yield server
        server.shutdown()


def way_back(client, query=""):
    address = client.post(LOGIN + query).context["address"]
    return requests.get(address, allow_redirects=False, timeout=10).headers["Location"]


def through(client, query=""):
    return client.get(way_back(client, query), follow=True)


def test_a_newcomer_signs_up_in_a_browser_and_comes_back_to_the_task(
    transactional_db, world, provider, live_server, browser
):
    page = browser.new_page()
    page.goto(f"{live_server.url}/accounts/login/?next=/tasks/notes/")
    page.get_by_role("button", name="Continue with The university").click()
    page.get_by_role("button", name="Create the account").click()
    page.wait_for_url("**/tasks/notes/")
    assert page.get_by_role("link", name="New Comer").is_visible()
    assert not User.objects.get(email="new@example.org").has_usable_password()


def test_without_an_address_from_the_provider_one_is_confirmed_by_mail(world, provider, client):
    provider.person = {"sub": "0000-0000-0000-0000", "given_name": "New", "family_name": "Comer"}
    assert 'value="New Comer"' in through(client).text
    client.post(SIGNUP, {"name": "New Comer", "email": "new@example.org"})
    assert not is_signed_in(client)
    client.post(mailed_path())
    other = Client()
    through(other)
    assert is_signed_in(other)
    assert "yours has none yet" in words(other.post("/account/remove/", follow=True))
    other.post("/accounts/password/reset/", {"email": "new@example.org"})
    other.post(other.get(mailed_path()).url, {"password1": PASSWORD, "password2": PASSWORD})
    owner = signed_in(User.objects.get(email="new@example.org"))
    assert "Your account is removed" in words(owner.post("/account/remove/", follow=True))
    assert not SocialAccount.objects.exists()


def test_an_address_that_the_provider_did_not_verify_is_confirmed_by_mail(world, provider, client):
    provider.person = VERIFIED | {"email_verified": False}
    through(client)
    client.post(SIGNUP, {"name": "New Comer", "email": "new@example.org"})
    assert not is_signed_in(client) and mail.outbox[-1].to == ["new@example.org"]


def test_an_existing_account_opens_only_once_its_owner_has_connected_it(world, provider, client):
    provider.person = VERIFIED | {"email": world.member.email}
    through(client)
    client.post(SIGNUP, {"name": "Someone", "email": world.member.email})
    assert not is_signed_in(client) and not SocialAccount.objects.exists()
    owner = signed_in(world.member)
    assert "sign in through 127.0.0.1 as u-1" in words(through(owner, "?process=connect"))
    assert "Your team: Ours" in words(through(client))
    owner.post(f"/account/providers/{SocialAccount.objects.get().pk}/remove/")
    assert not SocialAccount.objects.exists()


def test_a_second_factor_is_still_asked_for(world, provider, client):
    SocialAccount.objects.create(user=world.member, provider="127.0.0.1", uid="u-1")
    TOTP.activate(world.member, generate_totp_secret())
    assert through(client).redirect_chain[-1][0] == "/accounts/2fa/authenticate/"
    assert not is_signed_in(client)


def test_an_answer_for_another_browser_or_another_site_signs_nobody_in(world, provider, client):
    SocialAccount.objects.create(user=world.member, provider="127.0.0.1", uid="u-1")
    assert "You are not signed in" in words(client.get(way_back(Client()), follow=True))
    provider.audience = "another site"
    assert "You are not signed in" in words(through(client))
    assert not is_signed_in(client)


def test_a_provider_that_is_away_is_said_to_be(db, provider, client, settings, monkeypatch):
    # Bound, so that the port is ours, and not listening.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use(settings, monkeypatch, OIDC_ISSUER=f"http://127.0.0.1:{closed.getsockname()[1]}")
        answer = client.post(LOGIN)
    assert answer.status_code == 503 and "does not answer" in words(answer)


def test_a_button_shows_only_for_a_provider_that_is_set(db, client, settings, monkeypatch):
    assert "Continue with" not in words(client.get("/accounts/login/"))
    use(settings, monkeypatch, ORCID_CLIENT_ID="APP-1", ORCID_SECRET=SECRET)
    page = client.get("/accounts/signup/")
    assert "Continue with ORCID" in words(page) and "/accounts/oidc/orcid.org/login/" in page.text


@pytest.mark.parametrize(
    "variables",
    [
        {"ORCID_CLIENT_ID": "APP-1"},
        {"OIDC_ISSUER": "https://id.example.org"},
        {"OIDC_ISSUER": "http://id.example.org", "OIDC_CLIENT_ID": "a", "OIDC_SECRET": "b"},
    ],
)
def test_half_a_provider_or_one_without_tls_is_refused(settings, monkeypatch, variables):
    with pytest.raises(ImproperlyConfigured, match="SPANBOARD_O"):
        use(settings, monkeypatch, **variables)
