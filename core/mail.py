"""Outgoing mail. It leaves through a job, so that a slow mail server never delays a request."""

import logging
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from smtplib import SMTPDataError, SMTPException, SMTPRecipientsRefused, SMTPSenderRefused
from typing import Any, NoReturn

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.template import Context
from django.template.loader import get_template
from django.utils import timezone, translation
from django.utils.encoding import force_str

from .errors import Denied, Outage
from .jobs import names
from .jobs.dispatch import Queue
from .jobs.queue import enqueue, job
from .text import one_line

logger = logging.getLogger(__name__)

# "Closing down" and "sign in first" say nothing of the message that they answer.
ABOUT_THE_SERVER = (421, 530)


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


@job(names.MAIL, Queue.MAIL, max_attempts=20)
def deliver_mail(to: list[str], subject: str, body: str) -> None:
    message = EmailMessage(subject, body, to=to)
    if settings.EMAIL_HOST:
        _hand_over(message)
        return
    settings.MAIL_DIR.mkdir(mode=0o700, exist_ok=True)
    name = f"{timezone.now():%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}.eml"
    (settings.MAIL_DIR / name).write_bytes(message.message().as_bytes())


def _hand_over(message: EmailMessage) -> None:
    """Raises Denied for a 5xx answer to this message, SMTPException for a 4xx, and else Outage."""
    server = smtp.EmailBackend()
    try:
        server.open()
        server.send_messages([message])
    except SMTPRecipientsRefused as error:
        _raise_for_answer(*min(error.recipients.values()))
    except (SMTPSenderRefused, SMTPDataError) as error:
        _raise_for_answer(error.smtp_code, error.smtp_error)
    except OSError as error:
        raise _unavailable(error) from error
    finally:
        # A failed goodbye must not send the message again.
        with suppress(OSError):
            server.close()


def _raise_for_answer(code: int, text: bytes | str) -> NoReturn:
    answer = f"{code} {one_line(force_str(text, errors='replace'), 300)}"
    if code in ABOUT_THE_SERVER:
        raise _unavailable(answer)
    if code < 500:
        raise SMTPException(answer)
    logger.error("the mail server refused a message for good: %s", answer)
    raise Denied("mail-refused", f"The mail server refused it: {answer}")


def _unavailable(cause: object) -> Outage:
    return Outage("mail-unavailable", f"The mail server takes no mail: {cause}")
