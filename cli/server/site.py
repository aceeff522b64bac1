"""Opening the site's database for a command."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from scoring.findings import refusal
from scoring.tomlfile import nearest

if TYPE_CHECKING:
    from competitions.models import Phase, Task, Track

Arguments = ParamSpec("Arguments")
Named = TypeVar("Named", "Task", "Track", "Phase")


def start_django(log_level: str = "ERROR") -> None:
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    os.environ.setdefault("SPANBOARD_LOG_LEVEL", log_level)
    django.setup()


@contextmanager
def site_errors_as_refusals() -> Iterator[None]:
    from core.errors import Denied, Outage
    from core.files import DamagedFile

    try:
        yield
    except (Denied, Outage) as error:
        raise refusal(error.code, str(error)) from error
    except DamagedFile as damage:
        raise refusal("damaged-file", f"Restore a file from a backup: {damage}.") from damage


def on_site(
    *, migrate: bool = True, log_level: str = "ERROR"
) -> Callable[[Callable[Arguments, None]], Callable[Arguments, None]]:
    """Start Django before a command, and turn a wrong setting or an absent database into a refusal."""

    def decorate(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
        @wraps(command)
        def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
            from django.core.exceptions import ImproperlyConfigured
            from django.db import OperationalError

            try:
                start_django(log_level)
                if migrate:
                    from core.schema import migrate_if_due

                    migrate_if_due()
                with site_errors_as_refusals():
                    command(*args, **kwargs)
            except ImproperlyConfigured as error:
                raise refusal("invalid-setting", str(error)) from error
            except OperationalError as error:
                raise refusal("database-unavailable", f"The database did not answer: {error}") from error

        return run

    return decorate


def pick(rows: Iterable[Named], slug: str, noun: str) -> Named:
    by_slug = {row.slug: row for row in rows}
    if slug in by_slug:
        return by_slug[slug]
    guess = nearest(slug, by_slug)
    fix = f"Did you mean “{guess}”?" if guess else f"There are: {', '.join(by_slug) or 'none yet'}."
    raise refusal(f"unknown-{noun}", f"There is no {noun} “{slug}”. {fix}")


def find_task(slug: str) -> Task:
    from competitions.models import Task

    return pick(Task.objects.all(), slug, "task")
