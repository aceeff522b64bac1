"""What the pages of a sealed phase say of consent, a second corpus, slots, sizes and failures."""

import importlib
import os
import re
import subprocess
import sys
import zipfile
from contextlib import suppress
from datetime import timedelta
from io import BytesIO
from pathlib import Path

import pytest
from django.apps import apps
from django.core import mail
from django.utils import timezone

from accounts.domain.tokens import create_token
from benchmarks.rig.sealed import IMAGE, TAGGER, code, gold, on_sealed_texts, podman
from benchmarks.rig.services import program
from competitions.domain.sealed import engine
from competitions.domain.teams import create_team
from competitions.models import Phase
from core.errors import Denied
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_on_next
from core.models import WorkerSighting
from submissions.domain.publication import publish_phase
from submissions.domain.sealed.consent import Reach, consent_of, may_run_elsewhere, may_travel, set_consent
from submissions.domain.sealed.interventions import give_slot_back, run_again, run_elsewhere
from submissions.domain.withdrawals import withdraw_run
from submissions.models import Execution, Run
from tests.browser import sign_in
from tests.pages import shown_form, words
from tests.world import PASSWORD, client_of, import_task, unzipped, work, zipped

pytestmark = pytest.mark.service

TASK = "/tasks/notes/"
ELSEWHERE = f"{TASK}organize/systems/phases/test/elsewhere/"
REASON = "For a good reason."


def seen_by(user, path):
    return words(client_of(user).get(path if isinstance(path, str) else path.get_absolute_url()))


def north_of(sealed, **settings):
    Phase.objects.filter(slug="north").update(**settings or {"gpus": 0})
    return sealed.task.phases.get(slug="north")


def test_consent_is_the_teams_and_can_be_seen_given_later_and_withdrawn(sealed):
    run, member = sealed.send(code(TAGGER)), client_of(sealed.member)
    assert "Only in the phases to which we send them" in seen_by(sealed.teammate, f"{TASK}team/")
    stale = shown_form(member.get(f"{TASK}team/consent/"), "reach")

    client_of(sealed.teammate).post(f"{TASK}team/consent/", {"reach": "travel"})
    assert may_run_elsewhere(run) and may_travel(sealed.team) and not may_travel(sealed.rivals)
    assert all("may travel" in seen_by(sealed.member, f"{TASK}{it}/") for it in ("team", "submit"))
    assert "May travel" in seen_by(sealed.organizer, f"{TASK}organize/systems/")
    assert "Nothing is saved yet" in words(member.post(f"{TASK}team/consent/", stale | {"reach": "site"}))
    sealed.send(code(TAGGER), consent=True), sealed.send(code(TAGGER))
    assert consent_of(sealed.team) == Reach.TRAVEL

    [copy] = run_elsewhere([run], north_of(sealed), None).entered
    member.post(f"{TASK}team/consent/", {"reach": "none"})
    assert (Run.objects.get(pk=copy.pk).state, Run.objects.get(pk=run.pk).state) == ("withdrawn", "queued")
    assert not run_elsewhere([run], north_of(sealed), None).entered


def test_stored_consent_keeps_its_meaning_and_covers_no_visit(sealed):
    ours, given, withheld = (
        sealed.send(code(TAGGER), team=it) for it in (None, sealed.rivals, sealed.rivals)
    )
    Execution.objects.filter(run__in=[ours, given]).update(has_consent=True)

    importlib.import_module("submissions.migrations.0010_consent_of_teams").gather_consent(apps, None)

    def covered():
        return [may_run_elsewhere(Run.objects.get(pk=run.pk)) for run in (ours, given, withheld)]

    assert covered() == [True, True, False] and consent_of(sealed.team) == Reach.SITE
    assert not may_travel(sealed.team) and not may_travel(sealed.rivals)
    assert "Only these may also run on further sealed corpora" in seen_by(sealed.rival, f"{TASK}team/")
    set_consent(sealed.rivals, Reach.NONE, sealed.rival)
    assert covered() == [True, False, False]


