from tests.permissions.answers import ORGANIZER, form, organizers, post, read

ENTRIES = organizers(
    read("references silver_corpus", ORGANIZER),
    form("phase_references", ORGANIZER, changes=False),
    form("new_reference_row", ORGANIZER, changes=False),
    form("reference_row", ORGANIZER, {"remove": "1"}),
    post("remove_reference_system", ORGANIZER),
)
