"""What the kit, the boards and their downloads say must not mislead."""

import csv
import io
import re
import subprocess

import numpy as np
import pytest
from lxml import etree

from competitions.models import SystemDescription, Team
from core.files import store
from leaderboard.domain import caching
from leaderboard.domain.boards import Board
from leaderboard.domain.formats.latex import as_latex
from leaderboard.domain.formats.table import Column, Kind, Line, Table
from leaderboard.domain.paper import report
from leaderboard.domain.paper.bundles import standings_digest, write_bundle
from leaderboard.domain.pictures import panels
from leaderboard.domain.pictures.canvas import as_svg
from leaderboard.models import Bundle, ReferenceRow, ReferenceSystem
from scoring.statistics import detectable_difference
from submissions.domain.interventions import disqualify_run, reinstate_run
from submissions.domain.publication import publish_phase
from submissions.models import Run
from tests.boards import add_runs, board_url, body, counts_of, fill_board, when_made
from tests.leaderboard.test_holm import follow
from tests.leaderboard.test_pictures import keys_in, pictures
from tests.pages import words
from tests.typesetting import program, typeset
from tests.world import client_of


@pytest.fixture
def write(world, tmp_path, monkeypatch):
    """Write a kit or an archive without its pictures, and give a reader of its files."""
    monkeypatch.setattr(report, "pictures_of", lambda standings: [])

    def write(kind="kit"):
        write_bundle(world.phase, Bundle.Kind(kind), tmp_path / kind)
        return lambda name: (tmp_path / kind / name).read_text(encoding="utf-8")

    return write


def page(world, rest=""):
    return words(when_made(client_of(None), board_url(world, rest)))


@pytest.mark.parametrize(("better", "verdict"), [(12, "Ours is ahead by"), (1, "does not show which")])
def test_the_leaders_gap_stands_beside_what_the_test_detects_between_them(world, write, better, verdict):
    others = fill_board(world.ner, world.phase, 4, documents=30)
    leader = np.array([[200, 0, 0]] * 30)
    second = leader + np.array([[-1, 0, 1]] * better + [[0, 0, 0]] * (30 - better))
    add_runs(world.ner, world.phase, [(world.team, "a", leader), (world.rivals, "b", second)])
    least = f"{detectable_difference([leader, second]).difference:.4f}"
    median = f"{detectable_difference([leader, second, *map(counts_of, others)]).difference:.4f}"
    methods = write()("methods.md")
    caching.clear()
    for text in (methods, page(world, "significance/")):
        assert f"The leaders, Ours and Rivals, are {better / (12000 - better):.4f} apart in F1." in text
        assert f"four times in five is {least}." in text and verdict in text and median not in text
    assert f"is {least}." in (corrected := page(world, "significance/?holm=1")) and ", Holm)" in corrected


@pytest.mark.slow
@pytest.mark.parametrize("is_narrow", [False, True])
def test_each_record_has_its_number_and_its_name_in_the_key(world, monkeypatch, is_narrow):
    scores = [10, *range(960, 975)]
    teams = Team.objects.bulk_create(Team(task=world.task, name=f"Team {score}") for score in scores)
    add_runs(
        world.ner,
        world.phase,
        [(it, "a", [[tp, 0, 1000 - tp]]) for it, tp in zip(teams, scores, strict=True)],
    )
    written, write = [], panels.Panel.write
    monkeypatch.setattr(panels.Panel, "write", lambda *given: (written.append(given[1:3]), write(*given)))
    svg = etree.fromstring(as_svg(pictures(world)["progress"], is_narrow=is_narrow))
    key = [text.text for text in svg.iter("{*}text")][-2 * len(scores) :]
    assert key[::2] == [str(number) for number in range(1, 17)]
    assert key[1::2] == [f"Team {tp} / a, {2 * tp / (1000 + tp):.4f}" for tp in scores]
    from_the_left = sorted(written, key=lambda label: label[1][0])
    assert [number for text, _ in from_the_left for number in keys_in(text)] == key[::2]


