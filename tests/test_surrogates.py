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
from faker import Faker

from baselines.rule_files import DATA
from baselines.surrogates import replace_identifiers
from baselines.surrogates.ages import capped_age
from baselines.surrogates.dates import DateReader
from baselines.surrogates.kinds import KIND_NAMED, kinds_of_labels
from baselines.surrogates.words import listed
from baselines.tokens import fold
from cli.main import main
from scoring import Refused, Scorer
from scoring.annotations import annotate, spans_by_document
from scoring.contents import contents_by_document
from scoring.profile import load_profile, parse_profile
from scoring.readers import read_gold
from scoring.spans import DetailedSpan, DocumentCode, Relation
from scoring.writers import write_annotations

GOLD = Path(__file__).parent / "data/inputs/gold.zip"
FIELD_CASES = Path(__file__).parent / "data/field-cases"
CASES = json.loads((FIELD_CASES / "expected.json").read_text(encoding="utf-8"))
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


def text_of(done, name):
    return done.texts[done.names[name]]


def spans_of(done, name):
    return done.contents[done.names[name]].spans


def mentions_of(done, name):
    return [text_of(done, name)[start:end] for start, end, _ in spans_of(done, name)]


def apart(*mentions):
    return [part for mention in mentions for part in (mention, "; ")]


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
        assert [span.label for span in spans_of(done, name)] == [label for _, label in originals]
        edges = [1, *(edge for span in spans_of(done, name) for edge in span[:2]), None]
        between = [text_of(done, name)[start:end] for start, end in pairwise(edges)][::2]
        assert ["\ufeff", *between] == [part for part in parts if isinstance(part, str)]
        for (mention, label), surrogate in zip(originals, mentions_of(done, name), strict=True):
            assert given[name[:3]].setdefault(mention, surrogate) == surrogate
            assert surrogate.lower() != mention.lower()
            assert not re.search(r"(?i)\b(soler|ana|gil|lugo|elm|peña)\b|\[", surrogate)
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
            (date(1970, 1, 1) + timedelta(chance.randrange(30_000)), chance.choice(FORMATS))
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
        ("en_US", "2019-03-04T10:30:15Z", "2020-04-07T10:30:15Z"),
        ("en_US", "3/4/2019 at 9:05 pm", "4/7/2020 at 9:05 pm"),
        ("en_US", "20190304103000", "20200407103000"),
        ("de_DE", "4.3.2019, 10:30 Uhr", "7.4.2020, 10:30 Uhr"),
        ("en_US", "March 3-5, 2019", "April 6-8, 2020"),
        ("en_US", "10-15 March", "14-19 April"),
        ("en_US", "25–29 March 2019", "28 April 2020–2 May 2020"),
        ("en_US", "2019-03-04 - 2019-03-09", "2020-04-07 - 2020-04-12"),
        ("en_US", "2015-2017", "2016-2018"),
        ("en_US", "May to June", "June to July"),
        ("en_US", "03-04-2019", "04-07-2020"),
        ("es_ES", "del 3 al 5 de marzo de 2019", "del 6 al 8 de abril de 2020"),
        ("de_DE", "3.-5.4.2020", "8.-10.5.2021"),
        ("de_DE", "02-04/2021", "03-05/2022"),
        *(("en_US", written, None) for written in ("Christmas", "31/02/2019", "17", "--", "3/20009")),
    ],
)
def test_dates_as_people_write_them(locale, written, moved):
    assert DateReader(locale).shifted(written, 400, 2021) == moved


def test_a_patients_own_dates_say_whether_the_day_comes_first_and_else_the_corpus():
    records = {
        "1-01": apart(("25/12/2019", "DATE"), ("26/12/2019", "DATE"), ("03/02/2019", "DATE")),
        "2-01": apart(("12/25/2019 10:30", "DATE"), ("03/02/2019", "DATE")),
        "3-01": apart(("2019-12-25", "DATE"), ("03/02/2019", "DATE")),
    }
    done = replaced(records, locale="en_US")
    for name, forms, days in [
        ("1-01", ("%d/%m/%Y", "%d/%m/%Y"), 325),
        ("2-01", ("%m/%d/%Y 10:30", "%m/%d/%Y"), 298),
        ("3-01", ("%Y-%m-%d", "%d/%m/%Y"), 325),
    ]:
        mentions = mentions_of(done, name)
        late, early = map(datetime.strptime, (mentions[0], mentions[-1]), forms)
        assert (late - early).days == days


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
        *((age, None) for age in ("34000 days", "34,000 days", "1100 months", "4800 semanas", "34000")),
    ],
)
def test_ages_over_89_are_capped(written, capped):
    assert capped_age(written) == capped


