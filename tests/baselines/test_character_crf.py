from hypothesis import given, settings
from hypothesis import strategies as st

from baselines import run_baseline
from baselines.character_crf import character_tags, tagged_spans
from baselines.overlaps import first_come
from scoring.spans import Span
from tests.invented_notes import PROFILE, SYLLABLES, corpus, marked


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 4), st.sampled_from(["O", "A", "B-A"]))))
def test_spans_survive_as_tags_even_where_they_touch(drawn):
    spans = first_come(" " * 15, (Span(start, start + length, label) for start, length, label in drawn))
    assert tagged_spans(character_tags(15, spans), 0) == spans


def test_it_finds_a_boundary_inside_a_token():
    gold = corpus(
        {
            name: f"Chart 00[CHART {1111 * (number % 9 + 1)}] of [CLIENT {name}]sward."
            for number, name in enumerate(SYLLABLES)
        }
    )
    text, spans = marked("Chart 00[CHART 4321] of [CLIENT ada]sward.")
    assert run_baseline("character-crf", PROFILE, [gold], {"a": text}) == {"a": spans}
    assert run_baseline("crf", PROFILE, [gold], {"a": text}) != {"a": spans}
