"""Tell a file's kind and its document from its name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from itertools import product

# A TABLE is any file whose suffix promises annotations, but not in a file for each document.
BRAT, XML, TEXT, TABLE, OTHER, LINK = "brat", "xml", "text", "table", "other", "link"
KINDS = {"ann": BRAT, "xml": XML, "txt": TEXT} | dict.fromkeys(
    ("tsv", "csv", "tab", "jsonl", "ndjson", "json", "xlsx", "ods", "conll", "bio", "iob", "xmi", "pubtator"),
    TABLE,
)
LONGEST_COMPOSED = 300
HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\.?/)|__MACOSX/)")
CONTAINER_SUFFIX = re.compile(r"\.(zip|tgz|tar(\.\w+)?|rar|7z|xlsx?|ods)/")
# A corpus may well be of licences or requirements, and then it numbers them.
NOT_A_TEXT = re.compile(
    r"(read_?me|l[eé]eme|copying|(licen[sc]e|changelog|requirements)(?![-_ ]?\d+$))(?![a-z])", re.I
)


def is_hidden(path: str) -> bool:
    return (path[:1] == "." or "/." in path or "__MACOSX" in path) and HIDDEN.search(path) is not None


def classify(path: str) -> tuple[str, str]:
    """The base name without its suffixes, and the kind of file. The path is written with `/`."""
    name = path.rpartition("/")[2]
    stem, _, suffix = name.rpartition(".")
    kind = KINDS.get(suffix) or KINDS.get(suffix.lower())
    if not (kind and stem):
        return name, OTHER
    if "." in stem[-4:-3]:
        inner = stem[-3:].lower()
        if inner == "txt" and kind != TEXT:
            return stem[:-4], kind
        if inner == "ann" and kind == TEXT:  # Notepad adds .txt unasked.
            return classify(stem)
    return stem, kind


def composed(name: str) -> str:
    """macOS stores an accent apart from its letter. Composing a long run of accents takes quadratic time."""
    return unicodedata.normalize("NFC", name) if len(name) <= LONGEST_COMPOSED else name


def decomposed(name: str) -> str:
    return unicodedata.normalize("NFD", name) if len(name) <= LONGEST_COMPOSED else name


def document_in(cell: str) -> str:
    """The document that a table's cell names, with or without a path and suffixes."""
    return classify(cell.strip().replace("\\", "/"))[0]


class Names:
    """Finds the released document that a name means. With `any_name`, other names stand for themselves."""

    def __init__(self, released: Collection[str], any_name: bool = False) -> None:
        self.released = released
        self.any_name = any_name

    @cached_property
    def _folded(self) -> dict[str, str | None]:
        folded: dict[str, str | None] = {}
        for name in self.released:
            key = composed(name).lower()
            folded[key] = None if key in folded else name
        return folded

    def find(self, name: str) -> str | None:
        if name in self.released:
            return name
        found = self._folded.get(name.lower()) if name.isascii() else self._find_accented(name)
        return found or (composed(name) if self.any_name else None)

    def _find_accented(self, name: str) -> str | None:
        spellings = [name]
        # A zip's unmarked names are read as UTF-8 or code page 437, but Windows writes them in its own.
        for read_as, written_as in product(("cp437", "utf-8"), ("cp850", "cp1252")):
            with suppress(UnicodeError):
                spellings.append(name.encode(read_as).decode(written_as))
        return next(filter(None, (self._folded.get(composed(each).lower()) for each in spellings)), None)

    def find_cell(self, cell: str) -> str | None:
        return cell if cell in self.released else self.find(document_in(cell))


def in_folder(path: str, folder: str) -> bool:
    """An inner archive, a table or a sheet that bears the folder's name stands for it too."""
    wanted = folder.replace("\\", "/").strip("/").lower()
    stem, kind = classify(path)
    parents = path.rpartition("/")[0].lower()
    place = (
        f"/{parents}/{stem.lower()}/"
        if kind == TABLE or parents.endswith((".xlsx", ".ods"))
        else f"/{parents}/"
    )
    return f"/{wanted}/" in place or f"/{wanted}/" in CONTAINER_SUFFIX.sub("/", place)