def test_what_cannot_be_replaced_is_masked_and_said():
    profile = parse_profile('labels = ["DATE", "PET", "KEEP", "NAME", "SEX"]\n[surrogates]\nSEX = "kepe"')
    parts = [("Easter", "DATE"), ("Rex", "PET"), ("x", "KEEP"), ("--", "NAME"), ("male", "SEX"), ("y", "ODD")]
    done = replaced({"a": parts, "b": ["Nothing marked."]}, profile)
    assert text_of(done, "a") == "[DATE][PET][KEEP][NAME][SEX][ODD]"
    assert [warning.code for warning in done.warnings] == [*["unknown-kind"] * 4, "unparsed-date", "no-spans"]
    assert "Did you mean “keep”?" in done.warnings[3].message


def test_a_profile_sets_kinds_and_keeps_its_hash():
    profile = parse_profile(
        'extends = "i2b2-2014"\n[surrogates]\nCITY = "keep"\nLOCATION = "mask"\nROOM = "Phone"'
    )
    assert profile.rules_hash == I2B2.rules_hash
    done = replaced({"a": [("Lugo", "CITY"), ("Peru", "COUNTRY"), ("12", "ROOM")]}, profile)
    assert re.fullmatch(r"Lugo\[COUNTRY\]\d\d", text_of(done, "a"))
    with pytest.raises(Refused, match="Did you mean “CITY”"):
        parse_profile('extends = "i2b2-2014"\n[surrogates]\nCITI = "keep"')


def test_every_kind_of_the_rules_and_every_built_in_label_has_a_kind():
    assert tomllib.loads((DATA / "labels.toml").read_text(encoding="utf-8")).keys() <= KIND_NAMED.keys()
    for profile in (I2B2, load_profile("meddocan")):
        assert set(kinds_of_labels(profile)) == set(map(profile.label_name, profile.labels))


def test_overlapping_spans_keep_their_order_and_none_of_their_text():
    text = "At Soler Gil Lugo Clinic today."
    spans = [(3, 24, "HOSPITAL"), (3, 12, "DOCTOR"), (9, 17, "CITY"), (3, 12, "AGE")]
    done = replace_identifiers(Scorer.from_spans({"a": text}, {"a": spans}, I2B2).corpus, I2B2)
    assert re.fullmatch(r"At (?!.*\b(Soler|Gil|Lugo)\b).* today\.", text_of(done, "a"))
    found = {label: (start, end) for start, end, label in spans_of(done, "a")}
    assert found["HOSPITAL"] == (3, len(text_of(done, "a")) - 7)
    assert 3 == found["DOCTOR"][0] < found["CITY"][0] < found["DOCTOR"][1] < found["CITY"][1]


def test_unannotated_repeats_are_replaced_annotated_and_listed():
    annotated = [("Ana Rose Prächtel", "PATIENT"), ("San Diego", "CITY"), ("(617) 555-0123", "PHONE")]
    repeats = ["ROSE", "san  diego", "prachtel", "Praechtel", "Präch-\ntel", "6175550123", "555 0123"]
    others = "Her pulse rose to 54. Banana."
    records = {
        "110-01": apart(*annotated, ("54", "AGE")),
        "110-02": [*apart(*repeats), others, ("Ana", "PATIENT")],
        "111-01": ["Seen by Dr. Prächtel. Rose to 80. ANA negative. ", ("Lugo", "CITY")],
    }
    done = replaced(records, locale="en_US")
    assert [each.mention for each in done.survivors] == [*repeats, "Prächtel"]
    assert done.ordinary_words == {"Rose": 1, "ANA": 1}
    (name, town, phone, _), again = mentions_of(done, "110-01"), mentions_of(done, "110-02")
    assert again[:3] == [name.split()[1].upper(), town.lower(), name.split()[2].lower()]
    assert again[5] == re.sub(r"\D", "", phone)
    assert others in text_of(done, "110-02")

    kept = replaced(records, keep_unannotated=True)
    assert kept.survivors == done.survivors
    assert text_of(kept, "110-02").startswith("; ".join(repeats))


