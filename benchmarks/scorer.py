"""What the site adds to a bare `podman run` of a track's own scorer, from the upload to the score.

python -m benchmarks.scorer [production|embedded]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.rig.scorers import GOLD, SCRIPT, answers, scorer_site
from benchmarks.rig.sealed import IMAGE, podman
from benchmarks.rig.services import seconds
from benchmarks.rig.sites import add_teams, finished, upload

ROUNDS = 5
MOST_ADDED_SECONDS = 1.5


def bare_run(folder):
    """The same script on the same files, with only the two limits that podman needs to start."""
    options = [f"--volume={folder}:/app", "--network=none", "--ulimit=nofile=1024", "--ulimit=nproc=1024"]
    podman("run", "--rm", *options, IMAGE, "sh", "/app/score.sh", "/app", "/app")


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "embedded"]), default="embedded")
def main(setup):
    with tempfile.TemporaryDirectory() as scratch, scorer_site(Path(scratch), setup) as (site, *_):
        folder = Path(scratch, "bare")
        for name, text in (("score.sh", SCRIPT), ("ref/answers.txt", GOLD), ("res/run", answers(6).decode())):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        with site.client(add_teams(site, "codes", 1)[0]) as client:

            def on_the_site():
                run = upload(client, answers(6), task="codes", track="codes").json()
                assert finished(client, run)["figures"]["found"] == 6

            rounds = [(seconds(lambda: bare_run(folder)), seconds(on_the_site)) for _ in range(ROUNDS)]
    bare, ours = map(statistics.median, zip(*rounds, strict=True))
    click.echo(
        f"Bare {bare:.2f} s, upload to score {ours:.2f} s ({ours / bare:.1f}x), "
        f"added {ours - bare:.2f} s (target: at most {MOST_ADDED_SECONDS} s)"
    )
    sys.exit(ours - bare > MOST_ADDED_SECONDS)


main()
