"""The review of a gold: the places where the teams' runs contradict it, as disputes without their names."""

from collections import defaultdict
from typing import NamedTuple

from django.utils.translation import gettext as _

from accounts.models import User
from baselines.gold_checks import PRESENT, PROPOSED
from competitions.domain.adjudication.decisions import NO_LABEL
from competitions.domain.adjudication.listing import note_change, replace_documents
from competitions.domain.audit import record
from competitions.domain.gold import load_gold
from competitions.domain.schedule import require_unpublished
from competitions.models import Adjudication, GoldVersion, Phase, Track
from core.errors import Denied
from core.text import one_line
from scoring.adjudication.disputes import Dispute, Merged, merge
from scoring.adjudication.statements import Mention, statements_of
from scoring.analysis import Consensus
from scoring.contents import SplitSpan, contents_by_document
from scoring.spans import Span

from ..boards import completed_board
from .consensus import consensus_of

KINDS = ("teams-differ", "teams-found", "teams-missed")


class Review(NamedTuple):
    title: str
    gold: GoldVersion
    merged: dict[str, Merged]


def read_review(track: Track, phase: Phase) -> Review:
    """Slow, since it reads every run that counts."""
    require_unpublished(phase)
    board = completed_board(track, phase)
    if board.gold and not board.gold.is_read:
        raise Denied("no-profile", _("This gold has no profile, so its spans cannot be compared."))
    if not (board.gold and board.official.rows):
        raise Denied("no-results", _("No team has a scored run here yet, so nothing contradicts the gold."))
    title = _("Review of %(phase)s, by the runs in %(track)s") % {"phase": phase.title, "track": track.title}
    return Review(one_line(title, 200), board.gold, _merged(board.gold, consensus_of(board, board.gold)))


def _merged(version: GoldVersion, consensus: Consensus) -> dict[str, Merged]:
    gold = contents_by_document(load_gold(version).corpus.spans, version.profile)
    doubted, found = set(consensus.missed_by_all), defaultdict(list)
    for name, span, _votes, rival in consensus.found_by_most:
        if not isinstance(span, Span | SplitSpan):
            continue
        if rival is None:
            found[name].append(Mention(span))
            continue
        # The teams' span would replace the gold's, and keeps what they were not asked about.
        doubted.add((name, rival))
        span = span._replace(label=rival.label) if span.label == NO_LABEL else span
        found[name].append(
            Mention(span, gold[name].codes.get(rival, ()), gold[name].attributes.get(rival, ()))
        )
    merged = {}
    for name, contents in gold.items():
        present = statements_of(contents)
        kept = [it for it in present if not (isinstance(it, Mention) and (name, it.span) in doubted)]
        agreed, disputes = merge({PROPOSED: kept + found[name], PRESENT: present}, version.profile)
        merged[name] = Merged(agreed, [each._replace(kind=_kind_of(each)) for each in disputes])
    return merged


def _kind_of(dispute: Dispute) -> str:
    marking = [version.annotators[0] for version in dispute.versions if version.statements]
    return "teams-differ" if len(marking) > 1 else "teams-found" if PROPOSED in marking else "teams-missed"


def save_review(review: Review, actor: User | None) -> Adjudication:
    """Start the review, or bring an earlier one of the same gold and track up to date with the runs."""
    gold, task = review.gold, review.gold.phase.task
    row, _is_new = Adjudication.objects.select_for_update().get_or_create(
        task=task, title=review.title, reviewed=gold, defaults={"profile_source": gold.profile_source}
    )
    replace_documents(row, load_gold(gold).corpus.texts, review.merged)
    note_change(row)
    record(task, actor, "adjudication.opened", row, after={"disputes": row.total}, changes_boards=False)
    return row