def test_a_relatives_name_is_sought_and_a_title_makes_a_word_a_name():
    profile = parse_profile('labels = ["NAME", "RELATIVE"]')
    prose = " Her sister came, and the doctor will ask mr brown and Mira."
    done = replaced({"a": [*apart(("Will Brown", "NAME"), ("sister Mira", "RELATIVE")), prose]}, profile)
    assert [each.mention for each in done.survivors] == ["brown", "Mira"]


def test_what_the_rules_find_is_replaced_and_annotated_where_the_profile_has_a_label():
    prose = " was seen on 03/14/2019, a 94-year-old. Write to ana@clinic.org or call 617-555-0123."
    done = replaced({"a": [("03/15/2019", "DATE"), prose]})
    assert [span.label for span in spans_of(done, "a")] == ["DATE", "DATE", "AGE", "EMAIL", "PHONE"]
    assert [each.found_by for each in done.survivors] == ["rule"] * 4
    second, first = (datetime.strptime(day, "%m/%d/%Y") for day in mentions_of(done, "a")[:2])  # noqa: DTZ007
    assert (second - first).days == 1
    assert re.search(r"90-year-old. Write to [\w.]+@(\w+\.)?example\.(com|net|org) ", text_of(done, "a"))

    done = replaced({"a": [("Mira", "NAME"), prose]}, parse_profile('labels = ["NAME"]'))
    assert len(spans_of(done, "a")) == 1
    assert not re.search("03/14/2019|94-y|ana@|555-0123", text_of(done, "a"))

    keeping = parse_profile('extends = "i2b2-2014"\n[surrogates]\nDATE = "keep"')
    assert "03/14/2019" in text_of(replaced({"a": [("Mira", "PATIENT"), prose]}, keeping), "a")


def test_a_name_inside_a_kept_span_or_beside_a_short_one_is_replaced():
    profile = parse_profile('labels = ["NAME", "NOTE", "ID"]\n[surrogates]\nNOTE = "keep"')
    parts = [
        ("Tollund", "NAME"),
        " ",
        ("sister of Tollund", "NOTE"),
        " ",
        ("44112200", "ID"),
        " ",
        ("4411", "ID"),
        "2200",
    ]
    done = replaced({"a": parts}, profile)
    name = mentions_of(done, "a")[0]
    assert mentions_of(done, "a")[1:3] == [f"sister of {name}", name]
    assert not text_of(done, "a").endswith("2200")


@pytest.mark.parametrize(
    ("parts", "masked"),
    [
        (["DOB ", ("03/04/1925", "DATE"), ", seen ", ("05/06/2019", "DATE")], [True, False]),
        (["D.O.B.: ", ("03/04/25", "DATE"), ", seen ", ("05/06/19", "DATE")], [True, False]),
        (["Born ", ("03/04/45", "DATE"), ", seen ", ("05/06/19", "DATE")], [False, False]),
        ([("1925", "DATE"), ", aged ", ("94", "AGE")], [True, False]),
        (["Born ", ("1921", "DATE")], [True]),
        (["DOB ", ("03/04/2001", "DATE"), ", ", ("94", "AGE")], [True, False]),
        ([("07/63", "DATE"), " and ", ("11/24/2064", "DATE")], [False, False]),
    ],
)
def test_a_birth_date_that_would_undo_the_cap_is_masked(parts, masked):
    done = replaced({"a": parts}, locale="en_US")
    assert [mention == "[DATE]" for mention in mentions_of(done, "a")] == masked
    assert [warning.code for warning in done.warnings] == ["birth-date"] * any(masked)


