"""Try each input limit, from both sides, under a 2 GB cap on address space.

    python -m benchmarks.limits [WORD…]      only the cases whose name holds a word

Each case is a run of `spanboard score`, in a process of its own. Needs Linux and 250 MB of temporary space.
"""

from __future__ import annotations

import bz2
import gzip
import json
import lzma
import os
import re
import resource
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from scoring.profile import load_profile
from scoring.readers import Limits

LIMITS = Limits()
CAP = 2 * 2**30
MEGABYTE = 2**20
# Short labels let the most spans into a file.
PROFILE = "i2b2-2014"
TEXT = "Peña vio a Ana.\n" * 70_000
DOCUMENTS = [f"d{number}" for number in range(5)]

Maker = Callable[[Path], object]


def archive(
    files: Callable[[], Iterable[tuple[str, str | bytes]]], method: int = zipfile.ZIP_DEFLATED
) -> Maker:
    def make(path: Path) -> None:
        with zipfile.ZipFile(path, "w", method, compresslevel=1) as out:
            for name, content in files():
                out.writestr(name, content)

    return make


def sparse(path: Path) -> None:
    with path.open("wb") as out:
        out.truncate(LIMITS.upload_bytes + 1)


def zip_of_entries(path: Path, body: bytes, entry: bytes, count: int) -> None:
    """A zip whose directory lists one member many times, and claims to list it once."""
    local = struct.pack("<4s22xHH", b"PK\3\4", 6, 0) + b"d0.ann" + body
    end = struct.pack("<4s4xHHLL2x", b"PK\5\6", 1, 1, len(entry) * count, len(local))
    path.write_bytes(local + entry * count + end)


def entry(checksum: int, packed: int) -> bytes:
    """A directory entry that declares a size of one byte."""
    return struct.pack("<4s6xH4xLLLH16x", b"PK\1\2", 8, checksum, packed, 1, 6) + b"d0.ann"


def lying_zip(megabytes: int, count: int) -> Maker:
    def make(path: Path) -> None:
        content = b"\n" * (megabytes * MEGABYTE)
        packed = zlib.compress(content, wbits=-15)
        zip_of_entries(path, packed, entry(zlib.crc32(content), len(packed)), count)

    return make


def tar_bomb(compress: Callable[[bytes], bytes], megabytes: int, count: int) -> Maker:
    """Compressed streams may be joined end to end, which makes a bomb quick to build."""

    def make(path: Path) -> None:
        header = tarfile.TarInfo("d0.ann")
        header.size = megabytes * MEGABYTE
        member = compress(header.tobuf()) + compress(b"\n" * MEGABYTE) * megabytes
        path.write_bytes(member * count + compress(bytes(1024)))

    return make


def many_tar_members(path: Path) -> None:
    path.write_bytes(gzip.compress(tarfile.TarInfo("x.ann").tobuf() * (LIMITS.files + 1) + bytes(1024), 1))


def nested(path: Path) -> None:
    content = b""
    for name in ("d0.ann", "a.zip", "b.zip"):
        with zipfile.ZipFile(path, "w") as out:
            out.writestr(name, content)
        content = path.read_bytes()


FORMATS: dict[str, tuple[str, str, str, str]] = {
    "ann": ("", "T1\tAGE {1} {2}\t{3}\n", "", ""),
    "tsv": ("document\tlabel\tstart\tend\ttext\n", "{0}\tAGE\t{1}\t{2}\t{3}\n", "", ""),
    "pubtator": ("{0}|t|\n", "{0}\t{1}\t{2}\t{3}\tAGE\n", "", ""),
    "xml": ("<r><TAGS>\n", '<AGE start="{1}" end="{2}" text="{3}"/>\n', "", "</TAGS></r>"),
    "jsonl": (
        '{{"id": "{0}", "spans": [',
        '{{"start": {1}, "end": {2}, "label": "AGE", "text": "{3}"}}',
        ",",
        "]}",
    ),
}


# The benchmark's profile reads no UIMA, so these are tried only past the limit.
UIMA = {
    "xmi": (
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:c="http:///custom.ecore">\n',
        '<c:Span begin="{1}" end="{2}" label="AGE"/>\n',
        "",
        "</xmi:XMI>",
    ),
    "json": (
        '{{"%FEATURE_STRUCTURES": [',
        '{{"%TYPE": "custom.Span", "begin": {1}, "end": {2}, "label": "AGE"}}',
        ",",
        "]}",
    ),
}


def spans(suffix: str, total: int, shift: int = 0) -> Maker:
    head, line, separator, tail = (FORMATS | UIMA)[suffix]

    def files() -> Iterator[tuple[str, str]]:
        for number, name in enumerate(DOCUMENTS):
            starts = range(len(range(number, total, len(DOCUMENTS))))
            lines = (
                line.format(name, n + shift, n + 3 + shift, TEXT[n : n + 3].replace("\n", " "))
                for n in starts
            )
            yield f"{name}.{suffix}", head.format(name) + separator.join(lines) + tail

    return archive(files)


def overlapping(count: int, mention: str, offset: int = 0) -> Maker:
    lines = (f"T1\tAGE {n} {offset + len(TEXT) - n}\t{mention}\n" for n in range(count))
    return archive(lambda: [("d0.ann", "".join(lines))])


def entities(path: Path) -> None:
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    xml = f'<!DOCTYPE r [<!ENTITY e0 "ha">{levels}]><r><TAGS><AGE start="0" end="1" text="&e12;"/></TAGS></r>'
    archive(lambda: [("d0.xml", xml)])(path)


def far_cell(path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "document")
        sheet.write("XFD1048576", 1)


