from typing import NamedTuple

TASK = "meddocan"


class Figure(NamedTuple):
    work: str
    measured: str
    # None where the figure has no target.
    holds: bool | None

    def __str__(self):
        verdict = {True: "holds", False: "MISSED", None: ""}[self.holds]
        return f"{verdict:7}{self.work}: {self.measured}"
