from collections.abc import Sequence


class Strips:
    """Small drawings of an F1 and its interval, all on one scale, to stand beside the figures."""

    WIDTH, MARGIN = 150, 4

    def __init__(self, values: Sequence[float]) -> None:
        self.low = min(values, default=0)
        self.scale = (self.WIDTH - 2 * self.MARGIN) / (max(values, default=0) - self.low or 1)

    def _x(self, value: float) -> str:
        return f"{self.MARGIN + (value - self.low) * self.scale:.1f}"

    def draw(self, f1: float, interval: Sequence[float] | None) -> str:
        bar = f'<path class="bar" d="M{self._x(interval[0])} 6H{self._x(interval[1])}"/>' if interval else ""
        return (
            f'<svg class="strip" width="{self.WIDTH}" height="12" aria-hidden="true">'
            f'<path d="M0 6H{self.WIDTH}"/>{bar}<circle cx="{self._x(f1)}" cy="6" r="2.2"/></svg>'
        )
