"""A hospital's gold beside the task's labels: its own profile, its faults, and the labels that it lacks."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..annotations import without_labels
from ..findings import Finding, Refused, refusal
from ..profile import Profile
from ..spans import Annotations, Corpus, Label

# What a hospital's profile must keep of the task's. It may change how its own files are read.
SCORING_RULES = ("labels", "subsets", "token_pattern", "codes", "attributes", "relations")


def require_same_rules(own: Profile, tasks: Profile) -> None:
    if changed := [key for key in SCORING_RULES if getattr(own, key) != getattr(tasks, key)]:
        message = (
            f"This profile differs from the pack's in {', '.join(changed)}, so its figures would not be the "
            "task's. Copy the pack's profile.toml, and change only its aliases, patient_pattern or columns."
        )
        raise refusal("other-rules", message)


def _used_labels(annotations: Annotations) -> set[Label]:
    codes = annotations.document_codes
    numbers = np.concatenate([annotations.label, *([codes.label] if codes else [])])
    return {annotations.labels[number] for number in np.unique(numbers).tolist()}


def unshared_labels(gold: Annotations, profile: Profile) -> tuple[list[Label], list[Label]]:
    """The task's labels that the gold never has, and the gold's that the task lacks."""
    used = _used_labels(gold)
    return [label for label in profile.labels if label not in used], sorted(used - {*profile.labels})


def sound_gold(corpus: Corpus, profile: Profile, left_out: Collection[Label]) -> Corpus:
    """The gold without those labels. Raises `Refused` for any fault, since a report could not tell of it."""
    spans = without_labels(corpus.spans, left_out)
    is_known = not unshared_labels(spans, profile)[1] and {*spans.relation_types} <= {*profile.relation_types}
    faults = [it for it in corpus.warnings if not (is_known and it.code == "unknown-label")]
    if faults or spans.is_empty:
        message = "The gold has faults that would make the figures wrong. Mend them, and run this again."
        if not is_known or spans.is_empty:
            message += (
                " Map labels of your own to the task's under [aliases] in a copy of the pack's profile.toml, "
                "and name it with --profile. --leave-out-labels drops those that have no counterpart."
            )
        raise Refused([Finding("faulty-gold", message), *faults])
    return replace(corpus, spans=spans, warnings=())
