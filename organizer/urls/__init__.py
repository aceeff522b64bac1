"""Addresses of the organizers' pages."""

from django.urls import include, path

from ..views import new_task
from . import people, references, runs, setup

app_name = "organizer"

task_pages = [*setup.urlpatterns, *people.urlpatterns, *runs.urlpatterns, *references.urlpatterns]
urlpatterns = [
    path("organize/new/", new_task.create, name="create"),
    path("organize/new/bundle/", new_task.create_from_bundle, name="create_from_bundle"),
    path("tasks/<slug:task>/organize/", include(task_pages)),
]
