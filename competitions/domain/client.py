"""The light wheel that teams install. It is built from the code that this site runs, so both count alike."""

import shutil
import tempfile
from functools import cache
from importlib import metadata
from pathlib import Path

from django.conf import settings

VERSION = metadata.version("spanboard")
WHEEL_NAME = f"spanboard_scoring-{VERSION}-py3-none-any.whl"


@cache
def client_wheel() -> bytes:
    """The light wheel. An installed site has no checkout, so this lays out what its recipe reads."""
    from hatchling.builders.wheel import WheelBuilder

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "pyproject.toml").write_text(f'version = "{VERSION}"\n')
        for part in ("scoring", "baselines", "cli"):
            shutil.copytree(
                settings.CONFIG_DIR.parent / part, root / part, ignore=shutil.ignore_patterns("*.pyc")
            )
        recipe = shutil.copytree(settings.ASSET_DIR / "packaging" / "scoring", root / "packaging" / "scoring")
        [wheel] = WheelBuilder(str(recipe)).build(directory=folder, versions=["standard"])
        return Path(wheel).read_bytes()
