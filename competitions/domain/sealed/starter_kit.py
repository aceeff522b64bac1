"""The starter kit of a sealed phase: a small system that passes the trial as it is."""

import io
import shlex
import zipfile

from django.conf import settings
from django.template import Context
from django.template.loader import get_template
from django.urls import reverse

from ...models import Phase, Track
from ..client import WHEEL_NAME
from ..gold import board_profile, golds_of
from .engine import caps_of

FILES = ("run", "Containerfile", "README.md")


def sealed_text_count(phase: Phase) -> int:
    """The most texts that one execution reads in a phase, background included."""
    audits = [version.audit for version in golds_of(phase)]
    return max((it.get("documents", 0) + it.get("background_documents", 0) for it in audits), default=0)


def starter_kit(track: Track, phase: Phase) -> bytes:
    profile, caps = board_profile(track, phase), caps_of(phase)
    of_try = f"--max-seconds {caps.seconds} --max-memory-mb {caps.memory_mb} --cpus {caps.cpus:g}"
    of_try += f" --gpus {caps.gpus}" * bool(caps.gpus) + f" --folder {shlex.quote(track.folder)}" * bool(
        track.folder
    )
    place = f"--task {phase.task.slug} --track {track.slug} --phase {phase.slug}"
    context = {
        "task": phase.task,
        "track": track,
        "phase": phase,
        "caps": caps,
        "texts": sealed_text_count(phase),
        "trial_name": f"{phase.task.slug}-{phase.slug}-trial.zip",
        "wheel_url": settings.SITE_URL + reverse("client_wheel", args=[WHEEL_NAME]),
        "try_options": f"--profile profile.toml {of_try}",
        "submit_options": f"--url {settings.SITE_URL} {place}",
        "site_url": settings.SITE_URL,
        "label": shlex.quote(profile.label_name(profile.labels[0]) if profile.labels else "LABEL"),
        "image": shlex.quote(phase.image),
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in FILES:
            template = get_template(f"sealed/starter_kit/{name}").template  # type: ignore[attr-defined]
            archive.writestr(
                zipfile.ZipInfo(name), template.render(Context(context, autoescape=False, use_l10n=False))
            )
        archive.writestr(zipfile.ZipInfo("profile.toml"), profile.source)
    return packed.getvalue()
