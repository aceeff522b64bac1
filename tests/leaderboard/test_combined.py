"""Rankings across tracks."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
from django.utils import timezone

from benchmarks.rig.sealed import gold
from competitions.domain.task_export import export_task
from competitions.domain.task_import import import_task
from competitions.domain.task_removal import delete_task
from competitions.domain.task_setup import InvalidSetting, save_track
from competitions.domain.teams import create_team
from competitions.models import CombinedRanking, Track
from core.files import store
from leaderboard.domain.boards import Board, View, organizer_of
from leaderboard.domain.combined import CombinedBoard
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.domain.statistics import compute_statistics
from leaderboard.domain.tables.combined import ranking_table
from leaderboard.domain.tables.head_to_head import head_to_head_table
from leaderboard.models import Bundle
from scoring.figures import FIGURES, Figure, ratio
from scoring.findings import Refused
from scoring.statistics import TrackTallies, compare_across
from submissions.domain.counting import counting_runs
from submissions.domain.intake import Upload, accept_runs
from submissions.domain.publication import publish_phase
from submissions.domain.tallies import documents_of, tallies_under
from tests.api_calls import api_of
from tests.boards import add_runs, board_url, body, when_made
from tests.organizing import Desk
from tests.pages import shown_form, words
from tests.typesetting import typeset
from tests.world import TASK_TOML, build_world, client_of, work, write_task

RANKINGS = """
[[rankings]]
slug = "overall"
title = "Both tracks"
tracks = ["ner", "spans"]

