"""Outgoing mail. It leaves through a job, so that a slow mail server never delays a request."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.template import Context
from django.template.loader import get_template
from django.utils import translation

from .jobs import names
from .jobs.queue import enqueue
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
