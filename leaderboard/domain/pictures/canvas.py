"""A picture, its colours, and its rendering as SVG or PDF."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lxml import etree

from ..formats.fonts import BASE_FAMILY, code_point, font_settings, glyph_of
from ..formats.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A narrow picture fills a phone's screen with its text at about full size.
WIDE_INCHES, NARROW_INCHES = 6.6, 3.3
# Whether narrow and whether dark, in the order of the sources in leaderboard/figure.html.
VARIANTS = [(False, False), (False, True), (True, False), (True, True)]
FONT_SIZE, SMALL_SIZE = 8, 7.5
BROWSER_FONTS = "Inter, system-ui, 'DejaVu Sans', sans-serif"
# Blue and orange after Okabe and Ito, which colour-blind readers tell apart. Shapes differ as well.
INK, MUTED, RULE, ACCENT, SECOND = "#1d2329", "#59626b", "#dedad0", "#0072b2", "#b35900"
IN_THE_DARK = {INK: "#e6e4de", MUTED: "#a4adb5", RULE: "#343d45", ACCENT: "#56b4e9", SECOND: "#e69f00"}
SETTINGS: dict[Any, Any] = {
    "font.family": BASE_FAMILY,
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.usetex": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "spanboard",
}
# matplotlib's settings and fonts belong to the whole process.
_lock = threading.Lock()


def text_width(text: str, size: float = SMALL_SIZE) -> float:
    """A text's width in typographic points."""
    return size * sum(glyph.width if (glyph := glyph_of(char)) else 1 for char in text)


@dataclass(frozen=True)
class Canvas:
    figure: Figure
    is_narrow: bool = False
    # A PDF has only the server's fonts, while an SVG is set by the reader's browser.
    is_pdf: bool = False

    def whole_axes(self) -> Axes:
        self.figure.set_layout_engine("constrained")
        return self.figure.add_subplot()

    def label(self, text: str, width: float, size: float = SMALL_SIZE) -> str:
        """Users' text within so many points. Its middle goes, since names often differ only at their ends."""
        text = "".join(filter(str.isprintable, text))
        pieces = [code_point(char) if self.is_pdf and not glyph_of(char) else char for char in text]
        shown, kept = "".join(pieces), len(pieces)
        while kept > 1 and text_width(shown, size) > width:
            kept -= 1
            shown = "".join([*pieces[: kept - kept // 3], "…", *pieces[len(pieces) - kept // 3 :]])
        return shown


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    # For those who cannot see it.
    alternative: str
    table: Table
    # Wide, and narrow.
    heights_inches: tuple[float, float]
    draw: Callable[[Canvas], None]

    def inches(self, is_narrow: bool) -> tuple[float, float]:
        return NARROW_INCHES if is_narrow else WIDE_INCHES, self.heights_inches[is_narrow]

    @property
    def pixels(self) -> list[str]:
        """Width and height when wide, and then when narrow."""
        return [str(round(side * 120)) for is_narrow in (False, True) for side in self.inches(is_narrow)]


@contextmanager
def drawing(settings: dict[Any, Any]) -> Iterator[None]:
    import matplotlib

    with _lock, matplotlib.rc_context(SETTINGS | settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _render(picture: Picture, file_format: str, is_narrow: bool, metadata: dict[str, None]) -> bytes:
    from matplotlib.figure import Figure

    table, written = picture.table, io.BytesIO()
    texts = [column.heading for column in table.columns]
    texts += [str(line.value(key)) for line in table.data_lines() for key in ("team", "run")]
    with drawing(font_settings("".join(texts))):
        figure = Figure(picture.inches(is_narrow))
        picture.draw(Canvas(figure, is_narrow, file_format == "pdf"))
        figure.savefig(written, format=file_format, transparent=True, metadata=metadata)
    return written.getvalue()


def as_pdf(picture: Picture) -> bytes:
    return _render(picture, "pdf", False, {"CreationDate": None})


def as_svg(picture: Picture, *, is_narrow: bool = False) -> bytes:
    """A picture as SVG, with attributes in place of styles, which the content security policy forbids."""
    drawn = _render(picture, "svg", is_narrow, dict.fromkeys(("Date", "Creator", "Format", "Type")))
    root = etree.fromstring(drawn, etree.XMLParser(resolve_entities=False, remove_comments=True))
    etree.strip_elements(root, "{*}style")
    for element in root.iter():
        for declaration in filter(str.strip, (element.get("style") or "").split(";")):
            name, value = map(str.strip, declaration.split(":", 1))
            if name != "font-family":
                element.set(name, value)
    etree.strip_attributes(root, "style")
    root.set("font-family", BROWSER_FONTS)
    root.set("stroke-linejoin", "round")
    return etree.tostring(root, xml_declaration=True, encoding="utf-8")


def darkened(svg: bytes) -> bytes:
    root = etree.fromstring(svg)
    for element in root.iter():
        for name in ("fill", "stroke"):
            if colour := IN_THE_DARK.get(element.get(name) or ""):
                element.set(name, colour)
    return etree.tostring(root, xml_declaration=True, encoding="utf-8")


def svg_name(name: str, is_narrow: bool, is_dark: bool) -> str:
    return f"{name}{'-narrow' * is_narrow}{'-dark' * is_dark}.svg"


def every_svg(picture: Picture) -> Iterator[tuple[str, bytes]]:
    drawn = {is_narrow: as_svg(picture, is_narrow=is_narrow) for is_narrow in (False, True)}
    for is_narrow, is_dark in VARIANTS:
        svg = drawn[is_narrow]
        yield svg_name(picture.name, is_narrow, is_dark), darkened(svg) if is_dark else svg
