"""Make this release's backup of a small invented site: `python -m tests.make_backup`.

Every later release must open it, so once a release is out, its file in tests/data/backups never changes.
"""

import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.rig.sites import unstarted_site

BACKUPS = Path(__file__).parent / "data" / "backups"
TOTP_SECRET = "INVENTEDINVENTEDINVENTEDINVENTED"

FILL = f"""
from pathlib import Path
from allauth.mfa.totp.internal.auth import TOTP
from tests.world import build_world

world = build_world(Path("task"))
TOTP.activate(world.organizer, {TOTP_SECRET!r})
world.scored("clean.zip", sent_by=world.member)
world.scored("truncated.zip")
world.scored("missing-document.zip", team=world.rivals, force=True)
world.send("xml.zip", track=world.spans)
"""


def fill(site):
    """Two teams with scored, refused and queued runs, and an organizer with a second factor."""
    site.run("manage", "migrate")
    site.python(FILL)
    return site


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        BACKUPS.mkdir(exist_ok=True)
        print(fill(unstarted_site(Path(folder))).run("backup", BACKUPS / f"{version('spanboard')}.zip"))
