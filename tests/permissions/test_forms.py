"""Every form of the table acts once, notices a stale edit, and asks before it removes."""

import re

import pytest
import time_machine
from django import forms
from django.conf import settings
from django.contrib.messages import get_messages
from django.middleware.csrf import get_token
from django.test import RequestFactory
from django.utils import timezone

from core.forms.conflicts import SEEN
from tests.organizing import work_on_changes
from tests.pages import shown_form, words
from tests.permissions.scene import undone
from tests.permissions.table import TABLE, prepared

pytestmark = pytest.mark.slow

POSTS = [ask for ask in TABLE if ask.method == "POST" and not ask.route.startswith("api:")]
# A file that is fetched twice is sent twice, and logged twice.
DOWNLOADS = {"organizer:export"}
# A scorer's file and its image are replaced as one, by an action that test_stale_actions.py holds.
REPLACEMENTS = {"organizer:scorer"}
REMOVES = re.compile("remove|delete|revoke|leave|withdraw|discard|disqualify|deactivate|take_back|undo")


def each_form(scene, asks):
    """Each request with the first person who may send it. What it does is undone afterwards."""
    for ask, promised in prepared(scene, asks):
        if allowed := [person for person, answer in promised.items() if answer == "ok"]:
            with undone():
                yield ask, scene.visitors["organizer" if "organizer" in allowed else allowed[0]]


def data_of(ask, scene):
    return ask.data(scene) if callable(ask.data) else ask.data


def rewound(data):
    for value in data.values():
        for file in value if isinstance(value, list) else [value]:
            getattr(file, "seek", int)(0)
    return data


def test_every_form_acts_once(scene):
    found, tried = [], set()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for ask, visitor in each_form(scene, [ask for ask in POSTS if ask.route not in DOWNLOADS]):
            data = data_of(ask, scene) | {"csrfmiddlewaretoken": get_token(RequestFactory().get("/"))}
            if ask.route in settings.ROUTES_WITH_IDEMPOTENCY_KEYS:
                page = visitor.ask("GET", ask.url(scene))
                data["key"] = shown_form(page, "key")["key"]
            first, second = (visitor.send("POST", ask.url(scene), rewound(data)) for _ in range(2))
            clock.shift(60)
            later = visitor.send("POST", ask.url(scene), rewound(data))
            clock.shift(-60)
            tried.add(ask.route)
            # Storing a file that is there already changes nothing.
            again = [sql for sql in second.writes + later.writes if '"core_storedfile"' not in sql[:50]]
            if ask.changes and not first.writes:
                found.append(f"{ask.route}: did not act")
            elif again:
                found.append(f"{ask.route}: acted again, with {again[0][:80]}")
            elif (second.status_code, second.get("Location")) != (first.status_code, first.get("Location")):
                found.append(f"{ask.route}: answered a double click with {second.status_code}")
            elif later.status_code >= 400 > first.status_code:
                found.append(f"{ask.route}: answered a reload with {later.status_code}")
    assert not found, "\n".join(found)
    assert {"organizer:grant_slot", "organizer:enter_run", "token_create", "invitation_accept"} <= tried


def shows_stored_text(form):
    """An edit form comes filled in. One that adds a row has at most its defaults."""
    instance = getattr(form, "instance", None)
    if instance is not None and hasattr(instance, "_state"):
        return not instance._state.adding
    return any(
        isinstance(form.fields.get(name), forms.CharField) and value for name, value in form.initial.items()
    )


def text_field(form):
    """A field that takes any text, if it has one."""
    names = ("title", "name", "summary", "text", "source")
    return next((name for name in names if name in form.fields and not form.fields[name].disabled), None)


def test_every_edit_form_shows_a_conflict_and_loses_no_text(scene):
    found, tried = [], set()
    scene.task.teams.update(affiliations="A clinic", countries="ES")
    for ask, visitor in each_form(scene, [ask for ask in POSTS if ask.route not in REPLACEMENTS]):
        url = ask.url(scene)
        page = visitor.ask("GET", url)
        form = page.context and page.status_code == 200 and page.context.get("form")
        if not isinstance(form, forms.BaseForm) or not (SEEN in form.fields or shows_stored_text(form)):
            continue
        if SEEN not in form.fields or f'name="{SEEN}"' not in page.text:
            found.append(f"{ask.route}: edits stored values without EditForm")
            continue
        tried.add(ask.route)
        name, shown = text_field(form), shown_form(page, SEEN) | {"reason": "For a good reason."}
        del shown["csrfmiddlewaretoken"]
        if name is None:
            # As if every value had been another when the form was shown.
            stale = visitor.send(
                "POST", url, data_of(ask, scene) | {SEEN: re.sub(r":\w+", ":0", shown[SEEN][0])}
            )
            if stale.writes or "someone else changed this" not in words(stale):
                found.append(f"{ask.route}: a stale form wrote {stale.writes[:1]}, or told of no conflict")
            continue
        # As a comment, it leaves a profile valid.
        first, second = (
            shown | {name: f"{shown.get(name, [''])[0]} # {mark}"} for mark in ("First", "Second")
        )
        saved = visitor.send("POST", url, first)
        work_on_changes()
        stale = visitor.send("POST", url, second)
        if saved.status_code != 302:
            found.append(f"{ask.route}: refused an edit: {saved.context['form'].errors.as_text()}")
        elif stale.writes or not all(text in words(stale) + stale.text for text in ("# First", "# Second")):
            found.append(f"{ask.route}: a stale form wrote {stale.writes[:1]}, or did not show both texts")
        elif visitor.send("POST", url, shown_form(stale, SEEN)).status_code != 302:
            found.append(f"{ask.route}: could not be saved after the conflict")
    assert not found, "\n".join(found)
    assert {"organizer:phase", "organizer:details", "team_system"} <= tried


def test_every_removal_asks_first(scene):
    found = []
    for ask, visitor in each_form(scene, POSTS):
        if REMOVES.search(ask.route) or (isinstance(ask.data, dict) and "remove" in ask.data):
            page = visitor.ask("GET", ask.url(scene))
            if page.status_code != 200 or page.writes or "remove" in data_of(ask, scene):
                found.append(f"{ask.route}: has no page of its own that asks")
    assert not found, "\n".join(found)


def test_the_address_of_every_button_leads_to_a_page(scene):
    """A browser opens it after signing in."""
    found = []
    for ask, visitor in each_form(scene, POSTS):
        page = visitor.ask("GET", ask.url(scene))
        if page.status_code == 405 or "Nothing was done yet" in str(list(get_messages(page.wsgi_request))):
            while page.status_code == 302:
                page = visitor.ask("GET", page["Location"])
            found.append((ask.route, page.status_code))
    assert len(found) > 10 and not [pair for pair in found if pair[1] != 200]
