"""A backup that is taken amid the uploads and the faults, which must restore and verify."""

import json
import time

from benchmarks.rig.sites import migrated_site

# The database or the storage may be away, which a backup must refuse and not hide.
TRIES, PAUSE_SECONDS = 30, 2
RUN_IDS = """
import json
from submissions.models import Run
print(json.dumps([str(pk) for pk in Run.objects.values_list("pk", flat=True)]))
"""


class Backup:
    def __init__(self, site):
        self.site, self.path = site, site.folder / "drill-backup.zip"
        self.acknowledged, self.failures = set(), []
        self.verdict = ""

    def take(self, uploads):
        for _ in range(TRIES):
            answers = (one.answer for one in uploads if one.answer is not None)
            self.acknowledged = {answer.json()["id"] for answer in answers if answer.is_success}
            try:
                self.site.run("backup", self.path)
            except AssertionError as failure:
                self.failures.append(str(failure).strip())
                time.sleep(PAUSE_SECONDS)
            else:
                return

    def problems(self):
        if any("No backup was written" in failure for failure in self.failures):
            yield "a backup took a file for damaged"
        if not self.path.exists():
            yield f"no backup was written: {self.failures[-1:]}"
            return
        copy = migrated_site(self.site.folder / "restored")
        try:
            copy.run("restore", self.path)
            self.verdict = copy.run("verify", "notes").strip()
        except AssertionError as failure:
            yield f"the backup does not restore and verify: {failure}"
            return
        if lost := self.acknowledged - set(json.loads(copy.python(RUN_IDS))):
            yield f"the backup lacks {len(lost)} runs that were acknowledged before it"
        if not self.acknowledged:
            yield "the backup began before any run was acknowledged"
