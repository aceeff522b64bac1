"""`spanboard baseline`: train a reference system and tag texts with it."""

from __future__ import annotations

import os
from pathlib import Path

import click

from baselines import SYSTEMS, run_baseline
from baselines.systems import systems_with
from scoring.profile import load_profile
from scoring.readers import Limits, read_gold, read_texts

from .common import PATH, profile_option, progress
from .run_output import check_out, out_option, read_each, write_run


class ManyGolds(click.Command):
    """Reads `--train A B` as `--train A --train B`, since a click option takes a fixed number of values."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        after_train: list[int] = []
        others: list[int] = []
        option = ""
        for index, argument in enumerate(args):
            if argument.startswith("-"):
                option = argument
            elif index == 0 or args[index - 1] != option or "=" in option or option == "--":
                (after_train if option.partition("=")[0] == "--train" else others).append(index)
        # With no other argument, the last of them is TEXTS.
        golds = after_train if others else after_train[:-1]
        spread = [
            f"--train={argument}" if index in golds else argument for index, argument in enumerate(args)
        ]
        return super().parse_args(ctx, spread)


@click.command("baseline", cls=ManyGolds)
@profile_option
@click.option("--system", type=click.Choice(SYSTEMS), required=True)
@click.option("--train", type=PATH, multiple=True, metavar="GOLD...", help="Training gold.")
@out_option
@click.option(
    "--recall-bias",
    type=click.FloatRange(-1, 1),
    default=0,
    metavar="B",
    help=f"For {systems_with('recall-bias')}: from -1 (mark only what is sure) to 1 (miss the least).",
)
@click.option(
    "--rules",
    multiple=True,
    metavar="R",
    help=f"For {systems_with('rules')}: a TOML file, or en, es or common. Repeatable. [default: those]",
)
@click.option("--seed", type=int, default=0, show_default=True)
@click.argument("texts", type=PATH)
def command(
    profile_name: str,
    system: str,
    train: tuple[Path, ...],
    out: Path,
    recall_bias: float,
    rules: tuple[str, ...],
    seed: int,
    texts: Path,
) -> None:
    """Train a reference system, and tag TEXTS with it.

    These are references for a contest. They miss identifiers, and are not fit to release patient data.
    """
    if not train and SYSTEMS[system].needs_training:
        raise click.UsageError(f"The system {system} needs --train GOLD.")
    check_out(out, [texts, *train])
    profile, limits = load_profile(profile_name), Limits.from_environment(os.environ)
    released = read_texts(texts, limits=limits)
    training = read_each(train, lambda gold: read_gold(gold, profile, limits=limits))
    with progress(f"Running {system}") as advance:
        spans = run_baseline(
            system,
            profile,
            training,
            released,
            seed=seed,
            progress=advance,
            recall_bias=recall_bias,
            rules=rules,
        )
    write_run(spans, profile, released, out)
