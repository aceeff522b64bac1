"""Mail through a real SMTP server on loopback."""

import io
from datetime import timedelta

import pytest
from django.core.mail import EmailMessage
from django.core.management import call_command
from django.utils import timezone

from benchmarks.rig.mail_server import mail_server
from benchmarks.rig.services import free_port
from core.jobs.dispatch import Queue
from core.jobs.health import queue_health
from core.jobs.leases import due_in
from core.mail import QueuedBackend
from core.models import Job
from operations.domain.alerts import Monitor
from tests.world import work

pytestmark = [pytest.mark.django_db, pytest.mark.service]


@pytest.fixture
def server(settings):
    with mail_server() as server:
        settings.EMAIL_HOST, settings.EMAIL_PORT, settings.EMAIL_USE_TLS = "127.0.0.1", server.port, False
        yield server


def send(count=1):
    QueuedBackend().send_messages([EmailMessage("Recibo", "Año nuevo", to=["member@example.org"])] * count)
    work()


def try_again():
    Job.objects.filter(due_at__isnull=False).update(due_at=due_in())
    work()


def health():
    return next(one for one in queue_health() if one.queue == Queue.MAIL)


def queues(*arguments):
    call_command("queues", *arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_an_accepted_message_arrives_once(server):
    send()
    [message] = server.messages
    assert (message["To"], message.get_content().strip()) == ("member@example.org", "Año nuevo")
    assert not Job.objects.exists()


@pytest.mark.parametrize("command", ["MAIL", "RCPT", "DATA"])
def test_a_refusal_is_not_retried_until_the_operator_asks(server, command):
    server.answers[command] = "550 Not here"
    send()
    try_again()
    assert server.commands.count(command) == 1
    assert "Given up: mail to member@example.org" in queues()
    assert "550 Not here" in queues()

    server.answers.clear()
    assert "queued again: 1" in queues("--resend-mail")
    work()
    assert len(server.messages) == 1


def test_a_deferred_message_is_retried_and_holds_up_no_other(server):
    server.answers["RCPT"] = "450 Greylisted"
    send()
    server.answers.clear()
    send()
    assert (len(server.messages), health().outage) == (1, "")
    try_again()
    assert len(server.messages) == 2


@pytest.mark.parametrize("fault", ["EHLO", "DATA", "421", "530", "down"])
def test_a_server_that_takes_no_mail_is_tried_once_for_all_and_loses_none(server, settings, fault):
    settings.EMAIL_TIMEOUT = 0.3
    server.hangs_at = fault
    if fault.isdecimal():
        server.answers["MAIL"] = f"{fault} Not now"
    if fault == "down":
        settings.EMAIL_PORT = free_port()
    send(3)
    send()
    assert Job.objects.exclude(failure="").count() == 1
    assert (health().waiting, health().is_stalled) == (4, False)
    assert "The mail server takes no mail" in queues()

    settings.EMAIL_TIMEOUT, settings.EMAIL_PORT, server.hangs_at, server.answers = 20, server.port, None, {}
    try_again()
    assert len(server.messages) == 4
    assert not Job.objects.exists()


def test_the_pause_grows_with_the_outage_and_no_message_is_given_up(server):
    server.answers["MAIL"] = "421 Not now"
    send()
    pauses = []
    for lasted in (0, 40, *[4000] * 20):
        Job.objects.update(created_at=timezone.now() - timedelta(seconds=lasted))
        try_again()
        pauses.append((Job.objects.get().due_at - timezone.now()).total_seconds())
    assert [*pauses[:2], pauses[-1]] == pytest.approx([5, 40, 120], abs=4)


def test_a_hang_after_the_message_was_taken_does_not_send_it_again(server, settings):
    settings.EMAIL_TIMEOUT, server.hangs_at = 1, "QUIT"
    send()
    assert (len(server.messages), Job.objects.count()) == (1, 0)


def test_a_lasting_outage_is_a_stall_in_the_log_and_its_end_is_mailed(server, settings, caplog):
    settings.OPERATOR_EMAILS = ["night@example.org"]
    server.answers["MAIL"] = "421 Not now"
    send()
    Job.objects.update(created_at=timezone.now() - timedelta(minutes=3))
    monitor = Monitor()
    monitor.check()
    monitor.check()
    assert health().is_stalled
    assert caplog.text.count("The mail queue is stalled: 1 waiting") == 1

    server.answers.clear()
    try_again()
    monitor.check()
    assert [message["Subject"] for message in server.messages] == ["Recibo", "Spanboard works again"]