@pytest.mark.slow
def test_a_second_corpus_is_checked_first_can_be_repeated_and_hides_no_system(sealed):
    sealed.scored(code(TAGGER), consent=True)
    sealed.scored(code(f"{TAGGER}\n[ ! -e /input/north-0.txt ]"), team=sealed.rivals, consent=True)
    sealed.scored(code(TAGGER), team=create_team(sealed.task, "Shy", None))
    north, organizer = north_of(sealed, image="", max_seconds=30), client_of(sealed.organizer)
    mail.outbox.clear()

    def click(**data):
        page = words(organizer.post(ELSEWHERE, {"target": north.pk, **data}, follow=True))
        work()
        return page

    assert "North differs from Test" in seen_by(sealed.organizer, ELSEWHERE)
    assert "North names no image" in click() and not north.runs.exists() and not mail.outbox
    north_of(sealed, image="localhost/absent")
    assert "Systems entered: 2" in click() and {run.state for run in north.runs.all()} == {"failed"}
    assert "Systems entered: 2" in click(same_settings="on")
    assert (north_of(sealed).image, north_of(sealed).max_seconds) == (IMAGE, 60)

    board = seen_by(None, f"{TASK}leaderboard/ner/test/")
    assert "Ours run 0.500 0.167 0.333" in board and "Rivals run 0.500 system-failed" in board
    assert "Shy run 0.500 no-consent" in board and "system-failed: it crashed there." in board
    copy = north.runs.get(state="scored")
    assert "Withdraw this run" not in seen_by(sealed.member, copy)
    with pytest.raises(Denied, match="its outcome stands"):
        withdraw_run(copy, sealed.member, timezone.now())
    assert publish_phase(north_of(sealed, opens=timezone.now() + timedelta(days=9)), sealed.organizer)


def test_a_slot_that_was_given_back_stays_free_and_a_replaced_run_says_so(sealed):
    crashed = sealed.scored(on_sealed_texts("exit 1"))
    again = run_again(crashed, sealed.organizer, REASON)
    work()
    page = seen_by(sealed.member, crashed)
    assert "Replaced" in page and "ran this system again" in page and "ithdrawn" not in page
    Execution.objects.update(replaced_by=None)
    importlib.import_module("submissions.migrations.0010_consent_of_teams").link_replacements(apps, None)
    assert Run.objects.get(pk=crashed.pk).replacement == again

    give_slot_back(again, sealed.organizer, REASON)
    page = seen_by(sealed.member, again)
    assert "gave its slot back" in page and "failed its trial" not in page
    assert "Run again" not in seen_by(sealed.organizer, f"{TASK}organize/systems/")
    with pytest.raises(Denied, match="spend the slot anew"):
        run_again(again, sealed.organizer, REASON)


def test_the_size_is_said_and_the_trial_warns_of_what_would_not_fit(sealed):
    sealed.task_file.with_name("gold.zip").write_bytes(gold(["Eva"] * 30, ending="x" * 999))
    import_task(sealed.task_file)
    assert all(
        "all 30 sealed texts" in seen_by(sealed.member, it) for it in (TASK, f"{TASK}submit/?phase=test")
    )

    slow = sealed.scored(code(f"{TAGGER}\nsleep 1; yes | head -c 5000"), check_only=True)
    assert [it["code"] for it in slow.warnings][-2:] == ["may-run-out-of-time", "log-may-be-cut"]
    assert "the limit is 60 s" in seen_by(sealed.member, slow)
    fits = sealed.scored(code(TAGGER), phase=north_of(sealed), check_only=True)
    assert (fits.state, fits.warnings) == ("checked", [])


def test_a_failed_trial_is_listed_by_its_cause_and_promises_no_log_that_it_lacks(sealed):
    packed, crashed = sealed.scored(zipped({"my-system.tar": b""})), sealed.scored(code("echo Oh; exit 1"))

    assert "log is below" in seen_by(sealed.member, crashed)
    assert "log is below" not in seen_by(sealed.member, packed)
    assert "This zip holds a saved image" in seen_by(sealed.member, packed)
    for path in ("organize/", "organize/systems/"):
        page = seen_by(sealed.organizer, TASK + path)
        assert "no-system" in page and "system-failed" in page and "trial-failed" not in page
    assert "To a sealed phase you send your system" in seen_by(None, TASK)


