"""The plots, drawn with matplotlib from plain points."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

import numpy as np
from django.utils.translation import gettext as _

from .canvas import Canvas
from .labels import ABOVE, AROUND, name_points


@dataclass(frozen=True)
class Point:
    name: str
    f1: float
    precision: float | None
    recall: float | None
    interval: Sequence[float] | None
    is_ranked: bool


def _mark(canvas: Canvas, points: Sequence[Point], x: Sequence[float], y: Sequence[float]) -> None:
    """Teams are dots, and rows without a rank are hollow diamonds."""
    axes, theme = canvas.axes, canvas.theme
    is_ranked, xs, ys = np.array([point.is_ranked for point in points], dtype=bool), np.array(x), np.array(y)
    axes.plot(xs[is_ranked], ys[is_ranked], "o", color=theme.accent, markersize=4, clip_on=False)
    axes.plot(
        xs[~is_ranked], ys[~is_ranked], "D", color=theme.second, markersize=4, fillstyle="none", clip_on=False
    )


def _limits(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values, default=0), max(values, default=1)
    margin = max((high - low) * 0.07, 0.005)
    return max(low - margin, 0), min(high + margin, 1)


def plot_intervals(canvas: Canvas, points: Sequence[Point], label: str, threshold: float | None) -> None:
    axes, theme, places = canvas.axes, canvas.theme, range(len(points))
    ends = np.array([point.interval or (point.f1, point.f1) for point in points])
    axes.hlines(places, ends[:, 0], ends[:, 1], color=theme.accent, linewidth=3.5, alpha=0.45)
    _mark(canvas, points, [point.f1 for point in points], places)
    if threshold is not None:
        axes.axvline(threshold, color=theme.muted, linestyle="--", linewidth=0.8)
        text = _("threshold %(threshold)s") % {"threshold": f"{threshold:g}"}
        axes.text(threshold, -0.8, text, ha="center", va="bottom", color=theme.muted, fontsize=7)
    axes.set_yticks(places, [canvas.label(point.name) for point in points])
    axes.set(xlim=_limits([*ends.flat, *([] if threshold is None else [threshold])]), xlabel=label)
    axes.set_ylim(len(points) - 0.3, -0.7)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(True)


def plot_precision_recall(canvas: Canvas, points: Sequence[Point]) -> None:
    from matplotlib.ticker import MaxNLocator

    axes, theme = canvas.axes, canvas.theme
    x, y = [point.recall or 0 for point in points], [point.precision or 0 for point in points]
    (left, right), (bottom, top) = _limits(x), _limits(y)
    axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=_("Recall"), ylabel=_("Precision"))
    lowest, highest = (2 * r * p / (r + p or 1) for r, p in ((left, bottom), (right, top)))
    for f1 in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(lowest, highest):
        if lowest + 1e-9 < f1 < highest - 1e-9:
            # From where the line comes in at the top, to the right edge.
            recall = np.linspace(f1 * top / (2 * top - f1), right, 80)
            precision = f1 * recall / (2 * recall - f1)
            axes.plot(recall, precision, color=theme.muted, linewidth=0.5, linestyle=":")
            if precision[-1] >= bottom:
                spot, offset, sides = (right, precision[-1]), (3, 0), {"ha": "left", "va": "center"}
            else:
                spot, offset, sides = (
                    (f1 * bottom / (2 * bottom - f1), bottom),
                    (3, 3),
                    {"ha": "left", "va": "bottom"},
                )
            axes.annotate(
                f"F1 {f1:g}",
                spot,
                offset,
                textcoords="offset points",
                color=theme.muted,
                fontsize=6.5,
                annotation_clip=False,
                ha=sides["ha"],
                va=sides["va"],
            )
    _mark(canvas, points, x, y)
    name_points(canvas, [point.name for point in points], x, y, AROUND)


def plot_categories(
    canvas: Canvas, names: Sequence[str], categories: Sequence[str], f1: Sequence[Sequence[float]]
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    axes = canvas.axes
    shades = LinearSegmentedColormap.from_list("shades", list(canvas.theme.shades))
    # Most systems lie near 1, so that is where the shades differ most.
    axes.pcolormesh(
        np.array(f1) ** 3, cmap=shades, vmin=0, vmax=1, edgecolors=canvas.theme.rule, linewidth=0.3
    )
    # Beyond that, the figures no longer fit in their cells. The table has them.
    if len(categories) <= 16:
        for (row, column), value in np.ndenumerate(np.array(f1)):
            axes.text(
                column + 0.5, row + 0.5, f"{value:.2f}", ha="center", va="center", fontsize=7, in_layout=False
            )
    is_crowded = len(categories) * max(map(len, categories)) > 84
    axes.set_xticks(
        np.arange(len(categories)) + 0.5,
        [canvas.label(name) for name in categories],
        fontsize=6.5,
        rotation=90 * is_crowded,
    )
    axes.set_yticks(np.arange(len(names)) + 0.5, [canvas.label(name) for name in names])
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)


def plot_progress(
    canvas: Canvas,
    records: Sequence[Point],
    times: Sequence[datetime],
    until: datetime,
    zone: tzinfo,
    label: str,
) -> None:
    from matplotlib.dates import AutoDateLocator, DateFormatter, date2num

    axes = canvas.axes
    *x, end = np.asarray(date2num([*times, until])).tolist()  # type: ignore[no-untyped-call]
    y = [record.f1 for record in records]
    margin = max((end - x[0]) * 0.03, 10 / (24 * 60))
    axes.step([*x, end + margin], [*y, y[-1]], where="post", color=canvas.theme.accent, linewidth=1.2)
    _mark(canvas, records, x, y)
    axes.set(xlim=(x[0] - margin, end + margin), ylim=_limits(y), ylabel=label)
    axes.set_xlabel(_("Received (%(zone)s)") % {"zone": zone})
    # Figures alone, so that they read alike in every language.
    pattern = "%Y-%m-%d" if until - times[0] > timedelta(days=5) else "%Y-%m-%d\n%H:%M"
    axes.xaxis.set_major_locator(AutoDateLocator(zone, minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(DateFormatter(pattern, zone))  # type: ignore[no-untyped-call]
    axes.grid(True, axis="y")
    name_points(canvas, [record.name for record in reversed(records)], x[::-1], y[::-1], ABOVE)
