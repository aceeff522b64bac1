"""The small drawings of intervals in the ranking table."""

from collections.abc import Sequence


class Strips:
    """Small drawings of a figure and its interval, all on one scale, to stand beside the figures."""

    WIDTH, MARGIN = 150, 4

    def __init__(self, ranked: Sequence[float], unranked: Sequence[float]) -> None:
        """Fit the scale. An unranked figure far from the teams' would squeeze it, and gets an arrow."""
        low, high = min(ranked, default=0), max(ranked, default=1)
        reach = high - low
        values = [*ranked, *(value for value in unranked if low - reach <= value <= high + reach)]
        self.low, self.high = min(values, default=0), max(values, default=0)
        self.scale = (self.WIDTH - 2 * self.MARGIN) / (self.high - self.low or 1)

    def _x(self, value: float) -> str:
        return f"{self.MARGIN + (value - self.low) * self.scale:.1f}"

    def _mark(self, score: float) -> str:
        if score < self.low:
            return '<path class="beyond" d="M5 2 0 6 5 10"/>'
        if score > self.high:
            return f'<path class="beyond" d="M{self.WIDTH - 5} 2l5 4-5 4"/>'
        return f'<circle cx="{self._x(score)}" cy="6" r="2.2"/>'

    def draw(self, score: float, interval: Sequence[float] | None) -> str:
        bar = f'<path class="bar" d="M{self._x(interval[0])} 6H{self._x(interval[1])}"/>' if interval else ""
        return (
            f'<svg class="strip" width="{self.WIDTH}" height="12" aria-hidden="true">'
            f'<path d="M0 6H{self.WIDTH}"/>{bar}{self._mark(score)}</svg>'
        )
