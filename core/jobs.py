import uuid

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils import timezone

from .background import job


@job("mail", max_attempts=20)
def deliver_mail(to: list[str], subject: str, body: str) -> None:
    message = EmailMessage(subject, body, to=to)
    if settings.EMAIL_HOST:
        get_connection("django.core.mail.backends.smtp.EmailBackend").send_messages([message])
        return
    settings.MAIL_DIR.mkdir(mode=0o700, exist_ok=True)
    name = f"{timezone.now():%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}.eml"
    (settings.MAIL_DIR / name).write_bytes(message.message().as_bytes())
