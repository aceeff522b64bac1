"""No form undoes what someone else did while its page was open. Every route that writes is of one kind."""

import io
import re

import pytest
from django.urls import resolve
from lxml.html import fromstring

from competitions.domain.departures import remove_member
from competitions.domain.pages import save_image, set_logo
from competitions.domain.roles import give_role
from competitions.models import Phase
from competitions.views.expectations import EXPECTED
from core.files import store
from core.forms.conflicts import SEEN
from submissions.domain.withdrawals import choose_run
from tests.organizing import picture, work_on_changes
from tests.pages import words
from tests.permissions.routes import Ask, outcome
from tests.permissions.scene import Scene
from tests.permissions.table import TABLE, prepared
from tests.permissions.test_forms import data_of, each_form, rewound

WRITES = [ask for ask in TABLE if ask.method != "GET"]

# An action that replaces or removes what someone else may have changed: its view has `@expects`.
EXPECTS = """
    account_remove team_leave member_remove run_withdraw run_choose
    organizer: approve_team reject_team disqualify_team reinstate_team extend grant_slot remove_member
    add_role remove_role run run_outdated give_slot_back publish unpublish release_gold
    post_evaluation scorer scorer_log gold track_gold remove_gold remove_track_gold
    discard archive_task restore_task delete_task logo remove_logo add_image remove_image remove_page
    download remove_download submission remove_phase remove_track remove_ranking remove_reference_row
    revise_adjudication adopt_adjudication remove_adjudication import_visit publish_visit remove_visit
"""
# A form that comes filled in with stored values: it is an `EditForm`.
EDITS = """
    account team_edit team_system team_consent
    organizer: details agreement profile labels track_profile track_labels track ranking phase page
    reference_row
"""
# It only adds rows.
ADDS = """
    token_create team_invite submit
    organizer: create create_from_bundle add_track add_ranking add_phase add_download add_page announcements
    add_team enter_run new_reference_row add_scorer_track
    add_adjudication prepare_visit
"""
# It takes one thing, which nobody edits, one step. Whoever comes second changes nothing.
ONE_WAY = """
    token_revoke provider_remove team agreement invitation_revoke invitation_accept
    run_force run_enter check_cancel checks_cancel
    organizer: change creation add_member release_member take_back_slot remove_announcement switch undo
    remove_reference_system run_again run_elsewhere
    dispute settle_disputes reopen_disputes agreement_row hide_visit remove_visit_pack
"""
# It holds no decision: it has something computed anew, hands a file over, or concerns a session or a sign-in.
NO_DECISION = """
    account_login account_signup account_logout account_reset_password account_reset_password_from_key
    account_confirm_email account_email account_change_password account_set_password account_reauthenticate
    account_request_reauthentication_code account_confirm_reauthentication_code account_confirm_login_code
    mfa_activate_totp mfa_authenticate mfa_reauthenticate mfa_deactivate_totp mfa_generate_recovery_codes
    openid_connect_login socialaccount_signup socialaccount_connections upload_part paper
    run_analysis run_analysis_confusion run_analysis_patients run_analysis_documents run_analysis_text
    board_analysis board_analysis_found board_analysis_text
    organizer: preview preview_team end_preview export checklist restart_rescore rehearse
    phase_references rebuild_reference_system
    review_gold
"""
# The page of a button that has none of its own.
BUTTONS = {
    "organizer:publish_visit": "organizer:visits",
    "organizer:approve_team": "organizer:team",
    "run_choose": "run",
}


def routes(listed):
    plain, _, of_organizers = listed.partition("organizer:")
    return [*plain.split(), *(f"organizer:{name}" for name in of_organizers.split())]


def asks(listed):
    return [ask for ask in WRITES if ask.route in routes(listed)]


def renamed(rows):
    return lambda scene: getattr(scene.task, rows).update(title="Renamed meanwhile")


def sent(route, **data):
    def send(scene):
        url = Ask(f"organizer:{route}", "").url(scene)
        assert scene.visitors["organizer"].send("POST", url, {"reason": "Theirs."} | data).status_code == 302

    return send


def empty_the_team(scene):
    scene.team.runs.update(check_only=True)


