"""A picture, its themes and fonts, and its rendering as SVG or PDF."""

from __future__ import annotations

import io
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from lxml import etree

from ..formats.latex_text import code_point
from ..formats.table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH_INCHES = 6.6
LONGEST_LABEL = 28
FONT = "DejaVu Sans"
BROWSER_FONTS = "Inter, system-ui, 'DejaVu Sans', sans-serif"
# matplotlib's settings and fonts belong to the whole process.
_drawing = threading.Lock()


@dataclass(frozen=True)
class Theme:
    """Blue and orange after Okabe and Ito, which colour-blind readers tell apart. Shapes differ as well."""

    ink: str
    muted: str
    rule: str
    accent: str
    second: str
    # From the lowest value to the highest, in one hue.
    shades: tuple[str, str]


LIGHT = Theme("#1d2329", "#59626b", "#dedad0", "#0072b2", "#b35900", ("#f7fafc", "#6fb1dc"))
DARK = Theme("#e6e4de", "#a4adb5", "#343d45", "#56b4e9", "#e69f00", ("#1c2227", "#1f6590"))


@dataclass(frozen=True)
class Canvas:
    axes: Axes
    theme: Theme
    # Makes users' text fit to be drawn.
    label: Callable[[str], str]


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    # For those who cannot see it.
    alternative: str
    table: Table
    height_inches: float
    draw: Callable[[Canvas], None]

    @property
    def pixels(self) -> tuple[int, int]:
        return round(WIDTH_INCHES * 120), round(self.height_inches * 120)


def _settings(theme: Theme) -> dict[Any, Any]:
    return {
        "font.family": FONT,
        "font.size": 8,
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": theme.ink,
        "axes.labelcolor": theme.ink,
        "axes.edgecolor": theme.muted,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": theme.rule,
        "grid.linewidth": 0.5,
        "xtick.color": theme.muted,
        "ytick.color": theme.muted,
        "xtick.labelcolor": theme.ink,
        "ytick.labelcolor": theme.ink,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "spanboard",
        "pdf.fonttype": 42,
    }


def _short(text: str) -> str:
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"


@cache
def _font_characters() -> frozenset[int]:
    from matplotlib.font_manager import findfont, get_font

    return frozenset(get_font(findfont(FONT)).get_charmap())


def _in_font(text: str) -> str:
    """A PDF has one font. As in the tables, a character that it lacks becomes its code."""
    return _short(
        "".join(char if ord(char) in _font_characters() else code_point(char) for char in _short(text))
    )


def _render(picture: Picture, theme: Theme, file_format: str, metadata: dict[str, None]) -> bytes:
    import matplotlib
    from matplotlib.figure import Figure

    written = io.BytesIO()
    with _drawing, matplotlib.rc_context(_settings(theme)), warnings.catch_warnings():
        # The reader's browser sets an SVG's text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((WIDTH_INCHES, picture.height_inches), layout="constrained")
        picture.draw(Canvas(figure.add_subplot(), theme, _in_font if file_format == "pdf" else _short))
        figure.savefig(written, format=file_format, transparent=True, metadata=metadata)
    return written.getvalue()


def as_pdf(picture: Picture) -> bytes:
    return _render(picture, LIGHT, "pdf", {"CreationDate": None})


def as_svg(picture: Picture, theme: Theme = LIGHT) -> bytes:
    """With attributes in place of styles, which the content security policy forbids."""
    drawn = _render(picture, theme, "svg", dict.fromkeys(("Date", "Creator", "Format", "Type")))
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
