"""The `hybrid` baseline, saved and built into an image from the starter kit, on sealed MEDDOCAN."""

import io
import json
import subprocess
import uuid
import zipfile

import pytest
from django.utils import timezone

from benchmarks.rig.sealed import base_image, podman
from benchmarks.rig.services import BIN, ROOT
from competitions.domain.sealed.starter_kit import starter_kit
from competitions.domain.teams import create_team
from submissions.domain.intake import Upload, accept_run
from tests.world import import_task, unzipped, work, zipped

pytestmark = pytest.mark.service

TASK_TOML = """\
format = 1
slug = "meddocan"
title = "MEDDOCAN, sealed"
profile = "meddocan"
tracks = [{{slug = "ner", title = "Entities", rank_by = "entity"}}]

[[phases]]
slug = "test"
title = "Test"
gold = "{gold}"
opens = 2020-01-01T00:00:00
submit = "systems"
trial = "trial.zip"
"""


def call(name, *arguments):
    return subprocess.check_output([BIN / name, *map(str, arguments)])


# The site ends a transaction that stays idle for as long as the training takes.
def test_a_saved_hybrid_in_an_image_gets_the_counts_that_it_gets_outside(
    transactional_db, shared_data, settings, tmp_path
):
    base = base_image()
    settings.CONTAINER_RUNTIME = "runc"
    gold, kit = shared_data / "meddocan" / "test-brat.zip", tmp_path / "kit"
    training = sorted(unzipped((shared_data / "meddocan" / "dev-brat.zip").read_bytes()).items())
    (tmp_path / "train.zip").write_bytes(zipped(dict(training[:80])))
    (tmp_path / "trial.zip").write_bytes(zipped(dict(training[-10:])))
    (tmp_path / "task.toml").write_text(TASK_TOML.format(gold=gold))
    task = import_task(tmp_path / "task.toml").task
    track, phase = task.tracks.get(), task.phases.get()

    zipfile.ZipFile(io.BytesIO(starter_kit(track, phase))).extractall(kit)
    train = ["--profile", kit / "profile.toml", "--system", "hybrid", "--train", tmp_path / "train.zip"]
    call("spanboard", "baseline", *train, "--save", kit / "model")
    # Installed from outside, so that the build needs no network.
    light_wheel = f"{ROOT}/packaging/scoring[baselines]"
    call(
        ROOT / ".venv/bin/uv",
        "pip",
        "install",
        "-q",
        "--system-certs",
        "--python-version",
        "3.11",
        "--target",
        kit / "lib",
        light_wheel,
    )
    (kit / "run").write_text(
        "PYTHONPATH=lib python3 lib/bin/spanboard "
        'baseline --model model --out "$outputDir/run.zip" "$inputDataset"\n'
    )
    name = f"localhost/team-{uuid.uuid4().hex}"
    limits = ["--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024", "--network=none", "--layers=false"]
    podman("build", *limits, "--pull=never", "--build-arg", f"BASE={base}", "--tag", name, kit)
    try:
        podman("save", "--output", tmp_path / "image.tar", name)
    finally:
        podman("rmi", name)

    with (tmp_path / "image.tar").open("rb") as image:
        run = accept_run(
            create_team(task, "Ours", None), track, phase, Upload(image, "image.tar", timezone.now())
        )
    work()

    call("spanboard", "baseline", "--model", kit / "model", "--out", tmp_path / "outside.zip", gold)
    outside = json.loads(
        call("spanboard", "score", "--profile", "meddocan", "--json", gold, tmp_path / "outside.zip")
    )
    expected = outside["runs"][0]["measures"]
    assert run.results.exists(), list(run.execution.reports.values("errors", "log"))
    assert {measure: run.results.get().measures[measure] for measure in expected} == expected
    assert expected["entity"]["f1"] > 0.9
