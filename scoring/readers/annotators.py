"""Read several annotators' work on the same texts, from their folders or from one tool's export."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

from ..annotations import select
from ..findings import Finding, Refused, phrase, refusal
from ..spans import Annotations
from .archives import Member, Source, Unpacker
from .collector import Collector, Malformed
from .corpus.texts import Texts, read_texts, texts_in
from .coverage import report_coverage, report_links, report_unopened_archives
from .formats import format_of, holds_spans, is_tags
from .formats.json_records import records
from .limits import DEFAULT_LIMITS, Budget, Limits
from .members import annotation_files, read_members
from .names import BRAT, TABLE, TEXT, XML, Names, classify, composed, document_in
from .report import Report, clean, listing, sentences
from .text import decode_lines

if TYPE_CHECKING:
    from ..profile import Profile

MOST_ANNOTATORS = 100
# annotation/DOCUMENT/USER.xmi, or the same inside USER.zip.
INCEPTION_FILE = re.compile(r"(?:^|/)annotation/([^/]+)/([^/]+)\.\w+(?:/[^/]+)?$")
INCEPTION_PROJECT = re.compile(r"(?:^|/)exportedproject\d*\.json$")
INCEPTION_USERS = ("INITIAL_CAS", "CURATION_USER")
NAMES_ANNOTATORS = re.compile(rb'"(?:completed_by|annotator|_annotator_id)"\s*:')
ARCHIVE_SUFFIX = re.compile(r"\.(zip|tgz|tar(\.\w+)?)$", re.I)
# With these faults, annotators who agree would seem to differ.
MISPLACED = ("offset-drift", "bad-offsets")

Files = dict[str, list[Member]]


@dataclass(frozen=True)
class Annotated:
    """Texts with each annotator's work, both sorted by name. A work's `documents` are its annotator's."""

    texts: dict[str, str]
    work: dict[str, Annotations]
    warnings: tuple[Finding, ...] = ()


