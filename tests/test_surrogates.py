import json
import random
import re
import sys
import tomllib
from collections import defaultdict
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner

from baselines.rule_files import DATA
from baselines.surrogates import replace_identifiers
from baselines.surrogates.ages import capped_age
from baselines.surrogates.dates import DateReader
from baselines.surrogates.kinds import KIND_NAMED, kinds_of_labels
from cli.main import main
from scoring import Refused, Scorer
from scoring.annotations import spans_by_document
from scoring.profile import load_profile, parse_profile
from scoring.readers import read_gold

GOLD = Path(__file__).parent / "data/inputs/gold.zip"
I2B2 = load_profile("i2b2-2014")
MENTIONS = {
    "PATIENT": ["Ana Soler", "Soler", "SOLER, ANA", "soler", "A. Soler", "Mary O'Neil", "李明", "Jose\u0301"],
    "DOCTOR": ["Gil", "Dr. Luis de la Peña-Gil", "West"],
    "CITY": ["Lugo", "LUGO", "San Diego", "28001 Madrid"],
    "STATE": ["MA", "Ohio"],
    "COUNTRY": ["Peru"],
    "STREET": ["12 Elm Street", "Calle Mayor, 3, 2º B"],
    "HOSPITAL": ["Lugo Hospital", "General Hospital", "MGH"],
    "EMAIL": ["ana.soler@example.org"],
    "URL": ["https://www.example.org/ana"],
    "PROFESSION": ["nurse", "Welder"],
    "PHONE": ["(617) 555-0123", "617 555 0123", "7"],
    "MEDICALRECORD": ["AB-00123x", "0"],
}
FORMATS = ["%m/%d/%Y", "%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%A, %m.%d.%Y", "%Y%m%d"]


def replaced(records, profile=I2B2, **options):
    """`records` hold each document's text as a list of plain strings and (mention, label)."""
    texts, spans = {}, defaultdict(list)
    for name, parts in records.items():
        text = ""
        for part in parts:
            if isinstance(part, tuple):
                spans[name].append((len(text), len(text) + len(part[0]), part[1]))
            text += part[0] if isinstance(part, tuple) else part
        texts[name] = text
    return replace_identifiers(Scorer.from_spans(texts, spans, profile).corpus, profile, **options)


def mentions_of(done, name):
    return [done.texts[name][start:end] for start, end, _ in done.spans[name]]


