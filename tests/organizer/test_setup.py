from datetime import UTC, datetime

import pytest
from django.core import mail
from django.utils import timezone

from competitions.domain.task_import import import_task
from competitions.models import Download, Task
from core.files import store
from scoring.findings import Refused
from tests.organizing import Desk, upload
from tests.world import GOLD, unzipped, work, write_task, zipped


def errors(response):
    return {name: " ".join(messages) for name, messages in response.context["form"].errors.items()}


def checks(desk, level):
    return " | ".join(check.text for check in desk.get("checklist").context["checks"] if check.level == level)


def test_times_are_typed_and_shown_in_the_tasks_zone_to_the_second(world, desk):
    desk.edit("phase", "test", closes="2031-07-01T23:59:58", reason="More time")
    world.phase.refresh_from_db()
    assert world.phase.closes == datetime(2031, 7, 1, 21, 59, 58, tzinfo=UTC)
    form = desk.get("phase", "test").text
    assert 'value="2031-07-01T23:59:58"' in form and "Closes (Europe/Madrid)" in form
    entry = world.task.audit_entries.first()
    assert (entry.after, entry.reason) == ({"closes": "2031-07-01T21:59:58Z"}, "More time")


@pytest.mark.parametrize(
    ("closes", "cause"),
    [
        ("2031-03-30T02:30", "skip this time"),
        ("2031-10-26T02:30:00", "show this time twice"),
        ("2031-02-30T10:00", "Give a date and a time"),
        ("2031-05-01", "Give a date and a time"),
        ("0001-01-01T00:00", "Give a date and a time"),
        ("2019-01-01T00:00", "must close after it opens"),
    ],
)
def test_a_wrong_time_is_explained(desk, closes, cause):
    assert cause in errors(desk.edit("phase", "test", closes=closes))["closes"]


def test_a_repeated_time_from_an_import_survives_other_edits(world, desk):
    second_time = datetime(2031, 10, 26, 1, 30, tzinfo=UTC)
    world.set_phase(closes=second_time)
    desk.edit("phase", "test", closes="2031-10-26T02:30", max_runs=2)
    world.phase.refresh_from_db()
    assert (world.phase.closes, world.phase.max_runs) == (second_time, 2)


def test_a_track_takes_its_measures_from_the_profile(world, desk):
    assert "rank_by" in errors(desk.edit("track", "ner", rank_by="hipaa_token"))
    assert "threshold" in errors(desk.edit("track", "ner", threshold=95))
    assert "is taken" in errors(desk.edit("track", "ner", slug="spans"))["slug"]
    desk.edit("track", "ner", threshold=0.95, threshold_measure="token", also_show=["token", "leak"])
    world.ner.refresh_from_db()
    assert (world.ner.threshold, world.ner.threshold_measure) == (0.95, "token")
    assert world.ner.also_show == ["leak", "token"]


def test_parts_are_added_and_removed_unless_they_have_runs(world, desk):
    desk.edit("add_track", title="Tokens", slug="tokens", rank_by="token")
    desk.edit("add_phase", title="Later", slug="later", opens="2031-01-01T00:00")
    assert [track.slug for track in world.task.tracks.all()] == ["ner", "spans", "tokens"]
    world.scored()
    assert "has runs" in desk.post("remove_track", "ner").text
    desk.do("remove_track", "tokens")
    desk.do("remove_phase", "later")
    assert (world.task.tracks.count(), world.task.phases.count()) == (2, 1)


def test_details_and_agreement(world, desk):
    desk.edit("details", description="One\r\nTwo", timezone="Asia/Tokyo")
    for text in ("Be good.", "Be good.\r\n", "Be better."):
        desk.do("agreement", text=text)
    world.task.refresh_from_db()
    assert (world.task.description, world.task.timezone) == ("One\nTwo", "Asia/Tokyo")
    assert world.task.agreements.count() == 2


def test_a_download_that_holds_the_gold_needs_saying_so(world, desk):
    texts = zipped(
        {name: text for name, text in unzipped(GOLD.read_bytes()).items() if name.endswith(".txt")}
    )
    desk.edit("add_download", title="Texts", upload=upload(texts))
    assert "title" in errors(desk.edit("add_download", title="Texts", upload=upload(texts)))
    desk.accept(desk.edit("add_download", title="Dev", upload=upload(GOLD.read_bytes())))
    assert "Dev holds annotations of 3 gold documents" in checks(desk, "warning")
    assert "Texts holds no annotations" in checks(desk, "success")


@pytest.mark.parametrize(
    ("files", "level", "text"),
    [
        ({f"train-{name}": data for name, data in unzipped(GOLD.read_bytes()).items()}, "warning", "3 gold"),
        ({"nota-1.txt": "Otra nota", "nota-1.ann": "T1\tFECHAS 0 4\tOtra\n"}, "success", "no annotations"),
        ({"gold.7z": b"7z\xbc\xaf\x27\x1c"}, "warning", "could not be searched"),
    ],
    ids=["gold under other names", "other texts under its names", "unreadable"],
)
def test_the_checklist_looks_inside_downloads(world, desk, files, level, text):
    Download.objects.create(task=world.task, title="Data", file=store(zipped(files)), filename="data.zip")
    assert text in checks(desk, level)