@pytest.mark.parametrize(
    ("mention", "label", "becomes"),
    [
        ("Calle Ronda, 12", "STREET", r"Calle (?!Ronda)\w+, \d\d"),
        ("Calle Bajo, 3, bajo B", "STREET", r"Calle (?!Bajo)\w+, \d, bajo [A-Z]"),
        ("9 North Avenue", "STREET", r"\d (?!North)\w+ Avenue"),
        ("12 Court Street, Apt 4", "STREET", r"\d\d (?!Court)\w+ Street, Apt \d"),
        ("5th Avenue", "STREET", r"(1st|2nd|3rd|[46-9]th) Avenue"),
        ("Am Platz 3", "STREET", r"Am (?!Platz)\w+ \d"),
        ("General Hospital 2", "HOSPITAL", r"(?!General)\w+ Hospital \d"),
        ("St. Mary's Hospital", "HOSPITAL", r"St\. (?!Mary')\w+'s Hospital"),
        ("MGH", "HOSPITAL", "[A-Z]{3}"),
        ("Tollund’s", "PATIENT", r"[A-Z]\w+’s"),
        ("J.R.", "PATIENT", r"(?!J)[A-Z]\.(?!R)[A-Z]\."),
        ("JR", "DOCTOR", "[A-Z]{2}"),
        ("Dr. O'Neil", "DOCTOR", r"Dr\. [A-Z]\w+"),
        ("ana@gmail.com", "EMAIL", r"[a-z0-9._]+@([a-z]+\.)?example\.(com|net|org)"),
        ("https://www.clinic.org/ana", "URL", r"https://www\.[a-z]+\.example\.(com|net|org)"),
        ("10.250.3.199", "IPADDR", r"(192\.0\.2|198\.51\.100|203\.0\.113)\.(1?\d?\d|2[0-4]\d|25[0-4])"),
        ("fe80::1c2a:9", "IPADDR", "2001:db8::[0-9a-f]{1,4}"),
    ],
)
def test_a_mention_changes_and_keeps_its_shape(mention, label, becomes):
    done = replaced({str(patient): [(mention, label)] for patient in range(20)}, locale="en_US", seed=3)
    assert [text for text in done.texts.values() if not re.fullmatch(becomes, text)] == []


@pytest.mark.parametrize("locale", ["es_ES", "en_US"])
def test_names_keep_their_gender_and_initials_follow_them(locale):
    parts = apart(("María Soler", "PATIENT"), ("M. Soler", "PATIENT"), ("José Gil", "DOCTOR"))
    done = replaced({str(patient): parts for patient in range(20)}, locale=locale, seed=1)
    people = Faker(locale).provider("faker.providers.person")
    for patient in done.names:
        (woman, surname), short, (man, _) = map(str.split, mentions_of(done, patient))
        assert woman in people.first_names_female
        assert man in people.first_names_male
        assert short == [f"{woman[0]}.", surname] or woman[0] == "M"


@pytest.mark.parametrize(
    ("pattern", "layout", "becomes"),
    [
        ("^([^-]+)-", "Tollund{}-{}", r"\d{8}-0\d"),
        (r"^(.+)_\d+$", "Tollund{}_{}", r"\d{8}_0\d"),
        (r"^pat(\d{3})\.", "pat10{}.Tollund{}", r"pat\d{3}\.0\d0\d"),
        ("^([A-Z]{7}.)", "TOLLUND{} {}", r"\d{8}-0\d"),
    ],
)
def test_documents_are_numbered_and_a_patients_records_stay_together(pattern, layout, becomes):
    profile = parse_profile(f"labels = ['NAME']\npatient_pattern = '{pattern}'")
    names = [[layout.format(patient, record) for record in (2, 10)] for patient in range(9)]
    done = replaced({name: [("Mira", "NAME")] for each in names for name in each}, profile, seed=1)
    new = [[done.names[name] for name in each] for each in names]
    assert all(re.fullmatch(becomes, name) for name in done.texts)
    assert new != sorted(new)
    assert all(first < second for first, second in new)
    is_together = all(profile.patient_of(first) == profile.patient_of(second) for first, second in new)
    assert [warning.code for warning in done.warnings] == ["patient-pattern"] * (not is_together)
    assert is_together == ("A-Z" not in pattern)


