from django.urls import path

from ..views import references

ROOT = "references/"
PHASE = f"{ROOT}phases/<slug:phase>/"
SYSTEM = f"{ROOT}systems/<int:system>/"

urlpatterns = [
    path(ROOT, references.first_phase, name="references"),
    path(PHASE, references.phase_page, name="phase_references"),
    path(f"{PHASE}rows/new/", references.row_page, name="new_reference_row"),
    path(f"{PHASE}rows/<int:row>/", references.row_page, name="reference_row"),
    path(f"{PHASE}rows/<int:row>/remove/", references.row_removal, name="remove_reference_row"),
    path(f"{SYSTEM}remove/", references.system_removal, name="remove_reference_system"),
    path(f"{SYSTEM}rebuild/", references.system_rebuild, name="rebuild_reference_system"),
    path(f"{SYSTEM}silver/", references.silver_corpus, name="silver_corpus"),
]
