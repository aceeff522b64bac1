"""Addresses of the organizers' pages."""

from django.urls import include, path

from ..views import new_task
from . import people, references, runs, sealed, setup

app_name = "organizer"

task_pages = [page for area in (setup, people, runs, sealed, references) for page in area.urlpatterns]
urlpatterns = [
    path("organize/new/", new_task.create, name="create"),
    path("organize/new/bundle/", new_task.create_from_bundle, name="create_from_bundle"),
    path("tasks/<slug:task>/organize/", include(task_pages)),
]
