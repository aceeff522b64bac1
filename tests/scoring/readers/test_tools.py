"""Runs as annotation tools and taggers write them."""

import json
import re
import unicodedata
from pathlib import Path

import pytest

import scoring
from scoring.findings import Refused
from scoring.readers import read_gold
from tests.run_files import (
    BRAT,
    CLEAN,
    PROFILE,
    ROWS,
    TEXTS,
    XML,
    assert_clean,
    codes,
    read,
    refused,
    spans_of,
    stream,
)


def lines(record):
    return "\n".join(json.dumps(record(name, TEXTS[name], spans)) for name, spans in CLEAN.items())


def objects(spans, text="", names=("start", "end", "label"), /, **more):
    return [
        dict(zip(names, span, strict=True))
        | {key: make(span, text[span[0] : span[1]]) for key, make in more.items()}
        for span in spans
    ]


def studio_results(text, spans):
    values = objects(
        spans,
        text,
        ("start", "end", "_"),
        labels=lambda span, _: [span[2]],
        text=lambda _, m: m.replace("\n", "\\n"),
    )
    others = [
        {"from_id": "a", "to_id": "b", "type": "relation"},
        {"from_name": "ok", "value": {"choices": ["y"]}},
    ]
    return [{"from_name": "label", "type": "labels", "value": value} for value in values] + others


def uncased(_, mention):
    return re.sub(
        r"(\W)", r" \1 ", unicodedata.normalize("NFD", mention.lower()).encode("ascii", "ignore").decode()
    )


TOKENS = [{"id": 0, "start": 0, "end": 3}]
PLAIN = lines(lambda name, text, spans: {"document": name, "spans": objects(spans)})
TOOLS = {
    "spaCy's to_json, without names": lines(
        lambda n, t, s: {"text": t, "tokens": TOKENS} | ({"ents": objects(s)} if s else {})
    ),
    "spaCy's span groups": lines(
        lambda n, t, s: {"_": {"doc_id": n}, "text": t, "spans": {"sc": objects(s)}}
    ),
    "spaCy's attributes": lines(
        lambda n, t, s: {
            "id": n,
            "ents": objects(
                s,
                t,
                ("start_char", "end_char", "label_"),
                start=lambda *_: 1,
                end=lambda *_: 2,
                label=lambda *_: 384,
            ),
        }
    ),
    "spaCy's training pairs": json.dumps(
        [[TEXTS[name], {"entities": spans}] for name, spans in CLEAN.items()]
    ),
    "an uncased pipeline": lines(
        lambda n, t, s: {
            "id": n,
            "predictions": objects(s, t, ("start", "end", "entity_group"), word=uncased),
        }
    ),
    "a pipeline's list in each file": {
        f"{name}.json": json.dumps(objects(spans, "", ("start", "end", "entity")))
        for name, spans in CLEAN.items()
    },
    "Presidio": lines(
        lambda n, t, s: {"file": f"{n}.txt", "results": objects(s, t, ("start", "end", "entity_type"))}
    ),
    "Presidio's samples": lines(
        lambda n, t, s: {
            "full_text": t,
            "spans": objects(
                s, t, ("start_position", "end_position", "entity_type"), entity_value=lambda _, m: m
            ),
        }
    ),
    "GLiNER": lines(
        lambda n, t, s: {"id": n, "entities": objects(s, t, text=lambda _, m: m, score=lambda *_: 0.9)}
    ),
    "Label Studio": lines(
        lambda n, t, s: {
            "id": 7,
            "annotations": [{"was_cancelled": True, "result": []}, {"result": studio_results(t, s)}],
            "predictions": [12],
            "data": {"text": t, "document": n},
        }
    ),
    "Label Studio's predictions": lines(
        lambda n, t, s: {
            "id": 7,
            "file_upload": f"e875f554-{n}.txt",
            "annotations": [],
            "predictions": [{"result": studio_results(t, s)}],
        }
    ),
    "Label Studio's short form": lines(
        lambda n, t, s: (
            {"id": 7, "doc_id": n, "text": t}
            | ({"ner": [r["value"] for r in studio_results(t, s)[:-2]]} if s else {})
        )
    ),
    "doccano's relations": lines(
        lambda n, t, s: {
            "id": n,
            "text": t,
            "Comments": [],
            "relations": [],
            "entities": objects(s, t, ("start_offset", "end_offset", "label")),
        }
    ),
    "Prodigy": lines(
        lambda n, t, s: (
            {"text": t, "meta": {"source": n}, "tokens": TOKENS, "answer": "accept"}
            | (
                {
                    "spans": [
                        *objects(s, t, token_start=lambda *_: 0),
                        {"start": 0, "end": 1, "label": "PAIS", "answer": "reject"},
                    ]
                }
                if s
                else {}
            )
        )
    ),
    "rejected, then accepted": '{"id": "nota-1", "spans": [[0, 1, "PAIS"]], "answer": "reject"}\n' + PLAIN,
    "a fence among prose": f"Here are the spans:\n\n```json\n{PLAIN}\n```\n\nAsk for more.",
    "a fence in each file": {
        f"{name}.json": f"```\n{json.dumps(objects(spans))}\n```" for name, spans in CLEAN.items()
    },
    "a pipeline's table": "file,entity_group,word,start,end\n"
    + "".join(
        f'{name},{label},"{uncased(0, text).replace(chr(34), "")}",{start},{end}\n'
        for name, label, start, end, text in ROWS
    ),
}


