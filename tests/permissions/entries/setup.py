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


def corrected(scene):
    return REASON | {"gold": upload(gold_of(MARKER, CORRECTED_MARKER))}


def add_a_ranking(scene):
    scene.task.tracks.create(slug="spans", title="Spans", rank_by="binary_entity")
    scene.task.rankings.create(slug="overall", title="Overall").tracks.set(scene.task.tracks.all())


def a_ranking(slug):
    values = {"slug": slug, "title": "All", "by": "mean", "position": 0}
    return lambda scene: values | {"tracks": [track.pk for track in scene.task.tracks.all()]}


STEPS = [add_a_ranking]
DATA = [
    *read("phase_trial", "login 404 404 404 404 404 404"),
    *read("download phase_texts", TEXT_READERS),
    *read("download phase_texts", "login 403 403 403 ok 403 403", given="renew_agreement"),
    *read("phase_gold", GOLD_KEEPER),
    *read("phase_gold", RELEASED_GOLD, given=RELEASED),
    *read("phase_sentences", GOLD_KEEPER, given="add_sentence_counts"),
]

ORGANIZING = organizers(
    form("create create_from_bundle", TASK_CREATORS),
    form("creation", "login 404 404 404 ok 404 404", {"accept": "it"}, "start_a_creation"),
    form("change", ORGANIZER, {"accept": "it"}),
    form("details", ORGANIZER, edited("details", title="Another title")),
    form("agreement", ORGANIZER, REASON | {"text": "Other terms."}),
    form("profile", ORGANIZER, edited("profile"), changes=False),
    read("checklist", ORGANIZER),
    post("checklist", ORGANIZER, changes=False),
    post("export", ORGANIZER),
    form("add_track", ORGANIZER, edited("track", slug="second", title="Second", folder="second")),
    form("track", ORGANIZER, edited("track", title="Another title")),
    form("add_ranking", ORGANIZER, a_ranking("other"), "add_a_ranking"),
    form("ranking", ORGANIZER, a_ranking("overall"), "add_a_ranking"),
    form("remove_ranking", ORGANIZER, REASON, "add_a_ranking"),
    form("add_phase", ORGANIZER, edited("phase", slug="second", title="Second")),
    form("phase", ORGANIZER, edited("phase", title="Another title")),
    # Both have runs, which the form says.
    form("remove_track remove_phase", ORGANIZER, REASON, changes=False),
    form("gold track_gold", ORGANIZER, corrected),
    # The phase has runs, and the track no gold of its own.
    form("remove_gold remove_track_gold", ORGANIZER, REASON, changes=False),
    form("submission", ORGANIZER, edited("submission", max_seconds=60)),
    form("labels", ORGANIZER, edited("labels", measures=["entity", "token"])),
    form("track_labels", ORGANIZER, edited("track_labels", measures=["entity", "token"])),
    form("track_profile", ORGANIZER, edited("track_profile", source="extends = 'meddocan'")),
    form("archive_task", ORGANIZER, REASON),
    form("restore_task", ORGANIZER, REASON, changes=False),
    # Teams have sent runs.
    form("delete_task", ORGANIZER, lambda scene: {"slug": scene.task.slug}, changes=False),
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
