"""The gold version of a track that has its own scorer. We read its gold if we can, and need not."""

from django.conf import settings

from core.files import open_stored
from scoring.findings import Finding, Refused, phrase, refusal
from scoring.own_scorer import check_scorer, digest_of, scorer_signature
from scoring.readers import read_texts

from ...models import GoldVersion
from ...models.tasks import OwnScorer, profile_from
from ..gold import GoldFiles, json_sha256, load_gold, prepare_gold, version_of
from .executions import stored_files
from .images import known_image_id


def checked_scorer(sha256: str) -> str:
    """The digest of a stored scorer. Raises `Refused` where it has nothing to start."""
    files = stored_files(sha256, "run")
    check_scorer(files)
    return digest_of(files)


def prepare_version(
    files: GoldFiles, profile_source: str, scorer: OwnScorer | None, *, accept_faults: bool = False
) -> GoldVersion:
    """An unsaved gold version for a track that may have a scorer, and may lack a profile. Slow."""
    if profile_source and not scorer:
        return prepare_gold(files, profile_source, accept_faults=accept_faults)
    gold = digest_of(stored_files(files.gold, files.gold_name or "gold", files.gold_folder))
    version = _read_if_possible(files, profile_source, accept_faults)
    version.set_scorer(scorer)
    program = checked_scorer(scorer.file) if scorer else ""
    version.image_id = known_image_id(scorer.image) if scorer else ""
    version.signature = scorer_signature(program, version.image_id, gold) if scorer else f"gold:{gold[:12]}"
    if version.is_read:
        version.signature += f"|profile:{version.profile.name}@{version.profile.rules_hash}"
    # Without the image's id, which may be learned later. `GoldVersion.is_like` compares that.
    version.fingerprint = json_sha256([version.fingerprint, gold, program, version.scorer_image])
    return version


def _read_if_possible(files: GoldFiles, profile_source: str, accept_faults: bool) -> GoldVersion:
    needs_reading, notices = files.background or files.sentences, []
    if profile_source:
        try:
            return prepare_gold(files, profile_source, accept_faults=accept_faults)
        except Refused as refused:
            if needs_reading:
                raise
            message = phrase(
                "The profile cannot read this gold without a fault, so it is left to the scorer. Teams get "
                "the texts as you gave them, and no findings or measures of ours. {cause}",
                cause=refused.errors[0].message,
            )
            notices.append(Finding("gold-unread", message).as_json())
    elif needs_reading:
        message = phrase(
            "Without a profile there are no background texts or sentence counts. Put into the texts all "
            "that teams get, and into the gold all that the scorer needs."
        )
        raise refusal("no-profile", message)
    version, texts = version_of(files, profile_source), _texts_in(files.texts)
    patients = profile_from(profile_source).patient_pattern
    version.is_read, version.fingerprint = False, json_sha256([files.texts, patients and patients.pattern])
    version.audit = {
        "documents": len(texts),
        "digests": {"released": json_sha256(texts), "scored": ""},
        "notices": notices,
        "texts_digest": files.texts or "",
    }
    return version


def _texts_in(sha256: str | None) -> dict[str, str]:
    """The documents in a file of texts, or none where we cannot read it."""
    if sha256 is None:
        return {}
    try:
        with open_stored(sha256) as stream:
            return dict(sorted(read_texts(stream, limits=settings.LIMITS).items()))
    except Refused:
        return {}


def released_texts(version: GoldVersion) -> dict[str, str]:
    """The texts that a system gets in a sealed phase, whether or not we read the gold."""
    return load_gold(version).released_texts if version.is_read else _texts_in(version.texts_id)
