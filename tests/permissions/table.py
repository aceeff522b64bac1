"""Who gets what from every route. A new route needs a line in one of the files in entries/."""

from importlib import import_module
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from tests.permissions.answers import PEOPLE
from tests.permissions.scene import undone

AREAS = sorted(file.stem for file in Path(__file__).with_name("entries").glob("*.py"))
MODULES = [import_module(f"tests.permissions.entries.{area}") for area in AREAS]
TABLE = [ask for module in MODULES for ask in module.ENTRIES]
# A file's `STEPS` are functions of the scene, which `given` names as it does the scene's own methods.
STEPS = {step.__name__: step for module in MODULES for step in getattr(module, "STEPS", ())}


def prepared(scene, asks):
    """Each request with what the table promises each person, while the scene is as the request needs it."""
    for given, group in groupby(sorted(asks, key=attrgetter("given")), attrgetter("given")):
        with undone():
            for step in given.split():
                STEPS[step](scene) if step in STEPS else getattr(scene, step)()
            for ask in group:
                yield ask, dict(zip(PEOPLE, ask.answers.split(), strict=True))
