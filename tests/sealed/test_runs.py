import io
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from benchmarks.rig.sealed import ENGINE, TAGGER, code, on_sealed_texts, saved_image
from competitions.domain.sealed import engine
from competitions.domain.sealed.rehearsals import sealed_checks
from competitions.domain.sealed.starter_kit import starter_kit
from core.errors import Denied
from core.jobs.dispatch import Queue
from core.jobs.leases import due_in
from core.jobs.sweep import work_off, work_on_next
from core.models import WorkerSighting
from scoring.sandbox import leftovers
from submissions.domain.intake import Upload, accept_runs
from submissions.domain.publication import publish_phase
from submissions.domain.sealed import runner, upkeep
from submissions.domain.sealed.interventions import give_slot_back, run_again
from submissions.domain.verification import verify_task
from submissions.domain.withdrawals import withdraw_run
from submissions.models import ContainerReport, Execution, Run
from tests.sealed.site import counts_of
from tests.world import work

pytestmark = pytest.mark.service


def outcome(run):
    run.refresh_from_db()
    return run.state, [error["code"] for error in run.errors], run.slot


def stages(run):
    return sorted(run.execution.reports.values_list("stage", flat=True))


@pytest.mark.parametrize("pack", [code, saved_image])
def test_a_system_is_tried_run_and_scored(sealed, pack):
    run = sealed.scored(pack(TAGGER))

    assert (outcome(run), run.stage, counts_of(run)) == (("scored", [], 1), "sealed", (3, 1, 5))
    assert run.execution.reports.get(stage="trial").log == "tagged open-0.txt open-1.txt\n"
    assert not leftovers(ENGINE, upkeep._prefix())
    assert not verify_task(sealed.task).differences


