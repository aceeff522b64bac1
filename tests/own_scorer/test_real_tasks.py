"""Two whole scorers in the image of Debian: CodiEsp's, and one that wraps `spanboard score`."""

import csv
import io
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from accounts.models import User
from benchmarks.rig.sealed import base_image, podman
from competitions.domain.teams import add_member, create_team
from competitions.models import Task
from submissions.domain.verification import verify_task
from tests.boards import when_made
from tests.browser import sign_in
from tests.organizing import wait_for_workers
from tests.own_scorer.site import api, scored
from tests.pages import words
from tests.world import (
    PASSWORD,
    TASK_TOML,
    cast_in,
    client_of,
    import_task,
    person,
    sample,
    unzipped,
    work,
    write_task,
    zipped,
)

pytestmark = [pytest.mark.service, pytest.mark.slow]

ROOT = Path(__file__).parents[2]
OFFICIAL_COUNTS = {"references-1": ["2890", "448", "604"], "references-2": ["2497", "957", "997"]}


def test_codiesps_references_go_from_the_browser_to_the_kit(
    transactional_db, with_engine, live_server, browser, shared_data, tmp_path
):
    data, page = shared_data / "structure/codiesp", browser.new_page()
    scorer = {file.name: file.read_bytes() for file in (ROOT / "docs/example-scorer").glob("*.*")}
    (tmp_path / "scorer.zip").write_bytes(zipped(scorer))
    (tmp_path / "sample.tsv").write_text("S0004-06142005000900016-1\t0 5\tDIAGNOSTICO\tr69\n")
    organizer = User.objects.create_superuser("organizer@example.org", PASSWORD)

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()
        wait_for_workers(page)

    def go(route, *arguments):
        page.goto(live_server.url + reverse(route, args=arguments))

    sign_in(page, live_server.url, organizer.email, PASSWORD)
    go("organizer:create")
    page.fill("[name=title]", "CodiEsp"), page.fill("[name=slug]", "codiesp")
    page.get_by_label("Your own scoring program").check()
    page.locator("main form button").last.click()
    page.get_by_role("link", name="Add a track with its own scorer").click()
    typed = {"title": "References", "slug": "references", "scorer_image": base_image(), "rank_by": "f1"}
    for name, value in (typed | {"also_show": "precision, recall"}).items():
        page.fill(f"[name={name}]", value)
    page.set_input_files("[name=scorer]", tmp_path / "scorer.zip")
    page.set_input_files("[name=sample]", tmp_path / "sample.tsv")
    press("Save")
    go("organizer:gold", "codiesp", "test")
    (
        page.set_input_files("[name=gold]", data / "devX.tsv"),
        page.set_input_files("[name=texts]", data / "texts.zip"),
    )
    press("Upload")
    go("organizer:scorer", "codiesp", "references")
    work()
    expect(page.get_by_role("main")).to_contain_text("with tallies", timeout=20_000)
    go("organizer:checklist", "codiesp")
    wait_for_workers(page)
    press("Open the task")

    task = Task.objects.get(is_draft=False)
    task.phases.update(opens="2020-01-01T00:00:00Z", results="live")
    for name in OFFICIAL_COUNTS:
        add_member(create_team(task, name, None), member := person(name), None)
        team_page = browser.new_page()
        sign_in(team_page, live_server.url, member.email, PASSWORD)
        team_page.goto(live_server.url + reverse("submit", args=["codiesp"]))
        team_page.set_input_files("[name=file]", data / f"runs/{name}.tsv")
        team_page.get_by_role("button", name="Submit").first.click()
        team_page.wait_for_url("**/runs/*/")
        work()
        expect(team_page.get_by_role("main")).to_contain_text(OFFICIAL_COUNTS[name][0], timeout=20_000)

    go("paper", "codiesp", "test")
    page.locator("main form button").first.click()
    page.wait_for_load_state()
    work()
    download = client_of(organizer).get(reverse("paper_download", args=["codiesp", "test", "kit"]))
    kit = {name: content.decode(errors="replace") for name, content in unzipped(download.getvalue()).items()}
    ranking, pairs = (
        list(
            csv.DictReader(io.StringIO(next(kit[it] for it in kit if it.endswith(f"references/{name}.csv"))))
        )
        for name in ("ranking", "p-values")
    )
    assert {row["team"]: [row["tp"], row["fp"], row["fn"]] for row in ranking} == OFFICIAL_COUNTS
    assert float(ranking[0]["value_interval_low"]) < 0.846 < float(ranking[0]["value_interval_high"])
    assert float(pairs[0]["p_f1"]) == 0.0001


