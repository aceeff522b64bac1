"""Judge the gold texts that are not UTF-8, by whether their mentions confirm how they were read."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...findings import Example, Finding, phrase
from ..report import EXAMPLES, clean
from ..text import LEGACY

UTF8_LETTER = re.compile(rb"[\xc2-\xf4][\x80-\xbf]")
Findings = tuple[Finding, ...]


def _is_confirmed(texts: Mapping[str, str], reach: Mapping[str, int]) -> bool:
    """Whether a mention matches, and ends after any letter that a stray byte may have split in two."""
    if any("\ufffd" in text or "\0" in text for text in texts.values()):
        return False
    found = {name: UTF8_LETTER.search(text.encode(LEGACY, "replace")) for name, text in texts.items()}
    doubts = {name: letter.start() for name, letter in found.items() if letter} or dict.fromkeys(texts, 0)
    return any(reach.get(name, 0) > start for name, start in doubts.items())


def _finding(message: str, files: Sequence[str]) -> Findings:
    examples = tuple(Example(clean(file) or None) for file in files[:EXAMPLES])
    return (Finding("encoding", message, examples[0].file, None, len(files), examples=examples),)


def encoding_findings(
    texts: Mapping[str, str], files: Mapping[str, str], reach: Mapping[str, int], of_annotations: Findings
) -> tuple[Findings, Findings]:
    """The gold's fault and its notice about encodings. It has one of them at most.

    `files` has the file of each text that is not UTF-8, and `reach` the end of its last matching mention.
    """
    by_file: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(files.keys() & texts.keys()):
        by_file[files[name]][name] = texts[name]
    if faulty := [file for file, held in by_file.items() if not _is_confirmed(held, reach)]:
        message = phrase(
            "This text is not UTF-8, and no mention confirms how it was read. One stray byte can turn “Niño” "
            "into “NiÃ±o”, and shift every span after it. Save it as UTF-8, and check its accented letters."
        )
        return _finding(message, faulty), ()
    if not files:
        return (), of_annotations
    message = phrase(
        "This file is not UTF-8, so it was read as Windows-1252. Save it as UTF-8 to keep every letter."
    )
    return (), _finding(message, sorted(set(files.values())))
