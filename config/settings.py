"""Django's settings. With nothing in the environment the site runs embedded, on 127.0.0.1."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from scoring.reading import Limits

from . import environment
from .account_settings import *  # noqa: F403

django_stubs_ext.monkeypatch()

CONFIG_DIR = Path(__file__).resolve().parent
# The wheel carries templates/ and static/ inside this package.
ASSET_DIR = CONFIG_DIR if (CONFIG_DIR / "templates").is_dir() else CONFIG_DIR.parent
DATA_DIR = environment.data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = environment.flag("DEBUG")
SECRET_KEY = environment.text("SECRET_KEY") or environment.generated_secret_key(DATA_DIR)
SITE_URL = environment.text("URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", urlsplit(SITE_URL).hostname, *environment.items("ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
ANYONE_CREATES_TASKS = environment.flag("ANYONE_CREATES_TASKS")
LIMITS = Limits.from_environment(os.environ)

INSTALLED_APPS = [
    "core",
    "accounts",
    "competitions",
    "submissions",
    "leaderboard",
    "organizer",
    "api",
    "operations",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "ninja",
    "django_countries",
    "django_htmx",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "core.middleware.DeniedMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSET_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "competitions.pages.viewer_context",
            ],
            "builtins": ["django.templatetags.i18n", "core.templatetags.display"],
        },
    }
]
FORM_RENDERER = "core.forms.Renderer"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "spanboard.sqlite3"}
if os.environ.get("DATABASE_URL"):
    database = dict(dj_database_url.config(conn_max_age=60, conn_health_checks=True))
if "sqlite" in database["ENGINE"]:
    # Without all of these, concurrent writers fail with "database is locked". FULL makes a commit durable.
    database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES = {"default": database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "core.storage.DurableStorage", "OPTIONS": {"location": DATA_DIR / "files"}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True

REDIS_URL = os.environ.get("REDIS_URL", "")
REDIS_TIMEOUT = environment.number("REDIS_TIMEOUT", 0.3)
NUDGE_SENDER = "config.celery.send" if REDIS_URL else "config.embedded.wake"
LEASE_SECONDS = environment.number("LEASE_SECONDS", 30)
SWEEP_SECONDS = environment.number("SWEEP_SECONDS", 5)
STALL_SECONDS = environment.number("STALL_SECONDS", 120)
RATE_LIMITS = {"check": (200, 3600), "upload": (300, 60), "api": (6000, 60), "invite": (50, 3600)}
CACHES = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "pages": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "LOCATION": "pages"},
}

EMAIL_BACKEND = "core.mail.QueuedBackend"
EMAIL_HOST = environment.text("EMAIL_HOST")
EMAIL_PORT = int(environment.number("EMAIL_PORT", 587))
EMAIL_HOST_USER = environment.text("EMAIL_USER")
EMAIL_HOST_PASSWORD = environment.text("EMAIL_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and environment.flag("EMAIL_TLS", True)
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = environment.text("EMAIL_FROM", "spanboard@localhost")
# Where mail goes while no EMAIL_HOST is set.
MAIL_DIR = DATA_DIR / "mail"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español")]
LOCALE_PATHS = [CONFIG_DIR / "locale"]
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": environment.text("LOG_LEVEL", "INFO").upper()},
}
