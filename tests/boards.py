"""Boards of any size, from invented counts and without uploads."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np

from competitions.domain.gold import gold_for
from competitions.models import Team
from core.files import store
from core.models import Job
from leaderboard.domain.answers import significance_json
from leaderboard.domain.boards import Board
from leaderboard.domain.pictures import stored
from scoring.counts import figures, micro_figures
from scoring.tally import as_tally
from submissions.domain.tallies import tallies_of
from submissions.domain.worker import board_changed
from submissions.models import Result, Run, StoredTally
from tests.world import work

START = datetime(2024, 5, 1, tzinfo=UTC)


def add_runs(track, phase, entries):
    """`entries` are (team or None, the run's name, counts by document or {measure: counts})."""
    gold = gold_for(track, phase)
    profile, file, earlier = gold.profile, store(b"invented"), Run.objects.count()
    runs, results = [], []
    for number, (team, name, counts) in enumerate(entries, earlier):
        given = counts if isinstance(counts, dict) else {"entity": counts}
        given = {measure: as_tally(rows) for measure, rows in given.items()}
        counts = {measure: given.get(measure, given["entity"]) for measure in profile.all_measures}
        kind, at = Run.Kind.TEAM if team else Run.Kind.BASELINE, START + timedelta(hours=number)
        fields = {"track": track, "phase": phase, "file": file, "state": Run.State.SCORED, "finished_at": at}
        runs.append(Run(kind=kind, team=team, name=name, received_at=at, slot=team and number + 1, **fields))
        totals = micro_figures(*counts["entity"].counts.sum(axis=0).tolist())
        categories = dict.fromkeys(profile.categories, totals)
        result = Result(run=runs[-1], gold=gold, signature=gold.signature, leak=totals["fn"] / 1000)
        result.measures = {measure: figures(rows, [track.rank_on]) for measure, rows in counts.items()}
        result.breakdown = {"categories": categories, "types": {}, "patients": None, "leak_estimated": True}
        result.unsaved_tallies = counts
        results.append(result)
    Run.objects.bulk_create(runs)
    Result.objects.bulk_create(results, batch_size=100)
    StoredTally.objects.bulk_create(_tally_rows(results), batch_size=200)
    board_changed(runs[-1])
    return runs


def _tally_rows(results):
    for result in results:
        # Most measures share one tally, and packing it once keeps a long board quick.
        packed = {
            id(tally): tally.to_bytes()
            for tally in {id(it): it for it in result.unsaved_tallies.values()}.values()
        }
        for measure, tally in result.unsaved_tallies.items():
            yield StoredTally(result=result, measure=measure, arrays=packed[id(tally)])


def counts_of(run, measure="entity"):
    """TP, FP and FN by document, from a run's only result."""
    return tallies_of(run.results.get())[measure].counts


def fill_board(track, phase, names, runs_each=1, documents=20, seed=0):
    """New teams, by their names or their number, with runs of varied quality."""
    if isinstance(names, int):
        first = Team.objects.count()
        names = [f"Team {number}" for number in range(first, first + names)]
    teams = Team.objects.bulk_create(Team(task=track.task, name=name, status="approved") for name in names)
    random = np.random.default_rng(seed)
    gold = random.integers(5, 40, documents)

    def counts(skill):
        found = random.binomial(gold, skill - random.uniform(0, 0.03))
        return np.stack(
            [found, random.binomial(gold, (1 - skill) * random.uniform(0.3, 1)), gold - found], axis=1
        )

    skills = zip(teams, 1 - random.beta(1.5, 9, len(teams)) * 0.9, strict=True)
    return add_runs(
        track,
        phase,
        [(team, f"run-{run}", counts(skill)) for team, skill in skills for run in range(runs_each)],
    )


def board_url(world, rest="", track="ner"):
    return f"/tasks/{world.task.slug}/leaderboard/{track}/{world.phase.slug}/{rest}"


def body(response):
    assert response.status_code == 200
    return b"".join(response).decode()


def when_made(client, url, **options):
    """The answer once the workers have made all that it asks for: statistics first, and then its file."""
    for _ in range(3):
        response = client.get(url, **options)
        if not Job.objects.filter(due_at__isnull=False).exists():
            break
        work()
    return response


def significance_answer(track, phase):
    content = significance_json(Board(track, phase))
    return content and json.loads(b"".join(content))


def draw_quickly(monkeypatch):
    """In place of a slow drawing, a file holds its title and its teams. Gives the list of those drawn."""
    drawn = []

    def every_svg(picture):
        drawn.append(picture.name)
        yield (
            f"{picture.name}.svg",
            repr([picture.title, *(line.value("team") for line in picture.table.lines)]),
        )

    monkeypatch.setattr(stored, "every_svg", every_svg)
    return drawn
