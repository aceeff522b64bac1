import pytest

from scoring.findings import Refused
from scoring.profile import parse_profile

LABELS = 'attributes = ["Negation"]\n[labels]\nOUTER = ["PER"]\nINNER = ["PER"]\n'


def hash_of(more):
    return parse_profile(LABELS + more).rules_hash


def test_the_hash_follows_what_is_read_and_not_its_spelling():
    keys = [
        "",
        "[conll]\ntags = 3",
        "[conll]\ntags = 4",
        "[conll]\ntags = { OUTER = 3, INNER = 4 }",
        "[conll]\ntags = { OUTER = 4, INNER = 3 }",
        '[table]\ngold = ["document", "label", "offsets"]',
        '[table]\nrun = ["document", "label", "offsets"]',
    ]
    assert len(set(map(hash_of, keys))) == len(keys)
    assert hash_of("[conll]\n[table]") == hash_of("")
    assert hash_of("[conll]\ntags = { inner = 4, outer = 3 }") == hash_of(keys[3])
    assert hash_of('[table]\ngold = ["File name", "type", "offsets"]') == hash_of(keys[5])


@pytest.mark.parametrize(
    ("more", "said"),
    [
        *((f"[conll]\ntags = {tags}", "number from 2") for tags in ("0", "1", "true", '""', "[3, 4]", "{}")),
        ("[conll]\ntags = { OUTR = 3 }", "Did you mean “OUTER”"),
        ("[conll]\ntags = { OUTER = 3, INNER = 3 }", "twice"),
        ("[conll]\ntag = 3", "Did you mean “tags”"),
        ('[table]\ngold = "document"', "list of names"),
        ('[table]\ngold = ["document", "label", "ofsets"]', "Did you mean “offsets”"),
        ('[table]\ngold = ["document", "file", "label", "offsets"]', "twice"),
        ('[table]\nrun = ["document", "", "negation", "label", "start"]', "lack end"),
        ('[table]\nrun = ["document", "code"]', "lack label, start, end"),
    ],
)
def test_a_faulty_choice_of_columns_is_refused_with_its_line(more, said):
    with pytest.raises(Refused, match=said) as caught:
        parse_profile(LABELS + more)
    assert [error.line for error in caught.value.errors] == [6]
