"""Tables as tasks distribute them: no header, offsets in one cell, codes of documents, and attributes."""

import io
import json

import pytest
import xlsxwriter

from scoring.annotations import annotate
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.readers import Limits, read_gold, read_run
from scoring.spans import DetailedSpan, DocumentCode, Relation
from scoring.writers import write_annotations
from tests.objects import objects_by_document
from tests.run_files import stream

TEXTS = {"n1": "left and right knee pain", "n2": "No fever."}
PROFILE = 'labels = ["SYM"]\nattributes = ["Negation"]\n[codes]\n'
MENTIONS = PROFILE + '[table]\nrun = ["document", "label", "code", "text", "offsets"]'
CODING = PROFILE + '[table]\ngold = ["document", "code"]\nrun = ["document", "code"]'
ROWS = "n1\tSYM\tM25\tleft knee pain\t0 4;15 24\nn2\tSYM\tR50\tfever\t3 8\n"
SPANS = {
    "n1": [DetailedSpan(((0, 4), (15, 24)), "SYM", "M25", {})],
    "n2": [DetailedSpan(((3, 8),), "SYM", "R50", {})],
}
RANKED = {"n1": [DocumentCode("z9", "SYM"), DocumentCode("a1", "SYM")], "n2": [DocumentCode("r50", "SYM")]}


def read(content, profile=PROFILE, **options):
    return read_run(stream(content), parse_profile(profile), TEXTS, **options)


def found(content, profile=PROFILE):
    reading = read(content, profile)
    assert reading.warnings == ()
    return objects_by_document(reading.spans, parse_profile(profile))


def gold(content, profile=PROFILE):
    return read_gold(
        stream(content), parse_profile(profile), texts=stream({f"{n}.txt": t for n, t in TEXTS.items()})
    )


def workbook(rows):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return out.getvalue()


