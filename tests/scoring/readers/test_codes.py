import io

import pytest

from scoring.readers import read_gold
from scoring.writers import write_annotations
from tests.other_formats import CODED, EXPECTED, coded_spans, pubtator
from tests.run_files import BRAT, PROFILE, TEXTS, codes, read, refused, stream

TEXT = {"a": "Ana, Gil"}
FIRST, SECOND = ("a", 0, 3, "PAIS"), ("a", 5, 8, "PAIS")
SPANS = "T1\tPAIS 0 3\tAna\nT2\tPAIS 5 8\tGil\n"
TABLE = "document,label,start,end,code\n"
TWO_CODES = pubtator().replace("\n\n", "\nnota-1\t10\t24\t\tNOMBRE_SUJETO_ASISTENCIA\t-1|<x>\n\n", 1)
FILES = {
    "notes": ("a.ann", SPANS + "#1\tAnnotatorNotes T1\t8140/3\n", "8140/3"),
    "a note first": ("a.ann", "#1\tAnnotatorNotes T1\t8140/3 \n" + SPANS, "8140/3"),
    "tabs": ("a.ann", SPANS + "#0\tAnnotatorNotes\tT1\t8140/3\n#1\tAnnotatorNotes T2\tNA", "8140/3"),
    "one identifier twice": ("a.ann", "T1\tPAIS 0 3\n#1\tAnnotatorNotes T1\tX\nT1\tPAIS 5 8\n", "X"),
    "normalization": ("a.ann", SPANS + "N1\tReference T1 MESH:D1\tsome name\n", "MESH:D1"),
    "XML": ("a.xml", '<r><TAGS><PAIS start="0" end="3" CODE="X"/><PAIS start="5" end="8"/></TAGS></r>', "X"),
    "table": ("run.csv", TABLE + "a,PAIS,0,3,250.0\na,PAIS,5,8,NA\n", "250.0"),
    "pandas": ("run.csv", TABLE + "a,PAIS,0,3,419099009.0\na,PAIS,5,8,\n", "419099009"),
    "an unquoted comma": (
        "run.csv",
        "document,label,start,end,text,code\na,PAIS,0,3,Ana,X\na,PAIS,5,8,Gil",
        "X",
    ),
    "JSON": (
        "run.jsonl",
        '{"id": "a", "spans": [{"start": 0, "end": 3, "label": "PAIS", "code": 7}, [5, 8, "PAIS"]]}',
        "7",
    ),
    "spaCy": (
        "a.json",
        '{"ents": [{"start": 0, "end": 3, "label": "PAIS", "kb_id": "Q1"}, [5, 8, "PAIS"]]}',
        "Q1",
    ),
}


@pytest.mark.parametrize(("name", "content", "code"), FILES.values(), ids=FILES)
def test_codes_are_read_only_with_a_codes_table(name, content, code):
    reading = read({name: content}, TEXT, CODED, needs_codes=True)
    assert (coded_spans(reading), reading.warnings, reading.suspect) == (
        {FIRST: (code,), SECOND: ()},
        (),
        None,
    )
    gold = read_gold(stream({name: content, "a.txt": TEXT["a"]}), PROFILE)
    assert (gold.spans.codes, gold.warnings) == (None, ())
    assert [(notice.code, notice.file, notice.count) for notice in gold.notices] == [
        ("unscored-annotations", name, 1)
    ]


def test_a_separator_in_a_mention_never_becomes_the_code():
    reading = read("document,label,start,end,text,code\na,PAIS,0,8,Ana, Gil,X\n", TEXT, CODED)
    assert coded_spans(reading) == {("a", 0, 8, "PAIS"): ("X",)}


def test_two_codes_are_no_repeat_but_two_spellings_are():
    reading = read(TABLE + "a,PAIS,0,3,X\na,PAIS,0,3,Y\n", TEXT, CODED)
    assert (coded_spans(reading), reading.warnings) == ({FIRST: ("X", "Y")}, ())
    assert codes(read(TABLE + "a,PAIS,0,3,X+Y\na,PAIS,0,3,MESH:y|x\n", TEXT, CODED)) == ["duplicate-span"]


def test_files_that_differ_only_in_codes_are_two_runs():
    files = {"1.csv": TABLE + "a,PAIS,0,3,X", "2.csv": TABLE + "a,PAIS,0,3,Y"}
    assert refused(files, TEXT, profile=CODED).code == "duplicate-document"


@pytest.mark.parametrize("run", [BRAT, TABLE + "nota-1,PAIS,0,3,-1"])
def test_a_run_without_codes_is_suspect_where_they_count(run):
    assert read(run, profile=CODED).suspect is None
    assert "no code" in read(run, profile=CODED, needs_codes=True).suspect.message


def test_brat_relations_and_attributes_are_a_notice():
    others = "R1\tNear Arg1:T1 Arg2:T2\nE1\tMove:T1 To:T2\nA1\tScore T1 5 6\n*\tAlias T1 T2\n# run 1 2\n"
    gold = read_gold(stream({"a.ann": SPANS + others, "a.txt": TEXT["a"]}), CODED)
    assert (gold.warnings, gold.notices[0].count, gold.notices[0].line) == ((), 4, 3)


@pytest.mark.parametrize("format", ["brat", "i2b2", "tsv", "jsonl"])
def test_writing_keeps_codes(format):
    run, out = read(TWO_CODES, profile=CODED), io.BytesIO()
    assert len(coded_spans(run)) == len(EXPECTED)
    assert write_annotations(run.spans, CODED, out, format, TEXTS) == ()
    again = read(out.getvalue(), profile=CODED)
    assert (coded_spans(again), again.warnings) == (coded_spans(run), ())
