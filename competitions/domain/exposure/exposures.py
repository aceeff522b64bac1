"""One exposure: what it gives away, and how it is told again after a change."""

import hashlib
from dataclasses import dataclass, field

import numpy as np
from django.utils.translation import ngettext

from ...models import Download, Phase
from ..fingerprints import NONE, Hashes

NOT_SEARCHED = "not-searched"


@dataclass(frozen=True, eq=False)
class Exposure:
    code: str
    text: str
    # The page on which to put it right.
    url: str
    # The phase whose secret it is, and the download or phase that gives it away.
    secret: Phase | None
    giver: Download | Phase
    # With the code and the secret, it tells the same exposure again after a change.
    cause: object = None
    documents: Hashes = field(default_factory=lambda: NONE)
    # False for what is meant to be, as a practice phase's gold in a download is.
    is_grave: bool = True
    # Teams have had it already, whatever the set-up is now.
    is_past: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        return self.code, self.cause, self.secret and self.secret.pk

    @property
    def key(self) -> str:
        """The key by which an organizer accepts the exposure. It holds no id, as a retry makes new rows."""
        names = (
            self.code,
            self.secret and self.secret.slug,
            self.giver.title,
            isinstance(self.cause, str) and self.cause,
        )
        return hashlib.sha256(repr(names).encode() + self.documents.tobytes()).hexdigest()[:32]

    def is_within(self, other: "Exposure") -> bool:
        """Whether the other, which has the same identity, gives away all that this one does."""
        if (other.is_past and not self.is_past) or (self.is_grave and not other.is_grave):
            return False
        return bool(np.isin(self.documents, other.documents, assume_unique=True).all())


def holds_sealed_texts(name: str, texts: Hashes, phase: Phase) -> str:
    message = ngettext(
        "%(name)s gives teams %(count)d sealed text of %(phase)s.",
        "%(name)s gives teams %(count)d sealed texts of %(phase)s.",
        len(texts),
    )
    return message % {"name": name, "count": len(texts), "phase": phase.title}
