from tests.permissions.answers import ORGANIZER, form, organizers, post, read


def ensemble(scene):
    return {"track": scene.track.pk, "method": "vote"}


def figures(scene):
    return {"track": scene.track.pk, "name": "A paper", "entity-f1": "0.5"}


ENTRIES = organizers(
    read("references silver_corpus", ORGANIZER),
    form("phase_references", ORGANIZER, ensemble, "publish"),
    form("new_reference_row", ORGANIZER, figures),
    form("reference_row", ORGANIZER, figures),
    form("remove_reference_row remove_reference_system", ORGANIZER),
    post("rebuild_reference_system", ORGANIZER),
)
