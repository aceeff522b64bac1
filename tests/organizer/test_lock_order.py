from concurrent.futures import ThreadPoolExecutor
from threading import Event

from django.db import connection

from competitions.domain.audit import touch
from submissions.domain import worker
from submissions.domain.team_status import disqualify_team


def test_a_team_is_disqualified_while_a_worker_finishes_anothers_run(world, transactional_db, monkeypatch):
    world.scored()
    worker.refresh_board(world.ner.pk, world.phase.pk)
    run, is_finishing, is_asking = world.send(team=world.rivals), Event(), Event()

    def touch_and_wait(task_id):
        touch(task_id)
        is_finishing.set()
        assert is_asking.wait(10)

    def ask(execute, sql, *arguments):
        """Lets the worker go on only once the organizer is at its first lock: SQLite's is BEGIN."""
        if sql.startswith("BEGIN") or "pg_advisory_xact_lock(" in sql or "core_job" in sql:
            is_asking.set()
        return execute(sql, *arguments)

    def score():
        try:
            worker.score_run(str(run.pk))
        finally:
            connection.close()

    monkeypatch.setattr(worker, "touch", touch_and_wait)
    with ThreadPoolExecutor(1) as pool:
        scoring = pool.submit(score)
        assert is_finishing.wait(10)
        with connection.execute_wrapper(ask):
            disqualify_team(world.team, world.organizer, "It used the gold.")
        scoring.result()

    run.refresh_from_db()
    assert run.state == "scored"
