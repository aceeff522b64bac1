"""Gold with a second column of tags may be in force, since an earlier release took it."""

from django.db.models import QuerySet

from competitions.domain import gold
from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.models import GoldVersion, Role
from scoring.readers.formats import conll_columns
from submissions.domain.verification import verify_task
from tests.organizing import Desk
from tests.world import TASK_TOML, work, write_task

NESTED = b"1\tAna\tB-PAIS\tO\n2\tvive\tO\tO\n3\tLugo\tB-CALLE\tB-PAIS\n"


def test_its_results_stand_until_a_correction_chooses_the_column(world, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(conll_columns, "_refuse_second_column", lambda *arguments: None)
        task = import_task(write_task(tmp_path / "nested", "nested", TASK_TOML, NESTED)).task
        board = {
            "team": create_team(task, "A", None),
            "track": task.tracks.first(),
            "phase": task.phases.get(),
        }
        run = world.scored(NESTED, **board)
    QuerySet(GoldVersion).update(reader_version=1)
    gold._load.cache_clear()
    Role.objects.create(task=task, user=world.organizer)
    desk = Desk(task, world.organizer)

    assert "[conll]" in str(vars(verify_task(task)))
    for page in ("dashboard", "setup", "checklist", "runs"):
        assert desk.get(page).status_code == 200
    desk.do("profile", source='extends = "meddocan"\n[conll]\ntags = 3', reason="Score the outer names")
    work()
    correction = task.corrections.get()
    assert desk.get("correction", correction.pk).status_code == 200
    desk.do("switch", correction.pk)
    work()

    assert [each.measures["entity"]["tp"] for each in run.results.order_by("pk")] == [1, 2]
    assert not verify_task(task).differences
