"""The site's routes, and a request for each."""

from dataclasses import dataclass, field

from django.urls import get_resolver, reverse


def _walk(patterns, namespace="", parameters=()):
    for entry in patterns:
        names = (*parameters, *entry.pattern.regex.groupindex)
        if hasattr(entry, "url_patterns"):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from _walk(entry.url_patterns, inner, names)
        else:
            yield f"{namespace}{entry.name or entry.pattern}", names


def site_routes():
    """Each route's name, with the names of its parameters."""
    return dict(_walk(get_resolver().url_patterns))


PARAMETERS = site_routes()


@dataclass(frozen=True)
class Ask:
    route: str
    # What each person gets, in the order of `answers.PEOPLE`.
    answers: str
    method: str = "GET"
    # The query or the body. A function is called with the scene.
    data: object = field(default_factory=dict)
    # The methods of the scene that prepare it.
    given: str = ""
    # In place of the scene's own.
    arguments: dict = field(default_factory=dict)
    # Whether those who are let in must be seen to change a row.
    changes: bool = False

    def url(self, scene, **others):
        arguments = scene.arguments | self.arguments | others
        return reverse(self.route, kwargs={name: arguments[name] for name in PARAMETERS[self.route]})

    def send(self, scene, person, **others):
        data = self.data(scene) if callable(self.data) else self.data
        return scene.visitors[person].ask(self.method, self.url(scene, **others), data)


def outcome(response):
    if response.status_code >= 400:
        return str(response.status_code)
    return "login" if response.get("Location", "").startswith(reverse("account_login")) else "ok"
