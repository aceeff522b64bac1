"""What the dashboard and the publishing pages say of a task's exposures."""

from typing import Any

from competitions.domain.access import Viewer
from competitions.domain.exposure.exposures import NOT_SEARCHED
from competitions.domain.preparation import known_exposures


def exposure_context(viewer: Viewer) -> dict[str, Any]:
    """The context of organizer/parts/exposures.html. Advisors are told nothing of the gold."""
    if not viewer.is_organizer:
        return {}
    if (exposures := known_exposures(viewer.task)) is None:
        return {"is_searching": True}
    found = [exposure for exposure in exposures if exposure.code != NOT_SEARCHED]
    return {
        "is_clear": not exposures,
        "exposures": [exposure for exposure in found if exposure.is_grave and not exposure.is_past],
        "past_exposures": [exposure for exposure in found if exposure.is_grave and exposure.is_past],
        "practice_exposures": [exposure for exposure in found if not exposure.is_grave],
        "unsearched": [exposure for exposure in exposures if exposure.code == NOT_SEARCHED],
    }
