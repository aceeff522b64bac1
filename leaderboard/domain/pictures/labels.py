"""Placement of labels beside a plot's points, without overlap."""

from collections.abc import Sequence

from .canvas import WIDTH_INCHES, Canvas

Offset = tuple[float, float]
Box = tuple[float, float, float, float]

# Places to try, in typographic points from the dot. A name further off than NEAR gets a line to it.
AROUND = [(5, 0), (-5, 0), (10, 13), (-10, 13), (12, -11), (-12, -11), (-16, 22), (16, -20), (-22, 6)]
ABOVE = [(-1, 7), (1, 7), (4, -7)]
NEAR = 9


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def name_points(
    canvas: Canvas, names: Sequence[str], x: Sequence[float], y: Sequence[float], offsets: Sequence[Offset]
) -> None:
    """Earlier points come first, and one with no room goes without its name."""
    axes = canvas.axes
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    # The layout is not settled yet, so these are a little under the true size of the axes.
    width, height = (WIDTH_INCHES - 0.9) * 72, (axes.figure.bbox.height / axes.figure.dpi - 0.6) * 72
    points = list(zip(x, y, strict=True))
    spots = [((a - left) / (right - left) * width, (b - bottom) / (top - bottom) * height) for a, b in points]
    taken = [(a - 2.5, b - 2.5, a + 2.5, b + 2.5) for a, b in spots]
    for name, point, (a, b) in zip(map(canvas.label, names), points, spots, strict=True):
        length = sum(4.3 if char < "\u1100" else 7.5 for char in name)
        for across, up in offsets:
            start = a + across - (length if across < 0 else 0)
            box = (start, b + up - 4, start + length, b + up + 4)
            if box[0] < 0 or box[1] < 0 or box[2] > width or any(_overlap(box, other) for other in taken):
                continue
            taken.append(box)
            line = {"arrowstyle": "-", "color": canvas.theme.muted, "linewidth": 0.4, "shrinkA": 0}
            axes.annotate(
                name,
                point,
                (across, up),
                textcoords="offset points",
                ha="left" if across > 0 else "right",
                va="center",
                fontsize=7,
                arrowprops=line | {"relpos": (across < 0, 0.5)} if max(abs(across), abs(up)) > NEAR else None,
            )
            break
