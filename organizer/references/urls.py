from django.urls import path

from . import views

ROOT = "tasks/<slug:task>/organize/references/"
PHASE = f"{ROOT}phases/<slug:phase>/"
SYSTEM = f"{ROOT}systems/<int:system>/"

urlpatterns = [
    path(ROOT, views.first_phase, name="references"),
    path(PHASE, views.phase_page, name="phase_references"),
    path(f"{PHASE}rows/new/", views.row_page, name="new_reference_row"),
    path(f"{PHASE}rows/<int:row>/", views.row_page, name="reference_row"),
    path(f"{SYSTEM}remove/", views.system_removal, name="remove_reference_system"),
    path(f"{SYSTEM}silver/", views.silver_corpus, name="silver_corpus"),
]
