"""Outgoing mail. It leaves through a job, so that a slow mail server never delays a request."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend
from django.template import Context
from django.template.loader import get_template
from django.utils import timezone, translation

from .jobs import names
from .jobs.queue import enqueue, job
from .text import one_line


class QueuedBackend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            enqueue(names.MAIL, to=list(message.to), subject=str(message.subject), body=str(message.body))
        return len(email_messages)


def send_mail(address: str, language: str, template: str, context: Mapping[str, Any]) -> None:
    """Send templates/mail/TEMPLATE.txt as plain text. Its first line is the subject."""
    compiled = get_template(f"mail/{template}.txt").template  # type: ignore[attr-defined]
    with translation.override(language or settings.LANGUAGE_CODE):
        text = compiled.render(Context({"site_url": settings.SITE_URL, **context}, autoescape=False))
    subject, _, body = text.strip().partition("\n")
    EmailMessage(one_line(subject, 200), body.strip() + "\n", to=[address]).send()


@job(names.MAIL, max_attempts=20)
def deliver_mail(to: list[str], subject: str, body: str) -> None:
    message = EmailMessage(subject, body, to=to)
    if settings.EMAIL_HOST:
        get_connection("django.core.mail.backends.smtp.EmailBackend").send_messages([message])
        return
    settings.MAIL_DIR.mkdir(mode=0o700, exist_ok=True)
    name = f"{timezone.now():%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}.eml"
    (settings.MAIL_DIR / name).write_bytes(message.message().as_bytes())
