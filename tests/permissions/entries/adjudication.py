from competitions.domain.adjudication import decisions
from competitions.domain.adjudication.listing import open_disputes, version_key
from competitions.domain.adjudication.results import finish
from competitions.domain.adjudication.uploads import read_upload, save_upload
from competitions.models import Adjudication
from core.files import store
from tests.adjudicating import WORK, annotators
from tests.organizing import upload
from tests.permissions.answers import ORGANIZER, REASON, form, organizers, post, read


def adjudicate(scene):
    """An adjudication with one dispute decided, and one that has a majority."""
    row = Adjudication(task=scene.task, title="Second round")
    row = save_upload(row, read_upload(row, store(annotators()).pk, None, "a.zip"), [], None)
    decisions.decide(open_disputes(row).last(), (), scene.people.organizer)
    scene.arguments |= {"adjudication": row.pk, "dispute": open_disputes(row).first().key}


def finish_adjudication(scene):
    row = scene.task.adjudications.get()
    while not Adjudication.objects.get(pk=row.pk).has_result:
        for dispute in open_disputes(row):
            decisions.decide(dispute, (), scene.people.organizer)
        finish(row.pk)


def files(scene):
    return {
        "name": "Third round",
        "annotations": upload(annotators({who: WORK[who] for who in ("ana", "ben")})),
    }


def decision(scene):
    return {"decision": scene.task.adjudications.get().decisions.get().pk}


def as_gold(scene):
    return REASON | {"place": f"test None {scene.task.phases.get().gold_id}"}


STEPS = [adjudicate, finish_adjudication]
BEGUN, FINISHED = "adjudicate", "adjudicate finish_adjudication"
BOARD = {"place": "ner test"}
ENTRIES = organizers(
    read("adjudications adjudication annotators_agreement disputes", ORGANIZER, given=BEGUN),
    form("add_adjudication revise_adjudication", ORGANIZER, files, BEGUN),
    form("review_gold agreement_row", ORGANIZER, BOARD, BEGUN),
    form("dispute", ORGANIZER, {"take": version_key(())}, BEGUN),
    post("settle_disputes", ORGANIZER, given=BEGUN),
    post("reopen_disputes", ORGANIZER, decision, BEGUN),
    form("remove_adjudication", ORGANIZER, given=BEGUN),
    form("adopt_adjudication", ORGANIZER, as_gold, FINISHED),
    read("adjudicated_gold", ORGANIZER, given=FINISHED),
)
