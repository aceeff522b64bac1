"""BioC and UIMA CAS, whose offsets may count bytes or UTF-16 units, and whose size may hide much more."""

import json

import pytest

from scoring.annotations import spans_by_document
from scoring.findings import Refused
from scoring.profile import parse_profile
from scoring.readers import Limits, read_gold
from tests.run_files import codes, read, refused, stream

PROFILE = parse_profile('labels = ["X"]\n[uima]\ntype = "custom.Span"\nfeature = "label"')
# The only letter of two bytes is in the title of b, so that its mention fits both ways of counting.
PASSAGES = {"a": ("Plain.", "Señor 😀 has asthma."), "b": ("Café use.", "No asthma.")}
TEXTS = {name: " ".join(passages) for name, passages in PASSAGES.items()}
SPANS = {name: [(text.index("asthma"), len(text) - 1, "X")] for name, text in TEXTS.items()}


def in_bytes(text):
    return len(text.encode())


def bioc(measure, names="ab", gap=" ", mention="<text>asthma</text>"):
    documents = []
    for name in names:
        title, abstract = PASSAGES[name]
        start = measure(title + gap + abstract.partition("asthma")[0])
        documents.append(
            f"<document><id>{name}</id><passage><offset>0</offset><text>{title}</text></passage>"
            f"<passage><offset>{measure(title + gap)}</offset><text>{abstract}</text><annotation>"
            f'<infon key="type">X</infon><location offset="{start}" length="6"/>{mention}</annotation>'
            "</passage></document>"
        )
    return f"<collection>{''.join(documents)}</collection>"


@pytest.mark.parametrize("measure", [len, in_bytes])
@pytest.mark.parametrize("names", ["ab", "ba", "b"])
def test_bioc_counts_characters_or_bytes(measure, names):
    gold = read_gold(stream(bioc(measure, names)), PROFILE)
    assert (gold.texts, gold.warnings) == ({name: TEXTS[name] for name in names}, ())
    run = read(bioc(measure, names), gold.texts, PROFILE)
    assert spans_by_document(gold.spans, PROFILE) == {name: SPANS[name] for name in names}
    assert (spans_by_document(run.spans, PROFILE), codes(run)) == ({n: SPANS[n] for n in names}, [])


def test_a_bioc_run_without_mentions_is_told_by_its_passages():
    assert spans_by_document(read(bioc(in_bytes, mention=""), TEXTS, PROFILE).spans, PROFILE) == SPANS


def test_wider_gaps_between_passages_are_not_taken_for_bytes():
    assert read_gold(stream(bioc(len, "ba", gap="  ")), PROFILE).texts["b"] == "Café use.  No asthma."


def test_padding_counts_against_the_unpacked_limit():
    files = {f"{name}.xml": bioc(len, name, gap=" " * 600_000) for name in "ab"}
    assert len(read_gold(stream(files), PROFILE).texts["a"]) > 600_000
    with pytest.raises(Refused, match="Unpacked"):
        read_gold(stream(files), PROFILE, limits=Limits(unpacked_bytes=2**20))


def cas(encoding=None, offsets=()):
    structures = [
        {"%ID": 0, "%TYPE": "uima.cas.Sofa", "sofaString": TEXTS["a"]},
        {"%ID": 1, "%TYPE": "x.DocumentMetaData", "documentTitle": "a.txt"},
        *({"%TYPE": "custom.Span", "begin": start, "end": end, "label": "X"} for start, end in offsets),
    ]
    return json.dumps({"%HEADER": {"offset-encoding": encoding}, "%FEATURE_STRUCTURES": structures})


@pytest.mark.parametrize(("encoding", "start"), [("UTF-8", 23), ("utf-16", 20), (None, 20), ("UTF-32", 19)])
def test_uima_counts_as_its_header_says(encoding, start):
    gold = read_gold(stream(cas(encoding, [(start, start + 6)])), PROFILE)
    assert spans_by_document(gold.spans, PROFILE) == {"a": SPANS["a"]}


def test_another_offset_encoding_is_refused():
    assert "UTF-7" in refused(cas("UTF-7"), TEXTS, profile=PROFILE).message


@pytest.mark.parametrize(
    ("files", "spans", "warnings"),
    [
        ({"INITIAL_CAS.json": cas(None, [(0, 2)]), "anna.json": cas(None, [(0, 5)])}, [(0, 5, "X")], []),
        ({"INITIAL_CAS.json": cas(None, [(0, 2)])}, [(0, 2, "X")], []),
        ({"INITIAL_CAS.json": cas()}, [], ["missing-document"]),
    ],
)
def test_inceptions_initial_cas_gives_way_to_an_annotators(files, spans, warnings):
    run = read(files | {"b.ann": "T1\tX 0 4"}, TEXTS, PROFILE)
    assert (spans_by_document(run.spans, PROFILE)["a"], codes(run)) == (spans, warnings)


@pytest.mark.parametrize(
    "content",
    [
        cas(None, [(0, 5)] * 20_001)[:-5],
        '<xmi:XMI xmlns:xmi="x">' + '<custom:Span xmi:id="1" sofa="1" begin="0" end="5" label="X"/>' * 20_001,
    ],
    ids=["JSON", "XMI"],
)
def test_uima_past_the_span_limit_is_refused_before_it_is_parsed(content):
    """The files are cut short, so parsing them would give another error."""
    limits = Limits(spans=20_000)
    assert refused(content, TEXTS, profile=PROFILE, limits=limits).code == "limit-exceeded"
    with pytest.raises(Refused, match="20,000 spans"):
        read_gold(stream(content), PROFILE, limits=limits)
