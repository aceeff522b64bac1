"""Gunicorn's settings: `gunicorn -c python:config.gunicorn`."""

import os

from django.conf import settings

from . import environment
from .warm_up import warm_up

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

wsgi_app = "config.wsgi:application"
workers = environment.count("WEB_PROCESSES", 2, least=1)
worker_class = "gthread"
# They are started as needed, and only move bytes. See config/buffered_wsgi.py.
threads = 300
preload_app = True
# Longer than a proxy keeps an idle connection, so that the proxy is the one to close it.
keepalive = 130
# The site reads the proxies' headers itself, as SPANBOARD_PROXIES says.
forwarded_allow_ips = ""
control_socket_disable = True
logconfig_dict = {
    **settings.LOGGING,
    # Paths hold the secrets of invitations and resets, so there is no access log.
    "loggers": {"gunicorn.error": {"propagate": True}, "gunicorn.access": {"level": "ERROR"}},
}


def when_ready(server: object) -> None:
    """Warm the site up. Gunicorn calls this before its processes fork."""
    warm_up()