@pytest.mark.parametrize(
    "name", ["Tollund_1", "miratollund", "tollundmira", "MRN44112200", "note_20190304", "brandvold-1"]
)
def test_a_name_with_an_identifier_cannot_be_kept(name):
    records = {"note-1": [("Oskar Brandvold", "PATIENT")]}
    parts = apart(("Mira Tollund", "PATIENT"), ("4411 2200", "MEDICALRECORD"))
    assert list(replaced(records | {"case_2": parts}, keep_names=True).texts) == ["case_2", "note-1"]
    with pytest.raises(Refused) as refused:
        replaced(records | {name: parts}, keep_names=True)
    assert (refused.value.errors[0].code, refused.value.errors[0].file) == ("identifier-in-name", name)


def test_a_document_without_spans_is_left_out_unless_asked_for():
    records = {"a": [("Mira", "PATIENT")], "b": ["Call Oskar."]}
    done = replaced(records)
    assert (done.left_out, len(done.texts)) == (["b"], 1)
    assert text_of(replaced(records, keep_unannotated=True), "b") == "Call Oskar."


def test_a_label_that_holds_an_identifier_is_refused():
    with pytest.raises(Refused, match="The label TOLLUND"):
        replaced({"a": [("Tollund", "Tollund")]})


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
        ((GOLD, gold), "unwritable"),
        (("--locale", "es_XX", GOLD, tmp_path / "out"), "unknown-locale"),
    ]:
        assert surrogate("--json", *arguments, status=1)["errors"][0]["code"] == code
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "line", ["T1\tTERRITORIO 0 4\tLugo", "R1\tTERRITORIO 8 12\tLugo"], ids=["mismatch", "skipped line"]
)
def test_a_span_that_would_leave_its_name_behind_is_refused_with_its_place(tmp_path, line):
    (tmp_path / "a.txt").write_text("Vive en Lugo, Spain.")
    (tmp_path / "a.ann").write_text(f"T9\tPAIS 14 19\tSpain\n{line}\n")
    error = surrogate("--json", tmp_path, tmp_path / "out.zip", status=1)["errors"][0]
    assert (error["code"], error["file"], error["line"]) == ("faulty-gold", "a.ann", 2)


def everything_in(folder):
    return "\n".join(f"{file.name}\n{file.read_text(encoding='utf-8')}" for file in folder.iterdir())


