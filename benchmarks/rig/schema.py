"""An empty SQLite database to start from, since applying every migration takes longer than most tests."""

import hashlib
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from .services import ROOT, without_site_settings

CACHE = ROOT / ".schema_cache"
DATABASE = "spanboard.sqlite3"


def migrated_database():
    """The file, which is made anew whenever a migration or a package that brings some has changed."""
    sources = [file.read_text(encoding="utf-8") for file in sorted(ROOT.glob("*/migrations/*.py"))]
    state = repr([sources, version("django"), version("django-allauth")])
    file = CACHE / f"{hashlib.sha256(state.encode()).hexdigest()[:16]}.sqlite3"
    if not file.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            site = {"SPANBOARD_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "config.settings"}
            migrate = [sys.executable, ROOT / "manage.py", "migrate", "--verbosity=0"]
            subprocess.run(migrate, env=without_site_settings() | site, check=True)
            Path(folder, DATABASE).replace(file)
    return file


def add_tables(data_dir):
    """Give a new site's data folder the migrated database."""
    data_dir.mkdir(mode=0o700, exist_ok=True)
    shutil.copy(migrated_database(), data_dir / DATABASE)
