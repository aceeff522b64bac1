import pytest

from scoring.readers import list_runs
from scoring.run_files import packed_run_name
from tests.run_files import BRAT, CLEAN, INPUTS, PROFILE, TEXTS, XML, read, spans_of, stream, zipped

TSV = (INPUTS / "runs" / "run.tsv").read_text("utf-8")
OTHER_TSV = TSV.replace("CALLE", "PAIS")
OTHER = {name: content.replace("CALLE", "PAIS") for name, content in BRAT.items()}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


# The upload, and its runs with their names. The first is the clean one.
SEVERAL = {
    "tables": (
        {"x/a.tsv": TSV, "x/b.tsv": OTHER_TSV, "x/c.tsv": TSV, "README": "hi"},
        {"x/a.tsv": "a", "x/b.tsv": "b", "x/c.tsv": "c"},
    ),
    "tables as .txt": ({"a.txt": TSV, "b.txt": OTHER_TSV}, {"a.txt": "a", "b.txt": "b"}),
    "folders": (under("a/brat", BRAT) | under("a/xml", XML) | under("b", OTHER), {"a/": "a", "b/": "b"}),
    "inner archives": ({"a.zip": zipped(BRAT), "b.zip": zipped(OTHER)}, {"a.zip/": "a", "b.zip/": "b"}),
    "files beside a folder": (
        under("x", BRAT) | under("x/old", OTHER),
        {"x/*.ann": "x ann", "x/old/": "old"},
    ),
    "files beside a table": (BRAT | {"b.tsv": OTHER_TSV}, {"*.ann": "ann", "b.tsv": "b"}),
    "one with a fault": ({"a.tsv": TSV, "b.tsv": OTHER_TSV + "rubbish,\tx"}, {"a.tsv": "a", "b.tsv": "b"}),
    "a table with no rows": (
        {"a.tsv": TSV, "b.tsv": OTHER_TSV, "c.tsv": TSV.splitlines()[0]},
        {"a.tsv": "a", "b.tsv": "b"},
    ),
}


@pytest.mark.parametrize(("files", "names"), SEVERAL.values(), ids=SEVERAL)
def test_several_runs_are_listed_and_read_one_by_one(files, names):
    parts = list_runs(stream(files), PROFILE, TEXTS)
    assert {part: packed_run_name(part) for part in parts} == names
    reading = read(files, packed_run=parts[0])
    assert (spans_of(reading), reading.warnings) == (CLEAN, ())


@pytest.mark.parametrize(
    "upload",
    [
        BRAT,
        BRAT | {"run.tsv": TSV},
        BRAT | {"NOTA-1.ann": ""},
        b"PK\3\4 cut",
        {"a.jsonl": '{"id": "nota-1", "spans": []}\n{"id": "nota-1", "spans": [[0, 1, "PAIS"]]}'},
    ],
)
def test_one_run_is_not_listed(upload):
    assert list_runs(stream(upload), PROFILE, TEXTS) == []


def test_only_the_tracks_folder_is_listed():
    files = {"one/a.tsv": TSV, "one/b.tsv": OTHER_TSV, "two/a.tsv": OTHER_TSV}
    assert list_runs(stream(files), PROFILE, TEXTS, folder="one") == ["one/a.tsv", "one/b.tsv"]
    assert list_runs(stream(files), PROFILE, TEXTS, folder="two") == []
