"""`score` and `compare` with a track's own scorer, which runs in a container as it does on the site."""

from __future__ import annotations

import os
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click
from click.core import ParameterSource

from scoring.findings import Refused, refusal
from scoring.readers import Limits
from scoring.run_files import open_path, packed_name, run_name

from .common import PATH, about, engine_options, printable, progress

if TYPE_CHECKING:
    from scoring.own_scorer import Files, Scores

# The options that only one of the two ways of scoring has.
OF_A_SCORER = ("image", "program", "runtime", "seconds", "lower_is_better")
OF_A_PROFILE = ("profile_name", "sentences", "texts", "scored", "figures", "breakdowns", "html", "unit")


class ScorersRun(NamedTuple):
    """A run with its scores. `title` is the name, or the path where two runs have one name."""

    name: str
    title: str
    scores: Scores


def scorer_options(command: Callable[..., None]) -> Callable[..., None]:
    """`--profile`, or in its place `--scorer` with the options of `OwnScorer`."""
    options = (
        click.option("--profile", "profile_name", metavar="P", help="A built-in profile, or a TOML file."),
        click.option(
            "--scorer",
            type=PATH,
            metavar="DIR",
            is_eager=True,
            help="In place of a profile: a track's own scorer, as a folder or an archive.",
        ),
        click.option("--image", metavar="IMAGE", help="The image in which it runs. It is never pulled."),
        click.option(
            "--max-seconds", "seconds", type=click.IntRange(min=1), default=300, help="Its time for one run."
        ),
        engine_options,
    )
    for option in reversed(options):
        command = option(command)
    return command


def chosen_scorer(options: dict[str, object]) -> OwnScorer | None:
    """Take the scorer's options out of a command's, and refuse those that do not go together."""
    ctx = click.get_current_context()
    given = [options.pop(name) for name in ("scorer", "image", "seconds", "program", "runtime")]
    scorer, image = given[:2]
    for parameter in ctx.command.params:
        is_typed = ctx.get_parameter_source(parameter.name or "") == ParameterSource.COMMANDLINE
        if is_typed and parameter.name in (OF_A_PROFILE if scorer else OF_A_SCORER):
            raise click.UsageError(
                f"{parameter.opts[0]} {'does not go with' if scorer else 'needs'} --scorer."
            )
    if not scorer and not ctx.params["profile_name"]:
        raise click.UsageError("Missing option '--profile'. Give that, or --scorer with --image.")
    if scorer and not image:
        raise click.UsageError("--scorer needs --image, the image in which it runs.")
    return OwnScorer(*given) if scorer else None  # type: ignore[arg-type]


@dataclass(frozen=True)
class OwnScorer:
    path: Path
    image: str
    seconds: int
    program: str
    runtime: str

    def score(
        self,
        gold: Path,
        gold_folder: str | None,
        paths: Sequence[Path],
        folder: str | None,
        required: Sequence[str],
    ) -> tuple[str, list[ScorersRun]]:
        """The signature, and each run's scores. Raises `Refused` at the first run that has none."""
        from scoring import own_scorer
        from scoring.sandbox import Caps, Engine, EngineError

        engine = Engine(self.program, self.runtime, may_ignore_caps=True)
        scorer, reference = _files(self.path, "the scorer"), _files(gold, "the gold", gold_folder)
        own_scorer.check_scorer(scorer)
        names = [run_name(packed_name(path)) for path in paths]
        uses, runs = Counter(names), []
        try:
            image_id = own_scorer.image_id_of(engine, self.image)
            with progress("Scoring") as report:
                for done, (path, name) in enumerate(zip(paths, names, strict=True), 1):
                    title = name if uses[name] == 1 else str(path)
                    outcome = own_scorer.run_scorer(
                        engine,
                        f"spanboard-score-{uuid.uuid4().hex}",
                        image_id,
                        Caps(seconds=self.seconds),
                        scorer=scorer,
                        gold=reference,
                        run=_files(path, title, folder),
                    )
                    try:
                        if outcome.failure:
                            raise own_scorer.ScorerFailed(outcome.failure.message)
                        runs.append(ScorersRun(name, title, own_scorer.read_scores(outcome.output, required)))
                    except own_scorer.ScorerFailed as failed:
                        for line in outcome.log.splitlines():
                            click.echo(printable(line), err=True)
                        raise refusal("scorer-failed", f"On {title}: {failed}") from None
                    except Refused as refused:
                        raise Refused(about(title, refused.errors)) if len(paths) > 1 else refused from None
                    report(done, len(paths))
        except EngineError as error:
            raise refusal("engine-failed", str(error)) from error
        digests = map(own_scorer.digest_of, (scorer, reference))
        return own_scorer.scorer_signature(next(digests), image_id, next(digests)), runs


def _files(path: Path, title: str, folder: str | None = None) -> Files:
    from scoring.own_scorer import files_of

    try:
        with open_path(path) as stream:
            return files_of(stream, packed_name(path), Limits.from_environment(os.environ), folder or "")
    except Refused as refused:
        raise Refused(about(title, refused.errors)) from None
