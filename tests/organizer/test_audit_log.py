import csv
import io

from competitions.domain.audit import record
from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from tests.world import write_task


def actions(desk, **query):
    return [entry.action for entry in desk.get("audit", **query).context["page"]]


def test_filters_and_paging(world, desk):
    desk.do("disqualify_team", world.rivals.pk, reason="Shared the data")
    assert actions(desk, actor=world.organizer.pk) == actions(desk, text="shared") == ["team.disqualified"]
    assert actions(desk, team=world.rivals.pk) == ["team.disqualified", "member.joined", "team.created"]
    assert actions(desk, action="track.created", since="2020-01-01T00:00") == ["track.created"] * 2
    assert actions(desk, until="2020-01-01T00:00") == actions(desk, since="soon") == []
    assert desk.get("audit_csv", since="soon").status_code == 400
    for number in range(60):
        record(world.task, None, "test.made", number)
    assert len(actions(desk, action="test.made", page=2)) == 10
    assert len(desk.get("audit_json", action="test.made").json()["entries"]) == 60


def test_exports_keep_text_as_text_and_hold_one_task(world, desk, tmp_path):
    import_task(write_task(tmp_path / "other", "other"))
    team = create_team(world.task, "=1+1", None)
    desk.do("disqualify_team", team.pk, reason='@A1, "año"\n<b>')
    assert "<b>" not in desk.get("audit").text

    rows = list(csv.DictReader(io.StringIO(desk.get("audit_csv").content.decode("utf-8-sig"))))
    assert len(rows) == world.task.audit_entries.count()
    assert (rows[-1]["team"], rows[-1]["reason"]) == ("'=1+1", '\'@A1, "año"\n<b>')
    assert rows[-1]["before"] == '{"status": "approved"}'
    last = desk.get("audit_json").json()["entries"][-1]
    assert (last["team"], last["actor"], last["before"]) == (
        "=1+1",
        "organizer@example.org",
        {"status": "approved"},
    )
    assert last["at"].endswith(("+01:00", "+02:00"))
