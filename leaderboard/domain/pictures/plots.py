"""The plots of intervals, categories and progress, drawn with matplotlib from plain points."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from math import ceil

import numpy as np
from django.utils.translation import gettext as _

from .canvas import ACCENT, FONT_SIZE, MUTED, RULE, SMALL_SIZE, Canvas, text_width
from .keys import KEY_LINE, number_points, write_key
from .panels import Panel, Point, limits, mark

# Of a board's records, only the latest get a point. The line and the table have them all.
MARKED_RECORDS = 40
# In points, without the key.
PROGRESS_HEIGHT = 209


def plot_intervals(canvas: Canvas, points: Sequence[Point], label: str, threshold: float | None) -> None:
    axes, places = canvas.whole_axes(), range(len(points))
    ends = np.array([point.interval or (point.score, point.score) for point in points])
    axes.hlines(places, ends[:, 0], ends[:, 1], color=ACCENT, linewidth=3.5, alpha=0.45)
    mark(axes, points, np.array([(point.score, place) for place, point in enumerate(points)]))
    if threshold is not None:
        axes.axvline(threshold, color=MUTED, linestyle="--", linewidth=0.8)
        text = _("threshold %(threshold)s") % {"threshold": f"{threshold:g}"}
        axes.text(threshold, -0.8, text, ha="center", va="bottom", color=MUTED, fontsize=SMALL_SIZE)
    room = 100 if canvas.is_narrow else 170
    axes.set_yticks(places, [canvas.label(point.name, room, FONT_SIZE) for point in points])
    axes.set(xlim=limits(np.append(ends, [] if threshold is None else threshold)), xlabel=label)
    axes.set_ylim(len(points) - 0.3, -0.7)
    axes.locator_params("x", nbins=3 if canvas.is_narrow else 7)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(True)


def plot_categories(
    canvas: Canvas, names: Sequence[str], categories: Sequence[str], scores: Sequence[Sequence[float | None]]
) -> None:
    from matplotlib.colors import to_rgb

    axes, values, room = canvas.whole_axes(), np.array(scores, dtype=float), 84 if canvas.is_narrow else 150
    shades = np.empty((*values.shape, 4))
    # Most systems lie near 1, so that is where the shades differ most.
    shades[..., :3], shades[..., 3] = to_rgb(ACCENT), 0.5 * np.nan_to_num(values).clip(0, 1) ** 3
    axes.pcolormesh(shades, edgecolors=RULE, linewidth=0.3)
    cell_width = (canvas.figure.get_figwidth() * 72 - room - 10) / len(categories)
    # In narrower cells the figures do not fit. The table has them.
    if cell_width >= 15:
        for (row, column), value in np.ndenumerate(values):
            text = f"{value:.2f}" if cell_width >= 20 else f"{value:.2f}".lstrip("0").replace("1.00", "1")
            text = "–" if np.isnan(value) else text
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontsize=7, in_layout=False)
    headings = [canvas.label(name, 80, 7) for name in categories]
    is_crowded = max(text_width(heading, 7) for heading in headings) > cell_width
    axes.set_xticks(np.arange(len(categories)) + 0.5, headings, fontsize=7, rotation=90 * is_crowded)
    axes.set_yticks(
        np.arange(len(names)) + 0.5, [canvas.label(name, room) for name in names], size=SMALL_SIZE
    )
    axes.xaxis.tick_top()
    axes.tick_params(length=0)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)


def _key_columns(is_narrow: bool) -> int:
    return 1 if is_narrow else 2


def progress_height(records: int, is_narrow: bool) -> float:
    """The height in points of the plot of progress, with its key."""
    return PROGRESS_HEIGHT + (ceil(min(records, MARKED_RECORDS) / _key_columns(is_narrow)) + 1) * KEY_LINE


def plot_progress(
    canvas: Canvas,
    records: Sequence[Point],
    times: Sequence[datetime],
    until: datetime,
    zone: tzinfo,
    label: str,
) -> None:
    from matplotlib.dates import AutoDateLocator, DateFormatter, date2num
    from matplotlib.ticker import FixedLocator

    *x, end = np.asarray(date2num([*times, until])).tolist()  # type: ignore[no-untyped-call]
    y = [record.score for record in records]
    margin, (width, height) = max((end - x[0]) * 0.03, 10 / (24 * 60)), canvas.figure.get_size_inches() * 72
    corners = np.array([(x[0] - margin, end + margin), limits(np.array(y), 0.12)]).T
    panel = Panel(canvas, (46, height - PROGRESS_HEIGHT + 42, width - 70, PROGRESS_HEIGHT - 48), corners)
    axes, spots = panel.axes, np.array([x, y]).T
    (steps,) = axes.step([*x, end + margin], [*y, y[-1]], where="post", color=ACCENT, linewidth=1.2)
    marked, spots = records[-MARKED_RECORDS:], spots[-MARKED_RECORDS:]
    mark(axes, marked, spots)
    axes.set(xlabel=_("Received (%(zone)s)") % {"zone": zone}, ylabel=label)
    # Figures alone, so that they read alike in every language.
    pattern = "%Y-%m-%d" if until - times[0] > timedelta(days=5) else "%Y-%m-%d\n%H:%M"
    axes.xaxis.set_major_locator(AutoDateLocator(zone, minticks=3, maxticks=7))  # type: ignore[no-untyped-call]
    ticks = axes.get_xticks()
    axes.xaxis.set_major_locator(FixedLocator(list(ticks), nbins=3 if canvas.is_narrow else 8))
    axes.xaxis.set_major_formatter(DateFormatter(pattern, zone))  # type: ignore[no-untyped-call]

    bends = panel.in_points(np.asarray(steps.get_path().vertices))
    line = np.hstack([bends[:-1] - 0.6, bends[1:] + 0.6])
    keys = [str(number + 1) for number in range(len(records))][-MARKED_RECORDS:]
    number_points(panel, spots, np.ones(len(spots), dtype=bool), keys, line)
    write_key(canvas, marked, keys, _key_columns(canvas.is_narrow), with_scores=True)
