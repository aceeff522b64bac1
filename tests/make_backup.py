"""Make this release's backup of a small invented site: `python -m tests.make_backup`.

Every later release must open it and give the answers that are saved beside it. So once a release is out,
its files in tests/data/backups never change.
"""

import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.rig.sites import migrated_site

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
"""
QUEUE_A_RUN = 'world.send("xml.zip", track=world.spans)'

# Both phases have the same gold, which `exposes` accepts.
ROUNDS = """\
format = 1
slug = "rounds"
title = "Invented notes in two rounds"
profile = "profile.toml"
significance = { shuffles = 199 }
tracks = [{ slug = "ner", title = "Entities", rank_by = "entity" }]
""" + "".join(
    f'[[phases]]\nslug = "{slug}"\ntitle = "{slug}"\ngold = "{slug}.zip"\nunit = "patient"\n'
    'results = "live"\nopens = 2020-01-01T00:00:00\ncloses = 2090-05-31T23:59:59\nexposes = ["second"]\n'
    for slug in ("first", "second")
)
PUBLISHED = "/api/v1/tasks/rounds/{}?track=ner&phase=first"

# The second task: one phase is published, a correction of the other is half rescored, and jobs wait.
ADD_ROUNDS = f"""
import json
from django.conf import settings
from django.urls import reverse
from competitions.domain.teams import add_member, create_team
from competitions.models import Role
from submissions.domain.corrections.staging import update_task
from submissions.domain.corrections.switch import rescore_some
from submissions.domain.publication import publish_phase
from tests.organizing import gold_like_the_clean_run
from tests.world import GOLD, client_of, work

Path("task/profile.toml").write_text('extends = "meddocan"\\npatient_pattern = "(nota)-[12]"')
Path("task/rounds.toml").write_text({ROUNDS!r})
for slug in ("first", "second"):
    Path(f"task/{{slug}}.zip").write_bytes(GOLD.read_bytes())
task = update_task(Path("task/rounds.toml")).task
Role.objects.create(task=task, user=world.organizer)
track, (first, second) = task.tracks.get(), task.phases.all()
for name in ("clean.zip", "missing-document.zip", "unknown-label.zip"):
    team = create_team(task, name[:-4], None)
    for phase in (first, second):
        world.scored(name, team=team, track=track, phase=phase, force=True)
add_member(team, world.member, None)
publish_phase(first, world.organizer)
work()

settings.ALLOWED_HOSTS = ["testserver"]
client = client_of(world.organizer)
answers = {{name: client.get({PUBLISHED!r}.format(name)).json() for name in ("leaderboard", "significance")}}
Path("answers.json").write_text(json.dumps(answers) + "\\n")

Path("task/second.zip").write_bytes(gold_like_the_clean_run())
rescore_some(update_task(Path("task/rounds.toml")).correction, 1)
board = "/tasks/rounds/leaderboard/ner/first/"
for page in ("significance/?measure=token&runs=all", "pictures/"):
    assert client.get(board + page).status_code < 300, page
assert client.get(reverse("board_analysis", args=["rounds", "ner", "first"])).status_code < 300
assert client.get(reverse("run_analysis", args=["rounds", first.runs.first().pk])).status_code < 300
assert client.post("/tasks/rounds/paper/first/", {{"kind": "kit"}}).status_code == 302
"""


def fill(site, *more):
    """Two teams with scored, refused and queued runs, and an organizer with a second factor."""
    site.python("\n".join([FILL, *more, QUEUE_A_RUN]))
    return site


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        site, release = fill(migrated_site(Path(folder)), ADD_ROUNDS), version("spanboard")
        (BACKUPS / f"{release}.json").write_bytes((site.folder / "answers.json").read_bytes())
        print(site.run("backup", BACKUPS / f"{release}.zip"))
