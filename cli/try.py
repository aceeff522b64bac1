"""`spanboard try`: run a system in a container as a sealed phase does, and check its output."""

from __future__ import annotations

import os
import sys
import uuid
from pathlib import Path

import click

from scoring.findings import Finding, Refused, refusal
from scoring.profile import load_profile
from scoring.readers import Limits, read_texts
from scoring.readers.limits import MAX_IMAGE_BYTES
from scoring.run_files import open_path
from scoring.sandbox import Caps, Engine, EngineError, check_output, ignored_caps, installed, run_system

from .common import (
    PATH,
    engine_options,
    folder_option,
    json_option,
    keep_inputs_safe,
    print_findings,
    print_json,
    printable,
    profile_option,
    write_zip_or_folder,
)

POSITIVE = click.IntRange(min=1)


@click.command("try")
@profile_option
@click.option(
    "--image", default="", metavar="IMAGE", help="The image in which code runs. It is never pulled."
)
@click.option(
    "--out", type=PATH, metavar="OUT", help="Keep the output: a folder, or a zip where it ends in .zip."
)
@click.option("--max-seconds", "seconds", type=POSITIVE, default=Caps.seconds, show_default=True)
@click.option("--max-memory-mb", "memory_mb", type=POSITIVE, default=Caps.memory_mb, show_default=True)
@click.option("--cpus", type=click.FloatRange(min=0.01), default=Caps.cpus, show_default=True)
@click.option("--gpus", type=click.IntRange(min=0), default=Caps.gpus, show_default=True)
@engine_options
@folder_option
@json_option
@click.argument("texts", type=PATH)
@click.argument("system", type=PATH)
def command(
    profile_name: str,
    image: str,
    out: Path | None,
    program: str,
    runtime: str,
    folder: str | None,
    as_json: bool,
    texts: Path,
    system: Path,
    **caps: int,
) -> None:
    """Run SYSTEM, a folder or archive of code or a saved image, on TEXTS as a sealed phase would."""
    limits, engine = Limits.from_environment(os.environ), Engine(program, runtime, may_ignore_caps=True)
    profile, documents = load_profile(profile_name), read_texts(texts, limits=limits)
    if out:
        keep_inputs_safe(out, [texts, system])
        if out.is_dir() and any(out.iterdir()):
            raise refusal("unwritable", "OUT already holds files. Choose an empty or a new folder.", str(out))
    name = f"spanboard-try-{uuid.uuid4().hex}"
    try:
        with (
            open_path(system) as upload,
            installed(engine, upload, name, image, limits, MAX_IMAGE_BYTES) as it,
        ):
            if ignored := ignored_caps(engine, name):
                click.echo(
                    f"{program} ignores the caps on {', '.join(ignored)} here. The site will not.", err=True
                )
            outcome = run_system(engine, it, documents, Caps(**caps))
    except EngineError as error:
        raise refusal("engine-failed", str(error)) from error
    if out and outcome.output and not outcome.failure:
        write_zip_or_folder(outcome.output, out)
    errors: tuple[Finding, ...] = ()
    try:
        warnings = check_output(outcome, profile, documents, folder, limits)
    except Refused as refused:
        errors, warnings = refused.errors, refused.warnings
    findings = {"errors": [it.as_json() for it in errors], "warnings": [it.as_json() for it in warnings]}
    if as_json:
        print_json(
            findings | {"log": outcome.log, "seconds": outcome.seconds, "memory_mb": outcome.memory_mb}
        )
    else:
        for line in outcome.log.splitlines():
            click.echo(printable(line))
        print_findings(findings["errors"], "error", err=False)
        print_findings(findings["warnings"], "warning", err=False)
        memory = f", with {outcome.memory_mb:,} MB of memory" if outcome.memory_mb else ""
        click.echo(
            f"The system {'failed' if errors else 'passed'} the trial in {outcome.seconds:.1f} s{memory}."
        )
    sys.exit(1 if errors else 0)