def test_a_draft_opens_only_when_its_gold_scores_perfectly(world, desk):
    Task.objects.update(is_draft=True)
    desk.do("profile", source=world.task.profile_source + '[subsets]\nfaxes = ["NUMERO_FAX"]\n')
    desk.edit("track", "ner", rank_by="faxes_entity")
    assert "entity 0.0000" in checks(desk, "error")
    assert desk.post("checklist").status_code == 409
    assert Task.objects.get().is_draft

    desk.edit("track", "ner", rank_by="entity")
    assert "entity 1.0000, binary_entity 1.0000" in checks(desk, "success")
    assert "Test shows live scores" in checks(desk, "warning")
    desk.do("checklist")
    assert not Task.objects.get().is_draft
    assert world.task.audit_entries.first().action == "task.opened"


def test_a_task_never_loses_its_last_organizer(world, desk):
    own = world.task.roles.get()
    assert desk.post("remove_role", own.pk).status_code == 409
    assert "without an organizer" in desk.post("add_role", email=world.organizer.email, kind="advisor").text
    desk.do("add_role", email=world.outsider.email.upper(), kind="advisor")
    assert desk.post("remove_role", own.pk).status_code == 409
    desk.do("add_role", email=world.outsider.email, kind="organizer")
    assert mail.outbox[-1].subject == "Invented notes: you are now an organizer"
    desk.do("remove_role", own.pk)
    assert desk.get("dashboard").status_code == 404
    assert Desk(world.task, world.outsider).get("details").status_code == 200


def test_roles_go_to_verified_accounts_outside_the_teams(world, desk):
    assert "is in the team Ours" in desk.post("add_role", email=world.member.email, kind="advisor").text
    world.outsider.emailaddress_set.update(verified=False)
    assert "sign up first" in desk.post("add_role", email=world.outsider.email, kind="advisor").text
    assert world.task.roles.count() == 1


def test_a_phase_stays_while_its_post_evaluation_phase_has_runs(world, desk):
    desk.do("publish", "test", despite_warnings="on")
    world.scored(phase=world.phase.post_evaluation)
    assert desk.post("remove_phase", "test").context["form"].errors
    assert world.task.phases.count() == 2


def test_a_published_phase_keeps_its_dates_its_follower_and_its_tracks(world, desk):
    desk.do("publish", "test", despite_warnings="on")
    for changes in ({"closes": "2091-01-01T00:00"}, {"opens": "2021-01-01T00:00"}, {"max_runs": 9}):
        assert "frozen" in desk.edit("phase", "test", **changes).text
    assert "frozen" in desk.post("remove_phase", "test-post").text
    assert "frozen" in desk.edit("add_track", title="Tokens", slug="tokens", rank_by="token").text
    assert desk.edit("phase", "test", title="Final").status_code == 302
    assert desk.edit("phase", "test-post", max_runs=9).status_code == 302


def test_moving_a_deadline_mails_the_teams_whose_own_deadline_moves(world, desk):
    world.phase.extensions.create(team=world.rivals, closes=datetime(2095, 1, 1, tzinfo=UTC))
    desk.edit("phase", "test", max_runs=2)
    desk.edit("phase", "test", closes="2091-01-02T12:00")
    work()
    assert sorted(sent.to[0] for sent in mail.outbox) == [world.member.email, world.teammate.email]
    assert "2091" in mail.outbox[0].body
    desk.edit("phase", "test", closes="")
    work()
    assert len(mail.outbox) == 5 and "Test has no deadline any more" in mail.outbox[-1].body


def test_names_that_differ_in_letter_case_alone_are_taken(world, desk):
    assert "is taken" in errors(desk.edit("add_track", title="T", slug="NER", rank_by="token"))["slug"]
    with pytest.raises(Refused, match="is taken"):
        import_task(write_task(world.task_file.parent, "NOTES"))
    # A site from 1.0.0 may have such a pair already.
    Task.objects.create(slug="Notes", title="Twin", profile_source=world.task.profile_source)
    assert desk.edit("details", title="Renamed").status_code == 302


@pytest.mark.parametrize(
    ("route", "ours", "theirs"),
    [
        (("phase", "test"), {"max_runs": 2}, {"closes": "2091-01-01T00:00:00"}),
        (("track", "ner"), {"title": "Ours"}, {"rank_on": "recall"}),
        (("details",), {"title": "Ours"}, {"description": "Theirs"}),
        (("labels",), {"measures": ["entity"]}, {"measures": ["token"]}),
    ],
)
def test_a_stale_form_does_not_undo_a_colleagues_change(desk, route, ours, theirs):
    form = desk.get(*route).context["form"]
    with timezone.override(desk.task.zone):
        shown = {field.name: field.value() for field in form if field.value() is not None}
    assert desk.edit(*route, **theirs).status_code == 302
    assert "someone else changed this" in desk.post(*route, **shown | ours).text


def test_gold_with_two_right_codes_for_a_span_passes_the_checklist(desk):
    table = "document\tstart\tend\tlabel\tcode\na\t0\t4\tPAIS\tC1\na\t0\t4\tPAIS\tC2\n"
    desk.edit("labels", measures=["entity", "link"])
    desk.edit("track", "ner", rank_by="link")
    assert "link 0.0000" in checks(desk, "error")
    desk.do("gold", "test", gold=upload(table, "gold.tsv"), texts=upload(zipped({"a.txt": "Perú"})))
    assert "link 1.0000" in checks(desk, "success")


def test_the_checklist_tells_of_gold_that_an_earlier_release_read_differently(world, desk):
    world.phase.gold_versions.update(signature="as it was read then", fingerprint="then")
    assert "reads the gold of Test differently" in checks(desk, "warning")
    desk.do("gold", "test", gold=upload(GOLD.read_bytes()))
    assert "differently" not in checks(desk, "warning")
