import pytest

from core.errors import Denied
from leaderboard.domain.standings import official_standings
from scoring.findings import Refused
from submissions.domain import worker
from submissions.domain.corrections.staging import staged_correction, update_task
from submissions.domain.corrections.switch import (
    request_switch,
    rescore_progress,
    rescore_some,
    undo_correction,
)
from submissions.domain.publication import publish_phase
from submissions.domain.results import recount_result
from submissions.models import Result, Run
from tests.world import GOLD, TASK_TOML, sample, unzipped, work, write_task, zipped

# With the clean run's own spans as gold, that run has TP 15 where it had 13.
CORRECTED = zipped(unzipped(GOLD.read_bytes()) | unzipped(sample("clean.zip")))


def stage(world, gold=CORRECTED, **options):
    return update_task(write_task(world.task_file.parent, gold=gold, **options)).correction


def true_positives(world):
    world.phase.refresh_from_db()
    return [row.figures["tp"] for row in official_standings(world.ner, world.phase)]


def test_gold_changes_at_once_where_there_are_no_runs(world):
    assert stage(world) is None
    world.scored()
    assert true_positives(world) == [15]


def test_the_same_gold_saved_another_way_is_no_change(world):
    world.scored()
    nested = zipped({f"gold/{name}": content for name, content in unzipped(GOLD.read_bytes()).items()})

    assert stage(world, nested) is None
    assert world.phase.gold_versions.count() == 1


def test_staged_gold_is_scored_beside_the_old_and_waits_for_the_switch(world):
    world.scored()
    correction = stage(world)
    assert rescore_progress(correction) == (0, 1)

    work()
    assert rescore_progress(correction) == (1, 1)
    assert true_positives(world) == [13]

    assert request_switch(correction, world.organizer)
    assert true_positives(world) == [15]
    assert (Run.objects.count(), Result.objects.count()) == (1, 2)


def test_a_switch_waits_for_the_rescore(world):
    world.scored()

    assert not request_switch(stage(world), world.organizer)
    assert true_positives(world) == [13]
    work()
    assert true_positives(world) == [15]


def test_a_run_that_arrives_during_a_rescore_gets_both_results(world):
    world.scored()
    correction = stage(world)
    work()

    late = world.scored(team=world.rivals)

    assert sorted(result.measures["entity"]["tp"] for result in late.results.all()) == [13, 15]
    assert request_switch(correction, world.organizer)


def test_a_switch_while_a_run_is_being_scored_leaves_it_the_new_result(world, monkeypatch):
    world.scored()
    correction = stage(world)
    rescore_some(correction, 10)
    count_result = worker.count_result

    def switch_meanwhile(*arguments):
        assert request_switch(correction, world.organizer)
        return count_result(*arguments)

    monkeypatch.setattr(worker, "count_result", switch_meanwhile)
    late = world.scored(team=world.rivals)

    assert late.results.get().measures["entity"]["tp"] == 15
    assert true_positives(world) == [15, 15]


def test_undoing_also_covers_runs_that_came_since(world):
    world.scored()
    correction = stage(world)
    work()
    request_switch(correction, world.organizer)
    world.scored(team=world.rivals)

    undo_correction(correction, world.organizer, "The old gold was right.")
    work()

    assert true_positives(world) == [13, 13]
    assert Result.objects.count() == 4


def test_a_replaced_correction_cannot_be_switched_to(world):
    world.scored()
    first = stage(world)
    assert stage(world) == first
    stage(world, zipped(unzipped(CORRECTED) | {"nota-1.ann": b""}))

    with pytest.raises(Denied, match="replaced"):
        request_switch(first, world.organizer)


def test_importing_the_gold_in_force_drops_what_was_staged(world):
    world.scored()
    stage(world)

    assert stage(world, GOLD.read_bytes()) is None
    assert staged_correction(world.task) is None


def test_a_new_profile_is_staged_like_gold(world):
    world.scored()
    (world.task_file.parent / "wide.toml").write_text("extends = 'meddocan'\ntoken_pattern = '\\S+'\n")

    correction = stage(world, GOLD.read_bytes(), toml=TASK_TOML.replace('"meddocan"', '"wide.toml"'))
    world.task.refresh_from_db()
    assert world.task.profile.name == "meddocan"

    request_switch(correction, world.organizer)
    work()
    world.task.refresh_from_db()
    assert world.task.profile.name == "wide"
    tokens = (recount_result(it.run, it.gold, ["token"]).measures["token"] for it in Result.objects.all())
    assert len({figures["tp"] for figures in tokens}) == 2


def test_a_run_that_fits_no_new_document_counts_as_empty_and_says_why(world):
    run = world.scored()
    stage(world, zipped({f"x-{name}": content for name, content in unzipped(GOLD.read_bytes()).items()}))
    work()

    result = run.results.latest("pk")
    assert (result.measures["entity"]["fn"], result.errors[0]["code"]) == (16, "no-documents")


def test_published_gold_is_frozen(world):
    world.scored()
    publish_phase(world.phase, world.organizer)

    with pytest.raises(Refused, match="frozen"):
        stage(world)
    assert stage(world, GOLD.read_bytes()) is None
