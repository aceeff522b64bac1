"""Chromium, driven by Playwright."""

import os
from contextlib import contextmanager

from django.db import connections
from playwright.sync_api import sync_playwright

from benchmarks.rig.services import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser", "google-chrome")
    # Playwright runs an event loop, which Django would take for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=path, args=QUIET)
            yield browser
            browser.close()
            # Django keeps separate connections while the event loop runs.
            connections.close_all()
    finally:
        del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


def sign_in(page, url, email, password):
    page.goto(f"{url}/accounts/login/")
    page.fill("[name=login]", email)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.get_by_role("button", name="Sign out").wait_for()
