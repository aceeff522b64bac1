import errno
import re
from dataclasses import replace
from itertools import product

import pytest
from django.db import OperationalError, connection
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from competitions.models import Phase, Task, Team
from core.ratelimit import client_address
from core.storage import DRAFTS
from tests.api_calls import api_of
from tests.world import client_of


def refusing(error):
    def execute(*args):
        raise error

    return connection.execute_wrapper(execute)


def test_liveness_needs_no_database(client):
    assert client.get("/healthz").content == b"ok\n"


def test_readiness_needs_the_database_and_the_storage(db, client, settings, tmp_path):
    assert client.get("/readyz").json() == {"database": True, "storage": True}
    with refusing(OperationalError()):
        assert client.get("/readyz").status_code == 503
    storage = {"BACKEND": "core.storage.DurableStorage", "OPTIONS": {"location": tmp_path}}
    settings.STORAGES = {**settings.STORAGES, "default": storage}
    (tmp_path / DRAFTS).touch()
    answer = client.get("/readyz")
    assert (answer.status_code, answer.json()) == (503, {"database": True, "storage": False})


def test_metrics_need_their_token(world, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "right"
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401

    world.scored()
    world.send("xml.zip")
    text = client.get("/metrics", headers={"Authorization": "Bearer right"}).text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["spanboard_runs", "scored"] == values["spanboard_runs", "queued"] == 1
    assert values["spanboard_up", "database"] == 1
    assert values["spanboard_queue_stalled", "scoring"] == 0


@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        (OperationalError("gone"), 503, "database-unavailable"),
        (OSError(errno.ENOSPC, "No space left on device"), 503, "storage-unavailable"),
        (KeyError("a bug"), 500, "server-error"),
    ],
)
def test_a_failure_is_a_page_or_json(db, error, status, code):
    client = Client(raise_request_exception=False)
    with refusing(error):
        page, answer = client.get("/"), client.get("/api/v1/tasks/notes/leaderboard?track=ner&phase=test")
    assert (page.status_code, answer.status_code) == (status, status)
    assert "try again" in page.text
    assert answer.json()["errors"][0]["code"] == code


def test_an_oversized_body_is_refused_unread(db, client, settings):
    settings.LIMITS = replace(settings.LIMITS, upload_bytes=1_000_000)
    page, answer = (
        client.generic("POST", path, CONTENT_LENGTH="2000000")
        for path in ("/tasks/notes/submit/", "/api/v1/x")
    )
    assert (page.status_code, answer.status_code) == (413, 413)
    assert "limit of 1 MB" in page.text
    assert answer.json()["errors"][0]["code"] == "limit-exceeded"


def test_only_a_team_in_an_open_sealed_phase_may_send_a_body_of_an_images_size(world, settings):
    settings.LIMITS, settings.MAX_IMAGE_BYTES = replace(settings.LIMITS, upload_bytes=10**6), 10**7

    def answer(path, user=world.member, length=2 * 10**6):
        client = api_of(user) if path.startswith("/api/") else client_of(user)
        return client.generic("GET", path, CONTENT_LENGTH=str(length))

    def is_refused(path, length=2 * 10**6):
        return answer(path, length=length).status_code == 413

    doors = ["/tasks/notes/submit/", "/api/v1/tasks/notes/runs"]
    assert all(map(is_refused, doors))
    assert all("limit of 1 MB" in answer(door).text for door in doors)
    Phase.objects.update(submit="systems")
    assert not any(map(is_refused, doors))
    assert all(map(is_refused, ["/tasks/notes/team/", "/tasks/other/submit/", "/nowhere"]))
    assert is_refused(doors[0], 2 * 10**7)
    assert "limit of 10 MB" in answer(doors[0], length=2 * 10**7).text
    Team.objects.filter(pk=world.rivals.pk).update(status=Team.Status.PENDING)
    for door, user in product(doors, (None, world.outsider, world.rival, world.member)):
        assert ("Only an approved team" in answer(door, user).text) == (user != world.member)
    Task.objects.update(is_draft=True)
    assert all(map(is_refused, doors))


@pytest.mark.parametrize(
    ("proxies", "forwarded", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.66, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.66, 2001:db8::1, 192.0.2.1", "2001:db8::1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
    ],
)
def test_only_trusted_proxies_name_the_client(client, settings, proxies, forwarded, address):
    settings.PROXIES = proxies
    request = client.get("/healthz", headers={"X-Forwarded-For": forwarded}).wsgi_request
    assert client_address(request) == address


def test_pages_have_a_strict_policy_and_assets_that_keep(db, client):
    page = client.get("/")
    policy = page["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy
    assets = re.findall(r'"(/static/[^"]+)"', page.text)
    assert assets
    for asset in assets:
        assert re.search(r"\?v=\w{10}$", asset)
        answer = client.get(asset)
        assert "max-age=31536000" in answer["Cache-Control"]
        assert b"".join(answer)
