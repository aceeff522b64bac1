"""The fonts that print users' text: matplotlib's DejaVu, and then any that the server has installed."""

import unicodedata
from functools import cache
from typing import Any, NamedTuple

BASE_FAMILY = "DejaVu Sans"
UPRIGHT_STYLES = ("Regular", "Book", "Normal", "Medium")


class Glyph(NamedTuple):
    family: str
    # In ems.
    width: float
    is_truetype: bool


def code_point(char: str) -> str:
    """What stands for a character that cannot be printed. It keeps two such names apart."""
    return f"[U+{ord(char):04X}]"


def _open(path: str) -> Any:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(path)
        font.set_size(72, 72)
    except (OSError, RuntimeError):  # Such as a font of coloured bitmaps.
        return None
    return font if font.style_name in UPRIGHT_STYLES and font.get_sfnt_table("maxp") else None


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font.get_charmap() if (font := _open(path)) else ())


@cache
def _registered(path: str) -> Any:
    from matplotlib.font_manager import fontManager

    # matplotlib's own list of fonts lacks those that were installed after it first ran.
    fontManager.addfont(path)
    return _open(path)


@cache
def _paths() -> list[str]:
    from matplotlib.font_manager import findfont, findSystemFonts

    return [str(findfont(BASE_FAMILY)), *sorted(findSystemFonts())]


@cache
def glyph_of(char: str) -> Glyph | None:
    """A character's glyph, or None where no font has it or its script joins or reorders letters."""
    if unicodedata.bidirectional(char) in ("R", "AL") or unicodedata.category(char)[0] in "MC":
        return None
    path = next((path for path in _paths() if ord(char) in _characters(path)), None)
    if path is None:
        return None
    font = _registered(path)
    width = font.load_char(ord(char)).linearHoriAdvance / 65536 / 72
    return Glyph(font.family_name, width, font.get_sfnt_table("maxp")["version"] == (1, 0))


def font_settings(text: str) -> dict[Any, Any]:
    """matplotlib's settings for a PDF with these characters."""
    glyphs = list(filter(None, map(glyph_of, sorted(set(text)))))
    families = dict.fromkeys([BASE_FAMILY, *(glyph.family for glyph in glyphs)])
    # Publishers prefer type 42, which can embed only TrueType outlines.
    return {"font.family": list(families), "pdf.fonttype": 42 if all(it.is_truetype for it in glyphs) else 3}
