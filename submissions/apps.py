"""Ties an upload's chunks to its row, so that they go with it, as when its task is deleted."""

from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_delete


def _remove_chunks(instance: Any, **details: Any) -> None:
    from .domain.sealed.resumable_uploads import remove_chunks_of

    remove_chunks_of(instance)


class SubmissionsConfig(AppConfig):
    name = "submissions"

    def ready(self) -> None:
        post_delete.connect(_remove_chunks, sender=self.get_model("PartialUpload"))