def test_while_the_engine_is_away_no_page_says_that_a_system_runs(sealed, monkeypatch):
    run = sealed.send(code(TAGGER))
    with monkeypatch.context() as outage:
        outage.setenv("PATH", "")
        work_on_next(Queue.SYSTEMS)

    page = seen_by(sealed.member, run)
    assert "cannot run systems just now" in page and "Queued" in page and "is running" not in page
    assert "podman cannot be started" in seen_by(sealed.organizer, f"{TASK}organize/")
    work()
    assert "runner cannot run" not in seen_by(sealed.organizer, f"{TASK}organize/")


def test_without_a_runner_the_organizers_are_not_blamed(sealed, settings):
    settings.CONTAINER_ENGINE = "no-such-engine"
    WorkerSighting.objects.all().delete()
    engine._answered_lately.cache_clear()

    for path in ("submit/?phase=test", "phases/test/trial/"):
        assert "Its operator must start a runner" in seen_by(sealed.member, TASK + path)
    assert "no sealed phase can open" in seen_by(sealed.organizer, f"{TASK}organize/")


@pytest.mark.slow
def test_a_log_opens_at_its_traceback(transactional_db, sealed, live_server, browser):
    run, page = sealed.scored(code("seq 500; echo Traceback; exit 1")), browser.new_page()
    sign_in(page, live_server.url, sealed.member.email, PASSWORD)
    page.goto(live_server.url + run.get_absolute_url())

    box, log = (page.locator(it).bounding_box() for it in (".container-log", ".container-log span"))
    assert log["y"] < box["y"] - 1000 and log["y"] + log["height"] <= box["y"] + box["height"]


# Stand-ins for the two programs that would reach a registry. pip only fetches the wheel that it is given.
PIP = """#!/bin/sh
exec {python} -c 'import sys, urllib.request; urllib.request.urlopen(sys.argv[1].split()[-1]).read()' "$2"
"""
PODMAN = """#!/bin/sh
[ "$1" = build ] && shift && set -- --runtime runc build --network none --build-arg BASE={image} "$@"
exec {podman} "$@"
"""


@pytest.mark.slow
def test_the_starter_kits_readme_works_as_typed(transactional_db, sealed, live_server, settings, tmp_path):
    pytest.importorskip("pycrfsuite")
    settings.SITE_URL, member, kit = live_server.url, client_of(sealed.member), tmp_path / "team/kit"
    zipfile.ZipFile(BytesIO(member.get(f"{TASK}phases/test/starter-kit.zip").content)).extractall(kit)
    trial = member.get(f"{TASK}phases/test/trial/")
    (kit.parent / trial.filename).write_bytes(trial.getvalue())
    (kit.parent / "train.zip").write_bytes(gold(["Eva", "Leo"] * 4, ending="Fin."))
    for name, script in {"pip": PIP, "podman": PODMAN}.items():
        (tmp_path / name).write_text(
            script.format(python=sys.executable, podman=program("podman"), image=IMAGE)
        )
        (tmp_path / name).chmod(0o755)
    readme, tag = (kit / "README.md").read_text(), f"my-system-{os.urandom(4).hex()}"
    commands = "\n".join(re.findall("^    (.+)", readme, re.MULTILINE)).replace("my-system", tag)
    commands = commands.replace("YOUR_TOKEN", create_token(sealed.member)[1])
    # The baseline's `run`, outside a container, since its image would need an index of packages.
    commands += f"\ninputDataset=../{trial.filename} outputDir=.. sh run"
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "SPANBOARD_CONTAINER_RUNTIME": "runc"}

    with (
        (tmp_path / "said").open("w") as said,
        subprocess.Popen(
            ["bash", "-exc", commands], cwd=kit, env=environment, stdout=said, stderr=said
        ) as typed,
    ):
        while typed.poll() is None:
            work()
            with suppress(subprocess.TimeoutExpired):
                typed.wait(0.5)
    podman("rmi", "--force", tag)

    assert typed.returncode == 0, (tmp_path / "said").read_text()
    assert [run.state for run in Run.objects.all()] == ["checked"] * 2
    assert "--max-seconds 60 --max-memory-mb 64" in readme and "all 4 sealed texts" in readme
    assert "open-0.ann" in unzipped((kit.parent / "run.zip").read_bytes())
