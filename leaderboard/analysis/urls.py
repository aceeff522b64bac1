from django.urls import path

from . import board_pages, run_pages

RUN = "tasks/<slug:task>/runs/<uuid:run>/errors/"
BOARD = "tasks/<slug:task>/leaderboard/<slug:track>/<slug:phase>/errors/"

urlpatterns = [
    path(RUN, run_pages.errors, name="run_analysis"),
    path(f"{RUN}confusion/", run_pages.confusion, name="run_analysis_confusion"),
    path(f"{RUN}patients/", run_pages.patients, name="run_analysis_patients"),
    path(f"{RUN}documents/", run_pages.documents, name="run_analysis_documents"),
    path(f"{RUN}documents/text/", run_pages.text, name="run_analysis_text"),
    path(BOARD, board_pages.missed, name="board_analysis"),
    path(f"{BOARD}found/", board_pages.found, name="board_analysis_found"),
    path(f"{BOARD}text/", board_pages.text, name="board_analysis_text"),
]
