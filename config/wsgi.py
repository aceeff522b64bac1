import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from .buffered_wsgi import BufferedApplication  # noqa: E402

application = BufferedApplication()