def shape(text):
    return re.sub(r"\d", "9", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", text)))


@pytest.mark.parametrize("locale", ["en_US", "es_ES", "de_DE", "zh_CN"])
def test_the_rules_hold_for_any_records(locale):
    chance = random.Random(locale)
    everything = [(mention, label) for label, mentions in MENTIONS.items() for mention in mentions]
    records = {}
    for name in (f"{patient}-{record}" for patient in range(100, 112) for record in ("01", "02")):
        gaps = chance.choices([" ", ", and ", "\r\n", " 𝒳 ", ""], k=31)
        pairs = zip(gaps, chance.choices(everything, k=30), strict=False)
        records[name] = ["\ufeff", *(part for pair in pairs for part in pair), gaps[-1]]
    done = replaced(records, locale=locale, seed=chance.getrandbits(64))

    given = defaultdict(dict)
    for name, parts in records.items():
        originals = [part for part in parts if isinstance(part, tuple)]
        assert [span.label for span in done.spans[name]] == [label for _, label in originals]
        edges = [1, *(edge for span in done.spans[name] for edge in span[:2]), None]
        between = [done.texts[name][start:end] for start, end in pairwise(edges)][::2]
        assert ["\ufeff", *between] == [part for part in parts if isinstance(part, str)]
        for (mention, label), surrogate in zip(originals, mentions_of(done, name), strict=True):
            assert given[name[:3]].setdefault(mention, surrogate) == surrogate
            assert surrogate.lower() != mention.lower()
            assert not re.search(r"(?i)\b(soler|ana|gil|lugo|elm|peña|example)\b|\[", surrogate)
            assert label not in ("PATIENT", "DOCTOR") or "West" not in surrogate
            if label in ("PHONE", "MEDICALRECORD"):
                assert shape(surrogate) == shape(mention)
            if locale != "zh_CN":
                assert surrogate.isupper() or not mention.isupper()
                assert surrogate.islower() or not mention.islower()
    complete = [each for each in given.values() if {"Ana Soler", "Soler", "SOLER, ANA"} <= each.keys()]
    assert complete
    for each in complete:
        first, last = each["Ana Soler"].split()
        assert (each["Soler"], each["SOLER, ANA"]) == (last, f"{last}, {first}".upper())
    assert len({each.get("Soler") for each in given.values()}) > 3


def test_one_word_or_number_has_one_surrogate_under_any_label_or_spacing():
    parts = [
        ("Lugo", "CITY"),
        ("Lugo Hospital", "HOSPITAL"),
        ("(617) 555-0123", "PHONE"),
        ("6175550123", "FAX"),
    ]
    town, hospital, phone, fax = mentions_of(replaced({"a": parts}, locale="en_US"), "a")
    assert (hospital, fax) == (f"{town} Hospital", re.sub(r"\D", "", phone))


def test_a_patients_dates_move_together_and_keep_their_spelling():
    chance = random.Random(0)
    days = {
        f"{patient}-{record}": [
            (date(1930, 1, 1) + timedelta(chance.randrange(60_000)), chance.choice(FORMATS))
            for _ in range(15)
        ]
        for patient in range(100, 120)
        for record in ("01", "02")
    }
    records = {name: [(day.strftime(form), "DATE") for day, form in each] for name, each in days.items()}
    done = replaced(records, locale="en_US", seed=1)
    shifts = defaultdict(set)
    for name, each in days.items():
        for (day, form), written in zip(each, mentions_of(done, name), strict=True):
            # “May” is its own abbreviation, and is read as the full name.
            form = form.replace("%b", "%B") if day.month == 5 else form
            moved = datetime.strptime(written, form).date()  # noqa: DTZ007
            assert written.lstrip("0").replace(" 0", " ") == moved.strftime(form).lstrip("0").replace(
                " 0", " "
            )
            shifts[name[:3]].add((moved - day).days)
    assert all(len(each) == 1 and abs(min(each)) > 365 for each in shifts.values())
    assert len(set.union(*shifts.values())) > 15


@pytest.mark.parametrize(
    ("locale", "written", "moved"),
    [
        ("es_ES", "03/02/2019", "09/03/2020"),
        ("en_US", "3/2/19", "4/5/20"),
        ("es_ES", "3 de Febrero del 2019", "9 de Marzo del 2020"),
        ("es_ES", "27-abril-2004", "1-junio-2005"),
        ("es_ES", "año 1998", "año 1999"),
        ("es_ES", "junio 04", "julio 05"),
        ("en_US", "JUNE 27TH", "AUGUST 1ST"),
        ("en_US", "Sept. '99", "Oct. '00"),
        ("en_US", "12/2019", "01/2021"),
        ("en_US", "2/29", "4/4"),
        ("en_US", "Friday", "Saturday"),
        ("de_DE", "9. März 2021", "13. April 2022"),
        ("de_DE", "03/12", "04/13"),
        ("de_DE", "3.12.", "7.1."),
        *(
            ("en_US", written, None)
            for written in ("Christmas", "31/02/2019", "17", "May to June", "--", "3/20009")
        ),
    ],
)
def test_dates_as_people_write_them(locale, written, moved):
    assert DateReader(locale, []).shifted(written, 400, 2021) == moved


def test_the_corpus_says_whether_the_day_comes_first():
    assert DateReader("en_US", ["25/12/2019"]).shifted("03/02/2019", 1, 2019) == "04/02/2019"


@pytest.mark.parametrize(
    ("written", "capped"),
    [
        *(
            (age, age)
            for age in ("89", "45yo", "120 días", "tres años y medio", "Recién nacido", "1,95 years")
        ),
        *(("94 años", "90 años"), ("101-year-old", "90-year-old"), ("89.5", "89.5"), ("93.5y", "90y")),
        *(
            (age, None)
            for age in ("ninety-two", "cien años y dos meses", "zweiundneunzig", "quatre-vingt-dix")
        ),
    ],
)
def test_ages_over_89_are_capped(written, capped):
    assert capped_age(written) == capped


def test_what_cannot_be_replaced_is_masked_and_said():
    profile = parse_profile('labels = ["DATE", "PET", "KEEP", "NAME", "SEX"]\n[surrogates]\nSEX = "kepe"')
    parts = [("Easter", "DATE"), ("Rex", "PET"), ("x", "KEEP"), ("--", "NAME"), ("male", "SEX"), ("y", "ODD")]
    done = replaced({"a": parts, "b": ["Nothing marked."]}, profile)
    assert done.texts["a"] == "[DATE][PET][KEEP][NAME][SEX][ODD]"
    assert [warning.code for warning in done.warnings] == [*["unknown-kind"] * 4, "unparsed-date", "no-spans"]
    assert "Did you mean “keep”?" in done.warnings[3].message


def test_a_profile_sets_kinds_and_keeps_its_hash():
    profile = parse_profile(
        'extends = "i2b2-2014"\n[surrogates]\nCITY = "keep"\nLOCATION = "mask"\nROOM = "Phone"'
    )
    assert profile.rules_hash == I2B2.rules_hash
    done = replaced({"a": [("Lugo", "CITY"), ("Peru", "COUNTRY"), ("12", "ROOM")]}, profile)
    assert re.fullmatch(r"Lugo\[COUNTRY\]\d\d", done.texts["a"])
    with pytest.raises(Refused, match="Did you mean “CITY”"):
        parse_profile('extends = "i2b2-2014"\n[surrogates]\nCITI = "keep"')


def test_every_kind_of_the_rules_and_every_built_in_label_has_a_kind():
    assert tomllib.loads((DATA / "labels.toml").read_text(encoding="utf-8")).keys() <= KIND_NAMED.keys()
    for profile in (I2B2, load_profile("meddocan")):
        assert set(kinds_of_labels(profile)) == set(profile.labels)


def test_overlapping_spans_keep_their_order_and_none_of_their_text():
    text = "At Soler Gil Lugo Clinic today."
    spans = [(3, 24, "HOSPITAL"), (3, 12, "DOCTOR"), (9, 17, "CITY"), (3, 12, "AGE")]
    done = replace_identifiers(Scorer.from_spans({"a": text}, {"a": spans}, I2B2).corpus, I2B2)
    assert re.fullmatch(r"At (?!.*\b(Soler|Gil|Lugo)\b).* today\.", done.texts["a"])
    found = {label: (start, end) for start, end, label in done.spans["a"]}
    assert found["HOSPITAL"] == (3, len(done.texts["a"]) - 7)
    assert 3 == found["DOCTOR"][0] < found["CITY"][0] < found["DOCTOR"][1] < found["CITY"][1]


def test_unannotated_mentions_in_a_patients_records_are_listed():
    records = {
        "110-01": [("Ana Rose", "PATIENT"), " of ", ("San Diego", "CITY"), ", ", ("54", "AGE")],
        "110-02": ["Mrs ROSE rose, 54, in san  diego. Banana. ", ("Ana", "PATIENT")],
        "111-01": ["Ana Rose"],
    }
    for mask, age in ((False, []), (True, [("110-02", 15, 17, "AGE", "54")])):
        found = replaced(records, mask=mask).survivors
        assert found == [("110-02", 4, 8, "PATIENT", "ROSE"), *age, ("110-02", 22, 32, "CITY", "san  diego")]


def surrogate(*arguments, status=0):
    result = CliRunner().invoke(
        main, ["surrogate", "--profile", "meddocan", *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def test_the_command_writes_a_sound_corpus_that_only_a_seed_repeats(tmp_path):
    outs = [tmp_path / f"{number}.zip" for number in range(4)]
    assert "no guarantee of anonymity" in surrogate("--seed", 5, GOLD, outs[0])
    result = surrogate("--seed", 5, "--json", GOLD, outs[1])
    assert (result["locale"], result["labels"]["FECHAS"]["kind"]) == ("es_ES", "date")
    for out in outs[2:]:
        surrogate(GOLD, out)
    assert [out.read_bytes() == outs[0].read_bytes() for out in outs] == [True, True, False, False]
    assert outs[2].read_bytes() != outs[3].read_bytes()
    arguments = ["validate", "--json", "--profile", "meddocan", str(outs[2]), str(outs[2])]
    assert json.loads(CliRunner().invoke(main, arguments).stdout) == {"errors": [], "warnings": []}


@pytest.mark.parametrize("format", ["brat", "i2b2"])
def test_masks_need_no_faker(tmp_path, monkeypatch, format):
    monkeypatch.setitem(sys.modules, "faker", None)
    assert surrogate("--json", GOLD, tmp_path / "out", status=1)["errors"][0]["code"] == "missing-extra"
    surrogate("--mask", "--to", format, GOLD, tmp_path / "out")
    profile = load_profile("meddocan")
    corpus = read_gold(tmp_path / "out", profile)
    spans = [(name, span) for name, each in spans_by_document(corpus.spans, profile).items() for span in each]
    assert len(spans) == 16
    assert all(corpus.texts[name][start:end] == f"[{label}]" for name, (start, end, label) in spans)


def test_refusals(tmp_path):
    gold = tmp_path / "gold"
    gold.mkdir()
    (gold / "a.txt").write_text("Vive en Lugo.")
    (gold / "a.ann").write_text("T1\tTERRITORIO 12 8\tLugo\n")
    for arguments, code in [
        ((gold, tmp_path / "out"), "faulty-gold"),
        ((gold, gold), "unwritable"),
        (("--locale", "es_XX", GOLD, tmp_path / "out"), "unknown-locale"),
    ]:
        assert surrogate("--json", *arguments, status=1)["errors"][0]["code"] == code
    assert not (tmp_path / "out").exists()
