from django.urls import include, path

from . import views

urlpatterns = [
    path("accounts/", include("allauth.urls")),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.token_create, name="token_create"),
    path("account/tokens/<int:token>/revoke/", views.token_revoke, name="token_revoke"),
    path("language/<slug:code>/", views.set_language, name="set_language"),
]
