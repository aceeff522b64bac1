from tests.organizing import upload
from tests.permissions.answers import (
    GOLD_KEEPER,
    ORGANIZER,
    REASON,
    RELEASED,
    RELEASED_GOLD,
    STAFF,
    TASK_CREATORS,
    TEXT_READERS,
    edited,
    form,
    organizers,
    post,
    read,
)
from tests.permissions.scene import CORRECTED_MARKER, MARKER, gold_of

DATA = [
    *read("download phase_texts", TEXT_READERS),
    *read("download phase_texts", "login 403 403 403 ok 403 403", given="renew_agreement"),
    *read("phase_gold", GOLD_KEEPER),
    *read("phase_gold", RELEASED_GOLD, given=RELEASED),
    *read("phase_sentences", GOLD_KEEPER, given="add_sentence_counts"),
]

ORGANIZING = organizers(
    form("create create_from_bundle", TASK_CREATORS),
    form("details", ORGANIZER, edited("details", title="Another title")),
    form("agreement", ORGANIZER, REASON | {"text": "Other terms."}),
    form("profile", ORGANIZER, edited("profile"), changes=False),
    read("checklist", ORGANIZER),
    post("checklist", ORGANIZER, changes=False),
    post("export", ORGANIZER),
    form("add_track", ORGANIZER, edited("track", slug="second", title="Second", folder="second")),
    form("track", ORGANIZER, edited("track", title="Another title")),
    form("add_phase", ORGANIZER, edited("phase", slug="second", title="Second")),
    form("phase", ORGANIZER, edited("phase", title="Another title")),
    # Both have runs, which the form says.
    form("remove_track remove_phase", ORGANIZER, REASON, changes=False),
    form("gold", ORGANIZER, lambda scene: REASON | {"gold": upload(gold_of(MARKER, CORRECTED_MARKER))}),
    form(
        "add_download download",
        ORGANIZER,
        lambda scene: {"title": "Guide", "position": 1, "upload": upload("A guide")},
    ),
    read("correction", STAFF, given="stage_correction"),
    post("switch", ORGANIZER, given="stage_correction"),
    post("restart_rescore", ORGANIZER, given="stage_correction"),
    form("discard", ORGANIZER, REASON, "stage_correction"),
    form("undo", ORGANIZER, REASON, "switch_correction"),
    read("dashboard setup corrections reports", STAFF),
    form("remove_download", ORGANIZER, REASON),
)

ENTRIES = [*DATA, *ORGANIZING]