[[rankings]]
slug = "places"
title = "By place"
tracks = ["ner", "spans"]
by = "mean_rank"
"""
API = "/api/v1/tasks/notes"


@pytest.fixture
def site(db, tmp_path):
    return build_world(tmp_path / "task", toml=TASK_TOML + RANKINGS)


def enter(site, team, **found_by_track):
    """Runs that find so many of six spans, with as many false positives as misses: F1 is found / 6."""
    documents = documents_of(site.phase.gold).count
    for slug, found in found_by_track.items():
        counts = [[found, 6 - found, 6 - found]] + [[0, 0, 0]] * (documents - 1)
        track = site.task.tracks.get(slug=slug)
        add_runs(track, site.phase, [(team, f"{slug}-{found}" if team else "Rules", counts)])


@pytest.fixture
def filled(site):
    third, fourth = (create_team(site.task, name, None) for name in ("Third", "Fourth"))
    enter(site, site.team, ner=1, spans=5)
    enter(site, site.team, ner=0)
    enter(site, site.rivals, ner=2, spans=4)
    enter(site, third, ner=5)
    enter(site, fourth, ner=5, spans=5)
    enter(site, None, ner=1, spans=1)
    work()
    return site


def rows_of(slug, user=None):
    return api_of(user).get(f"{API}/leaderboard?track={slug}&phase=test").json()["rows"]


def test_the_mean_ties_exactly_and_a_missing_track_counts_as_zero(filled):
    rows = rows_of("overall")

    assert [(row["rank"], row["team"], row["mean"]) for row in rows] == [
        (1, "Fourth", 5 / 6),
        (2, "Ours", 0.5),
        (2, "Rivals", 0.5),
        (4, "Third", 5 / 12),
    ]
    assert rows[3]["tracks"] == {"ner": {"rank": 1, "run": "ner-5", "figure": 5 / 6}, "spans": None}
    assert "tracks" not in rows_of("ner")[0]
    page = words(when_made(client_of(None), board_url(filled, track="overall")))
    assert "Fourth leads with mean 0.8333, 0.3333 ahead of Ours" in page and "Third 0.4167 0.8333 –" in page
    assert "not ranked – Rules Baseline 0.1667 0.1667 0.1667" in page


def test_under_mean_rank_a_missing_track_is_the_rank_after_the_last(filled):
    assert [(row["rank"], row["team"], row["mean_rank"]) for row in rows_of("places")] == [
        (1, "Fourth", 1),
        (2, "Ours", 2.5),
        (2, "Third", 2.5),
        (4, "Rivals", 3),
    ]
    client = client_of(None)
    assert "Fourth leads with mean rank 1.00, 1.50 ahead" in words(
        client.get(board_url(filled, track="places"))
    )
    assert "no significance test" in words(client.get(board_url(filled, "significance/", "places")))
    assert client.get(f"{API}/significance?track=places&phase=test").status_code == 409


def test_the_tests_are_those_of_the_tracks_tallies_together(filled):
    answer = when_made(client_of(None), f"{API}/significance?track=overall&phase=test").json()

    names, tracks = [run["name"] for run in answer["runs"]], []
    for track in (filled.ner, filled.spans):
        runs = track.runs.exclude(team=None).exclude(name="ner-0")
        ids = dict(runs.values_list("team__name", "results"))
        tallies = tallies_under(track.rank_by, list(ids.values()), documents_of(filled.phase.gold))
        tracks.append(TrackTallies(list(map(dict(zip(ids, tallies, strict=True)).get, names))))
    assert answer == {"measure": "mean", **compare_across(tracks, shuffles=199).as_json(names)}


def test_holm_draws_more_shuffles_of_the_mean_where_it_needs_them(db, tmp_path):
    site = build_world(tmp_path, toml=TASK_TOML.replace("199", "19") + RANKINGS, gold=gold(["Eva"] * 20))
    teams = [site.team, site.rivals, create_team(site.task, "Third", None)]
    for track in (site.ner, site.spans):
        add_runs(track, site.phase, [(team, "run", [[n, 0, 2 - n]] * 20) for n, team in enumerate(teams)])

    answer = when_made(client_of(None), board_url(site, "p-values.json?holm=1", "overall")).json()

    assert "Pairs with the smallest p-values got" in answer["caption"]
    assert [row["p_mean"] < 0.1 for row in answer["rows"]] == [True] * 3


@pytest.mark.parametrize("slug", ["overall", "places"])
def test_every_page_and_file_of_a_board_answers(filled, slug, monkeypatch):
    monkeypatch.setattr("leaderboard.domain.exports.MAX_CELLS_AT_ONCE", 0)
    client, tested = client_of(filled.organizer), ["p-values.csv?holm=1", "matrix.json", "f1.svg", "f1.csv"]
    pages = ["", "?runs=all&average=macro&measure=token", "significance/?holm=1&show=p", "head-to-head/"]
    pages += ["pictures/", "ranking.xlsx", "head-to-head.json", "tracks.svg", "tracks.json"]

    for rest in pages + tested * (slug == "overall"):
        assert when_made(client, board_url(filled, rest, slug)).status_code == 200, rest
    assert client.get(board_url(filled, "errors/", slug)).status_code == 404
    last = list(csv.DictReader(io.StringIO(body(when_made(client, board_url(filled, "ranking.csv", slug))))))[
        -1
    ]
    assert {"ner.f1", "ner.rank", "ner.run", "spans.f1"} <= last.keys()


def test_a_ranking_is_as_visible_as_its_tracks(filled):
    filled.set_phase(results="own")
    for user, status in ((filled.member, 404), (None, 404), (filled.organizer, 200)):
        assert api_of(user).get(f"{API}/leaderboard?track=overall&phase=test").status_code == status
        assert client_of(user).get(board_url(filled, "ranking.json", "overall")).status_code == status
    assert "not public yet" in words(client_of(filled.member).get(board_url(filled, track="overall")))

    filled.set_phase(results="live", submit="systems", trial=store(b"Open texts"))
    urls = [board_url(filled, rest, "overall") for rest in ("ranking.json", "p-values.csv", "head-to-head/")]
    urls += [f"{API}/{name}?track=overall&phase=test" for name in ("leaderboard", "significance")]
    for url in urls:
        shown = body(when_made(client_of(None), url))
        assert re.search(r"\d\.\d", shown) and not re.search(r"\b0\.\d{4}", shown), url
    assert rows_of("overall", filled.organizer)[0]["mean"] == 5 / 6
    assert rows_of("overall", filled.member)[0]["mean"] == 0.833


def test_head_to_head_by_mean_rank_gives_no_figure_for_a_missing_run(filled):
    rows = CombinedBoard(filled.task.rankings.get(slug="places"), filled.phase).official.rows
    runs = {row.team: row.run_id for row in rows}
    url = board_url(filled, f"head-to-head.json?a={runs['Fourth']}&b={runs['Third']}", "places")
    table = json.loads(body(when_made(client_of(None), url)))

    assert [row["figure"] for row in table["rows"]] == ["mean_rank", "ner.f1"]
    assert "counts as 0" not in table["caption"]


def test_a_ranking_without_runs_says_so(site):
    for rest in ("", "significance/", "head-to-head/", "pictures/"):
        assert "No team has a scored run" in words(client_of(None).get(board_url(site, rest, "overall")))
    assert client_of(None).get(f"{API}/significance?track=overall&phase=test").json()["runs"] == []
    assert client_of(None).get(API).json()["rankings"][1] == {
        "slug": "places",
        "title": "By place",
        "by": "mean_rank",
        "tracks": ["ner", "spans"],
    }


@pytest.mark.slow
def test_the_kit_and_the_archive_have_the_rankings(filled, tmp_path):
    publish_phase(filled.phase, None)
    filled.phase.refresh_from_db()
    kit, archive = tmp_path / "kit", tmp_path / "archive"
    write_bundle(filled.phase, Bundle.Kind.KIT, kit)
    write_bundle(filled.phase, Bundle.Kind.ARCHIVE, archive)

    assert "Fourth & " in (kit / "tables/overall/ranking.tex").read_text()
    assert "tables/overall/significance" in (kit / "main.tex").read_text()
    assert (kit / "figures/places/tracks.pdf").exists()
    assert "In the ranking “Both tracks”, 4 teams" in (kit / "methods.md").read_text()

    def recomputed():
        return subprocess.run([sys.executable, "recompute.py"], cwd=archive, capture_output=True, text=True)

    assert "overall, by mean: as published\nplaces, by mean_rank: as published" in recomputed().stdout
    changed = json.loads((file := archive / "tracks/overall/combined.json").read_text())
    changed["ranking"][2]["rank"] = 3
    file.write_text(json.dumps(changed))
    assert "overall, by mean: NOT as published" in recomputed().stdout


def test_task_toml_keeps_rankings_and_changes_them_with_their_tracks(site, tmp_path):
    def rankings():
        return [
            (it.slug, it.by, [track.slug for track in it.tracks.all()])
            for it in CombinedRanking.objects.all()
        ]

    before = rankings()
    export_task(site.task, tmp_path / "out")
    delete_task(site.task)
    assert not CombinedRanking.tracks.through.objects.exists()
    import_task(tmp_path / "out/task.toml")
    assert rankings() == before

    toml = (TASK_TOML + RANKINGS[: RANKINGS.rindex("[[rankings]]")]).replace('"spans"', '"offsets"')
    import_task(write_task(tmp_path / "task", toml=toml))
    assert rankings() == [("overall", "mean", ["ner", "offsets"])] and Track.objects.count() == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"ner", "spans"',
            '"ner", "span"',
            r"rankings\[1\].tracks: Name each track once. The tracks are ner",
        ),
        ('"ner", "spans"', '"ner", "ner"', "Name each track once"),
        ('"ner", "spans"', '"ner"', "at least two tracks"),
        ('"overall"', '"NER"', r"rankings\[1\].slug: The name NER is taken"),
        ('"overall"', '"places"', "used twice"),
        ('"mean_rank"', '"median"', "Write one of these"),
    ],
)
def test_a_wrong_ranking_is_refused_with_its_place(db, tmp_path, old, new, message):
    with pytest.raises(Refused) as refused:
        import_task(write_task(tmp_path, toml=TASK_TOML + RANKINGS.replace(old, new, 1)))
    assert re.search(message, refused.value.errors[0].message) and not Track.objects.exists()


def test_organizers_set_a_ranking_up_in_the_browser(world):
    desk, both = Desk(world.task, world.organizer), [world.ner.pk, world.spans.pk]
    form = {"title": "Both", "slug": "both", "by": "mean", "position": 0, "tracks": both}

    assert "at least two tracks" in words(desk.post("add_ranking", **form | {"tracks": both[:1]}))
    desk.do("add_ranking", **form)
    assert "is taken" in words(desk.post("add_ranking", **form | {"title": "Again"}))
    assert "Both Entities, Spans" in words(desk.get("setup"))
    assert "counts in the ranking Both" in words(desk.post("remove_track", "spans"))
    track = shown_form(desk.get("track", "spans"), "rank_by")
    assert "is taken" in words(desk.post("track", "spans", **track | {"slug": "both"}))

    world.scored()
    assert "Ours leads with mean" in words(client_of(None).get(board_url(world, track="both")))
    desk.edit("ranking", "both", by="mean_rank")
    assert "Ours leads with mean rank" in words(client_of(None).get(board_url(world, track="both")))

    publish_phase(world.phase, None)
    assert "published" in words(desk.post("ranking", "both", **form))
    assert "published" in words(desk.post("remove_ranking", "both"))
    desk.edit("ranking", "both", title="Renamed")
    assert [(it.title, it.by) for it in world.task.rankings.all()] == [("Renamed", "mean_rank")]


@pytest.fixture
def meddocan(db, shared_data, tmp_path):
    """The real task with an overall ranking, and five teams' runs. The team "tiny" sits out a track."""
    source, folder = shared_data / "meddocan", tmp_path / "meddocan"
    folder.mkdir()
    for file in source.glob("*.*"):
        shutil.copy(file, folder)
    toml = (source / "task.toml").read_text()
    slugs = [track["slug"] for track in tomllib.loads(toml)["tracks"]]
    (folder / "task.toml").write_text(toml + RANKINGS.replace('["ner", "spans"]', json.dumps(slugs)))
    task = import_task(folder / "task.toml").task
    phase = task.phases.get(slug="test")
    for name in ("ensemble-1", "perceptron-1", "margin-1", "rules-1", "tiny-1"):
        content = io.BytesIO((source / f"runs/{name}.zip").read_bytes())
        upload = Upload(content, f"{name}.zip", timezone.now(), force=True, by_organizer=True)
        tracks = list(task.tracks.all())[: 1 if name == "tiny-1" else None]
        accept_runs(create_team(task, name[:-2], None), tracks, phase, upload)
    work()
    return phase


