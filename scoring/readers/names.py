"""Tell a file's kind and its document from its name."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from functools import cached_property

from ..structure import LONGEST_COMPOSED

# The kinds of file that a suffix promises. BRAT and XML hold one document, and a TABLE any number.
BRAT, XML, TEXT, TABLE, OTHER, LINK = "brat", "xml", "text", "table", "other", "link"
# By suffix. The package `formats` adds the `suffixes` of each format.
KINDS = {"txt": TEXT}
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
        if KINDS.get(inner) == BRAT and kind == TEXT:  # Notepad adds .txt unasked.
            return classify(stem)
    return stem, kind


def composed(name: str) -> str:
    """A name with its accents on their letters, which macOS stores apart. A long one stays as it is."""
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
        name = name if name.isascii() else composed(name)
        return self._folded.get(name.lower()) or (name if self.any_name else None)

    def find_cell(self, cell: str) -> str | None:
        return cell if cell in self.released else self.find(document_in(cell))


def in_folder(path: str, folder: str) -> bool:
    """Whether a path is in the folder, or in an inner archive, a table or a sheet of that name."""
    wanted = folder.replace("\\", "/").strip("/").lower()
    stem, kind = classify(path)
    parents = path.rpartition("/")[0].lower()
    place = (
        f"/{parents}/{stem.lower()}/"
        if kind == TABLE or parents.endswith((".xlsx", ".ods"))
        else f"/{parents}/"
    )
    return f"/{wanted}/" in place or f"/{wanted}/" in CONTAINER_SUFFIX.sub("/", place)