@pytest.mark.parametrize(
    ("upload", "cause"),
    [
        (code("exit 2"), "system-failed"),
        (code("tail /dev/zero"), "memory-limit"),
        (code("true"), "no-documents"),
        (code("touch /output/open-0.ann /output/open-1.ann"), "suspect"),
        (code(TAGGER, "main.sh"), "no-system"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_trial_costs_no_slot(sealed, upload, cause):
    run = sealed.scored(upload)

    assert outcome(run) == ("refused", ["trial-failed"], None)
    assert (run.errors[0]["cause"], stages(run)) == (cause, ["trial"])


def test_a_check_is_the_trial_alone(sealed):
    run = sealed.scored(code(TAGGER), check_only=True)

    assert (outcome(run), stages(run)) == (("checked", [], None), ["trial"])


@pytest.mark.parametrize(
    ("script", "told", "cause"),
    [
        ("sleep 600", "time-limit", "time-limit"),
        ("tail /dev/zero", "memory-limit", "memory-limit"),
        ("while :; do sleep 600 & done", "system-failed", "process-limit"),
        ("truncate -s 1G /output/big", "system-failed", "output-limit"),
        ("rm /output/*", "unreadable-output", None),
        ("echo T1 broken > /output/note-0.ann", "unreadable-output", None),
    ],
)
def test_the_sealed_stage_spends_the_slot_and_harms_no_later_run(sealed, script, told, cause):
    # Hundreds of processes need more than the usual memory, whose cap would otherwise stop them first.
    sealed.set_phase(max_seconds=3 if told == "time-limit" else 60, max_memory_mb=512)
    run = sealed.scored(on_sealed_texts(script))
    report = run.execution.reports.get(stage="sealed")

    assert outcome(run) == ("refused", [told], 1)
    assert [error["code"] for error in report.errors] == ([cause] if cause else [])
    assert counts_of(sealed.scored(code(TAGGER))) == (3, 1, 5)


def test_one_upload_for_two_tracks_reads_the_sealed_texts_once(sealed):
    upload = Upload(io.BytesIO(on_sealed_texts("cat /proc/sys/kernel/random/uuid")), "s.zip", timezone.now())
    runs = accept_runs(sealed.team, [sealed.ner, sealed.spans], sealed.phase, upload)
    work()

    assert [counts_of(run) for run in runs] == [(3, 1, 5)] * 2
    assert len({run.execution.reports.get(stage="sealed").log for run in runs}) == 1


def test_teams_take_turns(sealed):
    ours = [sealed.send(code(f"exit {number}")) for number in (1, 2, 3)]
    theirs = sealed.send(code("exit 4"), team=sealed.rivals)
    work_off(Queue.SYSTEMS)

    order = ContainerReport.objects.order_by("pk").values_list("execution__run", flat=True)
    assert list(order) == [ours[0].pk, theirs.pk, ours[1].pk, ours[2].pk]


@pytest.mark.parametrize(("stage", "slot"), [("trial", None), ("sealed", 1)])
def test_a_withdrawal_stops_the_container_and_frees_the_slot_only_in_the_trial(
    sealed, monkeypatch, stage, slot
):
    run = sealed.send(code("sleep 600") if stage == "trial" else on_sealed_texts("sleep 600"))
    watch = runner.watch

    def withdraw_and_ask(is_wanted):
        if Run.objects.filter(pk=run.pk, stage=stage, state="scoring").exists():
            withdraw_run(run, sealed.member, timezone.now())
        return is_wanted()

    monkeypatch.setattr(runner, "watch", lambda is_wanted: watch(lambda: withdraw_and_ask(is_wanted)))
    work()

    assert outcome(run) == ("withdrawn", [], slot)
    assert stage not in stages(run)
    assert not leftovers(ENGINE, upkeep._prefix())


def test_a_publication_waits_for_the_runner(sealed):
    sealed.send(code(TAGGER))
    assert not publish_phase(sealed.phase, None)
    work()

    sealed.phase.refresh_from_db()
    assert sealed.phase.published_at
    assert not sealed.task.phases.filter(follows=sealed.phase).exists()


def test_without_an_engine_the_phase_does_not_open(sealed, settings):
    settings.CONTAINER_ENGINE = "no-such-engine"
    WorkerSighting.objects.all().delete()
    engine._answered_lately.cache_clear()

    with pytest.raises(Denied) as denied:
        sealed.send(code(TAGGER))
    assert denied.value.code == "phase-closed"
    assert [level for level, _ in sealed_checks(sealed.phase)][1:] == ["error"]


def test_a_web_process_need_not_know_the_runners_engine(sealed, settings):
    settings.REDIS_URL = "redis://unused"
    WorkerSighting.objects.all().delete()
    assert not engine.has_engine()
    upkeep.tidy()

    settings.CONTAINER_ENGINE = "no-such-engine"
    assert outcome(sealed.send(code(TAGGER))) == ("queued", [], 1)


def test_an_outage_of_the_engine_delays_a_run_and_refuses_none(sealed, monkeypatch):
    assert engine.has_engine()
    with monkeypatch.context() as outage:
        outage.setenv("PATH", "")
        run = sealed.send(code(TAGGER))
        for _ in range(runner.MAX_ATTEMPTS + 2):
            assert work_on_next(Queue.SYSTEMS)
            Execution.objects.update(due_at=due_in())
    work()

    assert outcome(run) == ("scored", [], 1)


def test_a_missing_image_is_our_fault_and_the_run_can_be_run_again(sealed):
    image = sealed.phase.image
    sealed.set_phase(image="localhost/absent")
    run = sealed.scored(code(TAGGER))
    assert outcome(run) == ("failed", ["scoring-failed"], None)
    assert "absent" in run.failure

    sealed.set_phase(image=image)
    again = run_again(run, sealed.organizer, "The image is there now.")
    work()

    assert (outcome(again), counts_of(again)) == (("scored", [], 1), (3, 1, 5))


def test_a_container_that_does_not_start_on_the_sealed_texts_spends_no_slot(sealed, monkeypatch):
    run_system = runner.run_system

    def without_its_gpu(engine, system, texts, caps, look):
        return run_system(engine, system, texts, replace(caps, gpus=99 * ("note-0" in texts)), look)

    monkeypatch.setattr(runner, "run_system", without_its_gpu)
    run = sealed.scored(saved_image(TAGGER))

    assert (outcome(run), stages(run)) == (("failed", ["scoring-failed"], None), ["trial"])


def test_running_again_replaces_the_run_in_its_slot(sealed):
    sealed.set_phase(max_runs=1)
    run = sealed.scored(code(TAGGER), at=timezone.now() - timedelta(days=1))
    again = run_again(run, sealed.organizer, "A faster machine.")
    work()

    assert (outcome(run), outcome(again)) == (("withdrawn", [], None), ("scored", [], 1))
    assert again.received_at == run.received_at
    with pytest.raises(Denied, match="still counts"):
        run_again(run, sealed.organizer, "Twice.")


def test_a_spent_slot_can_be_given_back_once(sealed):
    sealed.set_phase(max_runs=1)
    run = sealed.scored(on_sealed_texts("exit 1"))
    with pytest.raises(Denied, match="used all"):
        sealed.send(code(TAGGER))

    give_slot_back(run, sealed.organizer, "An honest mishap.")

    good = sealed.scored(code(TAGGER))
    assert outcome(good) == ("scored", [], 1)
    for refused in (run, good):
        with pytest.raises(Denied, match="slot back"):
            give_slot_back(refused, sealed.organizer, "Again.")


def test_the_starter_kit_passes_the_trial_and_the_checklist(sealed):
    def levels():
        return [level for level, _ in sealed_checks(sealed.phase)][1:]

    run = sealed.scored(starter_kit(sealed.ner, sealed.phase))
    assert (outcome(run), counts_of(run)) == (("scored", [], 1), (4, 0, 4))

    assert levels() == ["error"]
    upkeep.tidy()
    assert levels() == ["success"]
    sealed.set_phase(image="localhost/absent")
    assert levels() == ["error"]
    upkeep.tidy()
    assert "absent" in list(sealed_checks(sealed.phase))[-1][1].partition(": ")[2]
