from tests.permissions.answers import ORGANIZER, form, organizers, post, read


def figures(scene):
    return {"track": scene.track.pk, "name": "A paper", "entity-f1": "0.5"}


ENTRIES = organizers(
    read("references silver_corpus", ORGANIZER),
    form("phase_references", ORGANIZER, changes=False),
    form("new_reference_row", ORGANIZER, figures),
    form("reference_row", ORGANIZER, figures),
    post("reference_row", ORGANIZER, {"remove": "1"}),
    form("remove_reference_system", ORGANIZER),
    post("rebuild_reference_system", ORGANIZER),
)
