"""PubTator, BioC, UIMA CAS and workbooks, as gold and as runs."""

import json
import sys
from datetime import date

import pytest

from scoring.annotations import spans_by_document
from scoring.findings import Refused
from scoring.profile import load_profile, parse_profile
from scoring.readers import Limits, list_runs, read_gold, read_sentences, read_texts
from scoring.writers import EXAMPLE_DOCUMENT, EXAMPLE_TEXT, example_runs
from tests.other_formats import (
    CODED,
    EXPECTED,
    FLAT,
    HEADER,
    ROWS,
    bioc_documents,
    bioc_json,
    bioc_xml,
    cas,
    coded_spans,
    ods,
    pubtator,
    xlsx,
)
from tests.run_files import (
    BRAT,
    CLEAN,
    PROFILE,
    TEXTS,
    assert_clean,
    codes,
    read,
    refused,
    spans_of,
    stream,
    zipped,
)

XMI = {f"{number}.xmi": cas(name).to_xmi(pretty_print=True) for number, name in enumerate(TEXTS)}
CAS_JSON = {f"{number}.json": cas(name).to_json() for number, name in enumerate(TEXTS)}
TYPE_SYSTEM = {"TypeSystem.xml": cas("nota-1").typesystem.to_xml()}


def older_json(content):
    structures = json.loads(content)["%FEATURE_STRUCTURES"]
    view, shared = {}, {}
    for each in structures:
        name = each["%TYPE"].rpartition(".")[2]
        features = {key: value for key, value in each.items() if key[0] not in "%@"}
        if name == "Sofa" or each["%ID"] % 2:
            shared[each["%ID"]] = {"_type": name, **features}
        if name != "Sofa":
            view.setdefault(name, []).append(each["%ID"] if each["%ID"] % 2 else features)
    return json.dumps({"_views": {"_InitialView": view}, "_referenced_fss": shared})


WITH_TEXTS = {
    "PubTator": (pubtator(), FLAT),
    "PubTator from Windows": (pubtator().replace("\n", "\r\n").encode("utf-8-sig"), FLAT),
    "PubTator as .txt": ({"corpus.txt": pubtator(), "README.txt": "hello"}, FLAT),
    "BioC XML": (bioc_xml(), FLAT),
    "BioC XML in a zip": ({"corpus.BioC.xml": bioc_xml().encode("utf-16")}, FLAT),
    "BioC with a misplaced abstract": (bioc_xml().replace("<offset>10<", "<offset>15<"), FLAT),
    "BioC JSON": (bioc_json(), FLAT),
    "BioC documents on lines": ("\n".join(map(json.dumps, bioc_documents())), FLAT),
    "PubTator's web service": (json.dumps({"PubTator3": list(bioc_documents())}), FLAT),
    "XMI": (XMI | TYPE_SYSTEM, TEXTS),
    "XMI, a zip each": ({f"{k}.zip": zipped({"admin.xmi": v} | TYPE_SYSTEM) for k, v in XMI.items()}, TEXTS),
    "XMI named by its file": (
        {f"{n}.txt.xmi": cas(n).to_xmi().replace("documentTitle", "x") for n in TEXTS},
        TEXTS,
    ),
    "CAS JSON": (CAS_JSON, TEXTS),
    "older CAS JSON": ({name: older_json(content) for name, content in CAS_JSON.items()}, TEXTS),
}


@pytest.mark.parametrize(("content", "texts"), WITH_TEXTS.values(), ids=WITH_TEXTS)
def test_formats_that_carry_their_texts(content, texts):
    gold, run = read_gold(stream(content), CODED), read(content, texts, CODED)
    assert gold.texts == read_texts(stream(content)) == texts
    assert coded_spans(gold) == coded_spans(run) == EXPECTED
    assert gold.warnings == gold.notices == run.warnings == ()
    assert refused(content, texts, profile=CODED, limits=Limits(spans=14)).code == "limit-exceeded"


def test_pubtator_spans_without_their_texts():
    lines = [line for line in pubtator().splitlines() if "\t" in line]
    assert_clean("\n".join(lines))


def test_relations_and_unread_codes_are_a_notice():
    gold = read_gold(stream(pubtator() + "nota-4\tCID\tD1\tD2\nnota-4\tBind\t672\t675\tNovel\n"), PROFILE)
    (notice,) = gold.notices
    assert (notice.code, notice.count, gold.warnings) == ("unscored-annotations", 17, ())
    assert "[codes]" in notice.message
    assert "Relations or events: 2" in notice.message


