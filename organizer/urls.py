from django.urls import URLPattern, URLResolver, include, path

from .views import (
    announcements,
    audit,
    corrections,
    creating,
    dashboard,
    gold,
    parts,
    previews,
    publishing,
    runs,
    setup,
    teams,
)

app_name = "organizer"

setup_pages = [
    path("", setup.setup, name="setup"),
    path("details/", setup.details, name="details"),
    path("agreement/", setup.agreement, name="agreement"),
    path("profile/", gold.profile, name="profile"),
    path("checklist/", setup.checklist, name="checklist"),
    path("export/", setup.export, name="export"),
    path("new-role/", setup.add_role, name="add_role"),
    path("roles/<int:role>/remove/", setup.remove_role, name="remove_role"),
    path("new-track/", parts.edit_track, name="add_track"),
    path("tracks/<slug:track>/", parts.edit_track, name="track"),
    path("tracks/<slug:track>/remove/", parts.remove, name="remove_track"),
    path("new-phase/", parts.edit_phase, name="add_phase"),
    path("phases/<slug:phase>/", parts.edit_phase, name="phase"),
    path("phases/<slug:phase>/gold/", gold.gold, name="gold"),
    path("phases/<slug:phase>/remove/", parts.remove, name="remove_phase"),
    path("new-download/", parts.edit_download, name="add_download"),
    path("downloads/<int:download>/", parts.edit_download, name="download"),
    path("downloads/<int:download>/remove/", parts.remove, name="remove_download"),
]
team_pages = [
    path("", teams.team_page, name="team"),
    path("approve/", teams.approve, name="approve_team"),
    path("reject/", teams.reject, name="reject_team"),
    path("disqualify/", teams.disqualify, name="disqualify_team"),
    path("reinstate/", teams.reinstate, name="reinstate_team"),
    path("extend/", teams.extend, name="extend"),
    path("slot/", teams.grant_slot, name="grant_slot"),
    path("preview/", previews.start, name="preview_team"),
]
correction_pages = [
    path("", corrections.preview, name="correction"),
    path("switch/", corrections.switch, name="switch"),
    path("restart/", corrections.restart, name="restart_rescore"),
    path("discard/", corrections.discard, name="discard"),
    path("undo/", corrections.undo, name="undo"),
]
task_pages: list[URLPattern | URLResolver] = [
    path("", dashboard.dashboard, name="dashboard"),
    path("setup/", include(setup_pages)),
    path("teams/", teams.team_list, name="teams"),
    path("teams/<int:team>/", include(team_pages)),
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.enter, name="enter_run"),
    path("runs/<uuid:run>/", runs.run_page, name="run"),
    path("announcements/", announcements.announcements, name="announcements"),
    path("announcements/<int:announcement>/remove/", announcements.remove, name="remove_announcement"),
    path("corrections/", corrections.history, name="corrections"),
    path("corrections/<int:correction>/", include(correction_pages)),
    path("publishing/", publishing.publishing, name="publishing"),
    path("publishing/<slug:phase>/publish/", publishing.publish, name="publish"),
    path("publishing/<slug:phase>/take-back/", publishing.unpublish, name="unpublish"),
    path("publishing/<slug:phase>/release-gold/", publishing.release, name="release_gold"),
    path("reports/", dashboard.reports, name="reports"),
    path("audit/", audit.log, name="audit"),
    path("audit.csv", audit.export, {"suffix": "csv"}, name="audit_csv"),
    path("audit.json", audit.export, {"suffix": "json"}, name="audit_json"),
    path("preview/", previews.start, name="preview"),
    path("preview/end/", previews.end, name="end_preview"),
]
urlpatterns = [
    path("organize/new/", creating.create, name="create"),
    path("organize/new/bundle/", creating.create_from_bundle, name="create_from_bundle"),
    path("tasks/<slug:task>/organize/", include(task_pages)),
    path("", include("organizer.references.urls")),
]