@pytest.mark.parametrize("content", TOOLS.values(), ids=TOOLS)
def test_tools(content):
    assert_clean(content)


def test_a_doccano_export_is_gold_with_its_own_texts():
    gold = read_gold(stream(TOOLS["doccano's relations"]), PROFILE)
    assert (gold.texts, spans_of(gold)) == (TEXTS, CLEAN)


@pytest.mark.parametrize(
    "more", [{"tokenized_text": ["Paciente"], "ner": [[0, 0, "PAIS"]]}, {"text": "x", "ner_tags": [1, 0]}]
)
def test_token_numbers_are_never_read_as_characters_or_as_no_spans(more):
    assert refused(PLAIN + "\n" + json.dumps({"id": "nota-1", **more})).code == "malformed"


def test_two_annotators_who_differ_are_two_runs():
    annotations = [{"result": studio_results("x" * 99, CLEAN["nota-1"][:count])} for count in (1, 2)]
    assert "more than once" in refused(json.dumps([{"id": "nota-1", "annotations": annotations}])).message


def test_serial_numbers_are_explained_by_the_texts():
    error = refused(lines(lambda name, text, spans: {"id": int(name[-1]), "text": text, "label": spans}))
    assert error.code == "no-documents"
    assert "carries the text of nota-1" in error.message


def test_a_record_with_another_documents_text_is_named_even_without_spans():
    reading = read(PLAIN.replace('"nota-4"', f'"nota-4", "text": {json.dumps(TEXTS["nota-1"])}'))
    assert "nota-4 carries the text of nota-1" in reading.warnings[0].message


def test_the_text_of_xml_stands_in_for_mentions():
    files = {name: re.sub(r' text="[^"]*"', "", xml) for name, xml in XML.items()}
    assert_clean(files)
    assert read(files, TEXTS | {"nota-1": "\ufeff" + TEXTS["nota-1"]}).warnings[0].cause == "bom"


@pytest.mark.parametrize(
    "mention", [lambda text: text, str.strip, lambda text: ""], ids=["whole", "stripped", "none"]
)
@pytest.mark.parametrize(("before", "after"), [(1, 0), (0, 1)])
def test_white_space_in_a_span_is_drift(mention, before, after):
    text = "Ana vio a Eva en Lugo ayer"
    offsets = [(start - before, end + after) for start, end in [(4, 7), (10, 13), (17, 21)]]
    spans = [[start, end, "PAIS", mention(text[start:end])] for start, end in offsets]
    reading = read(json.dumps({"id": "a", "spans": spans}), {"a": text})
    assert [(warning.code, warning.cause, warning.count) for warning in reading.warnings] == [
        ("offset-drift", "whitespace", 3)
    ]
    assert reading.suspect


@pytest.mark.parametrize(("released", "measured"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_counted_another_way_are_drift(released, measured):
    def length(text):
        return len(unicodedata.normalize(measured, text))

    files = dict.fromkeys(BRAT, "")
    for name, label, start, end, mention in ROWS:
        offsets = f"{length(TEXTS[name][:start])} {length(TEXTS[name][:end])}"
        files[f"{name}.ann"] += (
            f"T1\t{label} {offsets}\t{unicodedata.normalize(measured, ' '.join(mention.split()))}\n"
        )
    texts = {name: unicodedata.normalize(released, text) for name, text in TEXTS.items()}
    for chosen in (files, {"nota-1.ann": files["nota-1.ann"]}):
        reading = read(chosen, texts)
        assert reading.warnings[0].cause == "normalization"
        assert "text-mismatch" not in codes(reading)


def test_tags_as_labels_say_what_to_do():
    message = read(BRAT | {"nota-4.ann": "T1\tB-PAIS 0 3\tExp"}).warnings[0].message
    assert "merge" in message
    assert "CoNLL" in message


@pytest.mark.parametrize(
    "line",
    [
        "E1\tPAIS 0 3\tExp",
        "A1 PAIS 0 3",
        "N1\tDOS PALABRAS 0 3;4 5",
        "#1\tPAIS 0 3\tExp",
        "EDAD\t0\t3",
        "nota-4\tPAIS\t0\t3",
        "*\tPAIS 0 3",
    ],
)
def test_a_span_under_another_identifier_is_not_skipped(line):
    with pytest.raises(Refused) as caught:
        read(BRAT | {"nota-4.ann": line})
    assert [(error.code, error.file, error.line) for error in caught.value.errors] == [
        ("malformed", "nota-4.ann", 1)
    ]


@pytest.mark.parametrize(
    "run", [dict.fromkeys(BRAT, ""), "document,label,start,end\n", '{"id": "nota-1", "spans": []}']
)
def test_a_run_without_spans_is_suspect(run):
    reading = read(run)
    assert "no-spans" in codes(reading)
    assert reading.suspect


def test_a_mismatch_shows_where_long_mentions_differ():
    text = "palabra " * 40 + "derecha del final"
    (warning,) = read(
        {"a.ann": f"T1\tPAIS 0 {len(text)}\t{text.replace('derecha', 'zurdita')}"}, {"a": text}
    ).warnings
    assert "zurdita del final" in warning.message
    assert "derecha del final" in warning.message


def test_no_pattern_has_a_possessive_group():
    """Python before 3.11.5 matches those wrongly. An atomic group does the same job."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[0-9,]+\})\+")
    assert possessive.search("(?:ab)*+")
    sources = Path(scoring.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if possessive.search(path.read_text("utf-8"))] == []
