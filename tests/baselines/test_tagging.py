import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from baselines import tagging
from baselines.dictionary import Dictionary
from baselines.models import train_model
from scoring.findings import Refused
from tests.invented_notes import PROFILE, notes

TRAINING, TEXTS = notes(5, seed=1), notes(9, seed=2).texts
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and affinity")


def use_cores(monkeypatch, cores):
    monkeypatch.setattr(tagging, "CHARACTERS_A_PROCESS", 1)
    monkeypatch.setattr(tagging, "usable_cores", lambda: cores)


def test_several_cores_give_the_spans_of_one(monkeypatch):
    model, texts = (
        train_model("hybrid", PROFILE, [TRAINING]),
        TEXTS | {"200-2": next(iter(TEXTS.values()))[9:25]},
    )
    alone, workers = tagging.tag_texts(model, texts), set()
    before = set(psutil.Process().children())
    use_cores(monkeypatch, 3)
    assert tagging.tag_texts(model, texts, lambda *_: workers.update(psutil.Process().children())) == alone
    assert len(workers - before) >= 2


@ON_LINUX
def test_a_worker_that_dies_is_reported(monkeypatch):
    use_cores(monkeypatch, 2)
    monkeypatch.setattr(Dictionary, "tag", lambda *_: os._exit(9))
    with pytest.raises(Refused, match="was stopped"):
        tagging.tag_texts(train_model("dictionary", PROFILE, [TRAINING]), TEXTS)


@ON_LINUX
@pytest.mark.parametrize(("quota", "cores"), [("max 100000", 8), ("150000 100000", 2), (None, 8)])
def test_cores_keep_within_the_affinity_and_a_containers_quota(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    monkeypatch.setattr(tagging, "CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        tagging.CPU_QUOTA.write_text(quota)
    assert tagging.usable_cores() == cores


@ON_LINUX
@pytest.mark.service
def test_workers_end_when_their_parent_is_killed():
    program = """
import os
from baselines import tagging
from tests.invented_notes import PROFILE, notes
tagging.CHARACTERS_A_PROCESS, tagging.usable_cores = 1, lambda: 3
model = tagging.train_model("dictionary", PROFILE, [notes(2, 1)])
tagging.tag_texts(model, notes(9, 2).texts, lambda *_: os.kill(os.getpid(), 9))
"""
    # The workers hold the output's pipe, so it ends only when they do.
    ended = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True, timeout=120
    )
    assert ended.returncode == -9
