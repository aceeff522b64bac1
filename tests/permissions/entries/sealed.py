from django.conf import settings
from django.utils import timezone

from competitions.models import Phase
from core.files import store
from core.models import WorkerSighting
from submissions.models import Execution, Run
from tests.permissions.answers import (
    ANYONE,
    API_APPROVED_TEAMS,
    APPROVED_TEAMS,
    GOLD_KEEPER,
    ORGANIZER,
    REASON,
    RELEASED_TO_SENDER,
    form,
    organizers,
    post,
    read,
)


def seal_with_systems(scene):
    """As if the member's run were a system that has read the sealed texts. No container is needed."""
    file = store(b"What a system wrote")
    Phase.objects.filter(pk=scene.phase.pk).update(submit="systems", trial=file, image="localhost/any")
    WorkerSighting.objects.create(queue=f"engine:{settings.CONTAINER_ENGINE}", seen_at=timezone.now())
    for run in scene.phase.runs.all():
        Run.objects.filter(pk=run.pk).update(stage="sealed", output=run.file_id)
        execution = Execution.objects.create(run=run, requested_at=run.received_at, has_consent=True)
        for stage in Run.Stage.values:
            execution.reports.create(stage=stage, output=file, seconds=1, texts_sha256="of earlier texts")


def fail_the_system(scene):
    Run.objects.filter(pk=scene.run.pk).update(state="refused")


def add_a_corpus(scene):
    phase = scene.current_phase()
    phase.pk, phase.slug = None, "north"
    phase.save()


def the_corpus(scene):
    return {"target": scene.task.phases.get(slug="north").pk}


STEPS = [seal_with_systems, fail_the_system, add_a_corpus]
SEALED = "seal_with_systems"
PART = {"phase": "test", "key": "k", "filename": "system.tar", "size": 10, "offset": 0}

ENTRIES = [
    *read("starter_kit", ANYONE, given=SEALED),
    *post("upload_part", APPROVED_TEAMS, PART, SEALED),
    *post("api:uploads", API_APPROVED_TEAMS, PART, SEALED),
    *read("run_output", RELEASED_TO_SENDER, given=SEALED, stage="trial"),
    *read("run_output", GOLD_KEEPER, given=SEALED, stage="sealed"),
    *organizers(
        read("systems", ORGANIZER),
        read("systems", ORGANIZER, given=SEALED),
        post("rehearse", ORGANIZER, given=SEALED),
        form("run_again run_outdated", ORGANIZER, REASON, SEALED),
        form("give_slot_back", ORGANIZER, REASON, f"{SEALED} fail_the_system"),
        form("post_evaluation", ORGANIZER, REASON, f"{SEALED} publish"),
        form("run_elsewhere", ORGANIZER, the_corpus, f"{SEALED} add_a_corpus"),
    ),
]
