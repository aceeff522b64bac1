"""A site as release 1.0.0 stored it, after the migrations that gave tracks their own gold."""

import json
import zipfile

import pytest

from benchmarks.rig.sites import unstarted_site
from tests.make_backup import BACKUPS
from tests.world import write_task

pytestmark = [pytest.mark.service, pytest.mark.slow]

STATE = """
import json
from competitions.domain.gold import files_of, gold_for, prepare_gold
from submissions.models import Result
rows = []
for result in Result.objects.order_by("pk"):
    stored = gold_for(result.run.track, result.run.phase)
    fresh = prepare_gold(files_of(stored), stored.profile_source)
    rows.append([result.measures, result.signature, fresh.signature, stored.fingerprint, fresh.fingerprint])
print(json.dumps(rows))
"""


def stored_rows(table):
    with zipfile.ZipFile(BACKUPS / "1.0.0.zip") as backup:
        fields = json.loads(backup.read("manifest.json"))["tables"][table]["fields"]
        lines = backup.read(f"tables/{table}.jsonl").splitlines()
    return [dict(zip(fields, json.loads(line), strict=True)) for line in lines]


def test_scores_signatures_and_fingerprints_stay_and_the_task_file_changes_nothing(tmp_path):
    site = unstarted_site(tmp_path)
    site.run("restore", BACKUPS / "1.0.0.zip")
    (gold,) = stored_rows("competitions.goldversion")

    imported = json.loads(site.run("task", "import", "--json", write_task(tmp_path / "task")))

    assert (imported["correction"], imported["signatures"]) == ("unchanged", {"test": gold["signature"]})
    assert json.loads(site.python(STATE)) == [
        [result["measures"], gold["signature"], gold["signature"], gold["fingerprint"], gold["fingerprint"]]
        for result in stored_rows("submissions.result")
    ]
