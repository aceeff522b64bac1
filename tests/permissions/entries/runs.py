from tests.permissions.answers import (
    ANY_TEAM,
    ANYONE,
    API_APPROVED_TEAMS,
    API_SENDER,
    API_SENDER_AND_STAFF,
    API_TOKEN,
    APPROVED_TEAMS,
    BOARD,
    NOBODY,
    ORGANIZER,
    REASON,
    SENDER,
    SENDER_AND_ORGANIZER,
    SENDER_AND_STAFF,
    STAFF,
    a_run,
    form,
    organizers,
    parts,
    post,
    read,
)


def queue_a_check(scene):
    scene.team.runs.filter(pk=scene.run.pk).update(state="queued", slot=None, check_only=True)


def grant_one_more(scene):
    scene.grant = scene.team.slot_grants.create(track=scene.track, phase=scene.phase)


STEPS = [queue_a_check, grant_one_more]

RUNS = [
    *form("submit", APPROVED_TEAMS, a_run),
    *read("runs", ANY_TEAM),
    *read("run", SENDER_AND_STAFF),
    *read("run_file", SENDER_AND_ORGANIZER),
    *form("run_withdraw", SENDER),
    *post("run_choose", SENDER, given="let_teams_choose"),
    *post("run_force", SENDER, given="doubt_the_run"),
    *post("run_enter", SENDER, given="pass_the_check"),
    *post("check_cancel", SENDER, given="queue_a_check"),
    *post("checks_cancel", ANY_TEAM, given="queue_a_check"),
]

ORGANIZING = organizers(
    form("extend", ORGANIZER, lambda scene: parts(scene) | {"closes": "2091-01-01T12:00"}),
    form("grant_slot", ORGANIZER, parts),
    form("take_back_slot", ORGANIZER, lambda scene: REASON | {"grant": scene.grant.pk}, "grant_one_more"),
    read("uploads", ORGANIZER),
    form(
        "enter_run",
        ORGANIZER,
        lambda scene: a_run(scene) | parts(scene) | {"received_at": "2021-01-01T12:00"},
    ),
    post("run", ORGANIZER, REASON | {"action": "disqualify"}),
    form("publish", ORGANIZER, REASON | {"despite_warnings": "on"}),
    form("unpublish release_gold", ORGANIZER, REASON, "publish"),
    read("runs run publishing", STAFF),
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
    *post("api:enter", API_SENDER, given="pass_the_check"),
    *post("api:choose", API_SENDER, given="let_teams_choose"),
]

ENTRIES = [*RUNS, *ORGANIZING, *API]
