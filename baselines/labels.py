"""The profile's labels under any spelling, and the spans that have one."""

from collections.abc import Iterable

from scoring.profile import Profile
from scoring.spans import Span


class KnownLabels(dict[str, str | None]):
    """From any spelling of a label to its shortest, or to None where the profile lacks it."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    def __missing__(self, written: str) -> str | None:
        label = self.profile.resolve(written)
        self[written] = self.profile.label_name(label) if label in self.profile.labels else None
        return self[written]


def sound_spans(spans: Iterable[Span], text: str, labels: KnownLabels) -> list[Span]:
    """The distinct spans that have a known label and mark something in the text, in order."""
    return sorted(
        {
            Span(start, end, label)
            for start, end, written in spans
            if 0 <= start < end <= len(text) and (label := labels[written])
        }
    )
