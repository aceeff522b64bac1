import re
import sqlite3
import subprocess
from contextlib import closing

import pytest

from benchmarks.rig.services import BIN, ROOT
from benchmarks.rig.sites import migrated_site, unstarted_site
from config import backends

BEHIND_A_PROXY = """
from django.test import Client
client = Client(SERVER_NAME="task.example.org")
page = client.get("/accounts/login/", headers={"X-Forwarded-Proto": "https"})
print(page.status_code, page.cookies["csrftoken"]["secure"], "Strict-Transport-Security" in page)
print(client.get("/accounts/login/")["Location"], client.get("/healthz").status_code)
"""


@pytest.mark.service
def test_an_https_site_passes_the_deployment_checks(tmp_path):
    site = migrated_site(tmp_path, URL="https://task.example.org/")
    assert "no issues (0 silenced)" in site.run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert site.python(BEHIND_A_PROXY) == "200 True True\nhttps://task.example.org/accounts/login/ 200"


@pytest.mark.service
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SPANBOARD_URL", "task.example.org"),
        ("SPANBOARD_RATE_API", "fast"),
        ("SPANBOARD_LEASE_SECONDS", "0"),
        ("SPANBOARD_WEB_THREADS", "-1"),
        ("SPANBOARD_LOG_LEVEL", "loud"),
        ("DATABASE_URL", "postgres://user:pass/word@127.0.0.1/site"),
        ("REDIS_URL", "127.0.0.1:6379"),
        ("REDIS_URL", "rediss://127.0.0.1:6379/0?ssl_cert_reqs=yes"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, name, value):
    site = unstarted_site(tmp_path)
    site.environment[name] = value
    printed = site.run("manage", "check", status=1)
    assert f"[invalid-setting] {name} must" in printed
    assert "pass/word" not in printed


@pytest.mark.service
def test_a_worker_needs_a_broker(tmp_path):
    command, site = [BIN / "celery", "-A", "config", "worker"], unstarted_site(tmp_path)
    done = subprocess.run(command, env=site.environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "Set REDIS_URL" in done.stderr


def test_the_database_and_its_journal_are_private_in_a_folder_that_is_not(tmp_path):
    def modes():
        return {file.name: file.stat().st_mode & 0o777 for file in tmp_path.glob("*.sqlite3*")}

    private = {f"spanboard.sqlite3{suffix}": 0o600 for suffix in ("", "-wal", "-shm")}
    with closing(sqlite3.connect(backends.database(tmp_path, 30)["NAME"])) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE secrets (secret)")
        assert modes() == private
        for name in private:
            (tmp_path / name).chmod(0o644)
        backends.database(tmp_path, 30)
        assert modes() == private


def test_the_guide_has_every_setting():
    source = "".join(path.read_text() for path in (ROOT / "config").glob("*.py"))
    names = set(re.findall(r'(?:environment\.\w+|text|by_address)\(\s*"([A-Z\d_]+)"', source))
    guide = "".join((ROOT / "docs" / page).read_text() for page in ("operator.md", "sealed.md"))
    assert len(names) > 30
    assert {name for name in names if f"`SPANBOARD_{name}`" not in guide} == set()
