"""The database, the broker and the file storage that the environment names."""

import importlib.util
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from . import environment


def database(data_dir: Path, lease_seconds: float) -> dict[str, Any]:
    chosen: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": data_dir / "spanboard.sqlite3"}
    if url := os.environ.get("DATABASE_URL", "").strip():
        chosen = _parse(url)
    if "sqlite" in chosen["ENGINE"]:
        _keep_private(Path(chosen["NAME"]))
        # Without all of these, concurrent writers fail with "database is locked". FULL makes commits durable.
        options = {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
    else:
        options = {
            "connect_timeout": 5,
            "keepalives_idle": 10,
            "keepalives_interval": 5,
            "keepalives_count": 3,
            "tcp_user_timeout": 25_000,
            # A process that freezes inside a transaction loses its locks when it would lose a lease.
            "options": f"-c idle_in_transaction_session_timeout={lease_seconds * 1000:.0f}",
        }
    options |= chosen.get("OPTIONS", {})
    return chosen | {"OPTIONS": options, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def _keep_private(database: Path) -> None:
    """Close the SQLite file, which holds sessions and secrets, to other users. A journal takes its mode."""
    if database.name == ":memory:" or os.name != "posix":
        return
    # Where it cannot be made, SQLite says so in its turn.
    with suppress(OSError):
        database.touch(0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm", "-journal"):
        file = Path(f"{database.resolve()}{suffix}")
        try:
            with suppress(FileNotFoundError):
                if file.stat().st_mode & 0o077:
                    file.chmod(0o600)
        except OSError as error:
            warnings.warn(f"Other users may be able to read the database: {error}", stacklevel=1)


def _parse(url: str) -> dict[str, Any]:
    # The message leaves the address out, since it holds the password.
    wrong = ImproperlyConfigured(
        "DATABASE_URL must look like postgres://user:password@host:5432/name, with any special characters "
        "of the password percent-encoded."
    )
    try:
        parsed = dict(dj_database_url.parse(url))
    except ValueError:
        raise wrong from None
    if parsed["ENGINE"] not in ("django.db.backends.postgresql", "django.db.backends.sqlite3"):
        raise wrong
    return parsed


def redis_url() -> str:
    """REDIS_URL as Celery needs it. Left to itself, Celery would not verify a `rediss://` server."""
    url = os.environ.get("REDIS_URL", "").strip()
    if url and not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise ImproperlyConfigured("REDIS_URL must look like redis://host:6379/0.")
    if not url.startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(query))}
    wanted = options["ssl_cert_reqs"] = options["ssl_cert_reqs"].lower().removeprefix("cert_")
    if wanted not in ("required", "optional", "none"):
        raise ImproperlyConfigured("REDIS_URL must have ssl_cert_reqs=required or ssl_cert_reqs=none.")
    if wanted != "none":
        options.setdefault("ssl_check_hostname", "true")
    return f"{address}?{urlencode(options)}"


def file_storage(data_dir: Path) -> dict[str, Any]:
    bucket = environment.text("S3_BUCKET")
    if not bucket:
        return {"BACKEND": "core.storage.DurableStorage", "OPTIONS": {"location": data_dir / "files"}}
    if importlib.util.find_spec("storages") is None:
        raise ImproperlyConfigured("SPANBOARD_S3_BUCKET needs the s3 extra: pip install 'spanboard[s3]'.")
    from boto3.s3.transfer import TransferConfig
    from botocore.config import Config

    endpoint = environment.text("S3_ENDPOINT")
    client = Config(
        connect_timeout=5,
        read_timeout=15,
        retries={"total_max_attempts": 2},
        signature_version="s3v4",
        s3={"addressing_style": "path" if endpoint else "auto"},
        # Many servers other than Amazon's know no newer checksums. Each read checks the SHA-256 anyway.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    options = {
        "bucket_name": bucket,
        "endpoint_url": endpoint or None,
        "region_name": environment.text("S3_REGION", "us-east-1"),
        "access_key": environment.text("S3_ACCESS_KEY") or None,
        "secret_key": environment.text("S3_SECRET_KEY") or None,
        "client_config": client,
        "transfer_config": TransferConfig(use_threads=False),
        "max_memory_size": 16 << 20,
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
