from django.utils import timezone

from competitions.models import GoldVersion, ScorerExecution, Track
from core.files import store
from scoring.findings import Finding
from submissions.domain.findings import stored_findings
from submissions.models import Run
from tests.organizing import upload
from tests.permissions.answers import ORGANIZER, REASON, TEXT_READERS, form, organizers, read
from tests.world import zipped

FAILURE = Finding("scoring-failed", "The scorer failed.")
EXECUTION = "5c07e700-0000-4000-8000-000000000000"


def give_a_scorer(scene):
    """As if the track had a scorer, which failed on the member's run. No container is needed."""
    file, run = store(b"echo"), scene.run
    Track.objects.filter(pk=run.track_id).update(
        scorer=file,
        scorer_image="localhost/any",
        rank_on="value",
        also_show=[],
        threshold=None,
        sample_run=file,
        sample_name="sample",
    )
    Run.objects.filter(pk=run.pk).update(state="failed", slot=None, errors=stored_findings([FAILURE]))
    gold = GoldVersion.objects.filter(phase=run.phase).first()
    ScorerExecution.objects.create(
        id=EXECUTION,
        gold=gold,
        run_id=run.pk,
        file=run.file,
        finished_at=timezone.now(),
        failure="It crashed.",
        output=file,
    )


def a_scorer(scene):
    return {"scorer": upload(zipped({"run": "true"})), "scorer_image": "localhost/other", **REASON}


def a_track(scene):
    return a_scorer(scene) | {"title": "Own", "slug": "own", "rank_by": "f1", "counts": "best", "position": 9}


STEPS = [give_a_scorer]
SCORER = "give_a_scorer"

ENTRIES = [
    *read("sample_run", TEXT_READERS, given=SCORER),
    *organizers(
        form("add_scorer_track", ORGANIZER, a_track),
        form("scorer", ORGANIZER, a_scorer, SCORER),
        form("scorer_log", ORGANIZER, REASON, SCORER),
        read("scorer_output", ORGANIZER, given=SCORER, execution=EXECUTION),
    ),
]
