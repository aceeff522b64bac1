"""The ids of scorers' images. A gold version keeps the first that it learns, even if the name moves on."""

from django.conf import settings
from django.db.models import Value
from django.db.models.functions import Replace

from scoring.own_scorer import image_id_of
from scoring.sandbox import EngineError

from ...models import GoldVersion, ImageSighting
from ..audit import touch
from ..sealed.engine import engine_answers, site_engine


def look_for_image(name: str) -> str:
    """Ask this machine's engine for an image's id, and note it for other processes. Blank if it has none."""
    try:
        image_id = image_id_of(site_engine(), name)
    except EngineError:
        if not engine_answers():
            return ""
        image_id = ""
    ImageSighting.objects.update_or_create(name=name, defaults={"image_id": image_id})
    return image_id


def known_image_id(name: str) -> str:
    """The id that an image's name stands for now, as far as this process can know."""
    if not settings.REDIS_URL:
        return look_for_image(name)
    return ImageSighting.objects.filter(name=name).values_list("image_id", flat=True).first() or ""


def pinned_image_id(version: GoldVersion) -> str:
    """The id in which a version's scorer runs, for the scorers' worker. Raises `EngineError`."""
    if not version.image_id:
        if not (image_id := look_for_image(version.scorer_image)):
            raise EngineError(f"The engine has no image {version.scorer_image}.")
        signature = Replace("signature", Value("|image:?|"), Value(f"|image:{image_id[:12]}|"))
        GoldVersion.objects.filter(pk=version.pk, image_id="").update(image_id=image_id, signature=signature)
        version.refresh_from_db()
        touch(version.phase.task_id)
    return version.image_id