def bioc(annotation, passage="<offset>0</offset><text>renal and hepatic failure</text>"):
    return (
        f"<collection><document><id>a</id><passage>{passage}\n{annotation}</passage></document></collection>"
    )


def test_the_parts_of_a_composite_mention_are_no_spans():
    annotation = (
        '<annotation><infon key="type">PAIS</infon><infon key="CompositeRole">{}</infon>{}</annotation>'
    )
    whole = annotation.format("CompositeMention", '<location offset="0" length="25"/>')
    part = annotation.format(
        "IndividualMention", '<location offset="0" length="5"/><location offset="18" length="7"/>'
    )
    gold = read_gold(stream(bioc(whole + part)), PROFILE)
    assert (spans_of(gold), gold.warnings) == ({"a": [(0, 25, "PAIS")]}, ())
    other = read_gold(stream(bioc(part.replace("Individual", "x"))), PROFILE)
    assert other.spans.fragments.tolist() == [((0, 5), (18, 25))]


def test_bioc_sentences_have_their_own_offsets():
    sentences = "".join(f"<sentence><offset>{at}</offset><text>Uno.</text></sentence>" for at in (2, 8))
    assert read_texts(stream(bioc("", f"<offset>0</offset>{sentences}"))) == {"a": "  Uno.  Uno."}


SPAN = '<annotation><infon key="type">PAIS</infon><location offset="0" length="5"/></annotation>'
MALFORMED = {
    "PubTator offsets": ("a|t|x\na\t0\tten\tx\tPAIS\n", 2, "“ten”"),
    "PubTator with spaces": ("a|t|x\n\na 0 1 x PAIS\n", 3, "with tabs"),
    "PubTator without a label": ("a|t|x\na\t0\t1\tx\n", 2, "with tabs"),
    "BioC without a type": (bioc(SPAN.replace('"type"', '"kind"')), 2, "“type”"),
    "BioC offsets": (bioc(SPAN.replace('"5"', '"five"')), 2, "“five”"),
    "BioC cut": (bioc(SPAN)[:-9], 2, "well-formed"),
    "BioC without an id": (bioc(SPAN).replace("<id>a</id>", ""), 1, "no id"),
    "BioC far apart": (bioc(SPAN, f"<offset>{10**12}</offset><text>x</text>"), 1, "far apart"),
    "BioC entities": ('<!DOCTYPE c [<!ENTITY a "b">]>' + bioc(SPAN), 1, "entities"),
    "BioC JSON cut": (bioc_json()[:200], 15, "not valid JSON"),
    "XMI offsets": (XMI["0.xmi"].replace('begin="10"', 'begin="x"'), 5, "“x”"),
    "CAS JSON": ('{"%FEATURE_STRUCTURES": [7]}', 1, "UIMA CAS"),
}


@pytest.mark.parametrize(("content", "line", "cause"), MALFORMED.values(), ids=MALFORMED)
def test_malformed_files_name_file_line_and_cause(content, line, cause):
    with pytest.raises(Refused) as caught:
        read_gold(stream({"corpus": content}), CODED)
    error = caught.value.errors[0]
    assert (error.code, error.file, error.line) == ("malformed", "corpus", line)
    assert cause in error.message


def test_a_uima_span_without_its_feature_is_left_out_aloud():
    reading = read(XMI | {"0.xmi": XMI["0.xmi"].replace('kind="CALLE"', "")}, profile=CODED)
    assert len(coded_spans(reading)) == len(EXPECTED) - 1
    assert [(warning.code, warning.file, warning.line) for warning in reading.warnings] == [
        ("unlabelled-span", "0.xmi", 6)
    ]


def test_uima_needs_the_right_layer_in_the_profile():
    assert "[uima]" in refused(XMI).message
    other = parse_profile(CODED.source.replace("custom.PHI", "custom.Other"))
    with pytest.raises(Refused, match=r"no span.*webanno\.custom\.PHI"):
        read_gold(stream(XMI), other)


def test_a_uima_run_on_another_copy_of_the_text_shows_its_drift():
    texts = {name: text.replace("\n", "\r\n") for name, text in TEXTS.items()}
    assert read(XMI, texts, CODED).warnings[0].cause == "crlf"


