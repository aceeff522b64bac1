"""The record of which forms were carried out, with the answer that each got.

An answer may hold a session cookie or a new token. So it is encrypted under a key made from the request
itself, of which only a hash is stored.
"""

import base64
import hashlib
import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from core.errors import Denied

from ..models import SentForm

WAIT_SECONDS, POLL_SECONDS = 20, 0.05
# After this long, the process that holds a turn is taken to have died.
LONGEST_TURN = timedelta(minutes=2)


@dataclass(frozen=True)
class Answer:
    status: int
    headers: dict[str, str]
    cookies: list[str]
    content: str
    # The page that shows what came of the form.
    outcome_url: str
    # The sender's CSRF cookies, before and after: signing in changes it.
    browsers: list[str]
    answered_at: float


def _end_if_abandoned(turn: str) -> None:
    SentForm.objects.filter(turn=turn, sent_at__lt=timezone.now() - LONGEST_TURN).update(turn=None)


class Sending:
    """One form with one content. `secret` is a digest of the request that nobody else could make."""

    def __init__(self, secret: bytes) -> None:
        self.cipher = Fernet(base64.urlsafe_b64encode(secret))
        self.sha256 = hashlib.sha256(secret).hexdigest()
        self.row = SentForm.objects.filter(pk=self.sha256)

    def claim(self, turn: str | None) -> Answer | None:
        """Claim a form. Gives None if the caller is to carry it out, and else the first sender's answer."""
        give_up = time.monotonic() + WAIT_SECONDS
        while not self._insert(turn):
            if sealed := self.row.values_list("answer", flat=True).first():
                return Answer(**json.loads(self.cipher.decrypt(sealed)))
            if time.monotonic() > give_up:
                message = _(
                    "This form was sent a moment ago, and the site is still working on that. "
                    "See whether it took effect. If it did not, reload the form and send it again."
                )
                raise Denied("in-progress", message)
            time.sleep(POLL_SECONDS)
        return None

    def wait_for_turn(self, turn: str) -> None:
        """Wait until no other form holds a turn, and hold it until this claimed one is answered."""
        give_up = time.monotonic() + WAIT_SECONDS
        while True:
            with suppress(IntegrityError), transaction.atomic():
                _end_if_abandoned(turn)
                self.row.update(turn=turn)
                return
            if time.monotonic() > give_up:
                message = _("Someone else's change is being made just now. Send this again in a moment.")
                raise Denied("in-progress", message)
            time.sleep(POLL_SECONDS)

    def _insert(self, turn: str | None) -> bool:
        now = timezone.now()
        try:
            with transaction.atomic():
                # A form is of no use once its session is over.
                SentForm.objects.filter(
                    sent_at__lt=now - timedelta(seconds=settings.SESSION_COOKIE_AGE)
                ).delete()
                if turn:
                    _end_if_abandoned(turn)
                SentForm.objects.create(sha256=self.sha256, turn=turn)
        except IntegrityError:
            return False
        return True

    def finish(self, answer: Answer) -> None:
        self.row.update(turn=None, answer=self.cipher.encrypt(json.dumps(asdict(answer)).encode()).decode())

    def release(self) -> None:
        """Give up the claim on a form that was refused, so that it may be sent again."""
        self.row.delete()
