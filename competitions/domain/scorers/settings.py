"""The rules for the settings of a track that has its own scorer."""

import re
from collections.abc import Iterator

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from scoring.own_scorer.output import LONGEST_NAME
from scoring.profile import Profile

from ...models import Track
from ...models.tasks import IMAGE_NAME

# The database would take such a name for a place in a list.
WHOLE_NUMBER = re.compile(r"[-+\d_\s]*")
LONGEST_IMAGE_NAME = 300

# A field, and what is wrong with it.
Fault = tuple[str, str]


def image_faults(image: str) -> Iterator[Fault]:
    try:
        IMAGE_NAME(image if len(image) <= LONGEST_IMAGE_NAME and image.isprintable() else "")
    except ValidationError as error:
        yield "scorer_image", error.messages[0]


def scorer_track_faults(track: Track, profile: Profile) -> Iterator[Fault]:
    yield from image_faults(track.scorer_image)
    for field, names in (("rank_by", [track.rank_by]), ("also_show", track.also_show)):
        if any(WHOLE_NUMBER.fullmatch(it) or not it.isprintable() or len(it) > LONGEST_NAME for it in names):
            yield field, _("Name a figure as the scorer writes it. A number alone cannot be a name.")
    if unknown := [name for name in track.lower_is_better if name not in (track.rank_by, *track.also_show)]:
        yield (
            "lower_is_better",
            _("The track neither ranks by “%(name)s” nor shows it.") % {"name": unknown[0]},
        )
    if (track.threshold is not None or track.threshold_measure) and not profile.has_measure(
        track.threshold_measure
    ):
        yield "threshold_measure", _("With a scorer, a threshold needs a measure of the profile.")
