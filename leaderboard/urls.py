"""Addresses of boards, error analysis and the paper kit."""

from django.urls import path, register_converter
from django.urls.converters import StringConverter

from .domain.formats.files import DOWNLOADS
from .views import (
    board_analysis,
    exports,
    paper,
    pictures,
    ranking,
    run_analysis,
    significance,
    teams,
    visits,
)


class TableSuffix(StringConverter):
    regex = "|".join(DOWNLOADS)


register_converter(TableSuffix, "table_suffix")

BOARD = "tasks/<slug:task>/leaderboard/<slug:track>/<slug:phase>/"
RUN_ERRORS = "tasks/<slug:task>/runs/<uuid:run>/errors/"
TEAM = "tasks/<slug:task>/teams/<int:team>/"

urlpatterns = [
    path(BOARD, ranking.leaderboard, name="leaderboard"),
    path("tasks/<slug:task>/leaderboard/", ranking.leaderboards, name="leaderboards"),
    path(f"{BOARD}significance/", significance.significance, name="significance"),
    path(f"{BOARD}visits/<slug:hospital>/", visits.visit_board, name="visit_board"),
    path(f"{BOARD}head-to-head/", significance.head_to_head, name="head_to_head"),
    path(f"{BOARD}pictures/", pictures.board_pictures, name="board_pictures"),
    path(f"{BOARD}pictures/drawing/", pictures.board_drawing, name="board_drawing"),
    path(f"{BOARD}statistics/", ranking.board_statistics, name="board_statistics"),
    path(f"{BOARD}<slug:name>.svg", pictures.board_picture, name="board_picture"),
    path(f"{BOARD}<slug:name>.<table_suffix:suffix>", exports.board_table, name="board_table"),
    path(TEAM, teams.team_results, name="team_results"),
    path(f"{TEAM}results.<table_suffix:suffix>", teams.team_table, name="team_table"),
    path("tasks/<slug:task>/paper/<slug:phase>/", paper.paper, name="paper"),
    path("tasks/<slug:task>/paper/<slug:phase>/<slug:kind>.zip", paper.paper_download, name="paper_download"),
    path(RUN_ERRORS, run_analysis.errors, name="run_analysis"),
    path(f"{RUN_ERRORS}confusion/", run_analysis.confusion, name="run_analysis_confusion"),
    path(f"{RUN_ERRORS}patients/", run_analysis.patients, name="run_analysis_patients"),
    path(f"{RUN_ERRORS}documents/", run_analysis.documents, name="run_analysis_documents"),
    path(f"{RUN_ERRORS}documents/text/", run_analysis.text, name="run_analysis_text"),
    path(f"{BOARD}errors/", board_analysis.missed, name="board_analysis"),
    path(f"{BOARD}errors/found/", board_analysis.found, name="board_analysis_found"),
    path(f"{BOARD}errors/text/", board_analysis.text, name="board_analysis_text"),
]
