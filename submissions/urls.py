from django.urls import include, path

from .views import runs, submit

task_patterns = [
    path("submit/", submit.submit, name="submit"),
    path("runs/", runs.runs, name="runs"),
    path("runs/<uuid:run>/", runs.run, name="run"),
    path("runs/<uuid:run>/file/", runs.run_file, name="run_file"),
    path("runs/<uuid:run>/withdraw/", runs.run_withdraw, name="run_withdraw"),
    path("runs/<uuid:run>/choose/", runs.run_choose, name="run_choose"),
    path("runs/<uuid:run>/force/", runs.run_force, name="run_force"),
]

urlpatterns = [path("tasks/<slug:task>/", include(task_patterns))]