SAVED = {
    "as distributed": ROWS,
    "with hyphens": ROWS.replace("0 4;15 24", "0-4, 15-24").replace("3 8", "3-8"),
    "as Python's lists": ROWS.replace("0 4;15 24", "[(0, 4), (15, 24)]").replace("3 8", "[[3, 8]]"),
    "with commas": ROWS.replace("\t", ","),
    "with semicolons, unquoted": ROWS.replace("\t", ";"),
    "with semicolons, quoted": ROWS.replace("\t", ";").replace("0 4;15 24", '"0 4;15 24"'),
    "on Windows": ROWS.replace("\n", "\r\n").encode("utf-16"),
    "under a header in other words": "archivo\tclase\tcódigo\tmención\tposición\n" + ROWS,
    "under its own header": "offsets,code,label,file\n0 4;15 24,M25,SYM,n1.txt\n3 8,R50,SYM,n2.txt\n",
    "start and end too": "file,label,start,end,offsets,code\nn1,SYM,0,24,0 4;15 24,M25\nn2,SYM,3,8,,R50\n",
    "beside other files": {"run.tsv": ROWS, "notes.md": "a, b, c, d, e\n", "log.csv": "1,2,3,4,5\n"},
    "as .txt in a zip": {"out/run.txt": ROWS},
    "in a workbook": workbook(line.split("\t") for line in ROWS.splitlines()),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_in_the_profiles_columns_as_people_save_it(content):
    assert found(content, MENTIONS) == SPANS


def test_the_profiles_columns_go_before_a_likeness_to_another_format():
    profile = PROFILE + '[table]\nrun = ["document", "start", "end", "label", "", "text"]'
    assert found("n2\t3\t6\tSYM\t0.9\tfev\n", profile)["n2"] == [DetailedSpan(((3, 6),), "SYM", None, {})]


@pytest.mark.parametrize(
    ("content", "profile"),
    [
        ("n1\tz9\nn2\tr50\nn1\ta1\nn1\tz9\n", CODING),
        ("archivo,código\nn1,z9\nn1,a1\nn2,r50\n", CODING),
        ("n1\tz9\t0.1\nn1\ta1\t0.9\nn2\tr50\t0.5\n", CODING),
        ("file\tcode\nn1\tz9\nn1\ta1\nfile\tcode\nn2\tr50\n", PROFILE),
        ("document,label,start,end,code\nn1,SYM,,,z9\nn1,,NA,NA,a1\nn2,SYM,,,r50\n", PROFILE),
    ],
)
def test_rows_without_offsets_are_a_documents_codes_in_their_order(content, profile):
    assert found(content, profile) == RANKED
    assert objects_by_document(gold(content, profile).spans, parse_profile(profile)) == RANKED


def test_a_run_with_more_columns_than_the_profiles_is_told_so():
    (warning,) = read("n1\tSYM\tz9\nn1\tSYM\ta1\nn2\tSYM\tr50\n", CODING).warnings
    assert (warning.code, "“z9”" in warning.message) == ("unscored-annotations", True)


def test_codes_that_look_like_tags_are_codes():
    assert list(gold("n1\tM-81403\nn1\tM-80703\nn2\tE-11\n", CODING).texts) == ["n1", "n2"]


def test_a_table_of_codes_adds_to_the_spans_of_other_files():
    spans = {"n2.ann": "T1\tSYM 3 8\tfever\n", "copy.tsv": "file\tlabel\toffsets\nn2\tSYM\t3-8\n"}
    files = spans | {"a-coding.tsv": "file\tcode\nn1\tz9\nn2\tr50\nn1\ta1\n"}
    assert found(files) == RANKED | {"n2": [DetailedSpan(((3, 8),), "SYM", None, {}), *RANKED["n2"]]}
    assert (len(gold(files).spans.document_codes.code), gold(files).notices) == (3, ())
    with pytest.raises(Refused, match="is in both"):
        read(files | {"b-coding.tsv": "file\tcode\nn2\tz9\n"})


def test_a_table_without_a_header_may_be_named_as_a_text():
    files = {"first.tsv": "n1\tz9\nn1\ta1\n", "second.txt": "n2\tr50\n"}
    assert found(files, CODING) == RANKED
    assert objects_by_document(gold(files, CODING).spans, parse_profile(CODING)) == RANKED


def test_start_and_end_beside_offsets_may_be_those_of_the_first_fragment():
    content = "file\tlabel\tstart\tend\toffsets\tcode\nn1\tSYM\t0\t4\t0 4;15 24\tM25\n"
    assert found(content)["n1"] == SPANS["n1"]


def test_a_run_without_attributes_is_told_which_columns_were_not_read():
    (warning,) = read("file,label,offsets,negated\nn2,SYM,3-8,true\n").warnings
    assert (warning.code, "(negated)" in warning.message) == ("unscored-annotations", True)


def test_gold_names_a_table_that_it_does_not_read():
    files = {"n2.ann": "T1\tSYM 3 8\tfever\n", "n1.ann": "", "links.tsv": "file\thead\ttail\nn2\tT1\tT1\n"}
    assert "(links.tsv)" in gold(files).notices[0].message


def test_json_gold_of_codes_alone_carries_its_texts_and_a_lone_code_needs_no_list():
    content = (
        '{"id": "n1", "text": "Pain.", "codes": ["z9", "a1"]}\n{"id": "n2", "text": "Hot.", "codes": "r50"}'
    )
    corpus = read_gold(stream(content), parse_profile(PROFILE))
    assert objects_by_document(corpus.spans, parse_profile(PROFILE)) == RANKED


@pytest.mark.parametrize("format", ["brat", "i2b2", "jsonl", "tsv"])
def test_writing_keeps_the_rank_of_the_codes_of_spans_and_their_relations(format):
    profile = parse_profile(PROFILE + '[relations]\ntypes = ["WITH"]')
    spans = [(20, 24, "SYM", "b"), (0, 4, "SYM", "c"), (20, 24, "SYM", "a"), (9, 14, "SYM", None)]
    given = annotate({"n1": [*spans, Relation("WITH", spans[0], spans[3])]}, profile, list(TEXTS))
    write_annotations(given, profile, out := io.BytesIO(), format, TEXTS)
    again = read_run(out, profile, TEXTS).spans
    assert list(filter(None, again.code_order.code)) == ["b", "c", "a"]
    if format in ("brat", "jsonl"):
        assert objects_by_document(again, profile) == objects_by_document(given, profile)


def test_another_tracks_codes_beside_coded_spans_are_passed_over_aloud():
    coded = "T1\tSYM 3 8\tfever\n#1\tAnnotatorNotes T1\tR50\n"
    files = {"a-coding.tsv": "file\tcode\nn2\tr50\n", "n2.ann": coded, "n1.ann": ""}
    assert [warning.code for warning in read(files).warnings] == ["skipped-file"]
    assert (gold(files).warnings, gold(files).notices[0].code) == ((), "unscored-annotations")


def test_columns_give_attributes_and_the_others_are_named():
    content = (
        "id,file,label,start,end,negation,Severity,score\n1,n1,SYM,0,4,NA,mild,1\n2,n2,SYM,3,8,True,,1\n"
    )
    assert [spans[0].attributes for spans in found(content).values()] == [{}, {"NEGATION": "TRUE"}]
    (notice,) = gold(content).notices
    assert (notice.code, notice.count) == ("unscored-annotations", 1)
    assert "(Severity)" in notice.message


@pytest.mark.parametrize(
    ("content", "profile", "said"),
    [
        (ROWS, PROFILE, r"profile's \[table\]"),
        ("n1\tz9\n", PROFILE, r"profile's \[table\]"),
        ("n1\tz9\n", MENTIONS, "document, label, code, text, offsets"),
        (ROWS.replace("3 8", "3 8 9"), MENTIONS, "not a start and an end"),
        (ROWS.replace("3 8", "1,203-1,208"), MENTIONS, "not a start and an end"),
        ("file,code\nn1,z9,a1\n", PROFILE, "more cells"),
        ("file,code\nn1,z9\n", 'labels = ["A"]', "reads no codes"),
        ("file,code\nn1,z9\n", 'labels = ["A", "B"]\n[codes]', "no label"),
        ("n1;1,23457E+11\n", CODING, "spreadsheet"),
        ("file,label,start,end,code\nn1,SYM,0,4,1.234561e+15\n", PROFILE, "spreadsheet"),
        (workbook([["file", "code"], ["n1", 1234561000000100]]), PROFILE, "spreadsheet"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "workbook",
)
def test_a_table_that_cannot_be_read_says_why(content, profile, said):
    with pytest.raises(Refused, match=said):
        read(content, profile)


def test_a_run_whose_rows_were_all_passed_over_names_its_columns():
    (warning,) = read("file\tlabel\tstart\tend\tspan_from\nn1\t\t\t\t4\n").warnings
    assert (warning.code, "span_from" in warning.message) == ("no-spans", True)


def test_codes_count_against_the_limit_on_spans():
    with pytest.raises(Refused, match="limit of 2 spans"):
        read("n1\ta\nn1\tb\nn1\tc\nn1\td\n", CODING, limits=Limits(spans=2))


def test_a_written_table_keeps_fragments_attributes_and_ranked_codes():
    content = (
        "file,label,offsets,code,negation\nn1,SYM,0 4;15 24,M25,'NA\nn1,,,z9,\nn1,,,a1,\nn2,SYM,-3 8,,=yes\n"
    )
    profile, out = parse_profile(PROFILE), io.BytesIO()
    first = read(content).spans
    assert write_annotations(first, profile, out, "tsv", TEXTS) == ()
    again = objects_by_document(read(out.getvalue()).spans, profile)
    assert again == objects_by_document(first, profile)
    assert again["n1"] == [SPANS["n1"][0]._replace(attributes={"NEGATION": "NA"}), *RANKED["n1"]]


@pytest.mark.parametrize("field", ["offsets", "fragments"])
@pytest.mark.parametrize(
    ("start", "end", "offsets", "fragments", "warnings"),
    [
        (0, 24, "0 4;15 24", ((0, 4), (15, 24)), []),
        ("", "", "0 4;15 24", ((0, 4), (15, 24)), []),
        (5, 8, "0 4;15 24", ((5, 8),), ["conflicting-offsets"]),
        (5, 8, "", ((5, 8),), []),
    ],
)
def test_tables_and_json_agree_on_offsets_beside_start_and_end(
    field, start, end, offsets, fragments, warnings
):
    row = {"file": "n1", "label": "SYM", "start": start, "end": end, field: offsets, "code": "M25"}
    tables = (f"{each.join(row)}\n{each.join(map(str, row.values()))}\n" for each in "\t;")
    for reading in map(read, (*tables, json.dumps(row))):
        assert [warning.code for warning in reading.warnings] == warnings
        held = objects_by_document(reading.spans, parse_profile(PROFILE))
        assert held["n1"] == [DetailedSpan(fragments, "SYM", "M25", {})]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("file,label,start,end\nn2,SYM,3,8,R50\n", "columns without a name"),
        ("file,label,start,end,text\nn2,SYM,3,8,fever,R50\n", "columns without a name"),
        ("n2\t3\t8\tfever\tSYM\tR50\t0.9\n", "columns after the sixth"),
        ('{"file": "n2", "label": "SYM", "start": 3, "end": 8, "code": "R50", "kb_id": "C1"}', "1 (kb_id)"),
        ({"n2.ann": "T1\tSYM 3 8\tfever\n#1\tAnnotatorNotes T2\tR50\n"}, "Codes or notes: 1"),
    ],
)
def test_gold_names_what_stands_beside_a_span_unread(content, named):
    (notice,) = gold(content).notices
    assert (notice.code, notice.count, named in notice.message) == ("unscored-annotations", 1, True)


def test_a_run_is_told_of_pubtators_further_columns_unless_they_are_usual():
    line = "n2\t3\t8\tfever\tSYM"
    assert read(f"{line}\tR50\t0.9\n{line}\tR5|R6\tfe|ver\n", 'labels = ["SYM"]\n[codes]').warnings == ()
    (warning,) = read(f"{line}\tR50\tR51\n").warnings
    assert (warning.code, "“R51”" in warning.message) == ("unscored-annotations", True)
    for joint in ("", "\tR50", "\tR50\t"):
        with pytest.raises(Refused, match="several spans"):
            read(f"{line}{joint}n2\t0\t2\tNo\tSYM\n")


@pytest.mark.parametrize(
    ("field", "value", "warnings"),
    [
        ("start", 0, []),
        ("start", "", []),
        ("start", 15, ["conflicting-offsets"]),
        ("end", 24, []),
        ("end", 0, ["conflicting-offsets"]),
    ],
)
def test_a_start_or_an_end_alone_is_held_against_the_offsets(field, value, warnings):
    reading = read(f"file\tlabel\t{field}\toffsets\tcode\nn1\tSYM\t{value}\t0 4;15 24\tM25\n")
    assert [warning.code for warning in reading.warnings] == warnings
    assert objects_by_document(reading.spans, parse_profile(PROFILE))["n1"] == SPANS["n1"]
