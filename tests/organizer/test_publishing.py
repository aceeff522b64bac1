from datetime import timedelta

from django.core import mail
from django.utils import timezone

from submissions.models import Run
from tests.organizing import gold_like_the_clean_run, upload
from tests.world import work


def warnings(desk):
    return " ".join(desk.get("publishing").context["phases"][0]["warnings"])


def test_it_warns_of_an_open_phase_an_extension_and_failed_runs(world, desk):
    assert "Runs are taken until 31 May 2090" in warnings(desk)
    assert "despite_warnings" in desk.post("publish", "test").context["form"].errors
    world.send()
    world.set_phase(closes=timezone.now() - timedelta(hours=1))
    assert warnings(desk) == ""
    world.phase.extensions.create(team=world.team, closes=timezone.now() + timedelta(hours=1))
    Run.objects.update(state="failed", slot=None, due_at=None)
    assert "Runs are taken until" in warnings(desk) and "1 run failed" in warnings(desk)


def test_publishing_waits_for_the_queue_freezes_and_can_be_taken_back(world, desk):
    world.send()
    assert "Publish the phase before" in desk.post("release_gold", "test").text
    desk.do("publish", "test", despite_warnings="on")
    assert "waits for 1 run" in desk.get("publishing").text
    extension = {"phase": world.phase.pk, "closes": "2091-01-01T00:00", "reason": "Late"}
    assert "closed for publishing" in desk.post("extend", world.team.pk, **extension).text
    work()
    assert "Published on" in desk.get("publishing").text

    corrected = {"gold": upload(gold_like_the_clean_run()), "reason": "Fix"}
    assert desk.post("gold", "test", **corrected).status_code == 200
    assert "phase" in desk.post("extend", world.team.pk, **extension).context["form"].errors
    assert not world.task.corrections.exists()

    assert "reason" in desk.post("unpublish", "test").context["form"].errors
    desk.do("unpublish", "test", reason="A fault in the gold")
    assert "taken back" in mail.outbox[-1].subject
    corrected["gold"].seek(0)
    desk.do("gold", "test", **corrected)
    assert "Switch to the staged correction" in desk.post("publish", "test", despite_warnings="on").text
    desk.do("switch", world.task.corrections.get().pk)
    work()
    assert desk.get("correction", world.task.corrections.get().pk).status_code == 200
    desk.do("publish", "test", despite_warnings="on")
    desk.do("release_gold", "test")
    world.phase.refresh_from_db()
    assert world.phase.gold_released_at and world.phase.gold.number == 2
