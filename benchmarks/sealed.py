"""What a sealed phase adds to a bare `podman run` of the same system, from the upload to the score.

python -m benchmarks.sealed [production|embedded]
"""

import statistics
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.rig.sealed import IMAGE, NAMES, TAGGER, code, podman, saved_image, sealed_site
from benchmarks.rig.services import seconds
from benchmarks.rig.sites import add_teams, finished, upload

ROUNDS = 5
MOST_ADDED_SECONDS = 3


def bare_run(folder):
    """The same script on as many texts, with only the two limits that podman needs to start."""
    for name in ("input", "output"):
        (folder / name).mkdir(exist_ok=True)
    for number in range(len(NAMES)):
        (folder / "input" / f"{number}.txt").write_text("Eva")
    options = [f"--volume={folder / name}:/{name}" for name in ("input", "output")]
    options += ["--env=inputDataset=/input", "--env=outputDir=/output", "--network=none"]
    podman("run", "--rm", "--ulimit=nofile=1024", "--ulimit=nproc=1024", *options, IMAGE, "sh", "-c", TAGGER)


@click.command(help=__doc__)
@click.argument("setup", type=click.Choice(["production", "embedded"]), default="embedded")
def main(setup):
    added = []
    with tempfile.TemporaryDirectory() as scratch, sealed_site(Path(scratch), setup) as (site, *_):
        for token, pack in zip(add_teams(site, "notes", 2), (code, saved_image), strict=True):
            system = pack(TAGGER)
            with site.client(token) as client:

                def on_the_site(client=client, system=system):
                    assert finished(client, upload(client, system).json())["state"] == "scored"

                rounds = [
                    (seconds(lambda: bare_run(Path(scratch))), seconds(on_the_site)) for _ in range(ROUNDS)
                ]
            bare, ours = map(statistics.median, zip(*rounds, strict=True))
            click.echo(
                f"{pack.__name__}: bare {bare:.2f} s, trial, execution and score {ours:.2f} s "
                f"({ours / bare:.1f}x), added {ours - bare:.2f} s (target: at most {MOST_ADDED_SECONDS} s)"
            )
            added.append(ours - bare)
    sys.exit(max(added) > MOST_ADDED_SECONDS)


main()
