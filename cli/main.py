"""The `spanboard` program. A command's module is imported only when it is called."""

from __future__ import annotations

import atexit
import gc
import importlib
import importlib.util
import io
import os
import sys
from typing import Any

import click

from scoring.findings import Refused, refusal

from .common import OUT_OF_MEMORY, print_refusal

LOCAL_COMMANDS = (
    "score",
    "compare",
    "validate",
    "convert",
    "agree",
    "adjudicate",
    "ensemble",
    "baseline",
    "surrogate",
    "submit",
    "try",
    "visit",
)
SERVER_COMMANDS = (
    "demo",
    "serve",
    "task",
    "team",
    "organizer",
    "token",
    "run",
    "report",
    "verify",
    "backup",
    "restore",
    "manage",
)


def _tune_for_a_short_life() -> None:
    """Spare a local command the work that only a long-lived process gains from."""
    # Imports and a zip's directory make many objects and no cycles, so collections only cost time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


class Program(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Output may go to a file or terminal whose encoding lacks a letter of a name or a mention.
        # Python's own handler then raises, be it "strict" or, as on Windows, "surrogateescape".
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        # The light wheel leaves the server's commands out.
        has_server = importlib.util.find_spec(f"{__package__}.server") is not None
        return [*LOCAL_COMMANDS, *(SERVER_COMMANDS if has_server else ())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        # Set before numpy loads. Our matrix products are small, and on a busy machine threads only slow them.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if cmd_name in LOCAL_COMMANDS:
            _tune_for_a_short_life()
        package = __package__ if cmd_name in LOCAL_COMMANDS else f"{__package__}.server"
        command: click.Command = importlib.import_module(f"{package}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as error:
            refused = error
        except BrokenPipeError:
            raise
        except OSError as error:
            file = None if error.filename is None else str(error.filename)
            refused = refusal("file-error", f"{error.strerror or error}.", file)
        except MemoryError:
            refused = refusal("out-of-memory", OUT_OF_MEMORY)
        # Only here is the memory of the failed work free again.
        print_refusal(refused)
        sys.exit(1)


@click.group("spanboard", cls=Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="spanboard" if __package__ == "cli" else "spanboard-scoring")
def main() -> None:
    """Score span annotations, and run a shared task."""
