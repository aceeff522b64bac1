import email
import email.policy

import pytest
from django.core.mail import EmailMessage

from core.errors import Denied
from core.jobs.leases import claim, due_in
from core.jobs.queue import enqueue, job
from core.mail import QueuedBackend
from core.models import Job
from tests.world import work

pytestmark = pytest.mark.django_db

calls = []


@job("test-note", max_attempts=2)
def note(what):
    calls.append(what)
    if what == "crash":
        raise ValueError("Íñigo Peñalver")
    if what == "deny":
        raise Denied("no", "It cannot be done.")


@pytest.fixture(autouse=True)
def _no_calls():
    calls.clear()


def test_a_burst_shares_one_job(db):
    for _ in range(3):
        enqueue("test-note", key="k", what="once")
    work()

    assert calls == ["once"]
    assert not Job.objects.exists()


def test_a_job_that_has_started_does_not_serve_a_later_request(db):
    enqueue("test-note", key="k", what="first")
    with claim(Job.objects.all()):
        enqueue("test-note", key="k", what="second")
        work()

    assert calls == ["second"]


def test_a_failing_job_is_retried_then_kept_without_its_message(db, caplog):
    enqueue("test-note", what="crash")
    for _ in range(4):
        work()
        Job.objects.filter(due_at__isnull=False).update(due_at=due_in())

    failed = Job.objects.get()
    assert (calls, failed.due_at) == (["crash", "crash"], None)
    assert "ValueError" in failed.failure
    assert "Peñalver" not in failed.failure + caplog.text


@pytest.mark.parametrize("attempts", [1, 2])
def test_a_job_that_waits_after_failing_starts_afresh_for_a_new_request(db, attempts):
    enqueue("test-note", key="k", what="crash")
    Job.objects.update(attempts=attempts, failure="ValueError", due_at=due_in(1800))

    enqueue("test-note", key="k", what="crash")
    work()
    Job.objects.filter(due_at__isnull=False).update(due_at=due_in())
    work()

    assert (calls, Job.objects.get().due_at) == (["crash", "crash"], None)


def test_a_denied_job_is_not_retried(db):
    enqueue("test-note", what="deny")
    work()

    assert list(Job.objects.values_list("due_at", "failure")) == [(None, "It cannot be done.")]


def test_without_a_server_mail_is_saved_as_files(db, settings, tmp_path):
    settings.MAIL_DIR = tmp_path
    QueuedBackend().send_messages([EmailMessage("Recibo", "Año nuevo", to=["member@example.org"])])
    work()

    [saved] = tmp_path.glob("*.eml")
    message = email.message_from_bytes(saved.read_bytes(), policy=email.policy.default)
    assert (message["To"], message.get_content().strip()) == ("member@example.org", "Año nuevo")
