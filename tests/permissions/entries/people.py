from competitions.domain.departures import remove_member
from tests.organizing import picture, upload
from tests.permissions.answers import (
    ANY_TEAM,
    ANYONE,
    NOBODY,
    ORGANIZER,
    REASON,
    SIGNED_IN,
    STAFF,
    TOKEN_OWNER,
    edited,
    form,
    organizers,
    post,
    read,
)


def part_with_a_member(scene):
    remove_member(scene.team, scene.people.unsigned, None)


def connect_a_provider(scene):
    connection = scene.people.member.socialaccount_set.create(provider="orcid.org", uid="0000")
    scene.arguments["connection"] = connection.pk


STEPS = [part_with_a_member, connect_a_provider]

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
    *form("token_revoke", TOKEN_OWNER),
    # The tests' site has no provider. tests/accounts/test_providers.py starts one.
    *form("openid_connect_login", NOBODY),
    *read("openid_connect_callback", NOBODY),
    *read("socialaccount_login_cancelled", ANYONE),
    *read("socialaccount_login_error", "401 401 401 401 401 401 401"),
    *form("socialaccount_signup", "login login login login login login login"),
    *form("socialaccount_connections", SIGNED_IN, changes=False),
    *form("provider_remove", TOKEN_OWNER, given="connect_a_provider"),
    *read("account_remove", SIGNED_IN),
    # A task's only organizer stays.
    *post("account_remove", "login ok ok ok 409 ok 409"),
]

TEAMS = [
    *read("task_list task task_profile agreement invitation", ANYONE),
    *read("track_profile task_calendar task_page task_image task_logo client client_wheel", ANYONE),
    *post("agreement", "403 ok ok ok 403 403 403", {"version": 2}, "renew_agreement"),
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
    *form("team_leave", ANY_TEAM),
    *form("member_remove invitation_revoke", "login ok 404 404 403 403 403"),
    *post("invitation_accept", "login 404 404 404 404 404 ok"),
]

ORGANIZING = organizers(
    read("audit audit_csv audit_json", STAFF),
    form("add_role", ORGANIZER, {"email": "stranger@example.org", "kind": "advisor"}),
    post("approve_team", ORGANIZER, given="await_approval"),
    form("reject_team", ORGANIZER, REASON, "await_approval"),
    form("reinstate_team", ORGANIZER, REASON, "disqualify_team"),
    post("preview preview_team end_preview", ORGANIZER, changes=False),
    post("announcements", ORGANIZER, {"title": "News", "body": "There is some."}),
    read("teams team announcements", STAFF),
    form("remove_role remove_announcement", ORGANIZER),
    form("add_team", ORGANIZER, {"name": "Added", "email": "guest@example.org"}),
    form("add_member", ORGANIZER, REASON | {"email": "stranger@example.org"}),
    form("remove_member", ORGANIZER, REASON),
    form("release_member", ORGANIZER, REASON, "part_with_a_member"),
    read("participants_csv", STAFF),
    read("pages", ORGANIZER),
    form("add_page", ORGANIZER, {"title": "FAQ", "slug": "faq", "text": "Ask.", "position": 1}),
    form("page", ORGANIZER, edited("page", text="Mark more.")),
    form("add_image", ORGANIZER, lambda scene: {"images": upload(picture("blue"), "blue.png")}),
    form("logo", ORGANIZER, lambda scene: {"logo": upload(picture("blue"), "blue.png")}),
    form("remove_page remove_image remove_logo", ORGANIZER),
    form("disqualify_team", ORGANIZER, REASON),
)

ENTRIES = [*ACCOUNTS, *TEAMS, *ORGANIZING]
