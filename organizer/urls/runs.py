"""Addresses of runs and publication."""

from django.urls import URLPattern, URLResolver, path

from ..views import publication, runs

urlpatterns: list[URLPattern | URLResolver] = [
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.enter, name="enter_run"),
    path("runs/uploads.zip", runs.download_uploads, name="uploads"),
    path("teams/<int:team>/take-back-slot/", runs.take_back_slot, name="take_back_slot"),
    path("runs/<uuid:run>/", runs.run_page, name="run"),
    path("publishing/", publication.publishing, name="publishing"),
    path("publishing/<slug:phase>/publish/", publication.publish, name="publish"),
    path("publishing/<slug:phase>/take-back/", publication.unpublish, name="unpublish"),
    path("publishing/<slug:phase>/release-gold/", publication.release, name="release_gold"),
]
