"""Five real shared tasks, with their files as distributed, from an upload in Chromium to the paper kit."""

import json

import pytest
from playwright.sync_api import expect

from accounts.models import User
from competitions.domain.task_import import import_task
from competitions.models import Task
from submissions.domain.verification import verify_task
from submissions.models import Result
from tests.organizer.test_i2b2_schedule import Visitor
from tests.world import PASSWORD, person, unzipped, work, zipped

# The runs for each track of each task.
TASKS = {
    "wnut17": {"ner": ["arcada", "uh_ritual"]},
    "cantemist": {"ner": ["seeded-1.zip", "seeded-2.zip"], "norm": ["seeded-1.zip", "seeded-2.zip"]},
    "symptemist": {"ner": ["1-system-all.tsv", "2-system-best.tsv"], "linking": ["seeded-linking-1.tsv"]},
    "bc5cdr": {name: ["CDR_sample.test.DNER.PubTator"] for name in ("mentions", "concepts")},
    "grascco": {"phi": ["seeded-1.tsv"]},
}


def as_upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def expected_counts(root, slug, run, measure):
    cases = json.loads((root / "expected.json").read_text())
    (counts,) = (
        it["measures"][measure]
        for it in cases
        if it["run"] == f"{slug}/runs/{run}" and measure in it["measures"]
    )
    return counts


@pytest.mark.parametrize("slug", TASKS)
def test_a_task_goes_from_its_bundle_to_its_paper_kit(
    transactional_db, live_server, browser, shared_data, slug
):
    expect.set_options(timeout=30_000)
    root, home = shared_data / "more-tasks", f"/tasks/{slug}/"
    creator = User.objects.create_user("chair@example.org", PASSWORD, may_create_tasks=True)
    chair = Visitor(browser, live_server.url, creator)
    chair.visit("/organize/new/bundle/")
    files = {path.name: path.read_bytes() for path in (root / slug).iterdir() if path.is_file()}
    chair.send("Create the draft", bundle=as_upload("task.zip", zipped(files)))
    chair.follow("Check and open")
    chair.send("Open the task")

    for number in range(max(map(len, TASKS[slug].values()))):
        team = Visitor(browser, live_server.url, person(f"team{number}"))
        team.visit(home)
        team.follow("Take part")
        team.send(
            "Create the team", name=f"Team {number}", affiliations="An invented lab", countries="Canada"
        )
        team.visit(home)
        with team.page.expect_download() as texts:
            team.page.get_by_role("link", name="the texts to annotate").click()
        assert texts.value.suggested_filename.endswith("tokens.conll" if slug == "wnut17" else "texts.zip")
        for track, runs in TASKS[slug].items():
            for run in runs[number : number + 1]:
                team.visit(f"{home}submit/")
                for box in team.main.locator("[name=tracks]").all():
                    box.set_checked(box.get_attribute("value") == track)
                team.send("Submit the run", file=as_upload(run, (root / slug / "runs" / run).read_bytes()))
    work()

    task = Task.objects.get()
    for track in task.tracks.all():
        for run in TASKS[slug][track.slug]:
            figures = Result.objects.get(run__track=track, run__filename=run).measures[track.rank_by]
            assert figures.items() >= expected_counts(root, slug, run, track.rank_by).items()
    chair.visit(f"{home}paper/test/")
    chair.send("Build the kit")
    work()
    chair.visit(f"{home}paper/test/")
    kit = unzipped(chair.download("Download the kit"))
    tables = "".join(content.decode() for name, content in kit.items() if name.endswith(".tex"))
    assert all(track.title in tables for track in task.tracks.all()) and "Team 0" in tables
    assert not verify_task(task).differences and not chair.complaints


@pytest.mark.parametrize("slug", TASKS)
def test_a_task_file_imports_as_it_is_and_again_without_a_change(db, shared_data, slug):
    task_file = shared_data / "more-tasks" / slug / "task.toml"
    entries = import_task(task_file).task.audit_entries
    count = entries.count()
    import_task(task_file)
    assert entries.count() == count