TABLE = [HEADER, *ROWS]
WORKBOOKS = {
    "xlsx": xlsx({"Sheet": TABLE}),
    "ods": ods(TABLE),
    "in a zip": {"out/run.xlsx": xlsx({"Sheet": TABLE})},
    "titles, margins and other sheets": xlsx(
        {"Notes": [["Our run"]], "Empty": [], "Run": [["Run 1"], [], *([None, *row] for row in TABLE)]}
    ),
    "a sheet for each half": xlsx({"a": TABLE[:7], "b": [HEADER, *TABLE[7:]]}),
    "mentions that became dates and numbers": xlsx(
        {"Sheet": [[{"03/02/2019": date(2019, 2, 3), "2018": 2018}.get(c, c) for c in row] for row in TABLE]}
    ),
}


@pytest.mark.parametrize("content", WORKBOOKS.values(), ids=WORKBOOKS)
def test_workbooks_are_tables(content):
    run = read(content, profile=CODED)
    gold = read_gold(stream(content), CODED, texts=stream({f"{k}.txt": v for k, v in TEXTS.items()}))
    assert coded_spans(run) == coded_spans(gold) == EXPECTED
    assert run.warnings == gold.warnings == ()


@pytest.mark.parametrize(
    ("row", "cause"),
    [(("nota-1", "PAIS", "ten", 12), "“ten”"), (("nota-1", "PAIS", 0, 3, "", date(8140, 3, 1)), "date")],
)
def test_a_workbooks_findings_give_the_row(row, cause):
    error = refused(xlsx({"Sheet": [[], *TABLE, row]}), profile=CODED, name="run.xlsx")
    assert (error.code, error.file, error.line) == ("malformed", "run.xlsx", 18)
    assert cause in error.message


def test_a_sheet_may_be_a_track_or_a_run():
    book = xlsx({"subtask1": TABLE, "subtask2": TABLE[:3]})
    assert_clean(book, folder="subtask1", name="all.xlsx")
    assert list_runs(stream(book), PROFILE, TEXTS, name="all.xlsx") == [
        "all.xlsx/subtask1",
        "all.xlsx/subtask2",
    ]
    assert_clean(book, packed_run="all.xlsx/subtask1", name="all.xlsx")


def test_sentence_counts_in_a_workbook():
    assert read_sentences(stream(xlsx({"Sheet": [("document", "sentences"), ("a", 2)]}))) == {"a": 2}


def far_corner():
    from openpyxl import load_workbook

    book, out = load_workbook(stream(xlsx({"Sheet": TABLE}))), stream(b"")
    book.active["XFD20000"] = 1
    book.save(out)
    return out.getvalue()


REPEATED = (
    '<table:table-row table:number-rows-repeated="{}"><table:table-cell office:value-type="string" '
    'table:number-columns-repeated="{}"><text:p>{}</text:p></table:table-cell></table:table-row>'
)
LARGE = {
    "a far cell": far_corner(),
    "a far ods cell": ods(TABLE, REPEATED.format(1, 50, "x")),
    "a repeated string": ods([], REPEATED.format(1000, 5, "x" * 3000)),
    "a shared string": xlsx({"Sheet": [["x" * 30_000] * 10] * 10}),
}


@pytest.mark.parametrize("content", LARGE.values(), ids=LARGE)
def test_a_small_workbook_cannot_fill_the_memory(content):
    assert refused(content, limits=Limits(unpacked_bytes=10**6)).code == "limit-exceeded"


def test_workbooks_say_which_library_they_need(monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "pip install python-calamine" in refused(WORKBOOKS["xlsx"]).message
    reading = read({"nota-1.ann": BRAT["nota-1.ann"], "rest.xlsx": WORKBOOKS["xlsx"]})
    assert (spans_of(reading)["nota-1"], codes(reading)[0]) == (CLEAN["nota-1"], "unopened-archive")


@pytest.mark.parametrize("profile", [CODED, load_profile("i2b2-2014")])
def test_every_example_is_read(profile):
    examples = example_runs(profile)
    assert len(examples) == 7
    for _, name, content in examples:
        reading = read(content, {EXAMPLE_DOCUMENT: EXAMPLE_TEXT}, profile, name=name)
        offsets = [span[:2] for span in spans_by_document(reading.spans, profile)[EXAMPLE_DOCUMENT]]
        assert (offsets, reading.warnings) == ([(0, 9), (11, 21)], ()), name
