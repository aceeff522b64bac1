"""The database ends a connection when it restarts, and when a process freezes inside a transaction."""

from itertools import count

import pytest
from django.core.cache import cache
from django.db import OperationalError, connection

from submissions.models import Run
from tests.api_calls import api_of, refusal_of, submit


class Cut:
    """End the connection at one statement. SQLite has none to end, so there the statement just fails."""

    def __init__(self, statement):
        self.statements_left = statement

    def __call__(self, execute, sql, params, many, context):
        self.statements_left -= 1
        if self.statements_left != 0:
            return execute(sql, params, many, context)
        self.sql = sql
        if connection.vendor == "postgresql":
            execute("SELECT pg_terminate_backend(pg_backend_pid())", None, False, context)
        raise OperationalError("disk I/O error")


@pytest.mark.parametrize("is_first_of_its_minute", [True, False])
def test_an_upload_cut_at_any_statement_is_taken_or_can_be_repeated(
    transactional_db, world, settings, is_first_of_its_minute
):
    settings.CACHES = {"default": {**settings.CACHES["default"], "BACKEND": "operations.cache.SharedCache"}}
    api = api_of(world.member)
    api.raise_request_exception = False
    for statement in count(1):
        if is_first_of_its_minute:
            cache.clear()
        with connection.execute_wrapper(cut := Cut(statement)):
            answer = submit(api, key=f"cut at {statement}")
        if cut.statements_left > 0:
            break
        # The test client keeps the connection that a server would close after the request.
        connection.close()
        if answer.status_code != 202:
            assert refusal_of(answer) == (503, "database-unavailable"), cut.sql
        receipt = submit(api, key=f"cut at {statement}").json()
        assert Run.objects.filter(slot__isnull=False).update(slot=None, state=Run.State.WITHDRAWN) == 1
        assert (Run.objects.count(), Run.objects.get(pk=receipt["id"]).state) == (statement, "withdrawn")
    assert statement > 20