def read_annotators(
    source: Source,
    profile: Profile,
    *,
    texts: Source | None = None,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Annotated:
    """Read each annotator's work. `texts` are for annotations that come without theirs. Raises `Refused`."""
    unpacker, report = Unpacker(Budget(limits), lambda stem, kind: True), Report()
    members = unpacker.open(source, name)
    report_unopened_archives(unpacker.unopened, report)
    report_links(members, report)
    files, shared = _by_annotator(members)
    _require_several(list(files), report)
    given = {} if texts is None else read_texts(texts, limits=limits)
    found = _one_copy_of_each(given, shared, files, unpacker.budget)
    warnings, work = list(report.close()), {}
    for annotator, own in files.items():
        try:
            work[annotator], faults = _read_work(own, found, profile, unpacker.budget)
        except Refused as refused:
            raise Refused(_about(annotator, refused.errors)) from None
        warnings += _about(annotator, faults)
    copies = Counter(document for each in work.values() for document in each.documents)
    _require_shared_document(work, copies)
    if unread := sorted(found.keys() - copies.keys()):
        message = phrase(
            "No annotator has a file or record for these texts, so they are left out: {names}.",
            names=listing(unread),
        )
        warnings.append(Finding("missing-document", message, count=len(unread)))
    return Annotated({document: found[document] for document in sorted(copies)}, work, tuple(warnings))


def _by_annotator(members: Sequence[Member]) -> tuple[Files, list[Member]]:
    """Each annotator's files, and the files that belong to nobody."""
    if (files := _of_inception(members)) is not None:
        return files, []
    annotating = [
        member
        for member, format in annotation_files(members)
        if member.kind in (BRAT, XML, TABLE) or (format and holds_spans(member))
    ]
    if files := _by_record(annotating):
        return files, [member for member in members if member.kind == TEXT]
    if not annotating:
        return {}, []
    # Annotators are told apart at the first level of the paths at which their annotation files part.
    paths = [member.path.split("/") for member in annotating]
    root = commonprefix([path[:-1] for path in paths])  # noqa: RUF071
    owners = {
        path[len(root)]: ARCHIVE_SUFFIX.sub("", path[len(root)]) if path[len(root) + 1 :] else member.stem
        for path, member in zip(paths, annotating, strict=True)
        if path[len(root) + 1 :] or member.kind not in (BRAT, XML)
    }
    grouped: defaultdict[str, list[Member]] = defaultdict(list)
    shared: list[Member] = []
    for member in members:
        path = member.path.split("/")
        owner = owners.get(path[len(root)]) if path[: len(root)] == root and path[len(root) :] else None
        (shared if owner is None else grouped[clean(composed(owner), 100)]).append(member)
    if loose := [member.path for member in shared if member.kind == BRAT]:
        message = phrase("These files are in no annotator's folder: {names}.", names=listing(loose))
        raise refusal("one-annotator", sentences(message, _layout()))
    return dict(sorted(grouped.items())), shared


def _of_inception(members: Sequence[Member]) -> Files | None:
    """Each user's files in a project that INCEpTION exported, or None for anything else."""
    found = [(member, match) for member in members if (match := INCEPTION_FILE.search(member.path))]
    found = [(member, match) for member, match in found if format_of(member) == "uima"]
    is_project = any(INCEPTION_PROJECT.search(member.path) for member in members)
    if is_project and not found:
        message = phrase(
            "This INCEpTION project holds no annotations that can be read. "
            "Export it again, with UIMA CAS XMI as the secondary format."
        )
        raise refusal("no-documents", message)
    # Annotators' own folders may lie in one that is called “annotation”, but have no document's suffix.
    if not is_project and not (found and all(classify(match[1])[1] == TEXT for _, match in found)):
        return None
    files = defaultdict(list)
    for member, match in found:
        if match[2] not in INCEPTION_USERS:
            files[clean(match[2], 100)].append(replace(member, stem=document_in(match[1])))
    return dict(sorted(files.items()))


def _by_record(members: Sequence[Member]) -> Files:
    """JSON files cut into one for each annotator, where one file's records name several."""
    files, is_mixed = defaultdict(list), False
    for member in members:
        if not (NAMES_ANNOTATORS.search(member.data) and format_of(member) == "jsonl"):
            continue
        written: defaultdict[str, list[str]] = defaultdict(list)
        reached: dict[str, int] = {}
        for line, record in records(decode_lines(member.data)):
            if isinstance(record, Malformed):
                raise refusal(record.code, record.message, clean(member.path), line)
            for annotator, own in _annotators_of(record):
                # Each record stays on its line, for the findings.
                written[annotator].append("\n" * (line - reached.get(annotator, 1)) + json.dumps(own))
                reached[annotator] = line
        is_mixed |= len(written) > 1
        for annotator, lines in written.items():
            files[annotator].append(Member(member.path, member.stem, TABLE, "".join(lines).encode()))
    cut = {member.path for own in files.values() for member in own}
    if is_mixed and (others := [member.path for member in members if member.path not in cut]):
        message = phrase(
            "Some files name an annotator in each record, and these do not: {names}.", names=listing(others)
        )
        raise refusal("malformed", sentences(message, _layout()))
    return dict(sorted(files.items())) if is_mixed else {}


def _annotators_of(record: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """The record as each of its annotators alone would have exported it. Skipped tasks are nobody's."""

    def named(user: Any) -> str:
        user = user.get("email") or user.get("id") if isinstance(user, dict) else user
        return f"annotator-{user}" if isinstance(user, int) else clean(str(user or "unnamed"), 100)

    if not isinstance(record, dict):
        return
    if not isinstance(listed := record.get("annotations"), list) or "annotator" in record:
        yield named(record.get("annotator", record.get("_annotator_id"))), record
        return
    for each in listed:
        if isinstance(each, dict) and not each.get("was_cancelled"):
            yield named(each.get("completed_by")), record | {"annotations": [each]}


def _layout() -> str:
    return phrase(
        "Give a folder or an archive with a folder for each annotator, an INCEpTION project's export, "
        "or a Label Studio export with several annotations of a task."
    )


def _require_several(annotators: list[str], report: Report) -> None:
    if len(annotators) > MOST_ANNOTATORS:
        message = phrase(
            "This seems to hold more than {limit} annotators: {names}.",
            limit=MOST_ANNOTATORS,
            names=listing(annotators),
        )
        raise refusal("limit-exceeded", sentences(message, _layout()))
    if len(annotators) < 2:
        message = phrase("This holds the work of one annotator at most, and it takes two.")
        raise Refused([Finding("one-annotator", sentences(message, _layout())), *report.close()])


def _require_shared_document(work: dict[str, Annotations], copies: Counter[str]) -> None:
    if max(copies.values(), default=0) < 2:
        held = [f"{annotator}: {name}" for annotator, each in work.items() for name in each.documents[:1]]
        message = phrase(
            "No document has two annotators. A document must have the same name for each of them. "
            "Their first documents are {names}.",
            names=listing(held),
        )
        raise refusal("no-shared-document", message)


def _one_copy_of_each(
    given: dict[str, str], shared: list[Member], files: Files, budget: Budget
) -> dict[str, str]:
    """All texts by document. Copies that differ are refused."""
    report = Report()
    found: dict[str, tuple[str, str]] = {name: (text, phrase("the texts")) for name, text in given.items()}
    plain = set(given)
    for owner, members in [("", shared), *files.items()]:
        formats = [format for member, format in annotation_files(members) if member.kind != TEXT]
        # Tags hold the tokens of a text, and are laid over the text itself where that is there.
        is_tagged = bool(owner) and all(map(is_tags, formats)) and all(it.kind != TEXT for it in members)
        own = Texts(report) if is_tagged and plain else texts_in(members, budget, report)
        plain |= set() if is_tagged else own.found.keys()
        for name, (text, path) in own.found.items():
            place = path if owner in path else f"{path} ({owner})"
            first, first_place = found.setdefault(name, (text, place))
            if first != text:
                _report_difference(report, name, (first, first_place), (text, place))
    report.close()
    if not found:
        message = phrase(
            "No texts were found. Put a .txt file for each document beside the annotations, "
            "or give the texts apart (--texts)."
        )
        raise refusal("no-documents", message)
    return {name: found[name][0] for name in sorted(found)}


def _report_difference(report: Report, name: str, first: tuple[str, str], second: tuple[str, str]) -> None:
    offset = len(commonprefix([first[0], second[0]]))  # noqa: RUF071
    line = first[0].count("\n", 0, offset) + 1
    message = phrase(
        "The copies of {document} differ from line {line}, at offset {offset}: {first} has {first_text}, "
        "and {second} has {second_text}. Offsets into different texts cannot be compared, "
        "so give every annotator the same text.",
        document=clean(name),
        line=line,
        offset=offset,
        first=clean(first[1]),
        first_text=repr(first[0][offset : offset + 20]),
        second=clean(second[1]),
        second_text=repr(second[0][offset : offset + 20]),
    )
    report.note("duplicate-document", message, second[1], line)


def _read_work(
    members: list[Member], texts: dict[str, str], profile: Profile, budget: Budget
) -> tuple[Annotations, tuple[Finding, ...]]:
    report = Report()
    collector = Collector(profile, texts, Names(texts), budget, report, is_gold=True)
    report_coverage(collector, members, read_members(members, collector), expects_all=False)
    spans = collector.finish(tuple(texts))
    warnings = report.close()
    if misplaced := [warning for warning in warnings if warning.code in MISPLACED]:
        raise Refused(misplaced)
    lost = collector.left_out.findings("dropped-annotations", phrase("These annotations are not read:"))
    return select(spans, sorted({*collector.covered, *collector.listed})), (*warnings, *lost)


def _about(annotator: str, findings: Iterable[Finding]) -> list[Finding]:
    return [
        replace(each, message=phrase("{annotator}: {message}", annotator=annotator, message=each.message))
        for each in findings
    ]
