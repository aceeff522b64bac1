"""Numbers beside a plot's points, and the key beneath it that names them. Lengths are typographic points."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil

import numpy as np

from core.templatetags.display import figure

from .canvas import ACCENT, SECOND, SMALL_SIZE, Canvas, text_width
from .labels import Array, place_labels
from .panels import Panel, Point

KEY_LINE = 9.6
# Markers closer than this share one label.
SAME_SPOT = 2.6


def _joined(members: list[int], keys: Sequence[str]) -> str:
    """Keys as one label, such as "2, 5–9"."""
    parts = []
    for _step, run in groupby(enumerate(members), lambda pair: (pair[1] - pair[0], keys[pair[1]].isdigit())):
        names = [keys[member] for _place, member in run]
        parts += names if len(names) < 3 else [f"{names[0]}–{names[-1]}"]
    return ", ".join(parts)


def number_points(panel: Panel, spots: Array, named: Array, keys: Sequence[str], obstacles: Array) -> Array:
    """Label the points that `named` picks, and give the labels' boxes."""
    markers = panel.in_points(spots)
    groups: dict[int, list[int]] = {}
    for point in np.flatnonzero(named).tolist():
        near = (first for first in groups if np.linalg.norm(markers[first] - markers[point]) <= SAME_SPOT)
        groups.setdefault(next(near, point), []).append(point)
    texts, anchors = [_joined(members, keys) for members in groups.values()], markers[list(groups)]
    placements = place_labels(anchors, list(map(text_width, texts)), markers, obstacles, panel.size)
    for text, anchor, placement in zip(texts, anchors, placements, strict=True):
        panel.write(text, anchor, placement)
    return np.array([placement.box for placement in placements]).reshape(-1, 4)


def write_key(
    canvas: Canvas, points: Sequence[Point], keys: Sequence[str], columns: int, *, with_scores: bool = False
) -> None:
    """Write each point's key and name at the foot of the picture."""
    width, height = canvas.figure.get_size_inches() * 72
    column_width, indent = width / columns, max(map(text_width, keys)) + 4
    lines = ceil(len(points) / columns)
    for number, (key, point) in enumerate(zip(keys, points, strict=True)):
        column, line = divmod(number, lines)
        x, y = column * column_width + indent, (lines - line - 0.4) * KEY_LINE / height
        colour = ACCENT if point.is_ranked else SECOND
        canvas.figure.text(x / width, y, key, ha="right", color=colour, fontsize=SMALL_SIZE)
        score = f", {figure(point.score)}" if with_scores else ""
        name = canvas.label(point.name, column_width - indent - 8 - text_width(score))
        canvas.figure.text((x + 4) / width, y, name + score, fontsize=SMALL_SIZE)
