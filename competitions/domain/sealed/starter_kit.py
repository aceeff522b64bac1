"""The starter kit of a sealed phase: a small system that passes the trial as it is."""

import io
import shlex
import zipfile

from django.conf import settings
from django.template import Context
from django.template.loader import get_template

from ...models import Phase, Track
from ..gold import board_profile
from .engine import caps_of

FILES = ("run", "Containerfile", "README.md")


def starter_kit(track: Track, phase: Phase) -> bytes:
    profile = board_profile(track, phase)
    context = {
        "task": phase.task,
        "track": track,
        "phase": phase,
        "caps": caps_of(phase),
        "site_url": settings.SITE_URL,
        "label": shlex.quote(profile.label_name(profile.labels[0])),
        "image": shlex.quote(phase.image),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in FILES:
            template = get_template(f"sealed/starter_kit/{name}").template  # type: ignore[attr-defined]
            archive.writestr(zipfile.ZipInfo(name), template.render(Context(context, autoescape=False)))
        archive.writestr(zipfile.ZipInfo("profile.toml"), profile.source)
    return packed.getvalue()
