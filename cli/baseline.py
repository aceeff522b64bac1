"""`spanboard baseline`: train a reference system, keep its model, and tag texts with it."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import click

from baselines.models import Model, load_model, save_model, train_model
from baselines.rule_files import BUILT_IN
from baselines.systems import SYSTEMS, systems_with
from baselines.tagging import tag_texts
from baselines.unlearned import unlearned
from scoring.annotations import annotate
from scoring.findings import refusal
from scoring.profile import load_profile
from scoring.readers import Limits, read_gold, read_texts

from .common import PATH, print_findings, printable, progress
from .run_output import OUT_HELP, check_out, read_each, write_run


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
        # Where texts are tagged and there is no other argument, the last of them is TEXTS.
        has_out = any(argument.partition("=")[0] == "--out" for argument in args)
        golds = after_train[:-1] if has_out and not others else after_train
        spread = [
            f"--train={argument}" if index in golds else argument for index, argument in enumerate(args)
        ]
        return super().parse_args(ctx, spread)


@click.command("baseline", cls=ManyGolds)
@click.option("--profile", "profile_name", metavar="P", help="A built-in profile's name, or a TOML file.")
@click.option("--system", type=click.Choice(list(SYSTEMS)), help="The system to train.")
@click.option("--train", type=PATH, multiple=True, metavar="GOLD...", help="Training gold.")
@click.option("--gold-folder", metavar="NAME", help="The folder of each GOLD that holds the annotations.")
@click.option(
    "--save", type=PATH, metavar="MODEL", help="Keep the model. It holds mentions of the training gold."
)
@click.option("--model", "saved", type=PATH, metavar="MODEL", help="Tag with a saved model, and train none.")
@click.option("--out", type=PATH, metavar="OUT", help=OUT_HELP)
@click.option(
    "--recall-bias",
    type=click.FloatRange(-1, 1),
    metavar="B",
    help=f"For {systems_with('recall-bias')}: from -1 (mark only what is sure) to 1 (miss the least). "
    "[default: 0, or the saved model's]",
)
@click.option(
    "--rules",
    multiple=True,
    metavar="R",
    help=f"For {systems_with('rules')}: a TOML file, or one of {', '.join(BUILT_IN)}. Repeatable. "
    "[default: all of those]",
)
@click.option("--seed", type=int, help="[default: 0]")
@click.argument("texts", type=PATH, required=False)
def command(
    profile_name: str | None,
    system: str | None,
    train: tuple[Path, ...],
    gold_folder: str | None,
    save: Path | None,
    saved: Path | None,
    out: Path | None,
    recall_bias: float | None,
    rules: tuple[str, ...],
    seed: int | None,
    texts: Path | None,
) -> None:
    """Train a reference system or load a saved one, and tag TEXTS with it.

    These are references for a contest. They miss identifiers, and are not fit to release patient data.
    """
    if bool(out) != bool(texts) or not (out or save):
        raise click.UsageError("Give --out OUT and TEXTS to tag texts, or --save MODEL to train alone.")
    if saved and (system or train or rules or save or seed is not None):
        raise click.UsageError(
            "A saved model is trained. Leave out --system, --train, --rules, --seed and --save."
        )
    inputs = [path for path in (texts, saved, *train, *map(Path, rules)) if path]
    if out:
        check_out(out, inputs)
    if save:
        _check_save(save, out, [*inputs, Path(profile_name or "")])
    limits = Limits.from_environment(os.environ)

    if saved:
        model = _saved_model(saved, profile_name, recall_bias)
        released = read_texts(texts, limits=limits) if texts else {}
    elif profile_name and system:
        if not train and SYSTEMS[system].needs_training:
            raise click.UsageError(f"The system {system} needs --train GOLD.")
        profile = load_profile(profile_name)
        released = read_texts(texts, limits=limits) if texts else {}
        training = read_each(
            train, lambda gold: read_gold(gold, profile, gold_folder=gold_folder, limits=limits)
        )
        print_findings((warning.as_json() for warning in unlearned(training, profile)), "warning")
        with progress(f"Training {system}") as advance:
            model = train_model(
                system,
                profile,
                training,
                seed=seed or 0,
                progress=advance,
                recall_bias=recall_bias or 0,
                rules=rules,
            )
        if summary := model.tagger.summary():
            click.echo(printable(summary), err=True)
    else:
        raise click.UsageError("Give --profile and --system to train a model, or --model to use a saved one.")

    if save:
        save_model(model, save)
        click.echo(
            printable(f"Wrote {save}. It holds mentions of the training gold: keep it as safe as that.")
        )
    if out:
        with progress("Tagging") as advance:
            spans = tag_texts(model, released, advance)
        write_run(annotate(spans, model.profile, list(spans), released), model.profile, released, out)


def _check_save(save: Path, out: Path | None, inputs: list[Path]) -> None:
    """Refuse a path for the model that cannot be used, before the long work."""
    others = [*inputs, out] if out else inputs
    if save.is_dir() or save.resolve() in map(Path.resolve, others):
        raise refusal("unwritable", "MODEL must be a file, and neither an input nor OUT.", str(save))


def _saved_model(path: Path, profile_name: str | None, recall_bias: float | None) -> Model:
    model = load_model(path)
    if profile_name and load_profile(profile_name).rules_hash != model.profile.rules_hash:
        message = f"The model was trained under another profile, “{model.profile.name}”. Leave out --profile."
        raise refusal("bad-model", message, str(path))
    return model if recall_bias is None else replace(model, recall_bias=recall_bias)
