"""Fitting a profile to an uploaded gold. The change waits for a choice of its columns, then of the rest."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, TypedDict

from django.utils.translation import gettext as _

from competitions.domain.gate import Gate
from competitions.domain.gold import GoldFiles, UnreadableFile
from competitions.domain.holdings import columns_to_choose, read_holdings
from scoring.findings import Finding, Refused
from scoring.profile import Profile, parse_profile


class Fit(TypedDict):
    """How far the fitting has come. It is among a change's arguments."""

    source: str
    next: Literal["columns", "rules", "none"]
    # A new task's `rank_by` and `rank_on`.
    ranking: dict[str, str]


class Undecided(Exception):
    """The change needs a choice: of `columns` by their preview, or of rules by the gold's `holdings`."""

    def __init__(self, source: str, findings: Sequence[Finding] = (), **shown: Any) -> None:
        self.choice, self.findings = {"source": source, **shown}, findings


def fit_from(source: str) -> Fit:
    return Fit(source=source, next="columns", ranking={})


def fitted_profile(gate: Gate, files: GoldFiles, fit: Fit) -> Profile:
    """The profile once every choice is made. Until then it raises `Undecided`."""
    profile = parse_profile(fit["source"])
    if fit["next"] != "none":
        gate.begin_reading(_("Looking at what the gold holds"))
        if fit["next"] == "columns" and (columns := columns_to_choose(files)):
            raise Undecided(fit["source"], columns=columns)
        if holdings := read_holdings(files, profile):
            raise Undecided(fit["source"], holdings=holdings)
    return profile


@contextmanager
def reading_upload(files: GoldFiles, filenames: Mapping[str, str], source: str) -> Iterator[None]:
    """Name the file that is refused. Where other columns might be readable, offer to choose them."""
    try:
        yield
    except UnreadableFile as unreadable:
        refused: Refused = unreadable.named(filenames.get(unreadable.key))
        if unreadable.key == "gold" and (columns := columns_to_choose(files)):
            raise Undecided(source, refused.errors, columns=columns) from None
        raise refused from None
