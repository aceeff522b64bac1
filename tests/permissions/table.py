"""Who gets what from every route. A new route needs a line here.

The task is open and its phase is `live`. The run, the team, the invitation and the token in an address are
the member's. The stranger organizes another task, and the member's team has invited them.
"""

from dataclasses import replace

from tests.organizing import upload
from tests.permissions.routes import Ask
from tests.permissions.scene import CORRECTED_MARKER, MARKER, WORDS, gold_of, run_of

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


OPERATIONS = [
    *read("healthz readyz", ANYONE),
    # Without the operator's token, of which none is set here.
    *read("metrics", NOBODY),
]

ACCOUNTS = [
    *form("account_login account_signup account_reset_password", ANYONE, changes=False),
    *form("account_logout account_reset_password_from_key", ANYONE, changes=False),
    *read("account_inactive account_email_verification_sent account_confirm_email", ANYONE),
    *post("account_confirm_email", NOBODY),
    *read("account_reset_password_done account_reset_password_from_key_done set_language", ANYONE),
    *form("account_email account_change_password account_set_password", SIGNED_IN, changes=False),
    *form("account_reauthenticate mfa_activate_totp", SIGNED_IN, changes=False),
    # The site takes no mailed code in place of a password.
    *form("account_request_reauthentication_code", "login 403 403 403 403 403 403"),
    *form("account_confirm_reauthentication_code", "login 403 403 403 403 403 403"),
    # Steps of signing in. Those who are not in the middle of that are led away.
    *form("account_confirm_login_code mfa_authenticate", SIGNED_IN, changes=False),
    *read("mfa_index", SIGNED_IN),
    *read("mfa_view_recovery_codes mfa_download_recovery_codes", SIGNED_IN, given="add_second_factors"),
    *form("mfa_reauthenticate", SIGNED_IN, given="add_second_factors", changes=False),
    *form("mfa_deactivate_totp mfa_generate_recovery_codes", SIGNED_IN, given="add_second_factors"),
    *form("account", SIGNED_IN, {"name": "A name", "language": "es"}),
    *form("token_create", SIGNED_IN, {"name": "laptop"}),
    *post("token_revoke", TOKEN_OWNER),
    *read("account_remove", SIGNED_IN),
    # A task's only organizer stays.
    *post("account_remove", "login ok ok ok 409 ok 409"),
]

TEAMS = [
    *read("task_list task task_profile agreement invitation", ANYONE),
    *post("agreement", "403 ok ok ok 403 403 403", {"version": 2}, "renew_agreement"),
    *read("download phase_texts", TEXT_READERS),
    *read("download phase_texts", "login 403 403 403 ok 403 403", given="renew_agreement"),
    *read("phase_gold", GOLD_KEEPER),
    *read("phase_gold", RELEASED_GOLD, given=RELEASED),
    *read("phase_sentences", GOLD_KEEPER, given="add_sentence_counts"),
    *read("team", SIGNED_IN),
    # Those who have a team are led to it. Staff cannot have one.
    *post(
        "team",
        "login ok ok ok 409 409 ok",
        {"name": "New", "affiliations": "A", "countries": "ES"},
        changes=False,
    ),
    *form("team_edit", ANY_TEAM, {"name": "Renamed", "affiliations": "A clinic", "countries": "ES"}),
    *form("team_system", ANY_TEAM, {"summary": "Rules."}),
    *form("team_invite", ANY_TEAM, {"email": "guest@example.org"}),
    # A team that has sent runs keeps its members.
    *post("team_leave", "login 409 409 ok 403 403 403"),
    *post("invitation_revoke", "login ok 404 404 403 403 403"),
    *post("invitation_accept", "login 404 404 404 404 404 ok"),
]

RUNS = [
    *form("submit", APPROVED_TEAMS, a_run),
    *read("runs", ANY_TEAM),
    *read("run", SENDER_AND_STAFF),
    *read("run_file", SENDER_AND_ORGANIZER),
    *form("run_withdraw", SENDER),
    *post("run_choose", SENDER, given="let_teams_choose"),
    *post("run_force", SENDER, given="doubt_the_run"),
]

