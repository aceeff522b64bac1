"""Fingerprints of the documents in a file or a gold: a worker makes them once, and anyone compares them."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from django.conf import settings
from django.core.cache import cache
from numpy.typing import NDArray

from core.files import DamagedFile, open_stored, remove_unused
from core.models import StoredFile
from scoring.findings import Refused
from scoring.readers.annotators import Annotated
from scoring.readers.formats.conll import tokenized_documents
from scoring.readers.report import clean
from scoring.readers.survey import Mark, Surveyed, marks_of, survey
from scoring.spans import Annotations

from ..models import DownloadRecord, Fingerprints, GoldVersion
from ..models.tasks import profile_from
from .gold import load_gold

Hashes = NDArray[np.uint64]
NONE: Hashes = np.array([], dtype=np.uint64)
# It reads every span and code, whatever its label.
OPEN_PROFILE = 'labels = ["?"]\n[codes]\n'
NAMED_MEMBERS = 20
# Of a mention, as much as goes into a fingerprint.
MENTION_LENGTH = 100


class Unread(Exception):
    """The work needs a file that no worker has read yet, and a request must not read it."""


@dataclass(frozen=True)
class Source:
    """A stored file, or a gold version, that has fingerprints or can get them."""

    file: str
    name: str
    version: GoldVersion | None = field(default=None, compare=False)
    key: str = ""


def file_source(sha256: str, name: str) -> Source:
    return Source(sha256, name, key=f"file:{sha256}")


def gold_source(version: GoldVersion, name: str) -> Source:
    return Source(version.gold_id, name, version, f"gold:{version.fingerprint}")


def annotators_source(annotations: str, texts: str | None) -> Source:
    """Annotators' files, which count as gold. `note_annotators` gives them their fingerprints."""
    return Source(annotations, "", key=f"annotators:{annotations}:{texts or ''}")


class Prints(NamedTuple):
    """Sorted hashes. A text's hash stands for its document."""

    texts: Hashes = NONE
    annotated: Hashes = NONE
    # Of a document's name with one of its annotations.
    places: Hashes = NONE
    # For gold, the document of each place.
    owners: Hashes = NONE
    # Of whole files: a download's members, or those that hold the answers in a scorer's gold.
    members: Hashes = NONE


class Found(NamedTuple):
    """The gold's documents that were found: with annotations, and at all."""

    annotated: Hashes = NONE
    texts: Hashes = NONE
    # The files of a scorer's gold that were found whole.
    copies: Hashes = NONE


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _text_digest(text: str) -> bytes:
    """A text's hash, which is the same however its white space, tokens and accents were saved."""
    return _digest(normalize("NFC", "".join(text.split()).lstrip("\ufeff")))


def _place_digest(name: str, mark: Mark, text: str = "") -> bytes:
    """The hash of an annotation's place. With `text` it covers a span's mention, or the text's length."""
    if isinstance(mark, str):
        return _digest(f"{name} {mark} {len(text)}".lower())
    start, end = mark
    return _digest(f"{name.lower()} {start} {end} {text[start : min(end, start + MENTION_LENGTH)]}")


def _array(digests: Iterable[bytes]) -> Hashes:
    return np.frombuffer(b"".join(digests), dtype="<u8")


def _distinct(digests: Iterable[bytes]) -> Hashes:
    return np.setdiff1d(_array(digests), _array([_text_digest("")]))


def _gold_prints(texts: Mapping[str, str], annotations: Iterable[Annotations]) -> Prints:
    digests = {name: _text_digest(text) for name, text in texts.items()}
    places, owners = [], []
    for name, marks in (item for each in annotations for item in marks_of(each).items()):
        places += [_place_digest(name, mark, text) for mark in marks for text in ("", texts[name])]
        owners += [digests[name]] * 2 * len(marks)
    place = _array(places)
    order = place.argsort()
    return Prints(_distinct(digests.values()), _distinct(owners), place[order], _array(owners)[order])


def _version_prints(version: GoldVersion) -> Prints:
    gold = load_gold(version)
    return _gold_prints(gold.released_texts, [gold.corpus.spans])


def _nearest(path: str, texts: Sequence[tuple[str, str]]) -> tuple[str, str]:
    """Of the paths and texts under one name, the one that an annotation file most likely means."""
    return max(texts, key=lambda it: len(commonprefix([it[0], path])), default=("", ""))  # noqa: RUF071


