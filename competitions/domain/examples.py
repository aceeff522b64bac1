"""Example runs and commands for a task's page."""

import shlex
from collections.abc import Sequence

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from core.text import one_line
from scoring.findings import translated
from scoring.profile import Profile
from scoring.writers import example_runs

from ..models import Phase, Task, Track
from .access import keeps_texts_sealed
from .client import WHEEL_NAME


def labels_by_category(profile: Profile) -> list[tuple[str, list[str]]]:
    return [
        (category, [profile.label_name(label) for label in profile.labels if label.category == category])
        for category in profile.categories
    ]


def ranking_measure(track: Track) -> str:
    """What a track's ranking measure counts, in words. Empty while its profile is only staged."""
    if track.scorer_id:
        text = _("as the organizers' own scorer gives it")
    elif track.profile.has_measure(track.rank_by):
        text = translated(track.profile.measure(track.rank_by).description, _)
    else:
        return ""
    return f"{text}. {_('Lower is better')}" if track.sign(track.rank_by) < 0 else text


def profile_filename(task: Task, track: Track | None = None) -> str:
    return (
        f"{task.slug}-{track.slug}-profile.toml"
        if track and track.profile_source
        else f"{task.slug}-profile.toml"
    )


def profile_url(task: Task, track: Track | None) -> str:
    if track and track.profile_source:
        return reverse("track_profile", args=[task.slug, track.slug])
    return reverse("task_profile", args=[task.slug])


def profile_groups(task: Task, tracks: Sequence[Track]) -> list[dict[str, object]]:
    """The examples and labels of each distinct profile, with the tracks that have it."""
    sharing: dict[Profile, list[Track]] = {}
    for track in tracks:
        if not track.scorer_id:
            sharing.setdefault(track.profile, []).append(track)
    return [
        {
            "tracks": group,
            "runs": example_runs(profile),
            "labels": labels_by_category(profile),
            "url": profile_url(task, group[0]),
            "filename": profile_filename(task, group[0]),
        }
        for profile, group in sharing.items()
    ]


def install_command() -> str:
    return shlex.join(["pip", "install", settings.SITE_URL + reverse("client_wheel", args=[WHEEL_NAME])])


def _reading_options(task: Task, track: Track) -> list[str]:
    return ["--profile", profile_filename(task, track), *(["--folder", track.folder] if track.folder else [])]


def score_command(task: Task, track: Track) -> str:
    options = _reading_options(task, track)
    return shlex.join(["spanboard", "score", *options, "--measure", track.rank_by, "gold.zip", "run.zip"])


def track_commands(task: Task, track: Track, phases: Sequence[Phase]) -> list[tuple[str, str]]:
    """Each step from fetching the profile to submitting, as a comment and a command."""
    fetch = ["curl", "-o", profile_filename(task, track), settings.SITE_URL + profile_url(task, track)]
    validate = ["spanboard", "validate", *_reading_options(task, track), "texts.zip", "run.zip"]
    submit = ["spanboard", "submit", "--url", settings.SITE_URL, "--task", task.slug, "--track", track.slug]
    local = [
        (_("Get the profile"), shlex.join(fetch)),
        (_("Check a run against the texts, without gold"), shlex.join(validate)),
        (_("Score a run by the measure that ranks"), score_command(task, track)),
    ]
    return [
        *([] if track.scorer_id else local),
        *(
            (
                _("Submit a run to %(phase)s") % {"phase": one_line(phase.title, 250)},
                shlex.join([*submit, "--phase", phase.slug, "--wait", "run.zip"]),
            )
            for phase in phases
            if not phase.published_at and not keeps_texts_sealed(phase)
        ),
    ]
