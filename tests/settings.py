"""The real settings, in a scratch folder. TEST_DATABASE_URL moves the tests to PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from benchmarks.rig.services import without_site_settings

scratch = tempfile.mkdtemp(prefix="spanboard-tests-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)

# Whatever a developer has set for a real site, no test touches it.
for name in os.environ.keys() - without_site_settings().keys():
    del os.environ[name]
os.environ["SPANBOARD_DATA_DIR"] = scratch
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

del os.environ["DATABASE_URL"]
is_sqlite = "sqlite" in DATABASES["default"]["ENGINE"]
# A file, as on a real site, so that threads share it. A name of its own lets two test runs go at once.
DATABASES["default"]["TEST"] = {
    "NAME": f"{scratch}/test.sqlite3" if is_sqlite else f"test_spanboard_{os.getpid()}"
}
DATABASES["default"]["CONN_MAX_AGE"] = 0
# A test's own transaction may stay idle while a container runs, and PostgreSQL must not end it.
DATABASES["default"]["OPTIONS"].pop("options", None)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Static files are looked up when asked for. Otherwise each new test client would list them all.
WHITENOISE_AUTOREFRESH = True