def _file_prints(files: Iterable[Surveyed]) -> tuple[Prints, list[str]]:
    """A file's fingerprints, and the paths of its members that could not be searched."""
    texts: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    annotating, unopened, members = [], [], []
    for file in files:
        members += [file.digest[:8]] * bool(file.digest)
        if sentences := tokenized_documents(file.texts):
            # A file of tokens may be one document, and the names that its sentences get tell nothing.
            file.texts[""] = " ".join(file.texts[name] for name in sentences)
            file.marks = {name: [] for name in [*file.marks, *[""] * bool(file.marks)]}
        for name, text in file.texts.items():
            texts[name].append((file.path, text))
        annotating += [file] * bool(file.marks)
        unopened += [file.path] * (not file.is_understood)
    annotated = []
    places: list[bytes] = []
    for file in annotating:
        for name, marks in file.marks.items():
            path, text = _nearest(file.path, texts[name])
            annotated.append(_text_digest(text))
            # Training documents may have the test's names. Beside their own text, the mention must agree too.
            is_beside = path.rpartition("/")[0] == file.path.rpartition("/")[0]
            places += (_place_digest(name, mark, text if is_beside else "") for mark in marks)
    every_text = (_text_digest(text) for of_name in texts.values() for _path, text in of_name)
    return Prints(
        _distinct(every_text), _distinct(annotated), _distinct(places), members=_distinct(members)
    ), unopened


def _read(source: Source) -> tuple[Prints, list[str]]:
    if source.version is None:
        return _file_prints(_survey(source.file, source.name))
    version = source.version
    if version.is_read and not version.scorer_id:
        return _version_prints(version), []
    texts = list(_survey(version.texts_id, version.texts_name or "texts")) if version.texts_id else []
    prints = _unread_gold_prints(list(_survey(version.gold_id, version.gold_name or "gold")), texts)
    if version.is_read:
        return _version_prints(version)._replace(members=prints.members), []
    return prints, []


def _unread_gold_prints(gold: list[Surveyed], texts: list[Surveyed]) -> Prints:
    """The fingerprints of a gold that we do not read. Each file with answers stands for a document."""
    handed_out = {file.digest for file in texts}
    has_marks = any(file.marks for file in gold)

    def is_a_text(file: Surveyed) -> bool:
        return file.is_understood and not file.marks and (file.digest in handed_out or has_marks)

    files = [file for file in gold if file.digest]
    secret = [file for file in files if not is_a_text(file)] or files
    marked = [(file, name, mark) for file in secret for name, marks in file.marks.items() for mark in marks]
    place = _array(_place_digest(name, mark) for _file, name, mark in marked)
    owners, order = _array(file.digest[:8] for file, *_mark in marked), place.argsort()
    members = _distinct(file.digest[:8] for file in secret)
    return Prints(_file_prints(texts)[0].texts, members, place[order], owners[order], members)


def _survey(sha256: str, name: str) -> Iterator[Surveyed]:
    # The site's own archive of texts joins the gold's and the background's.
    limits = replace(settings.LIMITS, files=4 * settings.LIMITS.files, depth=settings.LIMITS.depth + 2)
    with open_stored(sha256) as stream:
        yield from survey(stream, name, profile_from(OPEN_PROFILE), limits)


def surveyed_names(version: GoldVersion) -> set[str]:
    """The documents' names that a search finds in a version's files, even if they are refused. Slow."""
    names: set[str] = set()
    stored = [(version.gold_id, version.gold_name), (version.texts_id, version.texts_name)]
    for sha256, name in [*stored, (version.background_id, "")]:
        for file in _survey(sha256, name or "texts") if sha256 else ():
            names.update(file.texts, file.marks)
    return names


def take_fingerprints(source: Source) -> None:
    """Read a source and store its fingerprints. Slow: for workers and commands."""
    try:
        (prints, unopened), has_failed = _read(source), False
    except (DamagedFile, MemoryError, Refused):
        prints, unopened, has_failed = Prints(), [source.name], True
    _keep(source, prints, [path.removeprefix(f"{source.name}/") for path in unopened], has_failed)


def note_built_file(sha256: str, version: GoldVersion, *, with_texts: bool, with_annotations: bool) -> None:
    """Give a file that was built from a gold that gold's fingerprints, so that nobody need read it."""
    gold = Search(may_read=True).prints([gold_source(version, "")])
    prints = Prints(gold.texts if with_texts else NONE, gold.annotated if with_annotations else NONE)
    _keep(file_source(sha256, ""), prints, [])


