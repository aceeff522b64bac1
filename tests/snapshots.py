"""A world that is built once, and put back for each test in a fraction of the time."""

import copy
import shutil
from datetime import datetime

from django.apps import apps
from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.utils import timezone

from core.files import open_stored, store
from core.models import StoredFile


class Snapshot:
    """The rows and stored files that `build` makes in an empty database, with its folder."""

    def __init__(self, build, folder):
        self.folder = folder
        with transaction.atomic():
            self.began = timezone.now()
            self.world = build(folder)
            self.ended = timezone.now()
            models = set(apps.get_models(include_auto_created=True)) - {ContentType, Permission, StoredFile}
            self.rows = [row for model in models for row in model._base_manager.order_by("pk")]
            self.files = [_content(file) for file in StoredFile.objects.all()]
            transaction.set_rollback(True)

    @transaction.atomic
    def restore(self, folder):
        """Write it all again, with its times moved up as if it had only just been built."""
        age = timezone.now() - self.ended
        for content in self.files:
            store(content)
        for row in map(copy.copy, self.rows):
            for name, value in vars(row).items():
                if isinstance(value, datetime) and self.began <= value <= self.ended:
                    setattr(row, name, value + age)
            row.save_base(raw=True, force_insert=True)
        world = copy.deepcopy(self.world)
        world.task_file = shutil.copytree(self.folder, folder) / world.task_file.name
        return world


def _content(file):
    with open_stored(file.pk) as stream:
        return stream.read()
