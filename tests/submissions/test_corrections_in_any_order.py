"""Seeded sequences of uploads, profiles, runs, switches and undos, over a phase with two tracks."""

import random
from contextlib import suppress

import pytest

from competitions.domain.gold import GoldFiles, gold_for, gold_in_force
from competitions.models import Phase, Task
from core.errors import Denied
from core.files import store
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from scoring.profile import parse_profile
from submissions.domain.corrections import replacement, switch
from submissions.domain.corrections.staging import intended_plan, staged_correction
from submissions.models import Result, Run
from tests.organizing import gold_like_the_clean_run, gold_with
from tests.world import GOLD

SOURCES = [f"extends = 'meddocan'\ntoken_pattern = '{pattern}'" for pattern in ("[a-z]+", "\\w+", "\\S+")]


def step(world, chance, golds):
    task, phase = Task.objects.get(), Phase.objects.get()
    tracks = list(task.tracks.all())
    track, staged = chance.choice([None, *tracks]), staged_correction(task)
    match chance.choice(["gold", "gold", "remove", "profile", "run", "switch", "switch", "discard", "undo"]):
        case "gold":
            files = chance.choice(golds)
            replacement.replace_gold(phase, files, None, "Gold", track=track)
            assert track is None or intended_plan(task).gold_for(track, phase).gold_id == files.gold
        case "remove":
            replacement.remove_gold(phase, None, "Removed", track)
        case "profile":
            source = chance.choice([*SOURCES, None] if track else SOURCES)
            replacement.replace_profile(task, source and parse_profile(source), None, "Profile", track=track)
        case "run" if track:
            world.send(track=track)
            work_off(Queue.SCORING)
        case "switch" if staged:
            plan = intended_plan(task)
            previewed = [plan.gold_for(track, phase) for track in tracks]
            switch.rescore_some(staged, 100)
            assert switch.request_switch(staged, None)
            assert [gold_for(track, Phase.objects.get()) for track in tracks] == previewed
        case "discard" if staged:
            switch.discard_correction(staged, None, "Discarded")
        case "undo" if last := task.corrections.filter(state="switched").last():
            switch.undo_correction(last, None, "Undone")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_every_run_keeps_a_result_and_every_gold_its_tracks_profile(world, seed):
    chance = random.Random(seed)
    contents = (GOLD.read_bytes(), gold_like_the_clean_run(), gold_with(nota_3=""))
    golds = [GoldFiles(store(content).pk) for content in contents]
    for _ in range(40):
        with suppress(Denied):
            step(world, chance, golds)
        scored = Run.objects.filter(state="scored")
        assert (
            Result.objects.filter(gold=gold_in_force("run__")).count()
            == scored.count()
            == Run.objects.count()
        )
        for track in Task.objects.get().tracks.all():
            gold = gold_for(track, Phase.objects.get())
            assert gold is None or gold.profile.rules_hash == track.profile.rules_hash
