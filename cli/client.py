"""An HTTP client for a site's API, with retries."""

from __future__ import annotations

import re
import time
from contextlib import suppress
from typing import Any

import click
import httpx

from scoring.findings import Finding, Refused, refusal

from .common import printable

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 15
LONGEST_RETRY_AFTER = 120
TIMEOUT = httpx.Timeout(120, connect=10)


class NoAnswer(Refused):
    """The site may or may not have done what it was asked."""


def site_address(url: str) -> str:
    """People paste the task's page or the API's root as readily as the site's own address."""
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            root = re.sub(r"/(api/v1|tasks)(/.*)?$", "", parsed.path).rstrip("/")
            return f"{parsed.scheme}://{parsed.netloc.decode()}{root}"
    raise click.BadParameter(
        "Give the site's address, such as https://tasks.example.org.", param_hint="--url"
    )


class Client:
    def __init__(self, site: str, token: str, retries: int) -> None:
        self.site, self.retries = site, retries
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(base_url=f"{site}/api/v1/", headers=headers, timeout=TIMEOUT)

    def call(self, method: str, path: str, expected: str, **options: Any) -> dict[str, Any]:
        """The answer, which must hold the key `expected`. Pass only calls that are safe to repeat."""
        for attempt in range(self.retries + 1):
            pause = min(FIRST_PAUSE_SECONDS * 2**attempt, LONGEST_PAUSE_SECONDS)
            try:
                response = self.http.request(method, path, **options)
            except httpx.RequestError as error:
                problem = str(error).rstrip(".") or type(error).__name__
            else:
                asked = _retry_after(response)
                if not response.is_server_error and (asked is None or attempt == self.retries):
                    return self._read(response, expected)
                problem, pause = f"it answered {response.status_code}", max(pause, asked or 0)
            if attempt < self.retries:
                click.echo(printable(f"No luck with {self.site}: {problem}. Again in {pause:g} s."), err=True)
                time.sleep(pause)
        raise NoAnswer([Finding("no-answer", f"Gave up on {self.site}: {problem}.")])

    def _read(self, response: httpx.Response, expected: str) -> dict[str, Any]:
        with suppress(ValueError, KeyError, TypeError):
            answer = response.json()
            if not response.is_success:
                raise Refused(Finding(error["code"], error["message"]) for error in answer["errors"])
            if expected in answer:
                return dict(answer)
        if response.status_code == 413:
            raise refusal("limit-exceeded", "The run is too large. Compress it, and leave out the texts.")
        if response.has_redirect_location:
            # Following it could hand the token and the run to another host.
            message = f"{self.site} redirects to {response.headers['Location']}. Give that site as --url."
        else:
            message = f"{self.site} answered {response.status_code}, but not as Spanboard does. Check --url."
        raise refusal("unexpected-answer", message)


def _retry_after(response: httpx.Response) -> int | None:
    """The seconds that a busy site asks for, where they are worth waiting."""
    seconds = response.headers.get("Retry-After", "")
    if response.status_code in (429, 503) and seconds.isdecimal() and int(seconds) <= LONGEST_RETRY_AFTER:
        return int(seconds)
    return None
