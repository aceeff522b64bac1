"""Cleaning users' text for one-line fields and for spreadsheets."""

import unicodedata


def one_line(text: str, length: int) -> str:
    """Users' text, fit for a name, a header or a column: no control characters, and not too long."""
    kept = "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
    return unicodedata.normalize("NFC", " ".join(kept.split()))[:length]


def spreadsheet_cell(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")):
        return f"'{value}"
    return value