# What a colleague does meanwhile, where that is not to send the same form.
MEANWHILE = {
    "account_remove": lambda scene: remove_member(scene.team, scene.people.unsigned, None),
    "team_leave": lambda scene: remove_member(scene.team, scene.people.unsigned, None),
    "member_remove": empty_the_team,
    "run_withdraw": lambda scene: scene.team.runs.exclude(pk=scene.run.pk).update(state="withdrawn"),
    "run_choose": lambda scene: choose_run(
        scene.team.runs.get(pk=scene.weak_run.pk), None, scene.run.received_at
    ),
    "organizer:approve_team": sent("reject_team"),
    "organizer:reinstate_team": lambda scene: (sent("reinstate_team")(scene), sent("disqualify_team")(scene)),
    "organizer:remove_member": empty_the_team,
    "organizer:add_role": lambda scene: give_role(scene.task, scene.people.stranger, "organizer", None),
    "organizer:remove_role": lambda scene: give_role(scene.task, scene.people.advisor, "organizer", None),
    "organizer:publish": lambda scene: scene.phase.extensions.create(
        team=scene.team, closes="2095-01-01T00:00Z"
    ),
    "organizer:release_gold": lambda scene: (sent("unpublish")(scene), scene.publish()),
    "organizer:post_evaluation": sent("unpublish"),
    "organizer:gold": Scene.stage_correction,
    "organizer:track_gold": Scene.stage_correction,
    "organizer:remove_gold": Scene.stage_correction,
    "organizer:remove_track_gold": Scene.stage_correction,
    "organizer:download": lambda scene: scene.task.downloads.update(file=store(b"New")),
    "organizer:discard": sent("switch"),
    "organizer:restore_task": sent("archive_task"),
    "organizer:delete_task": sent("announcements", title="News", body="There is some."),
    "organizer:remove_logo": lambda scene: set_logo(scene.task, io.BytesIO(picture("green")), None),
    "organizer:add_image": lambda scene: save_image(
        scene.task, "blue.png", io.BytesIO(picture("green")), None
    ),
    "organizer:remove_image": lambda scene: save_image(
        scene.task, "red.png", io.BytesIO(picture("green")), None
    ),
    "organizer:submission": lambda scene: Phase.objects.filter(pk=scene.phase.pk).update(trial=store(b"New")),
    "organizer:adopt_adjudication": lambda scene: scene.task.adjudications.update(revision=99),
    "organizer:remove_adjudication": lambda scene: scene.task.adjudications.update(revision=99),
    "organizer:remove_visit": sent("publish_visit"),
    "organizer:remove_page": renamed("pages"),
    "organizer:remove_download": renamed("downloads"),
    "organizer:remove_phase": renamed("phases"),
    "organizer:remove_track": renamed("tracks"),
    "organizer:remove_ranking": renamed("rankings"),
    "organizer:remove_reference_row": lambda scene: scene.phase.reference_rows.update(name="Another year"),
}


def test_every_route_that_writes_is_of_one_kind():
    listed = [route for kind in (EXPECTS, EDITS, ADDS, ONE_WAY, NO_DECISION) for route in routes(kind)]
    assert len(listed) == len(set(listed))
    # A call of the API has no page that could be stale.
    assert not set(listed) ^ {ask.route for ask in WRITES if not ask.route.startswith("api:")}


def expected_by(page, url):
    """The hidden field of the page's form that posts to `url`."""
    here = page.wsgi_request.path
    [form] = [it for it in fromstring(page.text).forms if it.method == "POST" and (it.action or here) == url]
    return {EXPECTED: form.fields[EXPECTED] or ""}


@pytest.mark.slow
def test_a_stale_action_does_nothing_and_says_how_things_stand(scene):
    found = []
    for ask, visitor in each_form(scene, asks(EXPECTS)):
        url, data = ask.url(scene), data_of(ask, scene)
        assert hasattr(resolve(url).func, "facts"), f"{ask.route} lacks @expects"
        page = visitor.ask("GET", Ask(BUTTONS.get(ask.route, ask.route), "").url(scene))
        data = data | expected_by(page, url)
        if ask.changes and not visitor.ask("POST", url, rewound(data)).writes:
            found.append(f"{ask.route}: did not act although nothing had changed")
        MEANWHILE.get(ask.route, lambda scene: visitor.send("POST", url, rewound(data)))(scene)  # noqa: B023
        work_on_changes()
        stale = visitor.send("POST", url, rewound(data))
        if stale.writes or stale.status_code != 409 or "This has changed meanwhile" not in words(stale):
            found.append(f"{ask.route}: a stale form got {stale.status_code}, and wrote {stale.writes[:1]}")
        elif data.get("reason", "") not in words(stale):
            found.append(f"{ask.route}: lost what was typed")
        elif "has changed meanwhile" in words(
            visitor.send("POST", url, rewound(data | expected_by(stale, url)))
        ):
            found.append(f"{ask.route}: could not go ahead")
    assert not found, "\n".join(found)


@pytest.mark.slow
def test_the_facts_are_told_to_nobody_who_may_not_act(scene):
    for ask, promised in prepared(scene, asks(EXPECTS)):
        for person in [person for person, answer in promised.items() if answer != "ok"]:
            data = rewound(data_of(ask, scene)) | {EXPECTED: ""}
            answer = scene.visitors[person].ask("POST", ask.url(scene), data)
            assert promised[person] == "409" or outcome(answer) == promised[person], (ask.route, person)


@pytest.mark.slow
def test_the_other_kinds_are_what_they_are_listed_as(scene):
    found = []
    for ask, visitor in each_form(scene, asks(EDITS)):
        if f'name="{SEEN}"' not in visitor.ask("GET", ask.url(scene)).text:
            found.append(f"{ask.route}: is no EditForm")
    # Bookkeeping, and an invitation that takes the place of an earlier one to the same address.
    harmless = re.compile(
        r'INSERT|UPDATE "competitions_task" SET "revision"|\w+( FROM)? "(core_|\w+_invitation")'
    )
    for ask, visitor in each_form(scene, asks(ADDS)):
        writes = visitor.send("POST", ask.url(scene), data_of(ask, scene)).writes
        found += [f"{ask.route}: does not only add: {sql[:80]}" for sql in writes if not harmless.match(sql)]
    for ask, visitor in each_form(scene, asks(ONE_WAY)):
        url, data = ask.url(scene), data_of(ask, scene)
        visitor.send("POST", url, data)
        work_on_changes()
        second = visitor.send("POST", url, rewound(data))
        # A conditional UPDATE that finds no row is no write.
        acted = second.writes and not all(
            sql.startswith("UPDATE") and '"state" IN' in sql for sql in second.writes
        )
        if acted or (second.status_code == 404 and "Nothing here" in words(second)):
            found.append(
                f"{ask.route}: the second sender got {second.status_code}, and wrote {second.writes[:1]}"
            )
    assert not found, "\n".join(found)
