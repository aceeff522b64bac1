"""`spanboard manage queues`: the state of each queue, and the jobs that were given up."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from core.jobs import names
from core.jobs.health import queue_health
from core.jobs.status import failed_jobs, retry_failed


class Command(BaseCommand):
    help = "Show the state of each queue, and the jobs that were given up."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--resend-mail", action="store_true", help="Queue the given-up mail again.")

    def handle(self, *args: Any, resend_mail: bool, **options: Any) -> None:
        if resend_mail:
            self.stdout.write(f"Messages queued again: {retry_failed(names.MAIL)}")
        for health in queue_health():
            first = f", the first for {health.oldest_seconds:.0f} s" if health.waiting else ""
            line = f"{health.queue:<11}{health.waiting:5} waiting{first}."
            self.stdout.write(" ".join(filter(None, [line, "Stalled." * health.is_stalled, health.outage])))
        for job in failed_jobs():
            what = f"mail to {', '.join(job.arguments['to'])}" if job.kind == names.MAIL else job.kind
            self.stdout.write(f"Given up: {what}, of {job.created_at:%Y-%m-%d %H:%M} UTC. {job.failure}")
