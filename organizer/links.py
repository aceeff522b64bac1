"""Addresses of the organizers' pages."""

from competitions.models import Phase, Task, Track


def url(name: str, task: Task, *more: object) -> str:
    return task.organizer_url(name, *more)


def gold_url(name: str, phase: Phase, track: Track | None) -> str:
    """The page `gold` or `remove_gold` of a phase, or of one of its tracks."""
    if track:
        return url(name.replace("gold", "track_gold"), phase.task, phase.slug, track.slug)
    return url(name, phase.task, phase.slug)
