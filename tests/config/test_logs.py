import logging
import secrets
import uuid

from config.logs import DiscreetFormatter


def logged(name, message, error=None):
    caught = error and (type(error), error, error.__traceback__)
    return DiscreetFormatter().format(logging.LogRecord(name, logging.ERROR, "", 0, message, (), caught))


def test_a_path_keeps_its_run_and_loses_its_secret():
    run = uuid.uuid4()
    assert f"/tasks/notes/runs/{run}/" in logged("django.request", f"Not Found: /tasks/notes/runs/{run}/")
    for secret in (secrets.token_urlsafe(16), f"1-cxyz12-{secrets.token_hex(16)}", "MQ:1vYabc:" + "x" * 43):
        assert logged("django.request", f"Forbidden: /accounts/key/{secret}/").endswith("/accounts/key/…/")


def test_a_traceback_has_its_frames_and_not_the_text_that_it_quotes():
    name = "Ana Soler"
    try:
        int(name)
    except ValueError as error:
        text = logged("django.request", "Internal Server Error", error)
    assert "test_logs.py" in text
    assert "ValueError" in text
    assert name not in text
