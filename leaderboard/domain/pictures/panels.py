"""What the plots share: their points and markers, and axes of a known size that take labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .canvas import ACCENT, MUTED, SECOND, SMALL_SIZE, Canvas
from .labels import Array, Placement

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Point:
    name: str
    # The figure that ranks it.
    score: float
    precision: float | None
    recall: float | None
    interval: Sequence[float] | None
    is_ranked: bool


def mark(axes: Axes, points: Sequence[Point], spots: Array) -> None:
    """Draw teams as dots, and rows without a rank as hollow diamonds."""
    is_ranked = np.array([point.is_ranked for point in points], dtype=bool)
    style: dict[str, Any] = {"markersize": 3.6, "clip_on": False, "in_layout": False}
    axes.plot(*spots[is_ranked].T, "o", color=ACCENT, **style)
    axes.plot(*spots[~is_ranked].T, "D", color=SECOND, fillstyle="none", **style)


def limits(values: Array, margin: float = 0.07) -> Array:
    """The low and the high end of an axis, or of one axis for each column."""
    low, high = values.min(axis=0), values.max(axis=0)
    # Around a single value, ticks of five decimals would push the axis's label off the picture.
    room = np.where(high > low, np.maximum((high - low) * margin, 0.001), 0.01)
    # A scorer's figure need not be a share.
    least, most = np.where(low < 0, -np.inf, -0.02), np.where(high > 1, np.inf, 1 + room / 2)
    return np.array([np.maximum(low - room, least), np.minimum(high + room, most)])


class Panel:
    """Axes at a fixed place, so that labels can be placed before anything is drawn."""

    def __init__(self, canvas: Canvas, box: Sequence[float], corners: Array) -> None:
        """`box` is left, bottom, width and height in points. `corners` are two points of the data."""
        width, height = canvas.figure.get_size_inches() * 72
        self.axes = canvas.figure.add_axes((box[0] / width, box[1] / height, box[2] / width, box[3] / height))
        self.axes.set(xlim=corners[:, 0], ylim=corners[:, 1])
        self.corners, self.size = corners, (box[2], box[3])

    def in_points(self, spots: Array) -> Array:
        return np.asarray((spots - self.corners[0]) / (self.corners[1] - self.corners[0]) * self.size)

    def _in_data(self, spots: Array) -> Array:
        return np.asarray(spots / self.size * (self.corners[1] - self.corners[0]) + self.corners[0])

    def write(self, text: str, spot: Array, placement: Placement) -> None:
        """A label for the marker at `spot`, which is in points."""
        x, y = self._in_data(placement.box.reshape(2, 2).mean(axis=0))
        self.axes.text(x, y, text, ha="center", va="center_baseline", fontsize=SMALL_SIZE)
        if placement.line_end is not None:
            line = self._in_data(np.array([spot, placement.line_end]))
            self.axes.plot(*line.T, color=MUTED, linewidth=0.45, zorder=1)
