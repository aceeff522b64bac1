"""CoNLL: a token a line with its tag in the last column, and a blank line after each sentence."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from ...findings import Example, phrase
from ..archives import Member
from ..cells import looks_like_table
from ..collector import Collector, Malformed
from ..mentions import skip_blanks
from ..names import TEXT, composed, decomposed, document_in
from ..report import EXAMPLES, clean, excerpt
from ..text import decode_lines
from .tags import DOCSTART, UNTYPED, Tokens, is_comment, parse_tag, parse_tokens, spans_of_tags

# The names that the sentences or sections of CoNLL gold get, by which a run is known to align by position.
TOKENIZED = re.compile(r"(sentence|section)-[0-9]{5,}")
# How BERT, SentencePiece and byte-level tokenizers mark their pieces.
PIECE_MARK = re.compile(r"^(##|▁|Ġ)")
JSON_FIELD = re.compile(r'[{,]\s*+"\w++": *+["0-9[{]')


def recognizes(file: Member) -> bool:
    return _has_token_lines(file) and not looks_like_table(file.head) and not JSON_FIELD.search(file.head)


def _has_token_lines(file: Member) -> bool:
    lines = file.head.split("\n")[: -1 if file.is_longer_than_head else None][:60]
    rows = [words for line in lines if (words := line.split()) and not is_comment(line)]
    tags = [tag for words in rows if len(words) > 1 and (tag := parse_tag(words[-1]))]
    if 4 * len(tags) >= 3 * len(rows) > 0 or 2 * len(tags) > len(rows) >= 3:
        # A short text may well end its lines in “group O”.
        return file.kind != TEXT or len(tags) > 2 or any(label not in ("", UNTYPED) for _, label in tags)
    # The tokens that teams download have no tags, and on the site no file name.
    plain = [words for words in rows if len(words) == 1 and not re.search(r"[,;|].*[,;|]", words[0])]
    is_token_list = len(plain) >= 0.9 * len(rows) > 2 and "\0" not in file.head
    return file.path.lower().endswith(".conll") or (is_token_list and file.alone and file.kind != TEXT)


def span_pattern(file: Member) -> bytes:
    return rb"[ \t][BSU]-\S++\r?\n"


def _documents(tokens: Tokens) -> Iterator[tuple[str, int, int]]:
    """The name of each document, and the range of its tokens."""
    kind, starts = ("section", tokens.sections) if tokens.sections else ("sentence", tokens.sentences)
    ranges = list(pairwise(sorted({0, *starts, len(tokens.words)})))
    width = max(5, len(str(len(ranges))))
    return ((f"{kind}-{number:0{width}}", *range_) for number, range_ in enumerate(ranges, 1))


def texts(file: Member) -> Iterator[tuple[str, str]]:
    tokens = parse_tokens(decode_lines(file.data))
    return ((name, " ".join(tokens.words[first:last])) for name, first, last in _documents(tokens))


def without_tags(file: Member) -> str:
    """The tokens of a gold file, as teams get them."""
    tokens = parse_tokens(decode_lines(file.data))
    sections = {0, *tokens.sections} if tokens.sections else set()
    return "".join(
        (f"{DOCSTART}\n\n" if first in sections else "") + "\n".join(tokens.words[first:last]) + "\n\n"
        for first, last in pairwise(sorted({0, *tokens.sentences, len(tokens.words)}))
    )


def tokenized_documents(texts: Mapping[str, str]) -> list[str]:
    return sorted(filter(TOKENIZED.fullmatch, texts))


def read(file: Member, collector: Collector) -> None:
    names = (
        collector.names.find(name)
        for name in (file.stem, document_in(file.stem), file.stem.rpartition(".")[0])
    )
    named = next((name for name in names if name in collector.texts), None)
    documents = [named] if named else tokenized_documents(collector.texts)
    if collector.settled and (not documents or not collector.settled.isdisjoint(documents)):
        message = phrase(
            "These tags are not read, since other files give the spans as offsets. Send one or the other."
        )
        collector.report.note("skipped-file", message, file.path)
        return
    if not documents:
        collector.add_unknown(file.stem, None)
        collector.hint = phrase("Send a CoNLL file for each text, named after it, such as note-1.conll.")
        return
    with file.content(collector.report) as content:
        tokens = parse_tokens(content)
    for line, written in tokens.untagged:
        message = phrase(
            "The line “{line}” is not a token and then a tag. "
            "End it with O, B-LABEL or I-LABEL, after a tab.",
            line=excerpt(written),
        )
        collector.malformed(message, line)
    if named:
        _align_by_search(tokens, named, collector)
    else:
        _align_by_position(tokens, documents, collector)


def _spans(tokens: Tokens, breaks: Sequence[int], collector: Collector) -> Iterator[tuple[int, int, str]]:
    """Bare B and I tags mean the profile's label, where it has only one."""
    profile = collector.index.profile
    only = profile.label_name(profile.labels[0]) if len(profile.labels) == 1 else UNTYPED
    for first, last, label in spans_of_tags(tokens.tags, set(breaks)):
        yield first, last, only if label == UNTYPED else label


