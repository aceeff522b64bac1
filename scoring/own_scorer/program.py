"""Starting a scorer in its container."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from ..findings import Finding, Phrase, phrase, refusal
from ..readers.text import decode_lines
from ..sandbox import Caps, Container, Engine, Outcome, new_folder, run_container
from ..sandbox.code import ENTRY, as_unix_script, start_command
from ..sandbox.workspace import remove_folder
from .files import Files, write_files
from .output import REFUSAL

METADATA = ("metadata.yaml", "metadata")
# The variables that Codabench fills into a scoring program's command.
PLACES = {
    "program": "/app/program",
    "input": "/app/input",
    "output": "/app/output",
    "hidden": "/app/input/ref",
    "predictions": "/app/input/res",
    "tmp": "/app/output",
}
VARIABLE = re.compile(rf"\$({'|'.join(PLACES)})\b")
# A scorer that has written its refusal may end with any status.
KEEP_REFUSAL = f'"$@"; status=$?; [ -f /app/output/{REFUSAL} ] || exit $status'


def check_scorer(scorer: Files) -> str | None:
    """The command of the scorer's metadata, or None where its `run` starts it. Raises `Refused`."""
    import yaml

    for name in filter(scorer.__contains__, METADATA):
        try:
            metadata = yaml.safe_load(decode_lines(scorer[name]))
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            message = phrase("This is not valid YAML. It needs a line such as: command: python3 score.py")
            raise refusal("no-scorer", message, name, mark and mark.line + 1) from None
        command = metadata.get("command") if isinstance(metadata, dict) else None
        if isinstance(command, str) and command.strip() and "\0" not in command:
            return VARIABLE.sub(lambda found: PLACES[found[1]], command)
    if ENTRY not in scorer:
        message = phrase(
            "The scorer has nothing to start. At its top it needs a metadata.yaml with a line such as "
            "“command: python3 score.py $input $output”, or a file named run."
        )
        raise refusal("no-scorer", message)
    return None


def image_id_of(engine: Engine, image: str) -> str:
    """The id of an image on this machine, written alike for both engines. Raises `EngineError`."""
    return engine.image_id(image).removeprefix("sha256:")


def scorer_signature(scorer_digest: str, image_id: str, gold_digest: str) -> str:
    """One line that says which scorer, image and gold a score stands on."""
    return f"scorer:{scorer_digest[:12]}|image:{image_id[:12] or '?'}|gold:{gold_digest[:12]}"


def run_scorer(
    engine: Engine,
    name: str,
    image_id: str,
    caps: Caps,
    *,
    scorer: Files,
    gold: Files,
    run: Files,
    look: Callable[[], None] = lambda: None,
) -> Outcome:
    """Run a scorer on one run, in a container of that `name`. Raises `EngineError`, and `Refused`."""
    command, program, inputs = check_scorer(scorer), new_folder(name), new_folder(name)
    try:
        if command is None:
            scorer = {**scorer, ENTRY: as_unix_script(scorer[ENTRY])}
        # Scripts write scratch files beside themselves. Each run has its own copy.
        write_files(scorer, program, 0o777)
        write_files(gold, inputs / "ref", 0o755)
        write_files(run, inputs / "res", 0o755)
        command = command or shlex.join([*start_command(program), PLACES["input"], PLACES["output"]])
        container = Container(
            name,
            image_id,
            ("/bin/sh", "-c", KEEP_REFUSAL, "scorer", "/bin/sh", "-c", command),
            PLACES["program"],
            {PLACES["program"]: program, PLACES["input"]: inputs},
            PLACES["output"],
            {key: PLACES[key] for key in ("program", "input", "output")},
            writable=(PLACES["program"],),
        )
        outcome = run_container(engine, container, caps, look)
    finally:
        remove_folder(program.parent)
        remove_folder(inputs.parent)
    return replace(outcome, failure=outcome.failure and _of_the_scorer(outcome.failure))


def _of_the_scorer(failure: Finding) -> Finding:
    """The sandbox's failure, which speaks of a team's system, as one of the scorer."""
    values = cast(Phrase, failure.message).values
    match failure.code:
        case "system-failed":
            message = phrase("The scorer ended with exit status {status}. Its log may say why.", **values)
        case "time-limit":
            message = phrase("The scorer was stopped after {limit:,} s, its time limit.", **values)
        case "memory-limit":
            message = phrase("The scorer needed more than its {limit:,} MB of memory.", **values)
        case _:
            message = phrase("The scorer was stopped at one of its caps: {cap}.", cap=failure.code)
    return replace(failure, message=message)
