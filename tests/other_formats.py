"""The sample run as PubTator, BioC, UIMA CAS and workbooks, with a code for each span."""

import io
import json
import zipfile
from xml.sax.saxutils import escape, quoteattr

from scoring.annotations import spans_by_document
from scoring.profile import parse_profile
from tests.run_files import CLEAN, TEXTS, zipped

CODED = parse_profile(
    'name = "coded"\nextends = "meddocan"\n[codes]\nseparators = "+|"\n'
    'prefixes = ["MESH:"]\nignore = ["-1"]\n'
    '[uima]\ntype = "webanno.custom.PHI"\nfeature = "kind"\n'
)
# Document, label, start, end, mention, code.
ROWS = [
    (name, label, start, end, TEXTS[name][start:end], f"D{start}")
    for name, spans in CLEAN.items()
    for start, end, label in spans
]
HEADER = ("document", "label", "start", "end", "text", "code")
EXPECTED = {(name, start, end, label): (code,) for name, label, start, end, _, code in ROWS}
# PubTator has no line breaks in a text.
FLAT = {name: text.replace("\n", " ") for name, text in TEXTS.items()}


def coded_spans(reading):
    spans = [(name, *span) for name, each in spans_by_document(reading.spans, CODED).items() for span in each]
    return dict(zip(spans, reading.spans.codes, strict=True))


def rows_of(name):
    return [row[1:] for row in ROWS if row[0] == name]


def pubtator():
    blocks = []
    for name, text in FLAT.items():
        title, abstract = text.split(" ", 1)
        spans = (
            f"{name}\t{s}\t{e}\t{text[s:e]}\t{label}\t{code}\n" for label, s, e, _, code in rows_of(name)
        )
        blocks.append(f"{name}|t|{title}\n{name}|a|{abstract}\n{''.join(spans)}")
    return "\n".join(blocks)


def bioc_documents():
    for name, text in FLAT.items():
        title, abstract = text.split(" ", 1)
        annotations = [
            {
                "infons": {"type": label, "identifier": code},
                "text": text[start:end],
                "locations": [{"offset": start, "length": end - start}],
            }
            for label, start, end, _, code in rows_of(name)
        ]
        passages = [(0, title, []), (len(title) + 1, abstract, annotations)]
        yield {
            "id": name,
            "infons": {},
            "passages": [
                dict(zip(("offset", "text", "annotations"), each, strict=True)) for each in passages
            ],
        }


def bioc_json():
    return json.dumps({"source": "", "documents": list(bioc_documents())}, indent=1)


def bioc_xml():
    lines = ["<?xml version='1.0' encoding='UTF-8'?><!DOCTYPE collection SYSTEM 'BioC.dtd'>", "<collection>"]
    for document in bioc_documents():
        lines.append(f"<document><id>{document['id']}</id>")
        for passage in document["passages"]:
            lines.append(
                f"<passage><offset>{passage['offset']}</offset><text>{escape(passage['text'])}</text>"
            )
            for each in passage["annotations"]:
                infons = "".join(
                    f'<infon key="{key}">{value}</infon>' for key, value in each["infons"].items()
                )
                place = '<location offset="{offset}" length="{length}"/>'.format(**each["locations"][0])
                lines.append(f"<annotation>{infons}{place}<text>{escape(each['text'])}</text></annotation>")
            lines.append("</passage>")
        lines.append("</document>")
    return "\n".join([*lines, "</collection>"])


def cas(name):
    """Made by dkpro-cassis, which converts the offsets to UTF-16 units when it writes."""
    from cassis import Cas, TypeSystem

    types = TypeSystem()
    phi = types.create_type("webanno.custom.PHI")
    metadata = types.create_type("de.tudarmstadt.ukp.dkpro.core.api.metadata.type.DocumentMetaData")
    for type, feature in ((phi, "kind"), (phi, "code"), (metadata, "documentTitle")):
        types.create_feature(type, feature, "uima.cas.String")
    made = Cas(types, sofa_string=TEXTS[name])
    made.add(metadata(begin=0, end=0, documentTitle=f"{name}.txt"))
    for label, start, end, _, code in rows_of(name):
        made.add(phi(begin=start, end=end, kind=label, code=code))
    return made


def xlsx(sheets):
    from openpyxl import Workbook

    book, out = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def ods(rows, after=""):
    """As LibreOffice lays it out, with a million empty rows at the end."""

    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value={quoteattr(str(value))}'
        lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in str(value).split("\n"))
        return f"<table:table-cell office:value-type={kind}>{lines}</table:table-cell>"

    empty = '<table:table-cell table:number-columns-repeated="1000"/>'
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}{empty}</table:table-row>" for row in rows)
    body += f'<table:table-row table:number-rows-repeated="1048000">{empty}</table:table-row>{after}'
    namespace = "urn:oasis:names:tc:opendocument:xmlns:{}:1.0"
    prefixes = " ".join(f'xmlns:{name}="{namespace.format(name)}"' for name in ("office", "table", "text"))
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{namespace.format("manifest")}"/>',
        "content.xml": f"<office:document-content {prefixes}><office:body><office:spreadsheet>"
        f'<table:table table:name="Hoja1">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    return zipped(files, zipfile.ZIP_STORED)
