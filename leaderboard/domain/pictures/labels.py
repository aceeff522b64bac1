"""Placement of labels beside a plot's markers. All lengths are typographic points."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MARKER_RADIUS, LABEL_HEIGHT, CLEARANCE = 2.6, 7.5, 6
# From a marker's centre to its label's edge. The first needs no line.
GAPS = np.array([3.4, 8, 12, 17, 23, 30, 38, 48, 60, 75, 95])
ANGLES = np.arange(24) * np.pi / 12
# What each fault costs, in points of distance.
COVERS, STRUCK_THROUGH, MISLEADS, PASSES_MARKER = 100_000, 5000, 1000, 40


class Placement(NamedTuple):
    # Left, bottom, right, top.
    box: Array
    # Where a line from the marker ends, if the label needs one.
    line_end: Array | None
    is_clear: bool


def boxes_around(spots: Array, half: Array | float) -> Array:
    return np.concatenate([spots - half, spots + half], axis=-1)


def overlaps(boxes: Array, others: Array) -> Array:
    """For each box, whether it overlaps each other one."""
    a, b = boxes[:, None], others[None]
    return np.asarray(((a[..., :2] < b[..., 2:]) & (b[..., :2] < a[..., 2:])).all(axis=-1))


def _distances(boxes: Array, others: Array) -> Array:
    """The distances across and up from each box to each other one."""
    a, b = boxes[:, None], others[None]
    return np.asarray(np.maximum(a[..., :2] - b[..., 2:], b[..., :2] - a[..., 2:]).clip(0))


def crosses(starts: Array, ends: Array, boxes: Array) -> Array:
    """For each line, whether it passes through each box."""
    start, step = starts[:, None], (ends - starts)[:, None] + 1e-9
    low, high = (boxes[None, :, :2] - start) / step, (boxes[None, :, 2:] - start) / step
    enters, leaves = np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)
    return np.asarray(np.maximum(enters, 0) < np.minimum(leaves, 1))


def place_labels(
    spots: Array, widths: Sequence[float], markers: Array, obstacles: Array, size: Sequence[float]
) -> list[Placement]:
    """A label for each spot, within `size` and off the `markers`, the `obstacles` (boxes) and each other."""
    gaps = np.repeat(GAPS, len(ANGLES))
    directions = np.tile(np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1), (len(GAPS), 1))
    has_line, dots = gaps > GAPS[0], boxes_around(markers, MARKER_RADIUS)
    labels, lines = np.empty((0, 4)), np.empty((0, 4))
    distances = np.linalg.norm(spots[:, None] - markers[None], axis=-1)
    placed: dict[int, Placement] = {}
    # The most crowded have the fewest choices, so they choose first.
    for number in np.argsort(-(distances < 14).sum(axis=1), kind="stable").tolist():
        spot, half = spots[number], np.array([widths[number] + 1.5, LABEL_HEIGHT]) / 2
        ends = spot + directions * gaps[:, None]
        boxes = boxes_around(ends + half * directions / np.abs(directions).max(axis=1, keepdims=True), half)
        starts, others = spot + directions * MARKER_RADIUS, dots[distances[number] > MARKER_RADIUS]
        is_outside = (boxes[:, :2] < 0).any(axis=1) | (boxes[:, 2:] > size).any(axis=1)
        covers = is_outside + overlaps(boxes, np.concatenate([others, obstacles, labels])).sum(axis=1)
        strikes = crosses(lines[:, :2], lines[:, 2:], boxes).sum(axis=0)
        strikes += has_line * crosses(starts, ends, labels).sum(axis=1)
        # Without a line, a label beside another marker would be taken for that one's.
        nearest = np.linalg.norm(_distances(boxes, others), axis=-1).min(axis=1, initial=np.inf)
        misleads = (nearest < CLEARANCE) * np.where(has_line, 0.02, 1)
        costs = COVERS * covers + STRUCK_THROUGH * strikes + MISLEADS * misleads + gaps
        costs += PASSES_MARKER * has_line * crosses(starts, ends, others).sum(axis=1)
        best = int(costs.argmin())
        placed[number] = Placement(
            boxes[best], ends[best] if has_line[best] else None, costs[best] < MISLEADS
        )
        labels = np.vstack([labels, boxes[best]])
        if has_line[best]:
            lines = np.vstack([lines, [*starts[best], *ends[best]]])
    return [placed[number] for number in range(len(spots))]
