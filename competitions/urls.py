"""Addresses of a task's home, its data and its teams."""

from django.urls import include, path

from .views import account_removal, data, home, tasks, teams

task_patterns = [
    path("", tasks.task, name="task"),
    path("profile.toml", home.profile, name="task_profile"),
    path("tracks/<slug:track>/profile.toml", home.profile, name="track_profile"),
    path("tracks/<slug:track>/sample-run/", data.sample_run, name="sample_run"),
    path("calendar.ics", home.calendar, name="task_calendar"),
    path("pages/<slug:page>/", home.page, name="task_page"),
    path("images/<str:image>", home.image, name="task_image"),
    path("logo", home.image, name="task_logo"),
    path("agreement/", data.agreement, name="agreement"),
    path("downloads/<int:download>/", data.download, name="download"),
    path("phases/<slug:phase>/texts/", data.phase_texts, name="phase_texts"),
    path("phases/<slug:phase>/trial/", data.phase_trial, name="phase_trial"),
    path("phases/<slug:phase>/gold/", data.phase_gold, name="phase_gold"),
    path("phases/<slug:phase>/sentences/", data.phase_sentences, name="phase_sentences"),
    path("team/", teams.team, name="team"),
    path("team/edit/", teams.team_edit, name="team_edit"),
    path("team/system/", teams.team_system, name="team_system"),
    path("team/leave/", teams.team_leave, name="team_leave"),
    path("team/members/<int:member>/remove/", teams.member_remove, name="member_remove"),
    path("team/invite/", teams.team_invite, name="team_invite"),
    path("team/invitations/<int:invitation>/revoke/", teams.invitation_revoke, name="invitation_revoke"),
    path("team/invitations/<int:invitation>/accept/", teams.invitation_accept, name="invitation_accept"),
    path("team/join/<slug:secret>/", teams.invitation, name="invitation"),
]

urlpatterns = [
    path("", tasks.task_list, name="task_list"),
    path("client/", home.client, name="client"),
    path("client/<str:wheel>", home.client, name="client_wheel"),
    path("account/remove/", account_removal.account_remove, name="account_remove"),
    path("tasks/<slug:task>/", include(task_patterns)),
]