def _align_by_position(tokens: Tokens, documents: Sequence[str], collector: Collector) -> None:
    split = [collector.texts[name].split(" ") for name in documents]
    released = [word for words in split for word in words]
    firsts = [0, *accumulate(map(len, split))]
    differing = []
    if tokens.words != released:
        pairs = enumerate(zip(tokens.words, released, strict=False))
        differing = [
            at for at, (ours, theirs) in pairs if ours != theirs and composed(ours) != composed(theirs)
        ]
    if len(tokens.words) != len(released):
        raise _misaligned(
            tokens, released, differing[0] if differing else min(len(tokens.words), len(released))
        )
    if differing:
        message = phrase(
            "The token “{token}” is “{found}” in the released file. Tags are scored by their position: "
            "check that no token was dropped, added or moved.",
            token=excerpt(tokens.words[differing[0]]),
            found=excerpt(released[differing[0]]),
        )
        examples = (
            Example(
                clean(collector.file),
                tokens.lines[at],
                documents[bisect_right(firsts, at) - 1],
                mention=excerpt(tokens.words[at]),
                found=excerpt(released[at]),
            )
            for at in differing[:EXAMPLES]
        )
        collector.report.add("text-mismatch", message, examples, len(differing))
    collector.checks.count_tokens(len(released), len(differing))
    for name in documents:
        collector.open_part(name)
    # Where each document is a sentence, the run's own blank lines add nothing.
    breaks = firsts if documents[0].startswith("sentence") else firsts + tokens.sentences
    letters = [0, *accumulate(map(len, released))]
    for first, last, label in _spans(tokens, breaks, collector):
        number = bisect_right(firsts, first) - 1
        start = letters[first] - letters[firsts[number]] + first - firsts[number]
        mention = " ".join(released[first:last])
        collector.add_row(
            documents[number], (tokens.lines[first], label, start, start + len(mention), mention)
        )


def _misaligned(tokens: Tokens, released: Sequence[str], at: int) -> Malformed:
    nothing = phrase("the end of the file")
    message = phrase(
        "This file has {count:,} tokens, and the released file {expected:,}. They first differ here, where "
        "{token} stands for {found}. Give each released token one line, without splitting or dropping any.",
        count=len(tokens.words),
        expected=len(released),
        token=f"“{excerpt(tokens.words[at])}”" if at < len(tokens.words) else nothing,
        found=f"“{excerpt(released[at])}”" if at < len(released) else nothing,
    )
    return Malformed(
        message,
        tokens.lines[at] if at < len(tokens.lines) else max(tokens.lines, default=0) + 1,
        "misaligned",
    )


def _find(word: str, text: str, position: int) -> tuple[int, int] | None:
    """A token's offsets: where the last one ended if it is there, else at its next whole occurrence."""
    if word.isspace():
        return position, position + text.startswith(word, position)
    start = skip_blanks(text, position)
    if text.startswith(word, start):
        return start, start + len(word)
    bare = PIECE_MARK.sub("", word)
    for spelling in (bare, composed(bare), decomposed(bare)):
        if text.startswith(spelling, start):
            return start, start + len(spelling)
    while (start := text.find(word, start + 1)) > 0:
        if not (word[0].isalnum() and text[start - 1].isalnum()):
            return start, start + len(word)
    return None


def _align_by_search(tokens: Tokens, document: str, collector: Collector) -> None:
    text, position = collector.texts[document], 0
    offsets, jumps = [], []
    for word, line in zip(tokens.words, tokens.lines, strict=True):
        found = _find(word, text, position)
        if not found or any(map(str.isalnum, text[position : found[0]])):
            jumps.append((line, excerpt(word), excerpt(text[position : position + 30].strip())))
        if not found:
            message = phrase(
                "From the token “{token}” on, the tokens are not in the text of {document}, which goes on "
                "“{found}”. Write each token as the text has it, in order.",
                token=jumps[0][1],
                document=clean(document),
                found=jumps[0][2],
            )
            raise Malformed(message, jumps[0][0], "misaligned")
        offsets.append(found)
        position = found[1]
    if jumps:
        message = phrase(
            "The token “{token}” was found only after passing over “{found}”. "
            "Give every word of the text a line, so that no token is taken for a later one.",
            token=jumps[0][1],
            found=jumps[0][2],
        )
        examples = (
            Example(clean(collector.file), line, clean(document), mention=word, found=passed)
            for line, word, passed in jumps
        )
        collector.report.add("text-mismatch", message, examples, len(jumps))
    collector.checks.count_tokens(len(offsets), len(jumps))
    collector.open_part(document)
    for first, last, label in _spans(tokens, tokens.sentences, collector):
        collector.add_row(document, (tokens.lines[first], label, offsets[first][0], offsets[last - 1][1], ""))
