"""A whole site as one zip file.

    manifest.json           {"format", "created_at", "migrations", "tables": {label: {"fields", "rows"}}}
    tables/LABEL.jsonl      a model's rows, each a JSON list of those fields
    files/SHA256            each stored file
    secret-key              the key that the site generated, where it did

The rows have the shape that the recorded migrations give them. A restore builds just that schema, fills it
and migrates on, so no later release needs to know an earlier one's models.
"""

from .reader import restore
from .writer import back_up

__all__ = ["back_up", "restore"]
