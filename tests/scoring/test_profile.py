import pickle

import pytest

from scoring import Refused, load_profile
from scoring.profile import builtin_profiles, parse_profile
from scoring.spans import Label
from scoring.tomlfile import line_of, parse_toml

TWO_OTHERS = '[labels]\nNAME = ["DOCTOR", "OTHER"]\nPLACE = ["CITY", "OTHER"]\n'


def faults(source):
    with pytest.raises(Refused) as refused:
        parse_profile(source, "mine.toml")
    assert {error.file for error in refused.value.errors} == {"mine.toml"}
    return refused.value.errors


@pytest.mark.parametrize("name", builtin_profiles())
def test_a_built_in_profile_survives_its_source_and_its_label_names(name):
    profile = load_profile(name)
    assert profile.name == name
    assert parse_profile(profile.source).rules_hash == profile.rules_hash
    assert pickle.loads(pickle.dumps(profile)).rules_hash == profile.rules_hash
    assert [profile.resolve(profile.label_name(label)) for label in profile.labels] == list(profile.labels)
    assert profile.all_measures[: len(profile.measures)] == profile.measures
    assert len({profile.measure(name) for name in profile.all_measures}) == len(profile.all_measures)


def test_the_paper_profile_adds_idnum_alone():
    script, paper = load_profile("i2b2-2014"), load_profile("i2b2-2014-paper")
    assert paper.subsets["hipaa"] ^ script.subsets["hipaa"] == {Label("ID", "IDNUM")}
    assert (paper.labels, paper.measures, paper.aliases) == (script.labels, script.measures, script.aliases)
    assert paper.rules_hash != script.rules_hash


@pytest.mark.parametrize(
    ("written", "category", "meant"),
    [
        ("doctor", None, ("NAME", "DOCTOR")),
        ("Name/Doctor", None, ("NAME", "DOCTOR")),
        ("NAME-DOCTOR", None, ("NAME", "DOCTOR")),
        ("NAME_DOCTOR", None, ("NAME", "DOCTOR")),
        ("LOCATION-OTHER", None, ("LOCATION", "LOCATION-OTHER")),
        ("CONTACT_IPADDRESS", None, ("CONTACT", "IPADDR")),
        ("other", "location", ("LOCATION", "LOCATION-OTHER")),
        ("DOCTOR", "DATE", ("DATE", "DOCTOR")),
        ("NAME/NURSE", None, ("NAME", "NURSE")),
        ("nurse", None, ("", "NURSE")),
    ],
)
def test_spellings(written, category, meant):
    profile = load_profile("i2b2-2014")
    label = profile.resolve(written, category)
    assert label == meant
    assert profile.resolve(profile.label_name(label)) == label


def test_a_type_in_two_categories_needs_its_category():
    profile = parse_profile(TWO_OTHERS)
    assert profile.resolve("OTHER") not in profile.labels
    assert profile.label_name(profile.resolve("PLACE_OTHER")) == "PLACE/OTHER"
    assert "NAME/OTHER, PLACE/OTHER" in faults(TWO_OTHERS + '[aliases]\nMISC = "OTHER"')[0].message


def test_the_smallest_profile_takes_its_name_from_the_file_and_keeps_it(tmp_path):
    path = tmp_path / "my drugs.toml"
    path.write_bytes('labels = ["Fármaco", "dose"]\r\n'.encode("utf-16"))
    profile = load_profile(path)
    assert (profile.name, profile.measures) == ("my-drugs", ("entity",))
    assert profile.labels == (("FÁRMACO", "FÁRMACO"), ("DOSE", "DOSE"))
    assert parse_profile(profile.source).name == "my-drugs"


def test_the_hash_follows_the_rules_and_not_their_layout():
    plain = parse_profile(TWO_OTHERS).rules_hash
    reordered = (
        'measures = ["token"]\n[labels]\nplace = ["other", "CITY"] # towns\nNAME = ["DOCTOR", "OTHER"]'
    )
    assert parse_profile(reordered).rules_hash == plain
    for changed in (
        "token_pattern = '\\w+'\n" + TWO_OTHERS,
        TWO_OTHERS + '[subsets]\nkey = ["CITY"]',
        TWO_OTHERS + '[aliases]\nTOWN = "CITY"',
    ):
        assert parse_profile(changed).rules_hash != plain


def test_patients():
    profile = load_profile("i2b2-2014")
    assert [profile.patient_of(name) for name in ("110-03", "lone")] == ["110", "lone"]


def test_one_pass_reports_every_fault_with_its_line_and_fix():
    errors = faults(
        """token_patern = 'x'
        patient_pattern = '(unclosed'
        measures = [
            "entity",
            "key_tokens",
        ]
        [labels]
        NAME = ["DOCTOR", "doctor", "TWO WORDS"]
        DATE = "DATE"
        [aliases]
        DOCTOR = "NAME/DOCTOR"
        [subsets]
        key = ["DOCTR"]
        binary = ["DOCTOR"]
        token_pattern = 'x'
        """
    )
    expected = [
        (1, "Did you mean “token_pattern”?"),
        (2, "no regular expression"),
        (5, "Did you mean “key_token”?"),
        (8, "listed twice"),
        (8, "Use one word"),
        (9, "must be a list"),
        (11, "ambiguous"),
        (13, "Did you mean “DOCTOR”?"),
        (14, "cannot start a measure's name"),
        (15, "Move it above"),
    ]
    for error, (line, words) in zip(errors, expected, strict=True):
        assert error.line == line
        assert words in error.message


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("", "no labels"),
        ("labels = 3", "must be a table"),
        ('extends = "medocan"', "Did you mean “meddocan”?"),
        ('labels = ["A"]\nname = 3', "must be text"),
        ('labels = ["A"]\nname = "a|b"', "letters, digits"),
        ('labels = ["A"]\nmeasures = ["leak"]', "beside “leak”"),
        ('labels = ["A"]\ntoken_pattern = "\\w+"', "single quotes"),
        ('labels = ["A"]\ntoken_pattern = "\\ba"', "single quotes"),
        ("labels = [\"A\"]\ntoken_pattern = 'a*'", "empty text"),
        ("labels = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_other_faults(source, words):
    (error,) = faults(source)
    assert words in error.message


def test_an_unknown_profile_or_measure_names_the_nearest():
    with pytest.raises(Refused, match="Did you mean “meddocan”"):
        load_profile("MEDOCAN")
    with pytest.raises(Refused, match="Did you mean “hipaa_token”"):
        load_profile("i2b2-2014").check_measure("hippa_token")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_toml_however_it_was_saved(encoding, newline):
    assert parse_toml(f'a = "ñ"{newline}b = 1{newline}'.encode(encoding), None) == {"a": "ñ", "b": 1}


def test_lines_of_keys():
    source = '''about = """
[[phases]]
gold = "in a string"
"""
[[phases]]  # gold = 1
gold = "a"
[[phases]]
"slug" = 'b'
limits = { runs = 1, days = [1,
    2] }
a.b = 1.5
'''
    assert line_of(source, ("phases", 0, "gold")) == 6
    assert line_of(source, ("phases", 1, "slug")) == 8
    assert line_of(source, ("phases", 1, "gold")) == 7
    assert line_of(source, ("phases", 1, "limits", "days", 1)) == 10
    assert line_of(source, ("phases", 1, "a", "b")) == 11
    assert line_of(source, ("tracks",)) is None
