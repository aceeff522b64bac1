"""Who gets what from every route. A new route needs a line in one of the files in entries/."""

from importlib import import_module
from pathlib import Path

AREAS = sorted(file.stem for file in Path(__file__).with_name("entries").glob("*.py"))
TABLE = [ask for area in AREAS for ask in import_module(f"tests.permissions.entries.{area}").ENTRIES]
