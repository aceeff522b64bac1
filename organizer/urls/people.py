"""Addresses of teams, roles, pages, announcements, previews and the audit log."""

from django.urls import URLPattern, URLResolver, include, path

from ..views import announcements, audit, members, pages, previews, roles, teams

team_pages = [
    path("", teams.team_page, name="team"),
    path("approve/", teams.approve, name="approve_team"),
    path("reject/", teams.reject, name="reject_team"),
    path("disqualify/", teams.disqualify, name="disqualify_team"),
    path("reinstate/", teams.reinstate, name="reinstate_team"),
    path("extend/", teams.extend, name="extend"),
    path("slot/", teams.grant_slot, name="grant_slot"),
    path("new-member/", members.add, name="add_member"),
    path("members/<int:member>/remove/", members.remove, name="remove_member"),
    path("members/<int:member>/release/", members.release, name="release_member"),
    path("preview/", previews.start, name="preview_team"),
]
urlpatterns: list[URLPattern | URLResolver] = [
    path("setup/new-role/", roles.add_role, name="add_role"),
    path("setup/roles/<int:role>/remove/", roles.remove_role, name="remove_role"),
    path("teams/", teams.team_list, name="teams"),
    path("participants.csv", members.export, name="participants_csv"),
    path("teams/<int:team>/", include(team_pages)),
    path("announcements/", announcements.announcements, name="announcements"),
    path("announcements/<int:announcement>/remove/", announcements.remove, name="remove_announcement"),
    path("pages/", pages.overview, name="pages"),
    path("pages/new/", pages.edit_page, name="add_page"),
    path("pages/texts/<slug:page>/", pages.edit_page, name="page"),
    path("pages/texts/<slug:page>/remove/", pages.remove_page, name="remove_page"),
    path("pages/new-image/", pages.add_image, name="add_image"),
    path("pages/images/<str:image>/remove/", pages.remove_image, name="remove_image"),
    path("pages/logo/", pages.logo, name="logo"),
    path("pages/logo/remove/", pages.remove_logo, name="remove_logo"),
    path("audit/", audit.log, name="audit"),
    path("audit.csv", audit.export, {"suffix": "csv"}, name="audit_csv"),
    path("audit.json", audit.export, {"suffix": "json"}, name="audit_json"),
    path("preview/", previews.start, name="preview"),
    path("preview/end/", previews.end, name="end_preview"),
]