tokens = archive(
    lambda: (
        (f"{name}.conll", "Peña B-PATIENT\nvio O\na O\nAna B-PATIENT\n. O\n\n" * 70_000) for name in DOCUMENTS
    )
)


def tagged(line: str, count: int) -> Maker:
    """A file for each text, each with `count` such lines."""
    return archive(lambda: ((f"{name}.conll", line * count) for name in DOCUMENTS))


def one_file(method: int) -> Maker:
    return archive(lambda: [("d0.ann", b"\n" * (LIMITS.file_bytes + 1))], method)


def empty_files(count: int) -> Maker:
    return archive(lambda: ((f"d{number}.ann", "") for number in range(count)), zipfile.ZIP_STORED)


SCORED = "scored"
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
}
# The name, how to make the upload, and a pattern that its refusal must hold.
CASES: list[tuple[str, Maker, str]] = [
    ("upload: one byte over", sparse, "upload limit"),
    ("one file: zip that lies about its size", lying_zip(500, 1), "for one file"),
    ("one file: bzip2 in a zip", one_file(zipfile.ZIP_BZIP2), "for one file"),
    ("one file: LZMA in a zip", one_file(zipfile.ZIP_LZMA), "for one file"),
    *((f"one file: 4 GB in tar.{k}", tar_bomb(c, 4096, 1), "for one file") for k, c in COMPRESSORS.items()),
    # Newer versions of zipfile refuse these by themselves.
    ("unpacked: zip with overlapping members", lying_zip(100, 1000), "Unpacked|damaged"),
    *((f"unpacked: 10 GB in tar.{k}", tar_bomb(c, 100, 100), "Unpacked") for k, c in COMPRESSORS.items()),
    ("unpacked: 1,000 MB of blank lines", tar_bomb(gzip.compress, 100, 10), SCORED),
    ("files: 100,000", empty_files(LIMITS.files), SCORED),
    ("files: one over in a zip", empty_files(LIMITS.files + 1), "100,000 files"),
    ("files: one over in a tar", many_tar_members, "100,000 files"),
    (
        "files: a 200 MB directory",
        lambda path: zip_of_entries(path, b"", entry(0, 0), 4 * 10**6),
        "100,000 files",
    ),
    ("depth: three archives", nested, "depth limit"),
    ("workbook: one cell in the far corner", far_cell, "cells"),
    ("CoNLL: 1,750,000 tokens", tokens, SCORED),
    ("CoNLL: 125,000,000 tokens", tagged("a O\n", 25_000_000), "far more tokens"),
    (
        "CoNLL: 25,000,000 tokens for 1,000 sentences",
        archive(lambda: [("run.conll", "a O\n" * 25_000_000)]),
        "at least",
    ),
    ("spans: one over in .conll", tagged("a B-AGE\n", LIMITS.spans // len(DOCUMENTS) + 1), "spans"),
    ("XML entities", entities, "entities"),
    *((f"spans: one over in .{suffix}", spans(suffix, LIMITS.spans + 1), "spans") for suffix in FORMATS),
    *(
        (f"spans: one over in UIMA .{kind}", spans(kind, LIMITS.spans + 1), "5,000,000 spans")
        for kind in UIMA
    ),
    *((f"spans: 5,000,000 in .{suffix}", spans(suffix, LIMITS.spans), SCORED) for suffix in FORMATS),
    ("spans: 5,000,000 that count from 1", spans("ann", LIMITS.spans, shift=1), SCORED),
    ("overlap: 10,000 long spans, wrong mentions", overlapping(10_000, "Ana"), SCORED),
    ("overlap: 100,000 long spans, wrong mentions", overlapping(100_000, "Ana"), SCORED),
    ("overlap: 100,000 spans past 64 bits", overlapping(100_000, "Ana", 10**30), "far larger"),
]


def score(gold: Path, run: Path, measures: Iterable[str]) -> tuple[str, float, float]:
    """The outcome, the seconds of processor time and the peak of resident megabytes."""
    program = "from cli.main import main; main()"
    options = ["--profile", PROFILE, "--json", *(f"--measure={name}" for name in measures)]
    with subprocess.Popen(
        [sys.executable, "-c", program, "score", *options, gold, run],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    answer = json.loads(output or '{"errors": [{"message": "crashed"}]}')
    outcome = answer["errors"][0]["message"] if "errors" in answer else SCORED
    return outcome, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def make_apart(make: Maker, path: Path) -> None:
    """A child's peak memory starts at its parent's, so the parent must stay small."""
    if not (child := os.fork()):
        make(path)
        os._exit(0)
    os.waitpid(child, 0)


def main(words: list[str]) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        gold, run = Path(folder, "gold.zip"), Path(folder, "run")
        contents = {"txt": TEXT, "ann": "T1\tPATIENT 0 4\tPeña\n"}
        archive(lambda: ((f"{d}.{suffix}", c) for d in DOCUMENTS for suffix, c in contents.items()))(gold)
        sentences = Path(folder, "gold.conll")
        sentences.write_text("a B-AGE\na O\n\n" * 1000)
        for name, make, expected in CASES:
            if words and not any(word in name for word in words):
                continue
            make_apart(make, run)
            measures = load_profile(PROFILE).all_measures if name.startswith("overlap") else ["entity"]
            outcome, seconds, megabytes = score(sentences if "sentences" in name else gold, run, measures)
            holds = re.search(expected, outcome)
            failures += not holds
            verdict = f"FAILED: {outcome}" if not holds else SCORED if expected == SCORED else "refused"
            print(f"{name:46}{seconds:6.1f} s{megabytes:7,.0f} MB  {verdict}", flush=True)
            run.unlink()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
