import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from accounts.domain.tokens import create_token
from api.schemas import Receipt
from tests.organizing import upload
from tests.world import client_of

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture
def schema(world):
    # As Django's own test client does, so that a request does not end the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.parametrize("who", ["public", "member", "organizer"])
@pytest.mark.slow
def test_schemathesis_finds_no_server_error(world, schema, who):
    world.set_phase(max_runs=1000)
    world.scored(team=world.rivals)
    real = {"task": "notes", "id": str(world.scored().pk), "track": "ner", "phase": "test"}
    headers = {} if who == "public" else {"Authorization": f"Bearer {create_token(getattr(world, who))[1]}"}
    statuses = set()

    for found in schema.get_all_operations():
        cases = st.one_of(found.ok().as_strategy(generation_mode=mode) for mode in GenerationMode)

        @settings(
            max_examples=6 if who == "public" else 15,
            derandomize=True,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.sampled_from([real, real, real | {"track": None}, {}]))
        def call(case, names):
            # Random names would all end at the first 404.
            for part in (case.path_parameters, case.query, case.body):
                if isinstance(part, dict):
                    part.update({name: value for name, value in names.items() if value and name in part})
            case.headers.pop("Authorization", None)
            statuses.add(case.call_and_validate(headers=headers, checks=CHECKS).status_code)

        call()
    # Few random bodies are a run that is taken.
    body = {"track": "ner", "phase": "test", "file": upload(b"A run")}
    taken = client_of(None).post("/api/v1/tasks/notes/runs", body, headers=headers)
    if taken.status_code == 202:
        Receipt.model_validate(taken.json())
    statuses.add(taken.status_code)
    assert {"public": {200, 401, 404}, "member": {200, 202, 404}, "organizer": {200, 403}}[who] <= statuses


def test_the_docs_show_every_call_and_load_nothing_from_elsewhere(db):
    page = client_of(None).get("/api/v1/docs")
    paths = client_of(None).get("/api/v1/openapi.json").json()["paths"]
    assert "/api/v1/tasks/{task}/runs" in paths
    for path, methods in paths.items():
        for method in methods:
            assert f"{method.upper()} {path}<" in page.text
    assert "Idempotency-Key" in page.text
    assert 'src="http' not in page.text
    assert "default-src 'self'" in page["Content-Security-Policy"]
