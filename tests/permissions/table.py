"""Who gets what from every route. A new route needs a line in one of the files in entries/."""

from importlib import import_module
from pathlib import Path

AREAS = sorted(file.stem for file in Path(__file__).with_name("entries").glob("*.py"))
MODULES = [import_module(f"tests.permissions.entries.{area}") for area in AREAS]
TABLE = [ask for module in MODULES for ask in module.ENTRIES]
# A file's `STEPS` are functions of the scene, which `given` names as it does the scene's own methods.
STEPS = {step.__name__: step for module in MODULES for step in getattr(module, "STEPS", ())}
