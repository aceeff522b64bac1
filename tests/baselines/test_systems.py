import sys

import pytest

from baselines import SYSTEMS, run_baseline
from baselines.documents import Document
from baselines.second_pass import SecondPass, name_labels
from scoring.annotations import annotate, spans_by_document
from scoring.findings import Refused
from scoring.spans import Corpus, Span
from tests.invented_notes import PROFILE, corpus, marked, notes

TRAINING, UNSEEN = notes(20, seed=1), notes(5, seed=2)


def mentions(system, texts, training=TRAINING, **options):
    found = run_baseline(system, PROFILE, [training], texts, **options)
    return {name: [(texts[name][start:end], label) for start, end, label in found[name]] for name in found}


@pytest.mark.parametrize("system", ["crf", "hybrid"])
def test_a_crf_finds_mentions_that_it_never_saw(system):
    assert run_baseline(system, PROFILE, [TRAINING], UNSEEN.texts) == spans_by_document(UNSEEN.spans, PROFILE)


def test_the_dictionary_keeps_the_longest_of_the_mentions_that_are_mostly_marked():
    gold = corpus({"a": "[TOWN Port Alder], [CLIENT Alder], [CLIENT May]. May I? May we?"})
    assert mentions("dictionary", {"b": "May Alder see Port Alder or Alderney?"}, gold) == {
        "b": [("Alder", "CLIENT"), ("Port Alder", "TOWN")]
    }


def test_hybrid_finds_by_rule_a_type_that_training_lacks():
    assert ("a@example.org", "EMAIL") in mentions("hybrid", {"a": "Write to a@example.org today."})["a"]


def test_the_second_pass_reaches_one_patients_records_alone():
    later = "The wound is healing well, says Okonkwo of chart 7654321 today."
    found = mentions("hybrid", {"1-1": "Patient: Ada Okonkwo\nMRN: 7654321\n", "1-2": later, "2-1": later})
    assert found["1-2"] == [("Okonkwo", "CLIENT"), ("7654321", "CHART")]
    assert found["2-1"] != found["1-2"]


@pytest.mark.parametrize(("repeat", "count"), [("[TOWN Bath]", 2), ("Bath", 1)])
def test_the_second_pass_follows_what_the_gold_does_with_repeats(repeat, count):
    text, gold = marked(f"In [TOWN Bath]. {repeat} again.")
    second_pass = SecondPass(SecondPass.train([[Document(text, "1", gold)]], name_labels(PROFILE)))
    [spans] = second_pass.extend([Document("Hull, Hull")], [[Span(0, 4, "TOWN")]])
    assert len(spans) == count


@pytest.mark.parametrize("system", ["crf", "hybrid"])
def test_recall_bias_decides_doubtful_mentions(system):
    def gold(marked_of_ten):
        words = ["[TOWN Bath]" if number < marked_of_ten else "Bath" for number in range(10)]
        return corpus({str(n): f"[WHEN Today] in {word} now" for n, word in enumerate(words)})

    def finds(marked_of_ten, bias):
        found = mentions(system, {"a": "Today in Bath now"}, gold(marked_of_ten), recall_bias=bias)
        return ("Bath", "TOWN") in found["a"]

    assert (finds(2, 0), finds(2, 1)) == (False, True)
    assert (finds(8, 0), finds(8, -1)) == (True, False)


@pytest.mark.parametrize("system", SYSTEMS)
def test_odd_texts_and_faulty_gold_give_sound_spans_and_full_progress(system):
    spans = [
        (0, 3, "CLIENT"),
        (0, 8, "CLIENT"),
        (5, 2, "TOWN"),
        (0, 99, "TOWN"),
        (9, 11, "ELSE"),
        (8, 9, "TOWN"),
    ]
    faulty = Corpus({"x": "Ann Lowe is", "y": ""}, annotate({"x": spans}, PROFILE, ["x", "y"]))
    texts = {"d": "", "c": " \n", "b": "\0\ud800 😀", "a": "\ufeffPatient: Ann Lowe\r\nMRN: 1234567\r\n"}
    steps = []
    found = run_baseline(
        system, PROFILE, [TRAINING, faulty], texts, progress=lambda *step: steps.append(step)
    )
    assert list(found) == list(texts)
    assert Span(10, 18, "CLIENT") in found["a"]
    assert found["c"] == found["d"] == []
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1] == steps[0][1]


def test_gold_that_is_all_one_span_trains():
    assert mentions("crf", {"a": "Bath"}, corpus({"a": "[TOWN Hull]"}), recall_bias=-1) == {
        "a": [("Bath", "TOWN")]
    }


def test_an_error_in_progress_stops_the_training():
    def stop(done, total):
        if done:
            raise InterruptedError(done)

    with pytest.raises(InterruptedError) as stopped:
        run_baseline("crf", PROFILE, [TRAINING], {}, progress=stop)
    assert stopped.value.args[0] < 10


@pytest.mark.parametrize(
    ("system", "training", "options", "code"),
    [
        ("bert", [TRAINING], {}, "unknown-system"),
        ("crf", [], {}, "no-training"),
        ("dictionary", [corpus({"a": "Nothing is marked."})], {}, "no-training"),
        ("hybrid", [TRAINING], {"recall_bias": float("nan")}, "bad-option"),
        ("rules", [], {"recall_bias": 0.5}, "bad-option"),
        ("crf", [TRAINING], {"rules": ["en"]}, "bad-option"),
        ("rules", [], {"rules": ["fr"]}, "bad-rules"),
    ],
)
def test_refusals(system, training, options, code):
    with pytest.raises(Refused) as refused:
        run_baseline(system, PROFILE, training, UNSEEN.texts, **options)
    assert [error.code for error in refused.value.errors] == [code]


def test_only_the_crfs_need_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycrfsuite", None)
    assert mentions("dictionary", {"a": "Eastmere"}) == {"a": [("Eastmere", "TOWN")]}
    with pytest.raises(Refused, match="need python-crfsuite"):
        mentions("hybrid", {})
