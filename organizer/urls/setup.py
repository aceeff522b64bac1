"""Addresses of the dashboard, the set-up and corrections."""

from django.urls import URLPattern, URLResolver, include, path

from ..views import (
    corrections,
    dashboard,
    gold,
    parts,
    profiles,
    setup,
)

setup_pages = [
    path("", setup.setup, name="setup"),
    path("details/", setup.details, name="details"),
    path("agreement/", setup.agreement, name="agreement"),
    path("profile/", profiles.profile, name="profile"),
    path("labels/", profiles.labels, name="labels"),
    path("archive/", setup.archive, {"archives": True}, name="archive_task"),
    path("bring-back/", setup.archive, {"archives": False}, name="restore_task"),
    path("delete/", setup.delete, name="delete_task"),
    path("checklist/", setup.checklist_page, name="checklist"),
    path("export/", setup.export, name="export"),
    path("new-track/", parts.edit_track, name="add_track"),
    path("tracks/<slug:track>/", parts.edit_track, name="track"),
    path("tracks/<slug:track>/profile/", profiles.profile, name="track_profile"),
    path("tracks/<slug:track>/labels/", profiles.labels, name="track_labels"),
    path("tracks/<slug:track>/remove/", parts.remove, name="remove_track"),
    path("new-phase/", parts.edit_phase, name="add_phase"),
    path("phases/<slug:phase>/", parts.edit_phase, name="phase"),
    path("phases/<slug:phase>/gold/", gold.gold, name="gold"),
    path("phases/<slug:phase>/gold/remove/", gold.remove, name="remove_gold"),
    path("phases/<slug:phase>/tracks/<slug:track>/gold/", gold.gold, name="track_gold"),
    path("phases/<slug:phase>/tracks/<slug:track>/gold/remove/", gold.remove, name="remove_track_gold"),
    path("phases/<slug:phase>/submission/", parts.edit_submission, name="submission"),
    path("phases/<slug:phase>/remove/", parts.remove, name="remove_phase"),
    path("new-download/", parts.edit_download, name="add_download"),
    path("downloads/<int:download>/", parts.edit_download, name="download"),
    path("downloads/<int:download>/remove/", parts.remove, name="remove_download"),
]
correction_pages = [
    path("", corrections.preview, name="correction"),
    path("switch/", corrections.switch, name="switch"),
    path("restart/", corrections.restart, name="restart_rescore"),
    path("discard/", corrections.discard, name="discard"),
    path("undo/", corrections.undo, name="undo"),
]
urlpatterns: list[URLPattern | URLResolver] = [
    path("", dashboard.dashboard, name="dashboard"),
    path("setup/", include(setup_pages)),
    path("corrections/", corrections.history, name="corrections"),
    path("corrections/<int:correction>/", include(correction_pages)),
    path("reports/", dashboard.reports, name="reports"),
]
