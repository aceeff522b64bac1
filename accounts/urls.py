"""Addresses of a person's account."""

from django.urls import include, path

from . import providers, views

urlpatterns = [
    path("accounts/email/", views.change_address, name="account_email"),
    path("accounts/", include("allauth.account.urls")),
    path("accounts/2fa/", include("allauth.mfa.urls")),
    path("accounts/providers/", include("allauth.socialaccount.urls")),
    path("accounts/oidc/<str:provider_id>/login/", providers.login, name="openid_connect_login"),
    path(
        "accounts/oidc/<str:provider_id>/login/callback/", providers.callback, name="openid_connect_callback"
    ),
    path("account/", views.account, name="account"),
    path("account/tokens/", views.token_create, name="token_create"),
    path("account/tokens/<int:token>/revoke/", views.token_revoke, name="token_revoke"),
    path("account/providers/<int:connection>/remove/", providers.disconnect, name="provider_remove"),
    path("language/<slug:code>/", views.set_language, name="set_language"),
]
