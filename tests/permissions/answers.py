"""The usual answers of a route to each person, and the ways to write an entry.

The task is open and its phase is `live`. The run, the team, the invitation and the token in an address are
the member's. The stranger organizes another task, and the member's team has invited them.
"""

from dataclasses import replace

from tests.organizing import upload
from tests.permissions.routes import Ask
from tests.permissions.scene import WORDS, run_of

# fmt: off
PEOPLE =              ["public", "member", "rival", "unapproved", "organizer", "advisor", "stranger"]
ANYONE =              "ok     ok     ok     ok         ok        ok      ok"
SIGNED_IN =           "login  ok     ok     ok         ok        ok      ok"
NOBODY =              "404    404    404    404        404       404     404"
TOKEN_OWNER =         "login  ok     404    404        404       404     404"
TASK_CREATORS =       "login  403    403    403        403       403     403"
ANY_TEAM =            "login  ok     ok     ok         403       403     403"
APPROVED_TEAMS =      "login  ok     ok     403        403       403     403"
TEXT_READERS =        "login  ok     ok     403        ok        403     403"
SENDER =              "login  ok     404    404        403       403     404"
SENDER_AND_STAFF =    "login  ok     404    404        ok        ok      404"
SENDER_AND_ORGANIZER ="login  ok     404    404        ok        403     404"
STAFF =               "login  404    404    404        ok        ok      404"
ORGANIZER =           "login  404    404    404        ok        403     404"
GOLD_KEEPER =         "login  404    404    404        ok        404     404"
RELEASED_GOLD =       "login  ok     ok     404        ok        404     404"
RELEASED_TO_SENDER =  "login  ok     404    404        ok        404     404"
API_TOKEN =           "401    ok     ok     ok         ok        ok      ok"
API_APPROVED_TEAMS =  "401    ok     ok     403        403       403     403"
API_SENDER =          "401    ok     404    404        403       403     404"
API_SENDER_AND_STAFF ="401    ok     404    404        ok        ok      404"
# fmt: on

REASON = {"reason": "For a good reason."}
BOARD = {"track": "ner", "phase": "test"}
DOCUMENT = {"document": "doc-amber"}
RELEASED = "publish release"


def read(routes, answers, data=None, given="", **arguments):
    return [Ask(route, answers, "GET", data or {}, given, arguments) for route in routes.split()]


def post(routes, answers, data=None, given="", *, changes=True, method="POST"):
    return [Ask(route, answers, method, data or {}, given, changes=changes) for route in routes.split()]


def form(routes, answers, data=None, given="", *, changes=True):
    return read(routes, answers, given=given) + post(routes, answers, data, given, changes=changes)


def organizers(*groups):
    return [replace(ask, route=f"organizer:{ask.route}") for asks in groups for ask in asks]


def a_run(scene):
    return BOARD | {"tracks": "ner", "file": upload(run_of(WORDS[:9]))}


def parts(scene):
    return REASON | {"phase": scene.phase.pk, "track": scene.track.pk, "team": scene.team.pk}


def edited(route, **changes):
    """The organizer's form as it is shown, but for the changes."""

    def data(scene):
        shown = Ask(f"organizer:{route}", "").send(scene, "organizer").context["form"]
        values = {field.name: field.value() for field in shown}
        return {name: value for name, value in values.items() if value is not None} | REASON | changes

    return data
