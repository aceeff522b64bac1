"""Example runs and commands for a task's page."""

import io
import shlex
import zipfile
from contextlib import suppress
from functools import lru_cache

from scoring.findings import Refused
from scoring.profile import Profile
from scoring.readers.formats import FORMATS
from scoring.spans import Span
from scoring.writers import write_spans

from ..models import Task, Track

DOCUMENT = "note-1"
TEXT = "Ana Gómez, 12/03/2021."


def _label(profile: Profile, category: str, otherwise: int) -> str:
    fitting = (label for label in profile.labels if label.category == category)
    return profile.label_name(next(fitting, profile.labels[otherwise]))


@lru_cache(maxsize=32)
def example_runs(profile: Profile) -> list[tuple[str, str, str]]:
    """Format, file name and content, from the real writers, so an example is always one that is read."""
    spans = {DOCUMENT: [Span(0, 9, _label(profile, "NAME", 0)), Span(11, 21, _label(profile, "DATE", -1))]}
    examples = []
    for format, entry in sorted(FORMATS.items()):
        packed = io.BytesIO()
        # Not every format can spell every label.
        with suppress(Refused):
            write_spans(spans, profile, packed, format, {DOCUMENT: TEXT})
            with zipfile.ZipFile(packed) as archive:
                [name] = archive.namelist()
                examples.append((entry.title, name, archive.read(name).decode()))
    return examples


def labels_by_category(profile: Profile) -> list[tuple[str, list[str]]]:
    return [
        (category, [profile.label_name(label) for label in profile.labels if label.category == category])
        for category in profile.categories
    ]


def profile_filename(task: Task) -> str:
    return f"{task.slug}-profile.toml"


def score_command(task: Task, track: Track) -> str:
    words = ["spanboard", "score", "--profile", profile_filename(task)]
    if track.folder:
        words += ["--folder", track.folder]
    if track.rank_by not in task.profile.measures:
        words += ["--measure", track.rank_by]
    return shlex.join([*words, "gold.zip", "run.zip"])