def note_annotators(source: Source, annotated: Annotated) -> None:
    _keep(source, _gold_prints(annotated.texts, annotated.work.values()), [])


def _keep(source: Source, prints: Prints, unopened: list[str], has_failed: bool = False) -> None:
    packed = io.BytesIO()
    np.savez(packed, *prints)
    row = Fingerprints(
        source.key,
        source.file,
        packed.getvalue(),
        [clean(path) for path in unopened[:NAMED_MEMBERS]],
        len(unopened),
        has_failed,
    )
    Fingerprints.objects.bulk_create([row], ignore_conflicts=True)


def forget_deleted_files() -> None:
    """Delete the fingerprints of deleted files, but for those that tell what a team has downloaded."""
    taken = DownloadRecord.objects.filter(team__isnull=False).values("sha256")
    Fingerprints.objects.exclude(file__in=StoredFile.objects.values("pk")).exclude(file__in=taken).delete()


def remove_files(hashes: Iterable[str]) -> None:
    """Delete those of the files that nothing uses, with their fingerprints. Call it outside a transaction."""
    remove_unused(hashes)
    forget_deleted_files()


def _positions(wanted: Hashes, among: Hashes) -> NDArray[np.intp]:
    """Where the wanted hashes stand in a sorted array, for those that do."""
    at = np.searchsorted(among, wanted)
    inside = at < len(among)
    return np.compress(among[at[inside]] == wanted[inside], at[inside])


class Search:
    """Compares fingerprints. A source that has none is read if it `may_read`, and else raises `Unread`."""

    def __init__(self, *, may_read: bool, announce: Callable[[str], None] = lambda name: None) -> None:
        self.may_read, self.announce = may_read, announce
        self._rows: dict[str, Fingerprints] = {}
        self._prints: dict[str, Prints] = {}

    def rows(self, sources: Sequence[Source]) -> list[Fingerprints]:
        """The sources' stored fingerprints, without their arrays."""
        rows = Fingerprints.objects.defer("arrays")
        if wanted := [source.key for source in sources if source.key not in self._rows]:
            self._rows |= rows.in_bulk(wanted)
        for source in sources:
            if source.key not in self._rows:
                if not self.may_read:
                    raise Unread
                self.announce(source.name)
                take_fingerprints(source)
                self._rows[source.key] = rows.get(pk=source.key)
        return [self._rows[source.key] for source in sources]

    def _key(self, sources: Sequence[Source]) -> str:
        keys = sorted({row.key for row in self.rows(sources) if not row.has_failed})
        return hashlib.sha256(" ".join(keys).encode()).hexdigest()

    def prints(self, sources: Sequence[Source]) -> Prints:
        """The fingerprints of one file, or of several golds together."""
        if (key := self._key(sources)) not in self._prints:
            each = list(self._load(sources))
            if len(each) == 1:
                self._prints[key] = each[0]
            else:
                texts, annotated, places, owners, members = map(
                    np.concatenate, zip(Prints(), *each, strict=True)
                )
                order = places.argsort(kind="stable")
                self._prints[key] = Prints(
                    np.sort(texts), np.sort(annotated), places[order], owners[order], np.sort(members)
                )
        return self._prints[key]

    @staticmethod
    def _load(sources: Sequence[Source]) -> Iterator[Prints]:
        rows = Fingerprints.objects.filter(pk__in=[source.key for source in sources])
        for arrays in rows.values_list("arrays", flat=True):
            yield Prints(*np.load(io.BytesIO(arrays)).values())

    def find(self, given: Sequence[Source], secret: Sequence[Source]) -> Found:
        """Which documents of the `secret` golds are in what is `given`: a file, or other golds."""

        def compare() -> Found:
            theirs, ours = self.prints(given), self.prints(secret)
            annotated = ours.annotated[_positions(theirs.annotated, ours.annotated)]
            # Golds have their texts, and two of them may well number their documents alike.
            if given[0].version is None:
                annotated = np.append(annotated, ours.owners[_positions(theirs.places, ours.places)])
            copies = np.unique(ours.members[_positions(theirs.members, ours.members)])
            annotated = np.append(annotated, np.intersect1d(copies, ours.annotated))
            texts = np.unique(ours.texts[_positions(theirs.texts, ours.texts)])
            return Found(np.unique(annotated) if len(annotated) else copies, texts, copies)

        if not given or not secret:
            return Found()
        found = cache.get_or_set(
            f"found:{self._key(given)}:{self._key(secret)}", lambda: tuple(compare()), None
        )
        assert found is not None
        return Found(*found)
