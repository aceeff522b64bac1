"""Preparing a visit's pack, and handing it out. A pack is never stored whole: it lists stored files."""

import hashlib
import secrets
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from competitions.domain.audit import record
from competitions.domain.client import WHEEL_NAME, client_wheel
from competitions.domain.gold import board_profile
from competitions.domain.locks import lock_task
from competitions.domain.notifications import mail_team
from competitions.domain.sealed.disclosure import sealed_disclosure
from competitions.domain.sealed.engine import caps_of, site_engine
from competitions.models import Phase, Team, Track
from core.errors import Denied
from core.files import remove_unused, store, store_path
from scoring.sandbox import EngineError
from scoring.visits.pack import IMAGE, MANIFEST, PROFILE, TRIAL, Manifest, system_path

from ...models import PackedFile, Run, VisitPack
from ..zip_streams import Pipe
from .consent import may_travel

SAVE_SECONDS = 3600


def why_it_stays(run: Run) -> str:
    """Why a counting system cannot travel, or nothing where it can."""
    if run.team is None or not run.team.is_approved:
        return _("The team is not taking part at present.")
    if run.is_withheld:
        return _("This system came from a hidden phase. Run it from that phase.")
    return "" if may_travel(run.team) else _("The team has not consented to its systems travelling.")


@transaction.atomic
def prepare_pack(track: Track, phase: Phase, counting: Sequence[Run], actor: User | None) -> VisitPack:
    """Pack those of a board's counting systems that may travel. One with an image needs `finish_pack`."""
    task = phase.task
    lock_task(task.pk)
    if not phase.is_sealed or phase.trial_id is None:
        raise Denied("not-sealed", _("Only the systems of a sealed phase can go on a visit."))
    if track.scorer_id:
        message = _("This track has its own scorer, which a visit does not take along.")
        raise Denied("own-scorer", message)
    runs = [run for run in counting if not why_it_stays(run)]
    if not runs:
        message = _("No counting system may travel. Each team gives its consent to that on its own page.")
        raise Denied("no-consent", message)
    # A system's number must tell neither its team nor its rank.
    secrets.SystemRandom().shuffle(runs)
    profile, caps, numbered = board_profile(track, phase), caps_of(phase), dict(enumerate(runs, 1))
    pack = VisitPack(track=track, phase=phase, image=phase.image, profile_source=profile.source)
    about = {"pack": pack, "task": task, "systems": len(runs), "caps": caps, "wheel": WHEEL_NAME}
    files = {
        "README.md": store(render_to_string("sealed/visit_readme.txt", about).encode()).pk,
        WHEEL_NAME: store(client_wheel()).pk,
        PROFILE: store(profile.source.encode()).pk,
        TRIAL: phase.trial_id,
    } | {system_path(number): run.file_id for number, run in numbered.items()}
    pack.manifest_text = Manifest(
        title=f"{task.title}: {track.title}, {phase.title}",
        measures=list(filter(profile.has_measure, sealed_disclosure(track).shown_measures)),
        rank_on=track.rank_on,
        folder=track.folder,
        unit=phase.unit,
        shuffles=task.shuffles,
        alpha=task.alpha,
        seed=task.seed,
        caps=caps,
        systems=len(runs),
        forced=[number for number, run in numbered.items() if run.force],
        files=files,
    ).as_text()
    pack.sha256 = "" if pack.image else _hash_of(pack)
    pack.save()
    by_path = {system_path(number): run for number, run in numbered.items()}
    for path, sha256 in files.items():
        pack.files.create(path=path, file_id=sha256, run=by_path.get(path))
    record(task, actor, "visit.prepared", pack, after={"systems": len(runs)}, changes_boards=False)
    if pack.sha256:
        _tell_teams(pack)
    return pack


def finish_pack(pack: VisitPack) -> None:
    """Save the image into a pack that waits for it, with this machine's engine. Raises `EngineError`."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, IMAGE)
        site_engine().call("save", "--output", str(saved), "--", pack.image, seconds=SAVE_SECONDS)
        image = store_path(saved)
    with transaction.atomic():
        lock_task(pack.phase.task_id)
        if VisitPack.objects.filter(pk=pack.pk, sha256="").exists():
            pack.files.create(path=IMAGE, file=image)
            manifest = pack.manifest
            pack.manifest_text = replace(manifest, files=manifest.files | {IMAGE: image.pk}).as_text()
            pack.sha256, pack.failure = _hash_of(pack), ""
            pack.save()
            _tell_teams(pack)
            return
    # The pack was removed while its image was saved.
    remove_unused([image.pk])


def finish_waiting_packs() -> None:
    """Finish each pack that waits for its image. The runner calls this."""
    for pack in VisitPack.objects.filter(sha256="", failure=""):
        try:
            finish_pack(pack)
        except EngineError as error:
            VisitPack.objects.filter(pk=pack.pk, sha256="").update(failure=str(error))


def _hash_of(pack: VisitPack) -> str:
    return hashlib.sha256(pack.manifest_text.encode()).hexdigest()


def _tell_teams(pack: VisitPack) -> None:
    # The mail names no run: in a hidden phase, that would tell a team which is its best.
    for team in filter(may_travel, teams_in(pack)):
        mail_team(team, "sealed/visit", pack=pack)


def teams_in(pack: VisitPack) -> list[Team]:
    return list(Team.objects.filter(pk__in=pack.files.values("run__team")))


def why_held_back(pack: VisitPack) -> str:
    """Why the pack cannot be handed out, or nothing where it can."""
    if pack.failure:
        message = _("The runner could not save the image, so remove this pack and prepare another: %(cause)s")
        return message % {"cause": pack.failure}
    if not pack.sha256:
        return _("The runner saves the image into this pack between two systems. Reload in a minute.")
    if teams := [team.name for team in teams_in(pack) if not may_travel(team)]:
        message = _("Consent to travel has been withdrawn by %(teams)s. Prepare another pack.")
        return message % {"teams": ", ".join(teams)}
    return ""


def hand_out_pack(pack: VisitPack, actor: User | None) -> Iterator[bytes]:
    """The pack as a zip, in chunks. Who takes it is logged."""
    if reason := why_held_back(pack):
        raise Denied("pack-held-back", reason)
    record(
        pack.phase.task, actor, "visit.downloaded", pack, after={"pack": pack.sha256}, changes_boards=False
    )
    return _zipped(pack.manifest_text, list(pack.files.all()))


def _zipped(manifest_text: str, files: Sequence[PackedFile]) -> Iterator[bytes]:
    pipe, now = Pipe(), timezone.now().timetuple()[:6]
    with zipfile.ZipFile(pipe, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST, now), manifest_text)
        for packed in files:
            yield from pipe.add(archive, zipfile.ZipInfo(packed.path, now), packed.file_id)
    yield pipe.drain()


def remove_pack(pack: VisitPack, actor: User | None) -> None:
    with transaction.atomic():
        lock_task(pack.phase.task_id)
        if pack.reports.exists():
            raise Denied("has-reports", _("Remove the reports on this pack first."))
        # The others are the teams' uploads and the phase's trial texts.
        own = list(pack.files.filter(run=None).exclude(path=TRIAL).values_list("file", flat=True))
        record(pack.phase.task, actor, "visit.pack-removed", pack, changes_boards=False)
        pack.delete()
        transaction.on_commit(lambda: remove_unused(own), robust=True)
