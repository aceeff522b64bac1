"""Reading settings from the environment."""

import os
import secrets
import tempfile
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
        raise ImproperlyConfigured(f"SPANBOARD_{name} must be 1 or 0, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def number(name: str, default: float) -> float:
    try:
        return float(text(name, str(default)))
    except ValueError:
        raise ImproperlyConfigured(f"SPANBOARD_{name} must be a number, not {text(name)!r}.") from None


def data_dir() -> Path:
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return Path(text("DATA_DIR", str(home / "spanboard"))).expanduser().resolve()


def generated_secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            # Of several processes that start at once, the first to link wins and all read its key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
