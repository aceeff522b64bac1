"""Mail to the operators when the site stops working, and when it works again."""

import logging
import time

from django.conf import settings

from accounts.models import User
from core.errors import Denied, Outage
from core.jobs.health import queue_health

from .checks import services
from .mail_delivery import deliver_mail

logger = logging.getLogger(__name__)

REMINDER_SECONDS = 3600
RETRY_SECONDS = 120


class Monitor:
    """The monitor keeps its state in memory and mails directly, since it watches the database and queues."""

    def __init__(self) -> None:
        self.operators: list[str] = settings.OPERATOR_EMAILS
        self.down_since: dict[str, float] = {}
        self.told: set[str] = set()
        self.remind_at = 0.0

    def check(self) -> None:
        troubles = self._troubles()
        is_reminder_due = troubles and time.monotonic() > self.remind_at
        if troubles.keys() - self.told or is_reminder_due:
            self._tell("Spanboard needs attention", list(troubles.values()))
            self.told |= troubles.keys()
        elif self.told and not troubles and not self.down_since:
            self._tell("Spanboard works again", ["All services answer, and the queues move."])
            self.told = set()

    def _troubles(self) -> dict[str, str]:
        now, up = time.monotonic(), services()
        self.down_since = {name: self.down_since.get(name, now) for name in up if not up[name]}
        troubles = {
            name: f"The {name} has been unavailable for {now - since:.0f} seconds."
            for name, since in self.down_since.items()
            if now - since > settings.STALL_SECONDS
        }
        if up["database"]:
            self._learn_operators()
            for health in queue_health():
                if health.is_stalled:
                    troubles[health.queue] = (
                        f"The {health.queue} queue is stalled: {health.waiting} waiting, the first for "
                        f"{health.oldest_seconds:.0f} seconds. Nothing is lost. "
                        f"{health.outage or 'Check that its workers run.'}"
                    )
        return troubles

    def _learn_operators(self) -> None:
        if not settings.OPERATOR_EMAILS:
            superusers = User.objects.filter(is_superuser=True, is_active=True)
            self.operators = list(superusers.values_list("email", flat=True))

    def _tell(self, subject: str, lines: list[str]) -> None:
        logger.warning("%s: %s", subject, " ".join(lines))
        pause = REMINDER_SECONDS
        try:
            if self.operators:
                deliver_mail(self.operators, subject, "\n\n".join([*lines, f"{settings.SITE_URL}/\n"]))
        except (Denied, Outage, OSError) as error:
            logger.error("could not tell the operators: %s", error)
            pause = RETRY_SECONDS
        self.remind_at = time.monotonic() + pause
