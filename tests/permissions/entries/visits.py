import json

from submissions.domain.sealed.consent import Reach, set_consent
from submissions.domain.sealed.packs import prepare_pack
from submissions.domain.sealed.visits import import_report, set_published
from submissions.models import VisitPack
from tests.organizing import upload
from tests.permissions.answers import ANY_TEAM, ANYONE, ORGANIZER, form, organizers, post, read

STAFF_OR_NOTHING = "404 404 404 404 ok ok 404"


def a_pack(scene):
    """A pack without an image, which needs no runner."""
    scene.task.phases.update(image="")
    set_consent(scene.team, Reach.TRAVEL, None)
    scene.arguments["pack"] = prepare_pack(scene.track, scene.current_phase(), [scene.run], None).pk


def a_report(scene):
    figures = {"entity": {"precision": 0.5, "recall": 0.5, "f1": 0.5}}
    system = {"system": 1, "outcome": "scored", "seconds": 1, "memory_mb": None, "measures": figures}
    system |= {"rank": 1, "rank_interval": [1, 1], "interval": [0.4, 0.6]}
    report = {"format": 1, "pack": VisitPack.objects.get().sha256, "documents": 4, "patients": None}
    report |= {
        "left_out": [],
        "left_out_own_labels": False,
        "holm_shuffles": 199,
        "systems": [system],
        "pairs": [],
    }
    return {"title": "North", "report": upload(json.dumps(report).encode())}


def a_visit(scene):
    scene.visit = import_report(scene.task, "North", a_report(scene)["report"], None)[0]
    scene.arguments["report"] = scene.visit.pk


def publish_the_visit(scene):
    set_published(scene.visit, True, None)


def the_board(scene):
    return {"track": scene.track.pk, "phase": scene.phase.pk}


STEPS = [a_pack, a_visit, publish_the_visit]
PACKED = "seal_with_systems a_pack"
REPORTED = f"{PACKED} a_visit"
PUBLISHED = f"{REPORTED} publish_the_visit"

ENTRIES = [
    *form("team_consent", ANY_TEAM, {"reach": "site"}),
    *read("visit_board", STAFF_OR_NOTHING, given=REPORTED),
    *read("visit_board", ANYONE, given=PUBLISHED),
    *organizers(
        read("visits", ORGANIZER),
        read("visits visit_pack", ORGANIZER, given=REPORTED),
        form("prepare_visit", ORGANIZER, the_board, PACKED),
        form("import_visit", ORGANIZER, a_report, PACKED),
        form("remove_visit_pack", ORGANIZER, given=PACKED),
        form("remove_visit", ORGANIZER, given=REPORTED),
        post("publish_visit", ORGANIZER, given=REPORTED),
        post("hide_visit", ORGANIZER, given=PUBLISHED),
    ),
]
