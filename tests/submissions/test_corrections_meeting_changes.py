"""A correction, its discarding and its undoing, where something else changes before or after."""

from datetime import timedelta

import pytest
from django.utils import timezone

from competitions.models import Phase, Task
from core.errors import Denied
from scoring.findings import Refused
from submissions.domain.corrections.staging import discard, staged_correction, update_task
from submissions.domain.corrections.switch import request_switch, undo_correction
from submissions.domain.publication import publish_phase, release_gold, take_back_publication
from tests.world import GOLD, TASK_TOML, sample, unzipped, work, write_task, zipped

CORRECTED = zipped(unzipped(GOLD.read_bytes()) | unzipped(sample("clean.zip")))
OWN_PROFILE = TASK_TOML.replace('"meddocan"', '"own.toml"')
WIDE_TOKENS = "token_pattern = '\\S+'"
FINAL = '[[phases]]\nslug = "final"\ntitle = "Final"\ngold = "final.zip"\nopens = 2020-01-01T00:00:00\n'
FINAL += 'exposes = ["test"]\n'


def reimport(world, toml=TASK_TOML, *, gold=None, final=None, rule=WIDE_TOKENS):
    folder = world.task_file.parent
    (folder / "own.toml").write_text(f"extends = 'meddocan'\n{rule}\n")
    (folder / "final.zip").write_bytes(final or GOLD.read_bytes())
    return update_task(write_task(folder, toml=toml, gold=gold)).correction


def switch(correction):
    work()
    assert request_switch(correction, None)
    return correction


def profiles_in_force():
    return {Task.objects.get().profile.name, *(phase.gold.profile.name for phase in Phase.objects.all())}


def test_gold_cannot_be_staged_while_a_publication_waits_for_the_queue(world):
    world.send()
    assert not publish_phase(world.phase, None)

    with pytest.raises(Refused, match="closed for publishing"):
        reimport(world, gold=CORRECTED)
    assert staged_correction(world.task) is None


def test_a_phase_added_under_a_staged_profile_does_not_keep_it_once_that_is_discarded(world):
    world.scored()

    discard(reimport(world, OWN_PROFILE + FINAL), None, "A mistake.")

    assert profiles_in_force() == {"meddocan"}


def test_a_phase_added_under_a_staged_profile_switches_and_goes_back_with_the_others(world):
    world.scored()
    correction = reimport(world, OWN_PROFILE + FINAL)
    assert reimport(world, OWN_PROFILE + FINAL) == correction

    switch(correction)
    assert profiles_in_force() == {"own"}
    undo_correction(correction, None, "A mistake.")
    assert profiles_in_force() == {"meddocan"}


def test_an_undo_does_not_drop_gold_that_came_after_the_correction(world):
    reimport(world, TASK_TOML + FINAL)
    world.scored()
    correction = switch(reimport(world, OWN_PROFILE + FINAL))
    assert reimport(world, OWN_PROFILE + FINAL, final=CORRECTED) is None

    with pytest.raises(Denied, match="changed since"):
        undo_correction(correction, None, "A mistake.")


def test_an_undo_does_not_leave_a_later_phase_under_the_undone_profile(world):
    world.scored()
    correction = switch(reimport(world, OWN_PROFILE))
    reimport(world, OWN_PROFILE + FINAL)

    with pytest.raises(Denied, match="changed since"):
        undo_correction(correction, None, "A mistake.")


def test_an_undo_of_gold_alone_is_no_matter_to_a_later_phase(world):
    world.scored()
    correction = switch(reimport(world, gold=CORRECTED))
    reimport(world, TASK_TOML + FINAL, gold=CORRECTED)

    assert undo_correction(correction, None, "A mistake.").state == "switched"


def test_an_undo_reaches_the_post_evaluation_phase_that_opened_since(world):
    world.scored()
    correction = switch(reimport(world, gold=CORRECTED))
    publish_phase(world.phase, None)
    take_back_publication(world.phase, None, "The old gold was right.")

    undo_correction(correction, None, "The old gold was right.")

    assert [phase.gold.number for phase in Phase.objects.all()] == [1, 1]


def test_an_undo_does_not_take_the_patients_from_statistics_that_go_by_them(world):
    world.scored()
    by_patient = OWN_PROFILE + 'unit = "patient"\n'
    correction = switch(reimport(world, by_patient, rule="patient_pattern = '^(nota)-'"))

    with pytest.raises(Denied, match="go by patient"):
        undo_correction(correction, None, "A mistake.")


def test_importing_corrected_gold_does_not_reopen_a_phase_that_was_published(world):
    world.scored()
    publish_phase(world.phase, None)
    release_gold(world.phase, None)
    take_back_publication(world.phase, None, "The gold has a fault.")

    reimport(world, gold=CORRECTED)

    with pytest.raises(Denied, match="closed"):
        world.send(at=timezone.now() + timedelta(seconds=2))
