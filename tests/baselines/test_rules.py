import pytest

from baselines import run_baseline
from scoring.findings import Refused
from scoring.profile import load_profile
from tests.invented_notes import PROFILE, corpus, marked

I2B2, MEDDOCAN = load_profile("i2b2-2014"), load_profile("meddocan")
WARD_RULES = """
[terms]
ward = ["Álder wing", "east wing"]

[[rules]]
label = "town"
after = ["moved to"]
pattern = '{ward} \\d'
"""


def check(markup, profile, training=(), **options):
    text, spans = marked(markup)
    assert run_baseline("rules", profile, training, {"a": text}, **options) == {"a": spans}


@pytest.mark.parametrize(
    "markup",
    [
        "Mr. [PATIENT John O'Hara] is a [AGE 67]-year-old seen on [DATE March 3rd, 2019].",
        "She was seen by Dr. [DOCTOR A. Lee] and [DOCTOR Ann Roe], MD.",
        "Name: [PATIENT ROE, JANE]  MRN: [MEDICALRECORD 123-45-67]  SSN [SSN 000-12-3456]  DOB [DATE 1/2/60]",
        "Call [PHONE (617) 555-0100] or fax no. [FAX 617-555-0101], or write to [EMAIL a.b@example.org].",
        "She lives at [STREET 12 Elm Street], [CITY Port Alder], [STATE MA] [ZIP 02139].",
        "See [URL https://example.org/a?b=1]. The host was [IPADDR 192.0.2.7].",
        "Admitted to [HOSPITAL Eastmere General Hospital] in [DATE 2004], and on [DATE 2019-03-04].",
        "The pressure was 120/80, and she may take 2000 mg in 2000 ml for 3 years.",
    ],
)
def test_english(markup):
    check(markup, I2B2)


@pytest.mark.parametrize(
    "markup",
    [
        "[SEXO_SUJETO_ASISTENCIA Varon] de [EDAD_SUJETO_ASISTENCIA 45 años].",
        "Visto el [FECHAS 3 de mayo de 2010].",
        "Dra. [NOMBRE_PERSONAL_SANITARIO Ana de la Peña]NºCol: [ID_TITULACION_PERSONAL_SANITARIO 28 1].",
        "En [CALLE Avda. del Olmo, 3] [TERRITORIO 28001] [TERRITORIO Madrid].",
        "Tfno.: [NUMERO_TELEFONO 600 000 000]",
        "Fiebre de 3 días, con 12000 leucocitos y pauta de 10-0-10 mg.",
    ],
)
def test_spanish(markup):
    check(markup, MEDDOCAN)


@pytest.mark.parametrize(
    "markup",
    [
        "Über Frau [PATIENT Erna Beispiel], geb. [DATE 3.4.1951], die [AGE 70]-jährige Patientin.",
        "Herr [PATIENT Öztürk] wurde vom [DATE 2.] bis zum [DATE 7. März 2021] behandelt, ED [DATE 09/20].",
        "In der [STREET Lindenstraße 4a], [ZIP 12345] [CITY Bad Musterdorf], Tel.: [PHONE 0123/456789].",
        "Mit Grüßen\nProf. Dr. med. [DOCTOR A. von Muster] Ärztin im [HOSPITAL Kreiskrankenhaus Ahl]",
        "Der Druck lag bei 120/80, und sie nimmt seit 3 Jahren 2000 mg und 1/20 ml.",
    ],
)
def test_german(markup):
    check(markup, I2B2)


def test_either_language_takes_the_labels_of_any_profile():
    check("Paciente de [AGE 45 años], con NHC: [MEDICALRECORD 123456].", I2B2)
    check("The patient was seen on [FECHAS May 3, 2010].", MEDDOCAN)
    check("The MRN is unknown. Call [TELEPHONE 617-555-0100] on 3/4/2019.", PROFILE)


def test_gold_gives_rules_their_labels_and_silences_wrong_ones():
    gold = corpus(dict.fromkeys("abc", "Call 617-555-0100 on [WHEN 1/2/2003]."))
    check("Call 617-555-0199 on [WHEN 3/4/2019].", PROFILE, [gold])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_own_rules_replace_or_join_the_built_in_ones(tmp_path, encoding):
    path = tmp_path / "wards.toml"
    path.write_text(WARD_RULES, encoding=encoding, newline="\r\n")
    check("Moved to [TOWN ALDER wing 3], not east wing 4. a@example.org", PROFILE, rules=[path])
    check("Moved to [TOWN east wing 3]. [EMAIL a@example.org]", PROFILE, rules=[path, "common"])


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"town"', '"towne"', 6, "Did you mean “TOWN”"),
        ("after", "aftre", 7, "Did you mean “after”"),
        ("{ward}", "{wards}", 8, "Did you mean “ward”"),
        ("{ward}", "({ward}", 8, "not a regular expression"),
        ("{ward}", "(?i){ward}", 8, "not a regular expression"),
        ('["moved to"]', "[1]", 7, "list of words"),
        ('label = "town"', "", 5, "needs a “label”"),
        ("[[rules]]", "[rules]", 5, "[[rules]]"),
    ],
)
def test_a_faulty_rules_file_is_refused_with_its_line(tmp_path, old, new, line, words):
    path = tmp_path / "wards.toml"
    path.write_text(WARD_RULES.replace(old, new), encoding="utf-8")
    with pytest.raises(Refused) as refused:
        run_baseline("rules", PROFILE, [], {}, rules=[path])
    [error] = refused.value.errors
    assert (error.code, error.file, error.line) == ("bad-rules", str(path), line)
    assert words in error.message


def test_a_rule_that_matches_nothing_marks_nothing(tmp_path):
    path = tmp_path / "empty.toml"
    path.write_text("[[rules]]\nlabel = 'TOWN'\npattern = ' *'")
    check("a  .  b", PROFILE, rules=[path])
