from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from .access import Viewer
from .pages import task_page


@task_page()
def to_be_replaced(request: HttpRequest, viewer: Viewer, **arguments: object) -> HttpResponse:
    return render(request, "base.html")


urlpatterns = [path("tasks/<slug:task>/", to_be_replaced, name="task")]
