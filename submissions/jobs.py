from competitions.models import Correction, Phase
from competitions.staging import start_rescore
from core.background import job

from .corrections import rescore_some, switch_if_ready
from .publishing import publish_if_ready

# Short jobs let mail and statistics through in between.
RESCORE_BATCH = 10


@job("rescore")
def rescore(correction_id: int) -> None:
    correction = Correction.objects.filter(pk=correction_id, state=Correction.State.STAGED).first()
    if correction is None:
        return
    if rescore_some(correction, RESCORE_BATCH) == RESCORE_BATCH:
        start_rescore(correction)
    else:
        switch_if_ready(correction)


@job("publish", max_attempts=20)
def publish(phase_id: int) -> None:
    publish_if_ready(Phase.objects.get(pk=phase_id))
