from django.utils.functional import Promise

from scoring.findings import Finding, Refused


class Denied(Refused):
    """A request that a rule forbids. Pages, the API and the commands all show it as it is."""

    def __init__(self, code: str, message: str | Promise, status: int = 409) -> None:
        super().__init__([Finding(code, str(message))])
        self.code = code
        self.status = status
