"""Every point of the precision-recall plot can be told, however the points crowd."""

import re

import numpy as np
import pytest
from lxml import etree

from leaderboard.domain.boards import Board
from leaderboard.domain.formats.table import Column, Kind, Line, Table
from leaderboard.domain.pictures import gallery, labels, panels
from leaderboard.domain.pictures.canvas import ACCENT, IN_THE_DARK, as_svg, darkened
from leaderboard.domain.pictures.gallery import pictures_of
from leaderboard.domain.tables.ranking import RankingTable
from tests.boards import add_runs, fill_board

pytestmark = pytest.mark.slow


def pictures(world):
    board = Board(world.ner, world.phase)
    return {it.name: it for it in pictures_of(RankingTable(board, board.official_view, board.official.rows))}


def keys_in(label):
    for part in label.split(", "):
        first, _, last = part.partition("–")
        yield from map(str, range(int(first), int(last) + 1)) if last else [first]


@pytest.mark.parametrize("is_narrow", [False, True])
@pytest.mark.parametrize(("teams", "twins"), [(1, 0), (10, 0), (46, 4), (0, 30)])
def test_each_point_has_its_number_clear_of_the_rest_and_its_name_in_the_key(
    world, monkeypatch, teams, twins, is_narrow
):
    if teams:
        fill_board(world.ner, world.phase, teams, documents=200)
    alike = [(world.task.teams.create(name=f"Twin {number}"), "a", [[90, 3, 5]]) for number in range(twins)]
    add_runs(world.ner, world.phase, [*alike, (None, "Rules", [[3, 1, 7]]), (None, "Vote", [[97, 1, 3]])])
    written, write = {}, panels.Panel.write

    def note(panel, text, spot, placement):
        written.setdefault(panel, []).append((text, spot, placement))
        write(panel, text, spot, placement)

    monkeypatch.setattr(panels.Panel, "write", note)
    picture = pictures(world)["precision-recall"]
    texts = [text.text for text in etree.fromstring(as_svg(picture, is_narrow=is_narrow)).iter("{*}text")]
    keys = [*map(str, range(1, teams + twins + 1)), "A", "B"]
    lines = dict(zip(keys, picture.table.data_lines(), strict=True))
    assert texts[-2 * len(keys) :] == [
        text for key, line in lines.items() for text in (key, line.value("team"))
    ]
    assert sorted(key for own in written.values() for text, *_ in own for key in keys_in(text)) == sorted(
        keys
    )
    assert ("The framed corner, enlarged" in texts) == (len(keys) > 3)
    for panel, own in written.items():
        boxes, spots = np.array([it[2].box for it in own]), np.array([it[1] for it in own])
        assert labels.overlaps(boxes, boxes).sum() == len(own)
        assert not labels.overlaps(boxes, labels.boxes_around(spots, 1.8)).any()
        for number, (text, spot, placement) in enumerate(own):
            for key in keys_in(text):
                true_spot = panel.in_points(
                    np.array([lines[key].value("recall"), lines[key].value("precision")])
                )
                assert np.linalg.norm(true_spot - spot) < 3
            if placement.line_end is not None:
                assert not labels.crosses(
                    spot[None], placement.line_end[None], np.delete(boxes, number, 0)
                ).any()


def test_a_phone_gets_text_that_it_can_read_in_either_theme(world):
    fill_board(world.ner, world.phase, ["Universitat Politècnica de València, grupo " + end for end in "AB"])
    for picture in pictures(world).values():
        svg = as_svg(picture, is_narrow=True)
        root = etree.fromstring(svg)
        scale = 328 / float(root.get("viewBox").split()[2])
        assert min(float(size) for size in re.findall(rb'font-size="([\d.]+)px"', svg)) * scale > 9.5
        assert IN_THE_DARK[ACCENT].encode() in darkened(svg) and ACCENT.encode() not in darkened(svg)
        if picture.name != "progress":
            assert sorted(text[-1] for text in root.itertext() if text.startswith("Univ")) == ["A", "B"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("is_narrow", [False, True])
def test_one_team_and_many_long_categories_leave_room_for_the_cells(world, monkeypatch, is_narrow):
    names = [f"LOCATION_ORGANIZATION_{number}" for number in range(19)]
    columns = [Column("team", kind=Kind.NAME), *map(Column, names)]
    table = Table("categories", "", columns, [Line({"team": "Ours"} | dict.fromkeys(names, 0.5))])
    monkeypatch.setattr(gallery, "categories_table", lambda *arguments: table)
    fill_board(world.ner, world.phase, 1)
    assert b">Ours<" in as_svg(pictures(world)["categories"], is_narrow=is_narrow)