def test_the_last_record_of_a_sealed_board_is_its_winner_however_close(world):
    add_runs(world.ner, world.phase, [(world.rivals, "a", [[9000, 1000, 1000]])])
    add_runs(world.ner, world.phase, [(world.team, "b", [[9001, 999, 999]])])
    world.set_phase(submit="systems", trial=store(b"Open texts"))
    board = Board(world.ner, world.phase)
    records = board.records(board.official_view)
    assert [(row.team, row.value) for row in records] == [("Rivals", 0.9), ("Ours", 0.9)]
    assert board.official.rows[0].team == "Ours"


def add_system(world, kind, name, recipe, **fields):
    (run,) = add_runs(world.ner, world.phase, [(None, name, [[9, 1, 1]] * 20)])
    Run.objects.filter(pk=run.pk).update(kind=kind)
    fields |= {"phase": world.phase, "track": world.ner, "kind": kind, "name": name, "recipe": recipe}
    ReferenceSystem.objects.create(**fields).runs.add(run)


def test_an_ensemble_stands_only_while_its_runs_do_and_says_when_others_count(world, write):
    runs = fill_board(world.ner, world.phase, 3)
    recipe = {"method": "vote", "threshold": None, "runs": [str(run.pk) for run in runs]}
    add_system(world, "ensemble", "vote ensemble", recipe)
    assert "vote ensemble" in page(world) and "out of date" not in page(world)

    disqualify_run(runs[0], None, "It cheated")
    kit, api = write(), client_of(None).get("/api/v1/tasks/notes/leaderboard?track=ner&phase=test")
    for text in (page(world), body(api), kit("tables/ner/ranking.csv"), kit("methods.md")):
        assert "vote ensemble" not in text
    assert "so it is off the board" in words(client_of(world.organizer).get("/tasks/notes/paper/test/"))

    reinstate_run(runs[0], None, "It did not")
    assert "vote ensemble" in page(world) and "out of date" not in page(world)
    digest = standings_digest(world.phase)
    fill_board(world.ner, world.phase, 1)
    kit = write()
    for text in (page(world), kit("tables/ner/ranking.md"), kit("tables/ner/f1.md"), kit("methods.md")):
        assert "“vote ensemble” is out of date. Other runs count now." in text
    assert standings_digest(world.phase) != digest


def test_the_kit_says_where_each_unranked_row_comes_from(world, write):
    runs = [str(run.pk) for run in fill_board(world.ner, world.phase, 3)]
    add_system(world, "ensemble", "vote ensemble", {"method": "vote", "threshold": None, "runs": runs})
    recipe = {"system": "crf", "training": [{"title": "Training set", "sha256": "0"}]}
    add_system(world, "baseline", "crf baseline", recipe, documents_used=500)
    row = {"name": "Earlier", "source": "An invented paper.", "url": "https://example.org/p"}
    ReferenceRow.objects.create(track=world.ner, phase=world.phase, measures={"entity": {"f1": 0.9}}, **row)
    kit = write()
    assert "runs of 3 teams, and keeps what at least 2 of them have" in kit("methods.md")
    assert "linear-chain CRF over words, trained on 500 documents of “Training set”" in kit("methods.md")
    for name in ("methods", *(f"tables/ner/{it}" for it in ("ranking", "f1", "all-runs", "best-runs"))):
        assert "“Earlier” is quoted from An invented paper, https://example.org/p." in kit(f"{name}.md")
        assert "is quoted from An invented paper" in kit(f"{name}.tex")


def test_the_matrices_of_the_kit_and_the_archive_have_their_dots_and_their_legend(world, write):
    entries = [(world.team, "a", [[30, 0, 0]] * 20), (world.rivals, "b", [[3, 9, 27]] * 20)]
    add_runs(world.ner, world.phase, entries)
    publish_phase(world.phase, None)
    for kind, folder in (("kit", "tables"), ("archive", "tracks")):
        read = write(kind)
        for end in ("", "-holm"):
            _, row, _, (caption,), (legend,), *_ = csv.reader(
                io.StringIO(read(f"{folder}/ner/significance{end}.csv"))
            )
            assert row[-1] == "·" and "A dot: all differ" in legend
            assert "measure entity" in caption and ("Holm" in caption) == bool(end)


