"""A change's arguments as JSON, and back."""

from datetime import datetime
from typing import Any

from django.apps import apps
from django.db.models import Model
from django.utils.translation import gettext as _

from core.errors import Denied


def packed(value: Any) -> Any:
    """An argument as JSON. A row stands as its model and id, so each attempt finds it as it is then."""
    if isinstance(value, Model):
        return {"$row": [value._meta.label_lower, value.pk]}
    if isinstance(value, datetime):
        return {"$time": value.isoformat()}
    return {key: packed(item) for key, item in value.items()} if isinstance(value, dict) else value


def unpacked(value: Any) -> Any:
    match value:
        case {"$row": [label, key]}:
            if row := apps.get_model(label)._default_manager.filter(pk=key).first():
                return row
            raise Denied("changed-meanwhile", _("What this change is about has been removed meanwhile."))
        case {"$time": written}:
            return datetime.fromisoformat(written)
        case dict():
            return {key: unpacked(item) for key, item in value.items()}
    return value
