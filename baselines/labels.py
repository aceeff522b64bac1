"""The profile's labels under any spelling, and the spans that have one."""

from collections.abc import Iterable

from scoring.profile import Profile
from scoring.spans import Label, Span


class ComparedLabels(dict[str, str | None]):
    """A map from any spelling to the profile's first label that counts as the same, or else to None.

    `grain` is how much of a label counts, as in a `Measure`: "type", "category", or "binary" for nothing.
    """

    def __init__(self, profile: Profile, grain: str = "type") -> None:
        self.profile, self.grain = profile, grain
        self.first = {self._part(label): profile.label_name(label) for label in reversed(profile.labels)}

    def __missing__(self, written: str) -> str | None:
        self[written] = self.first.get(self._part(self.profile.resolve(written)))
        return self[written]

    def _part(self, label: Label) -> object:
        return {"type": label, "category": label.category, "binary": None}[self.grain]


def sound_spans(spans: Iterable[Span], text: str, labels: ComparedLabels) -> list[Span]:
    """The distinct spans that have a known label and mark something in the text, in order."""
    return sorted(
        {
            Span(start, end, label)
            for start, end, written in spans
            if 0 <= start < end <= len(text) and (label := labels[written])
        }
    )
