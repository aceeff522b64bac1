"""The site's addresses, from each app."""

from django.urls import include, path

urlpatterns = [
    path("", include("operations.urls")),
    path("", include("accounts.urls")),
    path("", include("competitions.urls")),
    path("", include("submissions.urls")),
    path("", include("leaderboard.urls")),
    path("", include("organizer.urls")),
    path("", include("api.urls")),
]
handler500 = "operations.errors.server_error"
