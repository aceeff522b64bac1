"""Each release's backup, written by that release's own code, opens whole and goes on working."""

import json
import zipfile
from contextlib import ExitStack

import pytest

from benchmarks.rig.processes import postgres
from benchmarks.rig.sites import unstarted_site
from tests.make_backup import BACKUPS, PUBLISHED, TOTP_SECRET
from tests.world import PASSWORD, write_task

pytestmark = [pytest.mark.service, pytest.mark.slow]

GO_ON = f"""
import json
from pathlib import Path
from allauth.mfa.adapter import get_adapter
from django.conf import settings
from accounts.models import User
from competitions.domain.gold import files_of, prepare_gold
from competitions.models import Correction, GoldVersion, Task
from core.models import Job
from leaderboard.models import Bundle
from submissions.domain.corrections.switch import request_switch
from submissions.domain.verification import verify_task
from submissions.models import Result, Run
from tests.boards import when_made
from tests.world import client_of, work

stored = list(Result.objects.order_by("pk").values("measures", "signature", "leak", "breakdown"))
organizer = User.objects.get(email="organizer@example.org")
assert organizer.check_password({PASSWORD!r})
assert get_adapter().decrypt(organizer.authenticator_set.get(type="totp").data["secret"]) == {TOTP_SECRET!r}

work()
assert not Job.objects.exists(), list(Job.objects.values())
assert Bundle.objects.get().kind == "kit" and not Run.objects.filter(state__in=Run.PENDING).exists()
for version in GoldVersion.objects.all():
    fresh = prepare_gold(files_of(version), version.profile_source)
    assert (fresh.signature, fresh.fingerprint) == (version.signature, version.fingerprint)
    assert fresh.audit["texts_digest"] == version.audit["texts_digest"]

settings.ALLOWED_HOSTS = ["testserver"]
public, names = client_of(None), ("leaderboard", "significance")
answers = {{name: when_made(public, {PUBLISHED!r}.format(name)).json() for name in names}}
assert request_switch(Correction.objects.get(), organizer)
corrected = public.get("/api/v1/tasks/rounds/leaderboard?track=ner&phase=second").json()
assert corrected["rows"][0]["f1"] == 1
for task in Task.objects.all():
    report = verify_task(task)
    assert report.results and not report.differences and not report.rereadings, report
Path("state.json").write_text(json.dumps([stored, answers]))
"""


def stored_rows(backup, table):
    with zipfile.ZipFile(backup) as archive:
        fields = json.loads(archive.read("manifest.json"))["tables"][table]["fields"]
        lines = archive.read(f"tables/{table}.jsonl").splitlines()
    return [dict(zip(fields, json.loads(line), strict=True)) for line in lines]


def narrowed(answer, earlier):
    """An answer without the fields that came after an earlier one."""
    if isinstance(earlier, dict):
        return {key: narrowed(answer[key], value) for key, value in earlier.items()}
    if isinstance(earlier, list):
        return [narrowed(*pair) for pair in zip(answer, earlier, strict=True)]
    return answer


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("release", sorted({"1.0.0", "1.1.0", *(it.stem for it in BACKUPS.glob("*.zip"))}))
def test_figures_and_signatures_stay_and_the_waiting_work_gets_done(release, database, tmp_path):
    site, backup = unstarted_site(tmp_path), BACKUPS / f"{release}.zip"
    with ExitStack() as stack:
        if database == "postgresql":
            site.environment["DATABASE_URL"] = stack.enter_context(postgres(tmp_path)).url
        site.run("restore", backup)
        assert "Differences: none" in site.run("verify", "rounds")
        site.python(GO_ON)
        imported = json.loads(site.run("task", "import", "--json", write_task(tmp_path / "task")))

    results, answers = json.loads((tmp_path / "state.json").read_text())
    assert results == [
        {key: row[key] for key in results[0]} for row in stored_rows(backup, "submissions.result")
    ]
    earlier = json.loads(backup.with_suffix(".json").read_text())
    assert narrowed(answers, earlier) == earlier
    signature = stored_rows(backup, "competitions.goldversion")[0]["signature"]
    assert (imported["correction"], imported["signatures"]) == ("unchanged", {"test": signature})
