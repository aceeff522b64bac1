"""The site's two exceptions. Bad input is a third, `scoring.Refused`, and none is a kind of another."""

import errno

from django import db
from django.utils.functional import Promise


class Denied(Exception):
    """A request that a rule forbids. Pages, the API and the commands all show it as it is."""

    def __init__(self, code: str, message: str | Promise, status: int = 409) -> None:
        super().__init__(str(message))
        self.code, self.status = code, status


class Outage(Exception):
    """A service that the site needs is away. It says nothing of the input, so the work is tried again."""

    status = 503

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def is_outage(error: BaseException | None) -> bool:
    """Whether an error is an Outage, or what a library raises for one."""
    return (
        isinstance(error, Outage | db.OperationalError | db.InterfaceError)
        # psycopg2 raises these for a connection that the server ended in the middle of its work.
        or type(error) in (db.DatabaseError, db.InternalError)
        or is_full_disk(error)
    )


def is_full_disk(error: BaseException | None) -> bool:
    if isinstance(error, db.Error):
        return getattr(error.__cause__, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