WRAPPER = """\
#!/usr/bin/env python3
import csv, glob, json, subprocess

program = ["python3", "-c", "from cli.main import main; main()"]
options = ["score", "--profile=meddocan", "--measure=entity", "--by=document", "--json"]
printed = subprocess.check_output([*program, *options, "/app/input/ref", "/app/input/res"])
score = json.loads(printed)["runs"][0]
json.dump({"f1": score["measures"]["entity"]["f1"]}, open("/app/output/scores.json", "w"))
with open("/app/output/tallies.csv", "w") as file:
    rows = [["f1", name, it["tp"], it["fp"], it["fn"]] for name, it in score["by_document"]["entity"].items()]
    csv.writer(file).writerows([["figure", "document", "tp", "fp", "fn"], *reversed(rows)])
"""
WRAPPED_TRACK = """
[[tracks]]
slug = "wrapped"
title = "Wrapped"
scorer = "run"
scorer_image = "{image}"
rank_by = "f1"
also_show = ["token", "leak"]
"""


@pytest.fixture
def image_with_spanboard(tmp_path):
    """The image of Debian, with our commands and this Python's libraries for them."""
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the image's Python is 3.11, and these libraries are built for another")
    packages, context, image = (
        Path(sysconfig.get_path("purelib")),
        tmp_path / "image",
        "localhost/spanboard-tests-score",
    )
    libraries = ("numpy", "numpy.libs", "bs4", "soupsieve", "lxml", "click")
    for folder in (ROOT / "scoring", ROOT / "cli", *(packages / name for name in libraries)):
        shutil.copytree(folder, context / "lib" / folder.name, ignore=shutil.ignore_patterns("tests"))
    shutil.copy(packages / "typing_extensions.py", context / "lib")
    (context / "Containerfile").write_text(
        f"FROM {base_image()}\nCOPY lib /opt/lib\nENV PYTHONPATH=/opt/lib\n"
    )
    podman("build", "--pull=never", "--layers=false", "--tag", image, context)
    yield image
    podman("rmi", image)


def test_a_scorer_that_wraps_our_score_gives_the_built_in_board(with_engine, tmp_path, image_with_spanboard):
    task_file = write_task(
        tmp_path / "task", toml=TASK_TOML + WRAPPED_TRACK.replace("{image}", image_with_spanboard)
    )
    (task_file.parent / "run").write_text(WRAPPER)
    world = cast_in(import_task(task_file).task)
    clean = unzipped(sample("clean.zip"))
    teams = [world.team, world.rivals, create_team(world.task, "Third", None)]
    for emptied, team in enumerate(teams):
        content = zipped(
            clean | dict.fromkeys(sorted(it for it in clean if it.endswith(".ann"))[:emptied], "")
        )
        ours, wrapped = (scored(world, content, team, track) for track in (world.ner, world.spans))
        assert wrapped.warnings == ours.warnings

    for route in ("leaderboard", "significance"):
        built_in, theirs = (
            api(None, f"tasks/notes/{route}?track={it}&phase=test") for it in ("ner", "wrapped")
        )
        for key in {"rows", "runs", "pairs"} & built_in.keys():
            assert built_in[key] == theirs[key] and len(theirs[key]) == 3
    assert len({pair["p_f1"] for pair in theirs["pairs"]}) > 1

    first, second = (api(world.organizer, f"runs/{run.pk}") for run in (ours, wrapped))
    assert second["figures"]["leak"] == first["leak"]
    assert second["figures"]["token"] == second["measures"]["token"]["f1"] > 0
    analysis = when_made(client_of(world.organizer), reverse("run_analysis", args=["notes", wrapped.pk]))
    assert analysis.status_code == 200 and "Missed" in words(analysis)
    assert not verify_task(world.task).differences
