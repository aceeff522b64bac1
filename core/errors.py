"""The site's two exceptions. Bad input is a third, `scoring.Refused`, and none is a kind of another."""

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
    # psycopg2 raises the last two for a connection that the server ended in the middle of its work.
    is_away = isinstance(error, Outage | db.OperationalError | db.InterfaceError)
    return is_away or type(error) in (db.DatabaseError, db.InternalError)
