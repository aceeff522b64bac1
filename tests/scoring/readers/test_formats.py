import csv
import io
import json
import re
import unicodedata

import pytest

from scoring.findings import Refused
from tests.run_files import BRAT, CLEAN, ROWS, TEXTS, XML, assert_clean, codes, read, refused, spans_of

HEADER = ("document", "label", "start", "end", "text")


def table(rows=ROWS, header=HEADER, **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **dialect).writerows([header, *rows])
    return out.getvalue()


def joined(rows=ROWS, separator="\t", header=HEADER):
    """A table from a program that quotes nothing."""
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows])


RECORDS = [{"document": name, "spans": [span._asdict() for span in spans]} for name, spans in CLEAN.items()]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAMPLES = {"brat": BRAT, "xml": XML, "csv": {"run.csv": table()}, "jsonl": {"run.jsonl": JSONL}}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n", "\n\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("files", SAMPLES.values(), ids=SAMPLES)
def test_any_encoding_and_line_ends(files, encoding, line_end):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    saved = {
        name: (mark + content.replace("\n", line_end)).encode(encoding, "replace")
        for name, content in files.items()
    }
    reading = read(saved)
    assert spans_of(reading) == CLEAN
    assert codes(reading) == (["encoding"] if encoding == "cp1252" and "run.jsonl" not in files else [])


MENTION_FIRST_HEADER = ("document", "label", "text", "start", "end")
MENTION_FIRST = [(name, label, text.replace("\n", " "), *offsets) for name, label, *offsets, text in ROWS]
TABLES = {
    "semicolons": table(delimiter=";"),
    "bars": table(delimiter="|"),
    "all quoted": table(delimiter="\t", quoting=csv.QUOTE_ALL),
    "stated separator": "sep=:\n" + table(delimiter=":"),
    "title and blank rows": "Run 1, final;;\n\n;;;\n" + table(delimiter=";") + ';;;;\n"";""\n',
    "pandas": table(
        [(n, d, t, float(s), float(e)) for n, (d, t, s, e, _) in enumerate(ROWS)], ("", *HEADER[:4])
    ),
    "R": table([(n, *row) for n, row in enumerate(ROWS, 1)], quoting=csv.QUOTE_NONNUMERIC),
    "scientific": table().replace(",10,", ",1e+01,"),
    "decomposed accents": unicodedata.normalize("NFD", table()),
    "text first": table([row[::-1] for row in ROWS], ("Span", "OFF1", "off0", " Type ", "Doc ID")),
    "paths": table([(f"C:\\texts\\{name}.txt", *rest) for name, *rest in ROWS]),
    "annotation files": table([(f"out/{name}.ann", *rest) for name, *rest in ROWS]),
    "unquoted tabs": joined(),
    "unquoted commas": joined(separator=","),
    "spaces after commas": joined([row[:4] for row in ROWS], ", ", HEADER[:4]),
    "two tables end to end": table(ROWS[:5]) + "\ufeff" + table(ROWS[5:]),
    "a document without spans": table([*ROWS, ("nota-4", "", "", "", "")]),
    "one without spans, from R": table([*ROWS, ("nota-4", "NA", "NA", "NA", "NA")]),
    "a background text without spans": table([*ROWS, ("other", "", "", "", "")]),
    "one without spans, and another column": table(
        [(*row, "ours") for row in [*ROWS, ("nota-4", "", "", "", "")]], (*HEADER, "team")
    ),
    "R, after rows were dropped": table([(3 * n, *row) for n, row in enumerate(ROWS, 1)]),
    "brat's identifiers first": table(
        [(f"T{n}", *row[1:], row[0]) for n, row in enumerate(ROWS)],
        ("mark", *HEADER[1:], "filename"),
        delimiter="\t",
    ),
    "unquoted commas before the offsets": joined(MENTION_FIRST, ",", MENTION_FIRST_HEADER),
    "documents interleaved": table(sorted(ROWS, key=lambda row: row[2])),
    "labels with categories": table([(d, "location-calle" if t == "CALLE" else t, *r) for d, t, *r in ROWS]),
}


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_tables(content):
    assert_clean(content)


