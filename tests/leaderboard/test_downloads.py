"""Every download equals its page, opens in a spreadsheet, and leaves the released addresses as they were."""

import csv
import io
from datetime import datetime
from urllib.parse import urljoin

import openpyxl
import pytest
from lxml import html

from leaderboard.domain.formats import workbook
from leaderboard.domain.formats.table import Column, Line, Table
from tests.boards import add_runs, board_url, body, fill_board, when_made
from tests.world import client_of, work

NAMES = ["Hospital Clínic", "=1+1", "007", "<r><t>x</t></r>", "https://example.org", "北京"]


def download(url, kind, number=0, user=None):
    """What the page's link of that kind gives."""
    client = client_of(user)
    link = html.fromstring(body(when_made(client, url))).xpath(f"//a[text() = '{kind}']/@href")[number]
    response = when_made(client, urljoin(url, link))
    assert response.status_code == 200
    return response


def sheet_rows(response, sheet=0):
    return list(openpyxl.load_workbook(io.BytesIO(response.getvalue())).worksheets[sheet].iter_rows())


def cells_on_screen(url):
    page = html.fromstring(body(client_of(None).get(url)))
    return [
        [cell.xpath("string((.//span[@aria-hidden] | ./a[not(span)])[1])") for cell in line.xpath("td[a]")]
        for line in page.xpath("//tbody/tr")
    ]


def test_a_workbook_has_numbers_as_numbers_and_names_as_text(world):
    fill_board(world.ner, world.phase, NAMES)
    head, *rows = sheet_rows(download(board_url(world), "XLSX"))
    expected = download(board_url(world), "JSON").json()["rows"]
    columns = {cell.value: [row[place] for row in rows] for place, cell in enumerate(head)}
    assert {cell.data_type for cell in columns["team"]} == {"s"}
    assert not any(cell.hyperlink for cell in columns["team"])
    assert [cell.value for cell in columns["team"]] == [row["team"] for row in expected]
    for key in ("rank", "tp", "f1"):
        assert [cell.value for cell in columns[key]] == pytest.approx([row[key] for row in expected])
    assert columns["f1_interval_low"][0].value == pytest.approx(expected[0]["f1_interval"][0])


def test_a_workbook_has_times_in_the_tasks_zone(world):
    add_runs(world.ner, world.phase, [(world.team, "a", [[1, 1, 1]])])
    assert sheet_rows(download(f"/tasks/notes/teams/{world.team.pk}/", "XLSX"))[1][
        -1
    ].value == datetime.fromisoformat("2024-05-01T02:00")


def test_a_table_too_long_for_a_sheet_goes_on_in_the_next(monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 60)
    table = Table("x" * 40, "Numbers", [Column("n")], (Line({"n": number}) for number in range(130)))
    *sheets, about = openpyxl.load_workbook(io.BytesIO(workbook.as_workbook([table]))).worksheets
    assert [row[0] for sheet in sheets for row in list(sheet.values)[1:]] == list(range(130))
    assert (len(sheets), list(about.values)) == (3, [(sheet.title, "Numbers") for sheet in sheets])


def test_links_give_a_byte_order_mark_and_released_addresses_none(world):
    run = world.scored()
    released = {
        board_url(world): "ranking.csv",
        f"/tasks/notes/teams/{world.team.pk}/": "results.csv",
        f"/tasks/notes/runs/{run.pk}/errors/": "?format=csv",
    }
    for page, file in released.items():
        linked = download(page, "CSV", user=world.organizer).getvalue()
        assert linked == b"\xef\xbb\xbf" + client_of(world.organizer).get(page + file).getvalue()


def test_the_marks_download_is_the_whole_matrix_with_its_legend(world):
    fill_board(world.ner, world.phase, 25)
    url = board_url(world, "significance/")
    answer = download(url, "JSON").json()
    marks = [[value for value in list(row.values())[3:] if value] for row in answer["rows"]]
    assert [len(row) for row in marks] == list(range(1, 25))
    assert marks[:19] == cells_on_screen(url) and "·" in marks[-1]
    assert [row[:20] for row in marks[19:]] == cells_on_screen(url + "?down=2")
    assert "A dot: all differ" in answer["notes"][0] and "300 pairs" in answer["notes"][-1]
    lines = list(csv.reader(io.StringIO(body(download(url, "CSV")))))
    assert lines[-3:] == [[note] for note in answer["notes"]]
    assert answer["notes"][0] in [row[1].value for row in sheet_rows(download(url, "XLSX"), 1)]

    square = client_of(None).get(board_url(world, "significance.json")).json()
    assert "notes" not in square and len(square["rows"]) == 19
    assert "" in square["rows"][-1].values()


@pytest.mark.parametrize("query", ["?show=p", "?show=p&holm=1"])
def test_with_p_values_on_screen_the_download_has_them(world, query):
    fill_board(world.ner, world.phase, 5)
    url = board_url(world, "significance/" + query)
    rows = download(url, "JSON").json()["rows"]
    shown = [[float(word) for cell in line for word in cell.split()[1::2]] for line in cells_on_screen(url)]
    assert [[round(p, 4) for p in list(row.values())[3:] if p is not None] for row in rows] == shown
    assert client_of(None).get(board_url(world, "significance.json" + query)).json()["rows"] == rows


def test_someone_who_follows_a_link_too_early_gets_a_page_that_asks_again(world):
    fill_board(world.ner, world.phase, 3)
    url = board_url(world, "p-values.xlsx")
    response = client_of(None).get(url, headers={"Accept": "text/html"})
    assert (response.status_code, response["Refresh"]) == (202, "3")
    work()
    assert len(sheet_rows(client_of(None).get(url))) == 4
