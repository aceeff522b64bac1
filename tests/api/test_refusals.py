from dataclasses import replace
from datetime import UTC, datetime

import pytest
import time_machine
from django.db import OperationalError
from django.test import Client

from accounts.domain.tokens import create_token, revoke_token, user_of_token
from accounts.models import Token, User
from submissions.models import Run
from tests.api_calls import TASK, api_of, refusal_of, submit
from tests.world import client_of


def test_a_token_is_stored_as_a_hash_and_ends_with_its_revocation_or_its_account(world):
    token, secret = create_token(world.member, "laptop")
    assert secret[4:20] not in str(list(Token.objects.values()))
    assert user_of_token(secret) == world.member
    assert Token.objects.get().last_used_at is not None
    assert user_of_token(token.sha256) is None
    revoke_token(token)
    assert user_of_token(secret) is None
    _, secret = create_token(world.member)
    User.objects.update(is_active=False)
    assert user_of_token(secret) is None


@pytest.mark.parametrize("header", ["Bearer wrong", "Bearer", "Basic YTpi", "Bearer ñ\0"])
def test_a_wrong_token_is_refused_even_for_public_data(world, header):
    response = Client().get(TASK, headers={"Authorization": header})
    assert refusal_of(response) == (401, "invalid-token")
    assert response["WWW-Authenticate"] == "Bearer"


def test_a_session_is_no_token(world):
    assert refusal_of(submit(client_of(world.member))) == (401, "token-required")
    assert client_of(world.member).get(TASK).json()["team"] is None


@pytest.mark.parametrize(
    ("method", "path", "status", "code"),
    [
        ("get", "/api/v1/", 404, "not-found"),
        ("post", "/api/v1/nothing", 404, "not-found"),
        ("get", f"{TASK}/runs/", 404, "not-found"),
        ("get", "/api/v1/tasks/%00", 404, "not-found"),
        ("get", "/api/v1/runs/7", 404, "not-found"),
        ("put", f"{TASK}/runs", 405, "method-not-allowed"),
        ("post", f"{TASK}/runs", 422, "invalid-request"),
        ("get", f"{TASK}/leaderboard?track=ner", 422, "invalid-request"),
        ("get", f"{TASK}/leaderboard?track=%00&phase=test", 404, "unknown-track"),
        ("get", f"{TASK}/runs?phase=dev", 404, "unknown-phase"),
    ],
)
def test_every_refusal_has_one_shape(world, method, path, status, code):
    response = getattr(api_of(world.member), method)(path)
    assert refusal_of(response) == (status, code)
    assert response["Cache-Control"] == "private, no-store"


def test_bad_uploads(world, settings):
    api = api_of(world.member)
    assert submit(api, force="perhaps").json()["errors"][0]["message"].startswith("force: ")
    assert refusal_of(submit(api, file="run.zip")) == (422, "invalid-request")
    broken = api.generic("POST", f"{TASK}/runs", b"x", content_type="multipart/form-data")
    assert refusal_of(broken) == (400, "bad-request")
    assert refusal_of(submit(api, note="x" * 3_000_000)) == (413, "limit-exceeded")
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=100)
    assert refusal_of(submit(api)) == (413, "limit-exceeded")
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("error", "status"),
    [(OperationalError, 503), (KeyError, 500)],
)
def test_our_own_faults_have_that_shape_too(world, monkeypatch, error, status):
    def fail(*arguments):
        raise error("a patient's name")

    monkeypatch.setattr("api.views.runs.accept_runs", fail)
    api = api_of(world.member)
    api.raise_request_exception = False
    response = submit(api)
    assert refusal_of(response)[0] == status
    assert b"patient" not in response.content


def test_rate_limits(world, settings):
    settings.RATE_LIMITS = {**settings.RATE_LIMITS, "check": (1, 60), "api": (3, 60)}
    api = api_of(world.member)
    with time_machine.travel(datetime(2030, 1, 1, 0, 0, 20, tzinfo=UTC), tick=False):
        assert submit(api, check_only="true").status_code == 202
        limited = submit(api, check_only="true")
        assert (refusal_of(limited), limited["Retry-After"]) == ((429, "rate-limited"), "40")
        assert submit(api).status_code == 202
        assert refusal_of(api.get(TASK)) == (429, "rate-limited")
        assert [api_of(None).get(TASK).status_code for _ in range(4)] == [200, 200, 200, 429]
