"""Rules for adding, changing and removing a ranking across tracks. Doors call them inside the gate."""

from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext as _

from accounts.models import User

from ..models import CombinedRanking, Track
from ..models.tasks import settings_of
from .audit import record
from .locks import lock_task
from .schedule import require_unpublished
from .task_setup import InvalidSetting, mean_of_lower_figures, require_free_slug, save_audited

RANKING_FIELDS = settings_of(CombinedRanking)


def _require_unfrozen(ranking: CombinedRanking) -> None:
    """Check that no published phase has standings under the ranking."""
    for phase in ranking.task.phases.filter(runs__track__rankings=ranking).distinct():
        require_unpublished(phase)


@transaction.atomic
def save_ranking(
    ranking: CombinedRanking, tracks: Collection[Track], actor: User | None, reason: str = ""
) -> None:
    """Check and save a ranking. A new one changes no published rank, so it can be added at any time."""
    task = ranking.task
    lock_task(task.pk)
    require_free_slug(ranking, task.rankings, ranking.slug)
    require_free_slug(Track(), task.tracks, ranking.slug)
    if len(set(tracks)) < 2:
        raise InvalidSetting("tracks", _("A ranking across tracks needs at least two tracks."))
    for track in tracks:
        if ranking.by == CombinedRanking.By.MEAN and track.sign(track.rank_by) < 0:
            raise InvalidSetting("by", mean_of_lower_figures(track))
    stored = task.rankings.filter(pk=ranking.pk).first()
    before = sorted(track.slug for track in stored.tracks.all()) if stored else []
    after = sorted({track.slug for track in tracks})
    if stored and (stored.by, before) != (ranking.by, after):
        _require_unfrozen(stored)
    save_audited(task, ranking, RANKING_FIELDS, actor, reason, noun="ranking")
    if before != after:
        ranking.tracks.set(tracks)
        was, now = {"tracks": before}, {"tracks": after}
        record(task, actor, "ranking.changed", ranking, before=was, after=now, reason=reason)


@transaction.atomic
def remove_ranking(ranking: CombinedRanking, actor: User | None, reason: str = "") -> None:
    lock_task(ranking.task_id)
    _require_unfrozen(ranking)
    record(ranking.task, actor, "ranking.removed", ranking, reason=reason)
    ranking.delete()
