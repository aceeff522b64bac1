"""Reading all that a person can reach."""

import html
import io
import re
import zipfile
from collections import deque
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from tests.permissions.routes import PARAMETERS
from tests.permissions.table import TABLE

LINK = re.compile(r'(?:href|src|srcset|hx-get)="([^"#]+)')
ABOUT_TASKS = ("/tasks/notes/", "/api/v1/tasks", "/api/v1/runs")
# They name one of many alike, so one value of each will do.
ALIKE = {"a", "b", "document", "label", "measure", "kind", "order"}


def starts(scene):
    """Every readable route that tells of a task, with both teams' rows and in every format."""
    variants = [
        {},
        {"team": scene.rivals.pk, "run": scene.rival_run.pk, "id": scene.rival_run.pk},
        {"suffix": "json", "name": "ranking"},
    ]
    urls = dict.fromkeys(["/", "/account/", scene.short_run.get_absolute_url()])
    for ask in TABLE:
        # The route is about something that this scene lacks, such as an adjudication.
        if not {*PARAMETERS[ask.route]} <= {*scene.arguments, *ask.arguments}:
            continue
        for variant in variants[:1] if ask.route.startswith("organizer:") else variants:
            if ask.method == "GET" and (url := ask.url(scene, **variant)).startswith(ABOUT_TASKS):
                urls[f"{url}?{urlencode(ask.data)}" if ask.data else url] = None
    return list(urls)


def _features(url):
    """Its path and its options. Each is tried once with each kind of file, not in every combination."""
    parts = urlsplit(url)
    options = [(name, name in ALIKE or value) for name, value in parse_qsl(parts.query)]
    return {parts.path, *((PurePosixPath(parts.path).suffix, *option) for option in options)}


def as_text(content):
    """An archive's names and members, at any depth. Anything else as it is."""
    if not content.startswith(b"PK\x03\x04"):
        return content.decode(errors="replace")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return "\n".join(f"{name}\n{as_text(archive.read(name))}" for name in archive.namelist())


def crawl(visitor, urls):
    """The headers and the text of each address, and of all that they lead to."""
    pages, waiting, seen = {}, deque(urls), set().union(*map(_features, urls))
    while waiting:
        url = waiting.popleft()
        response = visitor.ask("GET", url)
        text = as_text(response.body)
        # A page's length may equal a secret offset by chance, and says nothing that its text does not.
        response.headers.pop("Content-Length", None)
        pages[url] = f"{response.status_code} {dict(response.headers)}\n{text}"
        links = LINK.findall(text) if "html" in response.get("Content-Type", "") else []
        for link in [*links, response.get("Location", "")]:
            target = urljoin(url, html.unescape(link))
            # A picture takes long to draw, so it is read only as it first appears.
            target = target.partition("?")[0] if ".svg?" in target else target
            if target.startswith(ABOUT_TASKS) and not _features(target) <= seen:
                seen |= _features(target)
                waiting.append(target)
    return pages
