"""Handing a message to the mail server, or to the mail folder where no server is set."""

import logging
import uuid
from contextlib import suppress
from smtplib import SMTPDataError, SMTPException, SMTPRecipientsRefused, SMTPSenderRefused
from typing import NoReturn

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import smtp
from django.utils import timezone
from django.utils.encoding import force_str

from core.errors import Denied, Outage
from core.text import one_line

logger = logging.getLogger(__name__)

# "Closing down" and "sign in first" say nothing of the message that they answer.
ABOUT_THE_SERVER = (421, 530)


def deliver_mail(to: list[str], subject: str, body: str) -> None:
    message = EmailMessage(subject, body, to=to)
    if settings.EMAIL_HOST:
        _hand_over(message)
        return
    settings.MAIL_DIR.mkdir(mode=0o700, exist_ok=True)
    name = f"{timezone.now():%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}.eml"
    (settings.MAIL_DIR / name).write_bytes(message.message().as_bytes())


def _hand_over(message: EmailMessage) -> None:
    """Send a message by SMTP. A 5xx answer to it raises Denied, a 4xx SMTPException, all else Outage."""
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
