"""Any text as LaTeX that pdflatex sets with T1 fonts, and that can run no command."""

import unicodedata

from .fonts import code_point, glyph_of

SPECIAL = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    # Braces keep these from a ligature, from babel's shorthands, and from being read as an option of \\.
    **{char: f"{{{char}}}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "–": "--",
    "—": "---",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
    "…": r"\dots{}",
    "€": r"\texteuro{}",
    "™": r"\texttrademark{}",
    "→": r"\textrightarrow{}",
    "←": r"\textleftarrow{}",
    "†": r"\textdagger{}",
    "≈": r"$\approx$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "−": "$-$",
    "✓": r"\textbullet{}",
}
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
SPECIAL |= {
    letter: f"$\\{name}$"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", GREEK.split(), strict=True)
}
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0326\u0327\u0328",
        "`'^~=u.\"rHvdcck",
        strict=True,
    )
)
# Of Latin-1 and Latin Extended-A, T1 has all but these.
NOT_IN_T1 = "ĦħĸĿŀŉŦŧſ"
LONGEST_WORD = 20
# TeX joins two of these into another sign.
LIGATURES = "-,'"


def is_in_t1(char: str) -> bool:
    return char < "\u0180" and char not in NOT_IN_T1


def _character(char: str) -> str:
    if char in SPECIAL:
        return SPECIAL[char]
    if unicodedata.category(char) in ("Cc", "Cf", "Cs") or "\ufe00" <= char <= "\ufe0f":
        return ""
    if is_in_t1(char):
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if marks and base.isascii() and base.isalpha() and all(mark in ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{ACCENTS[mark]}{{{base}}}"
        return base
    # pdflatex has no font for it. `paper.glyphs` supplies it where the server has one.
    return char if glyph_of(char) else f"{{\\scriptsize{code_point(char)}}}\\allowbreak{{}}"


def is_printable(text: str) -> bool:
    return not any(code_point(char) in _character(char) for char in set(unicodedata.normalize("NFC", text)))


def _word(word: str) -> str:
    """A word as LaTeX. A long one may break after its punctuation, or anywhere at a cost."""
    written = ""
    for place, char in enumerate(word, 1):
        following = word[place : place + 1]
        written += _character(char) + ("{}" if char == following and char in LIGATURES else "")
        if following and len(word) > LONGEST_WORD and char in "_/":
            written += r"\allowbreak{}"
        elif following and len(word) > LONGEST_WORD and place % 6 == 0:
            written += r"\penalty5000{}"
    return written


def latex_text(text: str) -> str:
    return " ".join(map(_word, unicodedata.normalize("NFC", text).split()))