def test_a_table_is_not_taken_for_brat_by_its_documents_names():
    texts = {name.replace("nota", "test"): text for name, text in TEXTS.items()}
    reading = read(table(delimiter="\t").replace("nota", "test"), texts, name="run.tsv")
    assert (list(spans_of(reading).values()), codes(reading)) == (list(CLEAN.values()), [])


@pytest.mark.parametrize(
    "content",
    [
        "document,label,score,start,end\nnota-1,CALLE,0,93,51,64\n",
        "document,label,text,start,end\nnota-1,CALLE,C/ Almíbar, 7,54,68\n",
    ],
)
def test_surplus_cells_never_become_offsets(content):
    error = refused(content)
    assert (error.code, error.line) == ("malformed", 2)
    assert "more cells than the header" in error.message


def test_a_background_mention_runs_on_without_its_text():
    rows = [*ROWS, ("other", "CALLE", 0, 18, "C/ Mayor\nbajo, 7 B")]
    assert_clean(joined(rows, ","), ["unknown-document"])


def test_null_stands_for_no_spans():
    rows = [*ROWS, ("nota-4", None, None, None, None)]
    assert_clean(json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows]))
    assert_clean(
        json.dumps([{"id": each["document"], "entities": each["spans"] or None} for each in RECORDS])
    )
    elsewhere = [{"id": each["document"], "labels": None, "found": each["spans"]} for each in RECORDS]
    assert refused(json.dumps(elsewhere)).code == "malformed"


@pytest.mark.parametrize("joint", ["", " ", "\\n"])
def test_brat_spans_without_line_breaks_are_not_lost(joint):
    error = refused(BRAT | {"nota-2.ann": BRAT["nota-2.ann"].replace("\n", joint)})
    assert (error.code, error.file, error.line) == ("malformed", "nota-2.ann", 1)


def test_a_table_saved_as_txt_is_read_beside_another():
    second = table(ROWS[6:], delimiter="\t").encode("utf-16")
    assert_clean({"part-1.csv": table(ROWS[:6]), "part-2.txt": second, "other.txt": "From start, to end."})


def test_a_formula_guard_is_removed_even_where_it_makes_up_the_length():
    assert codes(read(table([("note", "NUMERO_TELEFONO", 0, 8, "'+34 600")]), {"note": "+34 600 \n"})) == []


def test_stray_quotes_swallow_no_rows():
    text = 'El "Centro Sur" y "Norte"'
    rows = [
        ("a", "PAIS", start, end, text[start:end]) for start, end in [(3, 10), (4, 10), (11, 15), (18, 25)]
    ]
    reading = read(joined(rows), {"a": text})
    assert spans_of(reading)["a"] == [(start, end, label) for _, label, start, end, _ in rows]
    assert codes(reading) == []


JSON = {
    "array": json.dumps(RECORDS, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "doccano": "\n".join(json.dumps({"id": name, "text": "…", "label": s}) for name, s in CLEAN.items()),
    "a span a record": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS]),
    "upper case": JSONL.upper(),
    "offsets as floats and strings": re.sub(r'(\d+), "end": (\d+)', r'\1.0, "end": "\2"', JSONL),
    "a record repeated": JSONL + JSONL.splitlines()[0],
}


@pytest.mark.parametrize("content", JSON.values(), ids=JSON)
def test_json(content):
    assert_clean(content)


def test_json_names_missing_and_conflicting_records():
    assert codes(read(JSONL.split("\n", 1)[1])) == ["missing-document"]
    error = refused(JSONL + '{"document": "nota-1", "spans": []}')
    assert error.code == "duplicate-document"
    assert "lines 1 and 5" in error.message