@pytest.mark.parametrize("seed", range(6))
def test_no_annotated_name_or_number_is_in_any_output(tmp_path, seed):
    chance = random.Random(seed)
    fake = Faker(["en_US", "es_ES", "de_DE"][seed % 3])
    fake.seed_instance(seed)

    def word(draw):
        return next(
            each
            for each in iter(draw, None)
            if each.isalpha() and each[4:] and fold(each) not in listed("ordinary_words")
        )

    doctor, gold = word(fake.last_name), tmp_path / "gold"
    gold.mkdir()
    secrets = {doctor}
    for patient in range(8):
        given, family, number = word(fake.first_name), word(fake.last_name), fake.numerify("%#######")
        secrets |= {given, family, number}
        annotated = [(f"{given} {family}", "PATIENT"), (number, "MEDICALRECORD")]
        repeats = [
            *(family, family.upper(), family.lower(), fold(given).title(), f"{family}'s", f"{given}{family}"),
            *(
                f"{family}, {given}",
                f"{given}\n{family}",
                f"{given}.{family}@mail.org".lower(),
                f"Dr. {doctor}",
            ),
            *(f"MRN{number}", f"{number[:4]} {number[4:]}", "-".join(number), f"00{number}", doctor),
        ]
        for record in range(3):
            parts = [*chance.sample(repeats, 6), *annotated[: 2 - record]]
            parts += [(doctor, "DOCTOR")] if (patient, record) == (0, 0) else []
            text, lines = "", []
            for part in chance.sample(parts, len(parts)):
                text += chance.choice([" was seen with ", ". Then, ", ";\r\n", " (as ", " 𝒳 "])
                if isinstance(part, tuple):
                    part, label = part
                    identifier = f"T{len(lines)}"
                    lines.append(f"{identifier}\t{label} {len(text)} {len(text) + len(part)}\t{part}\n")
                    lines.append(f"#{len(lines)}\tAnnotatorNotes {identifier}\t{family}\n")
                text += part
            (gold / f"{family}_{number}-{record}.txt").write_bytes(text.encode())
            (gold / f"{family}_{number}-{record}.ann").write_bytes("".join(lines).encode())
    options = [["--to", "brat"], ["--to", "i2b2"], ["--mask"]][seed // 2]
    surrogate("--profile", "i2b2-2014", "--seed", seed, *options, gold, tmp_path / "out")

    written = fold(everything_in(tmp_path / "out"))
    assert len({file.stem for file in (tmp_path / "out").iterdir()}) == 16
    assert not set(map(fold, secrets)) & set(re.findall(r"[^\W\d_]+", written))
    assert not [secret for secret in secrets if secret in re.sub("[ -]", "", written)]


@pytest.mark.parametrize("case", [name for name in CASES if name.startswith("surrogate-")])
def test_field_cases(tmp_path, monkeypatch, case):
    monkeypatch.chdir(FIELD_CASES)
    result = CliRunner().invoke(main, [*CASES[case]["arguments"], str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == (case == "surrogate-wrong-offsets")
    assert not [gone for gone in CASES[case]["gone"] if gone in everything_in(tmp_path)]


STRUCTURED = parse_profile("""
labels = ["NAME", "CITY", "DATE", "PROBLEM"]
attributes = ["Value", "Negation"]
[codes]
[relations]
types = ["Has"]
[surrogates]
PROBLEM = "keep"
""")


@pytest.mark.parametrize("format", [[], ["--to", "brat"]])
def test_structure_moves_with_the_text_and_holds_no_identifier(tmp_path, format):
    text = "Mira, born Tollund, of Velby: left and right knee pain on 03/04/2019."
    name = DetailedSpan([(0, 4), (11, 18)], "NAME", attributes={"Value": "patient"})
    pain = DetailedSpan([(30, 34), (45, 54)], "PROBLEM", "M25.5", {"Value": "Tollund", "Negation": True})
    items = [
        *(name, pain, (30, 34, "PROBLEM", "Tollund"), (23, 28, "CITY", "Q77"), Relation("Has", name, pain)),
        DetailedSpan([(58, 68)], "DATE", attributes={"Value": "2019-03"}),
        *(DocumentCode(code, "PROBLEM") for code in ("Z9", "Q77", "A1")),
    ]
    (profile := tmp_path / "profile.toml").write_text(STRUCTURED.source)
    gold, out = tmp_path / "gold.zip", tmp_path / "out"
    write_annotations(annotate({"a": items}, STRUCTURED, ["a"]), STRUCTURED, gold, "jsonl", {"a": text}, True)
    report = surrogate("--profile", profile, "--json", *format, gold, out)

    assert not re.search("(?i)mira|tollund|velby|q77|2019-03|03/04/2019", everything_in(out))
    warnings = [(warning["code"], warning["count"]) for warning in report["warnings"]]
    assert warnings == [("left-out", 3), ("masked-value", 2), *[("dropped-annotations", 2)] * bool(format)]
    corpus = read_gold(out, STRUCTURED)
    [(new_name, contents)] = contents_by_document(corpus.spans, STRUCTURED).items()
    [(_, head, tail)] = contents.relations
    new = corpus.texts[new_name]
    assert [new[start:end] for start, end in tail.fragments] == ["left", "knee pain"]
    assert new[head.fragments[0][1] : head.fragments[1][0]] == ", born "
    assert contents.codes == {tail: ("M25.5",)}
    assert (contents.attributes[head], contents.attributes[tail]) == (
        (("", "PATIENT"),),
        (("TRUE", "MASKED"),),
    )
    assert [code for code, _ in contents.document_codes] == ([] if format else ["Z9", "A1"])
