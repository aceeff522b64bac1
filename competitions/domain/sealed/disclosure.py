"""How much of a board's results a viewer gets, and a bound on what that can carry out of sealed texts."""

from django.utils.translation import gettext as _

from scoring.disclosure import EVERYTHING, Disclosure, SealedDisclosure, bits_of_a_mean

from ...models import CombinedRanking, Phase, Track
from ..access import Viewer, keeps_texts_sealed, may_see_sealed_output


def sealed_disclosure(track: Track) -> SealedDisclosure:
    """What all but the organizers see of the track's runs on sealed texts."""
    threshold_measure = track.threshold_measure if track.threshold is not None else ""
    names = dict.fromkeys([track.rank_by, *track.also_show, threshold_measure])
    hidden = ("",) if track.scorer_id else ("", "leak")
    return SealedDisclosure(tuple(name for name in names if name not in hidden), track.rank_on)


def disclosure_for(viewer: Viewer | None, track: Track, phase: Phase) -> Disclosure:
    """How much of a board's results the viewer, or with None the public, gets. Every door asks here."""
    if not keeps_texts_sealed(phase) or (viewer and may_see_sealed_output(viewer)):
        return EVERYTHING
    return sealed_disclosure(track)


def leakage_bits(phase: Phase) -> tuple[int, int]:
    """The most bits for one team that uses all its runs: alone, and for each run of another team."""
    alone, for_each_rival, runs = 0, 0, phase.max_runs
    for track in phase.task.tracks.all():
        own, pair = sealed_disclosure(track).bits(phase.max_seconds, phase.max_memory_mb)
        # Each run can become the one that counts, and so move the means that its track is in.
        means = track.rankings.filter(by=CombinedRanking.By.MEAN).count()
        own, pair = (bits + means * more for bits, more in zip((own, pair), bits_of_a_mean(), strict=True))
        alone += runs * own + runs * (runs - 1) // 2 * pair
        for_each_rival = max(for_each_rival, runs * pair)
    return alone, for_each_rival


def describe_leakage(phase: Phase) -> str:
    alone, for_each_rival = leakage_bits(phase)
    text = _(
        "By all that is shown of them, one team's runs can carry at most %(bits)d bits out of %(phase)s, and "
        "%(more)d more through their tests against each run of another team. Fewer runs and fewer shown "
        "measures lower this."
    ) % {"bits": alone, "more": for_each_rival, "phase": phase.title}
    if phase.task.has_scorer:
        text += " " + _("This takes a scorer's figures to lie between 0 and 1. A wider range carries more.")
    return text
