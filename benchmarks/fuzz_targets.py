"""The sample files that fuzzing starts from, and the readers that it gives each mutation to."""

import io
import json
import tarfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from scoring.findings import Finding, Refused
from scoring.profile import load_profile, parse_profile
from scoring.readers import list_runs, read_gold, read_run, read_sentences, read_texts, unpack
from scoring.readers.preview import preview_columns

DATA = Path(__file__).resolve().parents[1] / "tests" / "data"
PLAIN = load_profile("meddocan")
CODED = parse_profile(
    'name = "coded"\nextends = "meddocan"\nattributes = ["Negation", "Certainty"]\n[codes]\n'
    '[relations]\ntypes = ["Near", "Same"]\nsymmetric = ["Same"]\n'
    '[uima]\ntype = "webanno.custom.PHI"\nfeature = "kind"\n'
)
IN_COLUMNS = parse_profile(
    'extends = "meddocan"\nattributes = ["Negation"]\n[codes]\n[conll]\ntags = { NAME = 3, DATE = 4 }\n'
    '[table]\nrun = ["document", "label", "code", "text", "offsets", "Negation"]\n'
)
TEXTS = read_texts(DATA / "inputs" / "gold.zip")
TOKENS = read_texts(DATA / "formats" / "run.conll")


def _zipped(files: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def _sample(name: str) -> bytes:
    return (DATA / "inputs" / "runs" / name).read_bytes()


BRAT, XML = (dict(unpack(io.BytesIO(_sample(name)))) for name in ("clean.zip", "xml.zip"))
FUZZ_SAMPLES = {
    "nota-1.ann": BRAT["nota-1.ann"] + b"T8\tPAIS 1 3;6 8\tac te\n#1\tAnnotatorNotes T1\tx\nN1\tR T2 a:b\n",
    "nota-1.xml": XML["nota-1.xml"],
    **{name: _sample(name) for name in ("run.tsv", "spreadsheet.csv", "run.jsonl", "run.tar.gz")},
    **{path.name: path.read_bytes() for path in sorted((DATA / "formats").iterdir())},
    "fenced.jsonl": (DATA / "tool-outputs" / "code-fence.jsonl").read_bytes(),
    "headless.tsv": b"nota-1\tPAIS\tq1\tac te\t1 3;6 8\tyes\nnota-2\tPAIS\tq2\t\t\t\n",
    "nota-2.conll": b"ID\tTOKEN\tA\tB\n# a = b\n1\ta\tB-PAIS\tO\n2\te\tO\tB-FECHAS\n3\ta\tO\t_\n",
    "tokens.jsonl": b'{"tokens": ["Ana", "vive"], "ner_tags": ["B-PAIS", "O"]}\n',
    "sentences.tsv": b"document\tsentences\nnota-1\t5\nnota-2\t4\n",
    "run.zip": (DATA / "inputs" / "gold.zip").read_bytes(),
    "run.tar": tarfile.TarInfo("é" * 60 + "/nota-4.ann").tobuf() + bytes(1024),
    "lzma.zip": _zipped(BRAT, zipfile.ZIP_LZMA),
    "bzip2.zip": _zipped(BRAT, zipfile.ZIP_BZIP2),
}


def read_anything(name: str, data: bytes) -> str | None:
    """Give the bytes to every reader, and check that its findings can be stored. Returns the run's error."""
    packed = _zipped({name: data, "nota-2.txt": TEXTS["nota-2"].encode()})
    readers: list[Callable[[], Sequence[Finding]]] = [
        lambda: read_run(io.BytesIO(data), CODED, TEXTS | TOKENS, name=name).warnings,
        lambda: read_run(io.BytesIO(packed), PLAIN, TEXTS).warnings,
        lambda: read_gold(io.BytesIO(packed), PLAIN).notices,
        lambda: read_gold(io.BytesIO(data), CODED, name=name, scored="annotated").warnings,
        lambda: read_run(io.BytesIO(data), IN_COLUMNS, TEXTS | TOKENS, name=name).warnings,
        lambda: preview_columns(io.BytesIO(data)) and [],
        lambda: list_runs(io.BytesIO(packed), CODED, TEXTS) and [],
        lambda: read_sentences(io.BytesIO(data)) and [],
    ]
    errors = []
    for reader in readers:
        try:
            findings, error = reader() or [], None
        except Refused as refusal:
            findings, error = refusal.errors + refusal.warnings, refusal.errors[0].code
        errors.append(error)
        stored = json.dumps([finding.as_json() for finding in findings], ensure_ascii=False).encode()
        assert len(stored) < 50_000
        assert b"\\u0000" not in stored.replace(b"\\\\", b"")
    return errors[0]
