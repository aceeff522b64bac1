"""The characters that pdflatex has no font for, such as Chinese ones, as the pages of one PDF.

A LaTeX file keeps such a character as it is, and begins by telling pdflatex which page shows it. XeLaTeX
and LuaLaTeX ignore that, and use the paper's own fonts.
"""

import io
import unicodedata

from ..formats.fonts import font_settings, glyph_of
from ..formats.latex_text import is_in_t1
from ..pictures.canvas import drawing

GLYPHS_FILE = "glyphs.pdf"
# In ems. The letters are a little under full size, so that they match Latin Modern's.
HEIGHT, DEPTH, SIZE = 1.2, 0.3, 0.9


class Glyphs:
    def __init__(self) -> None:
        self.pages: dict[str, int] = {}

    def _definition(self, char: str) -> str:
        page = self.pages.setdefault(char, len(self.pages) + 1)
        picture = rf"\includegraphics[page={page},height={HEIGHT}em]{{{GLYPHS_FILE}}}"
        picture = rf"\smash{{\raisebox{{-{DEPTH}em}}{{{picture}}}}}"
        gap = r"\allowbreak" if unicodedata.east_asian_width(char) == "W" else ""
        # \DeclareUnicodeCharacter defines the same macro, but only in a preamble.
        name = rf"\csname u8:\detokenize{{{char}}}\endcsname"
        shown = rf"\IfFileExists{{{GLYPHS_FILE}}}{{{picture}}}{{(U+{ord(char):04X})}}"
        return rf"\expandafter\gdef{name}{{\leavevmode{shown}{gap}}}%" + "\n"

    def defined_in(self, latex: str) -> str:
        return "".join(self._definition(char) for char in dict.fromkeys(latex) if not is_in_t1(char)) + latex

    def as_pdf(self) -> bytes:
        from matplotlib.backends.backend_pdf import PdfPages
        from matplotlib.figure import Figure

        written = io.BytesIO()
        with (
            drawing(font_settings("".join(self.pages))),
            PdfPages(written, metadata={"CreationDate": None}) as pdf,
        ):
            for char in self.pages:
                glyph = glyph_of(char)
                assert glyph is not None
                figure = Figure((max(glyph.width, 0.1) * SIZE, HEIGHT))
                figure.text(0, DEPTH / HEIGHT, char, fontsize=72 * SIZE, color="black")
                pdf.savefig(figure, transparent=True)
        return written.getvalue()
