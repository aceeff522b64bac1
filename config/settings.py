"""Django's settings. With nothing in the environment the site runs embedded, on 127.0.0.1."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext

from scoring.readers import Limits, limits

from . import backends, environment
from .account_settings import *  # noqa: F403

django_stubs_ext.monkeypatch()

CONFIG_DIR = Path(__file__).resolve().parent
# The wheel carries templates/ and static/ inside this package.
ASSET_DIR = CONFIG_DIR if (CONFIG_DIR / "templates").is_dir() else CONFIG_DIR.parent
DATA_DIR = environment.data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = environment.flag("DEBUG")
# None where the operator gives the key.
SECRET_KEY_FILE = None if environment.text("SECRET_KEY") else DATA_DIR / "secret-key"
SECRET_KEY = (
    environment.generated_secret_key(SECRET_KEY_FILE) if SECRET_KEY_FILE else environment.text("SECRET_KEY")
)
SITE_URL = environment.site_url()
site_host = urlsplit(SITE_URL).netloc.removesuffix(f":{urlsplit(SITE_URL).port}")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", site_host, *environment.items("ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
ANYONE_CREATES_TASKS = environment.flag("ANYONE_CREATES_TASKS")
LIMITS = Limits.from_environment(os.environ)
TEAM_BYTES = environment.count("TEAM_STORAGE_MB", 5000) * 10**6
WEB_THREADS = environment.count("WEB_THREADS", 4, least=1)

is_https = SITE_URL.startswith("https:")
# TLS ends at a proxy, so an https site has at least one.
PROXIES = environment.count("PROXIES", int(is_https), least=int(is_https))
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXIES else None
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = SECURE_SSL_REDIRECT = is_https
SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
SECURE_HSTS_SECONDS = 180 * 86400 if is_https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = is_https

INSTALLED_APPS = [
    "core",
    "accounts",
    "competitions",
    "submissions",
    "leaderboard",
    "organizer",
    "api",
    "operations",
    *SIGN_IN_APPS,  # noqa: F405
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
    "accounts.middleware.FormMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "operations.middleware.ProxyAndSizeMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "operations.middleware.DeletedTaskMiddleware",
    "core.middleware.DeniedMiddleware",
    "core.middleware.ButtonAddressMiddleware",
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
                "competitions.views.guards.viewer_context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "core.templatetags.display",
                "competitions.templatetags.expectations",
            ],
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

LEASE_SECONDS = environment.seconds("LEASE_SECONDS", 30)
SWEEP_SECONDS = environment.seconds("SWEEP_SECONDS", 5)
STALL_SECONDS = environment.seconds("STALL_SECONDS", 120)
SCORING_SECONDS = environment.seconds("SCORING_SECONDS", 300)
JOB_SECONDS = environment.seconds("JOB_SECONDS", 4 * 3600)
WORKER_MEMORY_MB = environment.count("WORKER_MEMORY_MB", 4096)
HEARTBEAT_FILE = environment.text("HEARTBEAT_FILE")
METRICS_TOKEN = environment.text("METRICS_TOKEN")
OPERATOR_EMAILS = environment.items("OPERATOR_EMAILS")

CONTAINER_ENGINE = environment.choice("CONTAINER_ENGINE", "podman", ("podman", "docker"))
CONTAINER_RUNTIME = environment.text("CONTAINER_RUNTIME")
MAX_IMAGE_BYTES = environment.count("MAX_IMAGE_BYTES", limits.MAX_IMAGE_BYTES, least=1)
SYSTEM_CAPS = {
    "max_seconds": environment.count("SYSTEM_MAX_SECONDS", 86400, least=1),
    "max_memory_mb": environment.count("SYSTEM_MAX_MEMORY_MB", 16384, least=1),
    "cpus": environment.count("SYSTEM_CPUS", 8, least=1),
    "gpus": environment.count("SYSTEM_GPUS", 0),
}

DATABASES = {"default": backends.database(DATA_DIR, LEASE_SECONDS)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": backends.file_storage(DATA_DIR),
    "staticfiles": {"BACKEND": "core.storage.VersionedAssets"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSET_DIR / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 86400

REDIS_URL = backends.redis_url()
REDIS_TIMEOUT = environment.seconds("REDIS_TIMEOUT", 0.3)
BROKER_COUNTER = "config.celery.messages_in"
NUDGE_SENDER = "config.celery.send" if REDIS_URL else "config.embedded.wake"

CACHES = {
    # Rate limits. Several processes share them in the database, which the site needs anyway, unlike Redis.
    "default": {
        "BACKEND": "operations.cache.SharedCache"
        if REDIS_URL
        else "django.core.cache.backends.locmem.LocMemCache",
        "LOCATION": "operations_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 10_000},
    },
}
RATE_LIMITS = {
    "check": environment.rate("RATE_CHECK", "200/h"),
    "upload": environment.rate("RATE_UPLOAD", "300/m"),
    "api": environment.rate("RATE_API", "6000/m"),
    "invite": environment.rate("RATE_INVITE", "50/h"),
}


def by_address(name: str, default: str) -> str:
    allowed, seconds = environment.rate(name, default)
    return f"{allowed}/{seconds}s/ip" if allowed else ""


# One address may be a whole campus. Guessing is held back by the limits for each account (`key`).
sign_in_rate, sign_up_rate = by_address("RATE_SIGN_IN", "600/m"), by_address("RATE_SIGN_UP", "300/h")
ACCOUNT_RATE_LIMITS = {
    "login": sign_in_rate,
    "login_failed": f"5/5m/key,{sign_in_rate}".rstrip(","),
    "signup": sign_up_rate,
    "reset_password": f"5/m/key,{sign_up_rate}".rstrip(","),
    "reset_password_from_key": sign_up_rate,
    # allauth's own, one link in three minutes, would hold back the first "Send it again".
    "confirm_email": "3/10m/key",
}

EMAIL_BACKEND = "core.mail.QueuedBackend"
EMAIL_HOST = environment.text("EMAIL_HOST")
EMAIL_PORT = environment.count("EMAIL_PORT", 587, least=1)
EMAIL_HOST_USER = environment.text("EMAIL_USER")
EMAIL_HOST_PASSWORD = environment.text("EMAIL_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and environment.flag("EMAIL_TLS", True)
EMAIL_TIMEOUT = environment.seconds("EMAIL_TIMEOUT", 20)
DEFAULT_FROM_EMAIL = environment.text("EMAIL_FROM", "spanboard@localhost")
# Where mail goes while no EMAIL_HOST is set.
MAIL_DIR = DATA_DIR / "mail"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español")]
LOCALE_PATHS = [CONFIG_DIR / "locale"]
TIME_ZONE = "UTC"

LOG_LEVEL = environment.choice("LOG_LEVEL", "INFO", ("DEBUG", "INFO", "WARNING", "ERROR"))
# Below warnings, these tell of every message, request and header.
chatty = ("celery", "kombu", "boto3", "botocore", "s3transfer", "urllib3", "httpx", "matplotlib")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "config.logs.DiscreetFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": LOG_LEVEL},
    "loggers": {
        **{name: {"level": "WARNING"} for name in chatty},
        "waitress.queue": {"level": "ERROR"},
    },
}