def test_downloads_say_in_name_and_content_what_they_were_made_under(world):
    fill_board(world.ner, world.phase, 3, runs_each=2)
    public, names = client_of(None), {}
    for table in ("ranking", "p-values", "matrix", "head-to-head", "f1"):
        for query in ("", "measure=token", "holm=1", "runs=all", "average=macro", "show=p"):
            response = when_made(public, board_url(world, f"{table}.csv?{query}"))
            assert names.setdefault(response["Content-Disposition"], body(response)) == body(response)
            is_holm = query == "holm=1" and table not in ("ranking", "f1")
            assert ("token" in body(response)) == (query == "measure=token")
            assert bool(re.search(",holm|Holm's", body(response))) == is_holm
    assert 'attachment; filename="notes-ner-test-p-values-entity-holm.csv"' in names
    answer = public.get(board_url(world, "ranking.json?holm=1&measure=token")).json()
    assert (answer["measure"], answer["correction"]) == ("token", "none")
    assert "are not corrected" in page(world, "?holm=1") and "Uncorrected" in page(world)


def test_the_pair_the_measure_and_holm_last_through_every_view(world):
    runs = fill_board(world.ner, world.phase, ["A", "B", "C", "D"])
    add_runs(world.spans, world.phase, [(run.team, "other", counts_of(run)) for run in runs])
    third, fourth = Board(world.ner, world.phase).official.rows[2:]
    url = board_url(world, f"head-to-head/?measure=token&holm=1&a={fourth.run_id}&b={third.run_id}")
    for link in ("Ranking", "All runs", "Best runs", "Pictures", "Spans", "Significance", "Head to head"):
        url = follow(url, link)
    text = words(when_made(client_of(None), url))
    assert f"{fourth.team} / other against {third.team} / other, under the measure token" in text
    assert "corrected by Holm's method" in text
    assert "holm=1" in follow(follow(url, "Ranking"), "Back to the ranking")


def smallest_type(folder):
    """The smallest size of type in main.pdf, in points."""
    command = [program("pdftohtml"), "-xml", "-stdout", "-i", "-zoom", "1", "main.pdf"]
    pages = subprocess.check_output(command, cwd=folder, text=True, errors="replace")
    return min(map(int, re.findall(r'<fontspec id="\d+" size="([1-9]\d*)"', pages)))


@pytest.mark.slow
@pytest.mark.service
def test_the_kit_can_be_read_in_two_columns(world, write, tmp_path):
    names = [f"Universitat Politècnica de València {number}" for number in range(16)]
    fill_board(world.ner, world.phase, names)
    rules = "A rule for dates. " * 200 + "The last rule."
    SystemDescription.objects.create(team=Team.objects.get(name=names[0]), summary="x", rules=rules)
    main = write()("main.tex").replace("a4paper", "a4paper,twocolumn")
    columns = [Column("team", "Team", Kind.NAME), *(Column(str(n), f"CATEGORY{n}") for n in range(30))]
    (tmp_path / "kit/wide.tex").write_text(
        as_latex(Table("wide", "Wide", columns, [Line({"29": 0.1234})]), "w")
    )
    (tmp_path / "kit/main.tex").write_text(main.replace(r"\end{document}", r"\input{wide}\end{document}"))
    text = " ".join(typeset(tmp_path / "kit").split())
    assert all(it in text for it in ("The participating teams", "The last rule.", "0.1234"))
    assert "…" not in text and "Float too large" not in (tmp_path / "kit/main.log").read_text(
        errors="replace"
    )
    assert smallest_type(tmp_path / "kit") >= 6
