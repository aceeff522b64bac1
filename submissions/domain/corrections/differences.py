"""What a correction changes in the profiles, and in what can be read of the runs."""

from difflib import unified_diff

from competitions.models import Correction, Track

from ...models import Result, Run


def profile_differences(correction: Correction) -> list[tuple[Track | None, str]]:
    """A unified diff for the task's profile and for each track's own, where they change."""
    old, new = correction.old_profile_source, correction.new_profile_source
    sources: list[tuple[Track | None, str, str]] = [(None, old, new)]
    sources += [
        (it.track, it.old_source or old, it.new_source or new) for it in correction.profile_changes.all()
    ]
    return [
        (track, "\n".join(list(unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=1))[2:]))
        for track, before, after in sources
        if before != after
    ]


def unreadable_results(correction: Correction) -> list[Result]:
    """The results of the runs that cannot be read under the correction's versions."""
    results = Result.objects.filter(run__state=Run.State.SCORED, gold__in=correction.changes.values("new"))
    return list(results.exclude(errors=[]).select_related("run__team").defer("measures"))
