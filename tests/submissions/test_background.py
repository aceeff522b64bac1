"""Neither a run's verdict nor the work behind it tells a gold text from a background text."""

from itertools import combinations, islice

import pytest

from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from scoring.background import SPARE_SPANS
from scoring.scorer import Scorer
from submissions.domain.verification import verify_task
from tests.world import TASK_TOML, write_task, zipped

TEXT = "Ana Gil vive en Lugo con su hermana Eva, y trabaja en el puerto de Vigo. " * 3
LIMIT = SPARE_SPANS + len(TEXT)


@pytest.fixture
def send(world, tmp_path):
    gold = zipped({"gold.txt": TEXT, "gold.ann": "T1\tPAIS 0 3\tAna\nT2\tPAIS 4 7\tGil\n"})
    toml = TASK_TOML.replace("results =", 'background = "more.zip"\nresults =')
    file = write_task(tmp_path / "hidden", "hidden", toml, gold)
    file.with_name("more.zip").write_bytes(zipped({"decoy.txt": TEXT.upper()}))
    task = import_task(file).task
    board = {
        "team": create_team(task, "Timers", None),
        "track": task.tracks.first(),
        "phase": task.phases.get(),
    }

    def send(document, count, **options):
        offsets = islice(combinations(range(len(TEXT)), 2), count)
        rows = "".join(f"{document},PAIS,{start},{end}\n" for start, end in offsets)
        return world.scored(f"document,label,start,end\n{rows}".encode(), force=True, **board, **options)

    return send


@pytest.mark.parametrize("check_only", [False, True])
def test_a_crowded_text_is_refused_in_the_same_words_whether_gold_or_background(send, check_only):
    gold, decoy = (send(name, LIMIT + 1, check_only=check_only) for name in ("gold", "decoy"))

    assert (gold.state, gold.slot, gold.errors[0]["code"]) == ("refused", None, "limit-exceeded")
    assert f"{LIMIT:,}" in str(gold.errors)
    assert str(gold.errors).replace("gold", "decoy") == str(decoy.errors)


def test_spans_are_counted_under_the_same_measures_whether_gold_or_background(send, monkeypatch):
    score, counted = Scorer.score, []

    def watched(scorer, *arguments):
        result = score(scorer, *arguments)
        counted.append(str(result.as_json()["measures"]))
        return result

    monkeypatch.setattr(Scorer, "score", watched)
    gold, decoy = send("gold", LIMIT), send("decoy", LIMIT)

    assert len(counted) == 4
    assert sorted(counted[:2]) == sorted(counted[2:])
    assert [run.results.get().measures["entity"]["tp"] for run in (gold, decoy)] == [2, 0]


def test_a_scored_run_stands_though_it_is_past_the_cap(send, monkeypatch):
    run = send("gold", LIMIT)
    monkeypatch.setattr("scoring.background.SPARE_SPANS", 0)

    assert not verify_task(run.phase.task).differences
