"""Addresses of a team's runs."""

from django.urls import include, path

from .views import actions, runs, sealed, submit

task_patterns = [
    path("submit/", submit.submit, name="submit"),
    path("runs/", runs.runs, name="runs"),
    path("runs/<uuid:run>/", runs.run, name="run"),
    path("runs/<uuid:run>/file/", runs.run_file, name="run_file"),
    path("runs/<uuid:run>/withdraw/", actions.run_withdraw, name="run_withdraw"),
    path("runs/<uuid:run>/choose/", actions.run_choose, name="run_choose"),
    path("runs/<uuid:run>/force/", actions.run_force, name="run_force"),
    path("runs/<uuid:run>/enter/", actions.run_enter, name="run_enter"),
    path("runs/<uuid:run>/cancel/", actions.check_cancel, name="check_cancel"),
    path("runs/cancel-checks/", actions.checks_cancel, name="checks_cancel"),
    path("runs/<uuid:run>/output/<slug:stage>/", sealed.output, name="run_output"),
    path("team/consent/", sealed.consent, name="team_consent"),
    path("phases/<slug:phase>/starter-kit.zip", sealed.kit, name="starter_kit"),
    path("phases/<slug:phase>/parts/", sealed.chunk, name="upload_part"),
]

urlpatterns = [path("tasks/<slug:task>/", include(task_patterns))]
