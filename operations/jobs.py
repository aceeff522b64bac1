"""Workers' door to the delivery of mail."""

from core.jobs import names
from core.jobs.dispatch import Queue
from core.jobs.queue import job

from .domain.mail_delivery import deliver_mail

job(names.MAIL, Queue.MAIL, max_attempts=20)(deliver_mail)