XML_CHANGES = {
    "namespaces": lambda xml: xml.replace("<MEDDOCAN>", '<MEDDOCAN xmlns="urn:x">'),
    "lower-case elements": lambda xml: re.sub(r"</?[A-Z]+", lambda tag: tag[0].lower(), xml),
    "Latin-1": lambda xml: xml.replace("UTF-8", "ISO-8859-1").encode("latin-1", "xmlcharrefreplace"),
    "Mac Roman": lambda xml: xml.replace("UTF-8", "macintosh").encode("mac-roman", "replace"),
    "stale declaration": lambda xml: xml.replace("UTF-8", "ISO-8859-1"),
    "UTF-16": lambda xml: xml.encode("utf-16"),
    "blank first lines": lambda xml: f"\n\n{xml}",
    "comments": lambda xml: xml.replace("<TAGS>", "<TAGS><!-- none -->"),
    "unread DTD": lambda xml: xml.replace("<MEDDOCAN>", '<!DOCTYPE MEDDOCAN SYSTEM "x.dtd"><MEDDOCAN>'),
    "no TAGS where empty": lambda xml: re.sub(r"<TAGS>\s*</TAGS>|<TAGS/>", "", xml),
}


@pytest.mark.parametrize("change", XML_CHANGES.values(), ids=XML_CHANGES)
def test_xml(change):
    assert_clean({name: change(content) for name, content in XML.items()})


def test_xml_category_must_match():
    reading = read(XML | {"nota-4.xml": '<r><TAGS><NAME start="0" end="3" TYPE="PAIS"/></TAGS></r>'})
    assert spans_of(reading)["nota-4"] == [(0, 3, "NAME/PAIS")]
    assert "belongs under LOCATION" in reading.warnings[0].message


@pytest.mark.parametrize("rest", ["T2\tPAIS 0 4\tCall", "A Coruña", "#4", "R2 D2", "\n\nSur", "T4 norte"])
def test_a_mention_runs_on_even_where_it_looks_like_brat(rest):
    mention = f"Calle Mayor\n{rest}"
    content = f"T1\tCALLE 0 {len(mention)}\t{mention}\nT3\tPAIS 1 3\tal\n"
    reading = read({"a.ann": content}, {"a": f"{mention}."})
    assert spans_of(reading)["a"] == [(0, len(mention), "CALLE"), (1, 3, "PAIS")]
    assert codes(reading) == []


def test_a_mention_may_start_with_a_line_break():
    assert codes(read({"a.ann": "T1\tPAIS 2 7\t\nPerú\n"}, {"a": "En\nPerú"})) == []


def test_a_large_file_keeps_its_line_numbers():
    lines = [f"T{n}\tNOMBRE_SUJETO_ASISTENCIA {n} {n + 1}\tx\n" for n in range(60_000)]
    lines[30_000] = "# a comment\n"
    lines[-1] = "T0\tPAIS 5 2\n"
    reading = read({"a.ann": "".join(lines)}, {"a": "x" * 60_000})
    assert len(reading.spans.start) == 59_999
    assert [(warning.code, warning.line) for warning in reading.warnings] == [("bad-offsets", 60_000)]


