"""Templates for a new task: its profile, tracks and phases, without data."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Any

import tomli_w
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from scoring.profile import NO_PROFILE, Profile, load_profile

from ..models import Phase, Task, Track
from . import task_setup
from .schedule import in_zone

# The dates of a template are placeholders, far enough ahead to do no harm if they are overlooked.
DAYS_TO_THE_TEST = 90
# The one label of a profile that is yet to be fitted to a gold. Annotations that name no label get it.
PLACEHOLDER = "ENTITY"


@dataclass(frozen=True)
class Starter:
    profile: Profile
    tracks: list[dict[str, Any]]
    test: dict[str, Any]
    test_days: int = 14
    has_practice: bool = False
    registration: str = Task.Registration.OPEN
    agreement: str = ""


def meddocan() -> Starter:
    entities = {"slug": "ner", "title": _("Offsets and entity types"), "folder": "subtask1"}
    spans = {"slug": "spans", "title": _("Sensitive spans"), "folder": "subtask2"}
    return Starter(
        load_profile("meddocan"),
        tracks=[
            entities | {"rank_by": "entity", "also_show": ["leak"]},
            spans | {"rank_by": "binary_entity", "also_show": ["merged_span"]},
        ],
        test={"max_runs": 5},
        has_practice=True,
    )


def i2b2() -> Starter:
    track = {
        "slug": "deid",
        "title": _("De-identification"),
        "rank_by": "entity",
        "also_show": ["token", "hipaa_entity", "hipaa_token", "hipaa_binary_entity", "hipaa_binary_token"],
        "threshold": 0.95,
        "threshold_measure": "hipaa_token",
    }
    return Starter(
        load_profile("i2b2-2014"),
        tracks=[track],
        test={"max_runs": 3, "unit": Phase.Unit.PATIENT},
        test_days=3,
        registration=Task.Registration.APPROVAL,
        agreement=_(
            "I will keep the data of this task private, use it only to take part, "
            "and make no attempt to find out who the patients are."
        ),
    )


def of_profile(profile: Profile, **ranking: str) -> Starter:
    track = {"slug": "main", "title": _("Main track"), "rank_by": profile.all_measures[0]}
    return Starter(profile, tracks=[track | ranking], test={})


def unfitted_profile(name: str) -> str:
    return tomli_w.dumps({"name": name, "labels": [PLACEHOLDER]})


def for_a_scorer() -> Starter:
    """The template for own scorers. Its tracks are still to be added, each with its scorer."""
    return Starter(NO_PROFILE, tracks=[], test={})


TEMPLATES = {"meddocan": meddocan, "i2b2-2014": i2b2, "scorer": for_a_scorer}


@transaction.atomic
def create_task(task: Task, starter: Starter, creator: User) -> None:
    """Save a new task, which has its title, slug and time zone, as its creator's draft."""
    task.profile_source, task.registration = starter.profile.source, starter.registration
    task_setup.save_task(task, creator)
    task_setup.appoint_creator(task, creator)
    task_setup.save_agreement(task, starter.agreement, creator)
    for position, values in enumerate(starter.tracks):
        task_setup.save_track(Track(task=task, position=position, **values), creator)
    for position, values in enumerate(_phases(task, starter)):
        task_setup.save_phase(Phase(task=task, position=position, **values), creator)


def _phases(task: Task, starter: Starter) -> list[dict[str, Any]]:
    def noon_in(days: int) -> datetime:
        # No clock change skips or repeats noon.
        day = timezone.localdate(timezone=task.zone) + timedelta(days=days)
        return in_zone(datetime.combine(day, time(12)), task.zone)

    test = {
        "slug": "test",
        "title": _("Test"),
        "opens": noon_in(DAYS_TO_THE_TEST),
        "closes": noon_in(DAYS_TO_THE_TEST + starter.test_days),
        **starter.test,
    }
    practice = {
        "slug": "practice",
        "title": _("Practice"),
        "opens": noon_in(-1),
        "max_runs": 100,
        "results": Phase.Results.LIVE,
    }
    return [practice, test] if starter.has_practice else [test]
