"""The plot of precision against recall: numbered points, the leaders' corner enlarged, and a key."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from .canvas import MUTED, NARROW_INCHES, WIDE_INCHES, Canvas, text_width
from .keys import KEY_LINE, number_points, write_key
from .labels import Array, boxes_around, overlaps
from .panels import Panel, Point, limits, mark

# Lengths are typographic points. The margins of a panel hold its axes' labels and its title.
LEFT, RIGHT, BELOW, ABOVE = 44, 30, 32, 26
ENLARGED_FROM, STACKED_FROM = 4, 21
# Markers closer than this are crowded.
CROWDED = 12


class Layout(NamedTuple):
    panels: int
    across: int
    panel_width: float
    panel_height: float
    key_columns: int
    key_lines: int

    @property
    def height(self) -> float:
        return self.panels / self.across * self.panel_height + (self.key_lines + 1) * KEY_LINE

    def box(self, panel: int) -> tuple[float, ...]:
        row, column = divmod(panel, self.across)
        left, bottom = column * self.panel_width, self.height - (row + 1) * self.panel_height
        return left + LEFT, bottom + BELOW, self.panel_width - LEFT - RIGHT, self.panel_height - BELOW - ABOVE


def layout_of(points: int, is_narrow: bool) -> Layout:
    panels, is_many = 1 + (points >= ENLARGED_FROM), points >= STACKED_FROM
    across, columns = 1 if is_narrow or is_many else panels, 1 if is_narrow else 2 + is_many
    width = (NARROW_INCHES if is_narrow else WIDE_INCHES) * 72 / across
    return Layout(
        panels, across, width, 300 if is_narrow and is_many else 225, columns, ceil(points / columns)
    )


def keys_of(points: Sequence[Point], first: int) -> list[str]:
    """Each point's key: its place in the table if it is ranked, and else a letter, A to Z and then A2."""
    ranked = sum(point.is_ranked for point in points)
    letters = (divmod(number, 26) for number in range(len(points) - ranked))
    others = [chr(ord("A") + letter) + (str(turn + 1) if turn else "") for turn, letter in letters]
    return [*map(str, range(first, first + ranked)), *others]


def _is_within(spots: Array, corners: Array) -> Array:
    return np.asarray(((corners[0] <= spots) & (spots <= corners[1])).all(axis=1))


def _crowding(spots: Array, corners: Array, size: Array) -> float:
    scaled = spots / (corners[1] - corners[0]) * size
    distances = np.linalg.norm(scaled[:, None] - scaled[None], axis=-1)[np.triu_indices(len(spots), k=1)]
    return float(np.maximum(1 - distances / CROWDED, 0).sum())


def _leaders_corner(spots: Array, size: Array) -> Array:
    """The box around as many of the points with the best F1 as leaves the two panels least crowded."""
    whole, f1 = limits(spots), 2 * spots.prod(axis=1) / np.maximum(spots.sum(axis=1), 1e-9)
    best = spots[np.argsort(-f1, kind="stable")]

    def cost(corners: Array) -> float:
        inside = _is_within(spots, corners)
        share = float(np.prod((corners[1] - corners[0]) / (whole[1] - whole[0])))
        # A marker on the frame belongs to neither panel at a glance.
        margin = 4 / size * (whole[1] - whole[0]) * np.array([[-1], [1]])
        on_frame = _is_within(spots, corners + margin) & ~inside
        crowding = _crowding(spots[inside], corners, size) + _crowding(spots[~inside], whole, size)
        return crowding + share + 0.3 * int(on_frame.sum())

    boxes = (np.clip(limits(best[:leaders], 0.14), *whole) for leaders in range(3, len(spots) + 1))
    return min(boxes, key=cost)


def _equal_f1_lines(panel: Panel, labels: Array) -> None:
    """Draw the lines of equal F1, each with its value outside the panel and a gap wherever a label is."""
    from matplotlib.ticker import MaxNLocator

    (left, bottom), (right, top) = panel.corners
    lowest, highest = (2 * r * p / (r + p) if min(r, p) > 0 else 0 for r, p in panel.corners)
    written = np.empty((0, 4))
    for f1 in MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(lowest, highest)[::-1]:
        if not lowest + 1e-9 < f1 < min(highest, 1) - 1e-9:
            continue
        recall = np.linspace(max(f1 * top / (2 * top - f1), left), right, 400)
        line, text = np.stack([recall, f1 * recall / (2 * recall - f1)], axis=1), f"{f1:g}"
        is_at_right, half = line[-1, 1] >= bottom, np.array([text_width(text, 7) / 2 + 2, 4.5])
        end = line[-1 if is_at_right else 0].copy()
        offset = half * (1, 0) if is_at_right else half * (0, 1)
        box = boxes_around(panel.in_points(end[None]) + offset, half)
        if (is_at_right or recall[0] > left) and not overlaps(box, written).any():
            written = np.vstack([written, box])
            line[overlaps(boxes_around(panel.in_points(line), 1), labels).any(axis=1)] = np.nan
            panel.axes.plot(*line.T, color=MUTED, linewidth=0.5, linestyle=":", zorder=0)
            style = {"ha": "center", "va": "center", "color": MUTED, "fontsize": 7, "annotation_clip": False}
            panel.axes.annotate(text, tuple(end), tuple(offset), textcoords="offset points", **style)  # type: ignore[arg-type]


def _frame(panel: Panel, corners: Array) -> Array:
    """Outline the enlarged part, and give it as a box that labels keep out of."""
    x, y = corners.T
    panel.axes.plot(
        x[[0, 1, 1, 0, 0]], y[[0, 0, 1, 1, 0]], color=MUTED, linewidth=0.6, clip_on=False, zorder=1
    )
    return panel.in_points(corners).reshape(1, 4)


def plot_precision_recall(canvas: Canvas, points: Sequence[Point], first: int) -> None:
    """Plot precision against recall. Ranked points come first, from place `first` on."""
    layout, keys = layout_of(len(points), canvas.is_narrow), keys_of(points, first)
    spots = np.array([(point.recall or 0, point.precision or 0) for point in points])
    views = [limits(spots)]
    if layout.panels > 1:
        views.append(_leaders_corner(spots, np.array(layout.box(1)[2:])))
    for number, corners in enumerate(views):
        panel = Panel(canvas, layout.box(number), corners)
        named = shown = _is_within(spots, corners)
        obstacles = np.empty((0, 4))
        if number + 1 < len(views):
            named, obstacles = ~_is_within(spots, views[-1]), _frame(panel, views[-1])
        mark(
            panel.axes,
            [point for point, is_shown in zip(points, shown, strict=True) if is_shown],
            spots[shown],
        )
        _equal_f1_lines(panel, number_points(panel, spots, named, keys, obstacles))
        panel.axes.set(xlabel=_("Recall"), ylabel=_("Precision"))
        panel.axes.locator_params(nbins=4 if layout.panel_width < 300 else 7)
        if layout.panels > 1:
            title = _("The framed corner, enlarged") if number else _("All points")
            panel.axes.set_title(title, loc="left", fontsize=8, pad=13, color=MUTED)
    write_key(canvas, points, keys, layout.key_columns)
