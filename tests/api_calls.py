"""Calling the API as a script would."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.domain.tokens import create_token
from tests.world import sample

TASK = "/api/v1/tasks/notes"


def api_of(user):
    headers = {"Authorization": f"Bearer {create_token(user)[1]}"} if user else {}
    return Client(headers=headers, enforce_csrf_checks=True)


def submit(api, content="clean.zip", key=None, **fields):
    file = SimpleUploadedFile(
        *((content, sample(content)) if isinstance(content, str) else ("run.zip", content))
    )
    headers = {"Idempotency-Key": key} if key else {}
    return api.post(f"{TASK}/runs", {"file": file, "track": "ner", "phase": "test"} | fields, headers=headers)


def refusal_of(response):
    """The status and the code, once the shape is known to be right."""
    assert response["Content-Type"] == "application/json"
    assert list(response.json()) == ["errors"]
    errors = response.json()["errors"]
    assert all(set(error) == {"code", "message"} and error["message"] for error in errors)
    return response.status_code, errors[0]["code"]
