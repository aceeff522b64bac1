"""Reading settings from the environment."""

import os
import re
import secrets
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"SPANBOARD_{name}", "").strip() or default


def items(name: str) -> list[str]:
    return [item.strip() for item in text(name).split(",") if item.strip()]


def flag(name: str, default: bool = False) -> bool:
    value = text(name, str(default)).lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise _wrong(name, "1 or 0")
    return value in ("1", "true", "yes", "on")


def _wrong(name: str, wanted: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"SPANBOARD_{name} must be {wanted}, not {text(name)!r}.")


def seconds(name: str, default: float) -> float:
    value = text(name, str(default))
    if not re.fullmatch(r"\d*\.?\d+", value) or not float(value):
        raise _wrong(name, "a number of seconds above 0")
    return float(value)


def count(name: str, default: int, least: int = 0) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < least:
        raise _wrong(name, f"a whole number from {least} up")
    return int(value)


def choice(name: str, default: str, choices: Collection[str]) -> str:
    for one in choices:
        if one.lower() == text(name, default).lower():
            return one
    raise _wrong(name, f"one of {', '.join(choices)}")


def rate(name: str, default: str) -> tuple[int, int]:
    """A rate limit as a count and its period in seconds. `0` lifts the limit."""
    value = text(name, default)
    if value == "0":
        return 0, 1
    if not (found := re.fullmatch(r"(\d+)/([smhd])", value)):
        raise _wrong(name, "a rate such as 100/m (or /s, /h, /d), or 0 for no limit")
    return int(found[1]), {"s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]


def site_url() -> str:
    value = text("URL", "http://127.0.0.1:8000").rstrip("/")
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?", value, re.IGNORECASE):
        raise _wrong("URL", "an address with no path, such as https://task.example.org")
    return value.lower()


def data_dir() -> Path:
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(text("DATA_DIR", str(home / "spanboard"))).expanduser().resolve()


def generated_secret_key(path: Path) -> str:
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # Of several processes that start at once, the first to link wins and all read its key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