@pytest.mark.slow
@pytest.mark.service
def test_meddocans_overall_ranking_is_the_mean_of_the_official_scores(meddocan, shared_data, tmp_path):
    write_bundle(meddocan, Bundle.Kind.KIT, tmp_path / "kit")

    official = json.loads((shared_data / "meddocan/expected.json").read_text())
    tracks, printed = meddocan.task.tracks.all(), typeset(tmp_path / "kit")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "kit/tables/overall/ranking.csv").read_text())))
    assert len(rows) == 5 and rows[-1]["team"] == "tiny"
    for row in rows:
        measures = official[f"runs/{row['team']}-1.zip"]["measures"]
        scores = [measures[track.rank_by]["f1"] for track in tracks if row[f"{track.slug}.run"]]
        assert float(row["mean"]) == pytest.approx(sum(scores) / len(tracks), abs=1e-9)
        assert float(row["mean_interval_low"]) < float(row["mean"]) < float(row["mean_interval_high"])
        assert f"{float(row['mean']):.4f}" in printed


def test_a_ranking_across_tracks_has_no_visit(site):
    assert client_of(site.organizer).get(board_url(site, "visits/north/", "overall")).status_code == 404


def test_a_new_figure_for_which_lower_is_better_ranks_so_everywhere(site, monkeypatch):
    def missed(tp, fp, fn):
        return ratio(fn, tp + fn)

    monkeypatch.setitem(
        FIGURES, "missed", Figure("missed", "M", "share missed", missed, lower_is_better=True)
    )
    site.ner.rank_on = "missed"
    with pytest.raises(InvalidSetting, match="lower is better"):
        save_track(site.ner, None)
    site.task.rankings.filter(slug="overall").delete()
    save_track(site.ner, None)
    for team, found in ((site.team, 3), (site.team, 0), (site.rivals, 6), (site.rivals, 1)):
        enter(site, team, ner=found)
    work()

    board = Board(site.ner, site.phase)
    view, rows = board.official_view, board.official.rows
    assert [(row.run, row.value, row.rank) for row in rows] == [("ner-6", 0, 1), ("ner-3", 0.5, 2)]
    assert [run.name for run in counting_runs(organizer_of(site.task), site.team.runs.all())] == ["ner-3"]
    assert [row.run for row in board.records(view)] == ["ner-3", "ner-6"]
    assert board.ranking(View("entity", macro=True)).rows[0].run == "ner-6"
    assert board.compare(view, shuffles=9).ranks == [1, 2]
    statistics = compute_statistics(board, view)
    assert statistics.rank_intervals[0].tolist() == [1, 1]
    assert any("Lower is better" in it for it in ranking_table(board, view, rows, statistics).build().notes)
    lines = head_to_head_table(board, view, rows, statistics).lines
    assert {line.cells["a"].style for line in lines if line.cells and line.value("difference")} == {"leading"}
    places = CombinedBoard(site.task.rankings.get(), site.phase).official.rows
    assert [row.team_id for row in places] == [site.rivals.pk, site.team.pk]
