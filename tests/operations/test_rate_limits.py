from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine
from django.db import connection

from core.ratelimit import RateLimited, throttle
from tests.world import PASSWORD, person


@pytest.fixture(params=["memory", "database"], autouse=True)
def either_cache(request, settings, transactional_db):
    if request.param == "database":
        shared = {**settings.CACHES["default"], "BACKEND": "operations.cache.SharedCache"}
        settings.CACHES = {**settings.CACHES, "default": shared}


def test_a_limit_holds_for_one_key_until_its_time_is_over(settings):
    settings.RATE_LIMITS = {"check": (2, 3600), "api": (0, 1)}
    with time_machine.travel("2030-01-01T00:10:00+00:00", tick=False) as clock:
        for team in (1, 1, 2):
            throttle("check", team)
        clock.shift(40 * 60)
        with pytest.raises(RateLimited) as refusal:
            throttle("check", 1)
        assert (refusal.value.status, refusal.value.retry_after) == (429, 600)
        clock.shift(600)
        throttle("check", 1)
        throttle("api", 1)


def test_no_count_is_lost_to_a_race(settings):
    settings.RATE_LIMITS = {"upload": (25, 10**9)}

    def passes(_):
        try:
            throttle("upload", 1)
        except RateLimited:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(passes, range(60))) == 25


def test_guessing_locks_one_account_and_not_its_campus(client):
    def sign_in(email, password):
        return client.post("/accounts/login/", {"login": email, "password": password})

    guessed, neighbour = person("guessed"), person("neighbour")
    for number in range(35):
        sign_in(guessed.email if number < 5 else f"typo{number}@example.org", "wrong")
    assert "Too many failed" in sign_in(guessed.email, PASSWORD).text
    assert sign_in(neighbour.email, PASSWORD).status_code == 302