TAG = '<r>\n<TAGS>\n<NAME start="1" {}/></TAGS></r>'
MALFORMED = {
    "brat title": ("nota-1.ann", "My run\nT1\tPAIS 0 3\tPac", 1, "not a brat annotation"),
    "brat without identifier": ("nota-1.ann", "T1\tPAIS 0 90\tPac\nPAIS 4 6\tie", 2, "not a brat annotation"),
    "brat fraction": ("nota-1.ann", "\nT1\tPAIS 0.5 3\tPac", 2, "“0.5”"),
    "brat half a piece": ("nota-1.ann", "T1\tPAIS 0 3;5\tPac", 1, "“3;5”"),
    "XML no end": ("nota-1.xml", TAG.format(""), 3, "lacks a start or an end"),
    "XML words": ("nota-1.xml", TAG.format('end="ten"').replace("\n", "\r"), 3, "“ten”"),
    "XML stray span": ("nota-1.xml", '<r><NAME start="1" end="2"/><TAGS/></r>', 1, "under <TAGS>"),
    "XML of another kind": ("nota-1.xml", "<collection/>", 1, "neither"),
    "XML entity": ("nota-1.xml", '<!-- x -->\n<!DOCTYPE r [<!ENTITY a "b">]><r>&a;</r>', 2, "entities"),
    "XML attributes": ("nota-1.xml", TAG.format(" ".join(f'a{n}=""' for n in range(200))), 3, "too many"),
    "XML empty": ("nota-1.xml", "", 1, "not well-formed"),
    "thousands": ("run.csv", 'document,label,start,end\nnota-1,PAIS,"1,000","1,004"', 2, "“1,000”"),
    "thousands with a point": ("run.csv", "document;label;start;end\nnota-1;PAIS;990;1.000", 2, "“1.000”"),
    "JSON title": ("run.jsonl", f"Run 1\n{JSONL}", 1, "not valid JSON"),
    "short row": ("run.csv", table(ROWS[:2]) + "nota-1,PAIS\n", 4, "2 of the header's 5"),
    "after a long cell": ("run.csv", table([ROWS[5], ("nota-1", "", 1, 2, "")]), 4, "no label"),
    "no header": ("run.csv", table(ROWS[1:], ROWS[0]), 1, "no header"),
    "no end column": ("run.csv", table(header=(*HEADER[:3], "length", "text")), 1, "no column for end"),
    "column twice": ("run.csv", table(header=(*HEADER[:4], "End")), 1, "two columns"),
    "JSON cut": ("run.jsonl", JSONL[:-9], 4, "not valid JSON"),
    "JSON array cut": ("run.json", json.dumps(RECORDS)[:-1], 1, "never closed"),
    "Python's repr": ("run.jsonl", str(RECORDS[0]), 1, "double quotes"),
    "JSON true": ("run.jsonl", JSONL.replace(": 10,", ": true,"), 1, "“True”"),
    "JSON no label": ("run.jsonl", JSONL.replace('"label"', '"tag"'), 1, "lacks"),
    "JSON deep": ("run.jsonl", '{"id": "a", "spans": ' + "[" * 10**5, 1, "too deep"),
}


@pytest.mark.parametrize(("name", "content", "line", "cause"), MALFORMED.values(), ids=MALFORMED)
def test_malformed_files_name_file_line_and_cause(name, content, line, cause):
    error = refused({name: content})
    assert (error.code, error.file, error.line) == ("malformed", name, line)
    assert cause in error.message


@pytest.mark.parametrize("header", [("d", "l", "from", "to", "t"), ("note", *HEADER[1:])])
def test_a_table_with_a_bad_header_is_not_passed_over_for_a_good_one(header):
    error = refused({"a.csv": table(ROWS[:6]), "b.csv": table(ROWS[6:], header)})
    assert (error.code, error.file) == ("malformed", "b.csv")


def test_one_pass_reports_everything():
    with pytest.raises(Refused) as caught:
        read({"nota-1.ann": "x\ny\n", "nota-2.xml": "<r>", "nota-3.ann": "T1\tPIAS 3 1\n"})
    assert [(error.code, error.count) for error in caught.value.errors] == [("malformed", 3)]
    found = {warning.code: warning.count for warning in caught.value.warnings}
    assert found == {"missing-document": 1, "unknown-label": 1, "bad-offsets": 1}


LOOKALIKES = {
    "indented lists, like tokens": json.dumps(
        [{"id": n, "label": s * 9} for n, s in CLEAN.items()], indent=1
    ),
    "bars in JSON, like PubTator": JSONL.replace('{"document', '{"model": "a|t|b", "document'),
    "a table that ends in tags, like CoNLL": joined(
        [(*row[:4], "B-X") for row in ROWS], header=(*HEADER[:4], "tag")
    ),
}


@pytest.mark.parametrize("content", LOOKALIKES.values(), ids=LOOKALIKES)
def test_a_file_is_not_taken_for_a_format_that_it_resembles(content):
    assert spans_of(read(content)) == CLEAN


def test_a_brat_file_with_two_suffixes_is_never_read_as_empty():
    files = {name.replace("nota-1", "nota-1.xml"): content for name, content in BRAT.items()}
    assert codes(read(files)) == ["missing-document", "unknown-document"]