RUN_ANALYSIS = (
    "run_analysis run_analysis_confusion run_analysis_patients run_analysis_documents run_analysis_text"
)
BOARD_ANALYSIS = "board_analysis board_analysis_found board_analysis_text"
RESULTS = [
    *read("leaderboards leaderboard significance head_to_head board_pictures board_statistics", ANYONE),
    *read("board_picture board_table team_results team_table", ANYONE),
    *read("board_picture board_table board_statistics", "404 404 404 404 ok ok 404", given="hide_scores"),
    *read(RUN_ANALYSIS, GOLD_KEEPER, DOCUMENT),
    *read(RUN_ANALYSIS, RELEASED_TO_SENDER, DOCUMENT, RELEASED),
    *read(BOARD_ANALYSIS, GOLD_KEEPER, DOCUMENT),
    *read(BOARD_ANALYSIS, GOLD_KEEPER, DOCUMENT, RELEASED),
    *post(BOARD_ANALYSIS, GOLD_KEEPER, changes=False),
    *read("paper", STAFF),
    *post("paper", ORGANIZER, {"kind": "kit"}),
    *read("paper_download", STAFF, given="build_kit"),
    *read("paper_download", ORGANIZER, given="publish build_archive", kind="archive"),
]

ORGANIZING = organizers(
    form("create create_from_bundle", TASK_CREATORS),
    read("dashboard setup teams team runs run announcements corrections publishing reports", STAFF),
    read("audit audit_csv audit_json", STAFF),
    form("details", ORGANIZER, edited("details", title="Another title")),
    form("agreement", ORGANIZER, REASON | {"text": "Other terms."}),
    form("profile", ORGANIZER, edited("profile"), changes=False),
    read("checklist", ORGANIZER),
    post("checklist", ORGANIZER, changes=False),
    post("export", ORGANIZER),
    form("add_role", ORGANIZER, {"email": "stranger@example.org", "kind": "advisor"}),
    post("remove_role remove_announcement remove_reference_system", ORGANIZER),
    form("add_track", ORGANIZER, edited("track", slug="second", title="Second", folder="second")),
    form("track", ORGANIZER, edited("track", title="Another title")),
    form("add_phase", ORGANIZER, edited("phase", slug="second", title="Second")),
    form("phase", ORGANIZER, edited("phase", title="Another title")),
    # Both have runs, which the form says.
    form("remove_track remove_phase", ORGANIZER, REASON, changes=False),
    form("gold", ORGANIZER, lambda scene: REASON | {"gold": upload(gold_of(MARKER, CORRECTED_MARKER))}),
    form(
        "add_download download",
        ORGANIZER,
        lambda scene: {"title": "Guide", "position": 1, "upload": upload("A guide")},
    ),
    form("remove_download disqualify_team", ORGANIZER, REASON),
    post("approve_team", ORGANIZER, given="await_approval"),
    form("reject_team", ORGANIZER, REASON, "await_approval"),
    form("reinstate_team", ORGANIZER, REASON, "disqualify_team"),
    form("extend", ORGANIZER, lambda scene: parts(scene) | {"closes": "2091-01-01T12:00"}),
    form("grant_slot", ORGANIZER, parts),
    post("preview preview_team end_preview", ORGANIZER, changes=False),
    form(
        "enter_run",
        ORGANIZER,
        lambda scene: a_run(scene) | parts(scene) | {"received_at": "2021-01-01T12:00"},
    ),
    post("run", ORGANIZER, REASON | {"action": "disqualify"}),
    post("announcements", ORGANIZER, {"title": "News", "body": "There is some."}),
    read("correction", STAFF, given="stage_correction"),
    post("switch", ORGANIZER, given="stage_correction"),
    post("restart_rescore", ORGANIZER, given="stage_correction"),
    form("discard", ORGANIZER, REASON, "stage_correction"),
    form("undo", ORGANIZER, REASON, "switch_correction"),
    form("publish", ORGANIZER, REASON | {"despite_warnings": "on"}),
    form("unpublish release_gold", ORGANIZER, REASON, "publish"),
    read("references silver_corpus", ORGANIZER),
    form("phase_references", ORGANIZER, changes=False),
    form("new_reference_row", ORGANIZER, changes=False),
    form("reference_row", ORGANIZER, {"remove": "1"}),
)

API = [
    *read("api_docs api:openapi-json api:list_tasks api:get_task", ANYONE),
    *read("api:api-root api:unknown", NOBODY),
    *read("api:get_leaderboard api:get_significance", ANYONE, BOARD),
    *read("api:get_leaderboard api:get_significance", "404 404 404 404 ok ok 404", BOARD, "hide_scores"),
    *read("api:runs", API_TOKEN),
    *post("api:runs", API_APPROVED_TEAMS, a_run),
    *read("api:run", API_SENDER_AND_STAFF),
    *post("api:run", API_SENDER, method="DELETE"),
    *post("api:force", API_SENDER, given="doubt_the_run"),
    *post("api:choose", API_SENDER, given="let_teams_choose"),
]

TABLE = [*OPERATIONS, *ACCOUNTS, *TEAMS, *RUNS, *RESULTS, *ORGANIZING, *API]
