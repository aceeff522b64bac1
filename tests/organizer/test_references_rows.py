import pytest
from django.urls import reverse_lazy

from competitions.models import AuditEntry, Track
from leaderboard.models import ReferenceRow
from tests.pages import shown_form, words
from tests.world import client_of, person

PAGE = "/tasks/notes/organize/references/phases/test/"
NEW = PAGE + "rows/new/"
BOARD = reverse_lazy("leaderboard", args=["notes", "ner", "test"])


@pytest.fixture
def client(world):
    return client_of(world.organizer)


def add_row(client, track, **figures):
    fields = {name.replace("__", "-"): value for name, value in figures.items()}
    return client.post(NEW, {"track": track.pk, "name": "Earlier"} | fields, follow=True)


def row_url():
    return f"{PAGE}rows/{ReferenceRow.objects.get().pk}/"


def actions():
    return list(AuditEntry.objects.order_by("pk").values_list("action", flat=True))


def test_figures_are_added_changed_and_removed(world, client):
    fields = {"track": world.ner.pk, "name": "<b>2014", "entity-f1": "0.936", "url": "example.org/paper"}
    client.post(PAGE + "rows/new/", fields | {"merged_span-precision": "1", "merged_span-recall": "0.6"})
    row = ReferenceRow.objects.get()
    assert row.url == "https://example.org/paper"
    assert row.measures == {
        "entity": {"precision": None, "recall": None, "f1": 0.936},
        "merged_span": {"precision": 1, "recall": 0.6, "f1": pytest.approx(0.75)},
    }
    assert "&lt;b&gt;2014" in client.get(PAGE).text
    url = f"{PAGE}rows/{row.pk}/"
    assert 'value="0.936"' in client.get(url).text
    client.post(url, fields | {"entity-f1": "0.94"})
    change = AuditEntry.objects.first()
    assert [side["measures"]["entity"]["f1"] for side in (change.before, change.after)] == [0.936, 0.94]
    client.post(url + "remove/")
    assert not ReferenceRow.objects.exists()
    assert actions()[-3:] == ["reference.added", "reference.changed", "reference.removed"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "at least one measure"),
        ({"entity-f1": "93.6"}, "not a percentage"),
        ({"entity-f1": "nan"}, "Enter a number"),
        ({"entity-precision": "0.5", "entity-recall": "0.5", "entity-f1": "0.9"}, "give an F1 of 0.5000"),
        ({"entity-recall": "0.9"}, "Give F1"),
        ({"entity-f1": "0.9", "url": "javascript:alert(1)"}, "valid URL"),
    ],
)
def test_wrong_figures_are_explained(world, fields, message):
    response = client_of(world.organizer).post(
        PAGE + "rows/new/", {"track": world.ner.pk, "name": "A"} | fields
    )
    assert message in response.text
    assert not ReferenceRow.objects.exists()


def test_a_computed_f1_follows_a_corrected_precision(world, client):
    add_row(client, world.ner, entity__precision="0.59", entity__recall="0.95")
    client.post(row_url(), shown_form(client.get(row_url()), "entity-f1") | {"entity-precision": "0.95"})
    assert ReferenceRow.objects.get().measures["entity"]["f1"] == pytest.approx(0.95)


def test_a_quoted_f1_stays_as_the_paper_rounded_it(world, client):
    add_row(client, world.ner, entity__precision="0.96", entity__recall="0.91", entity__f1="0.94")
    client.post(row_url(), shown_form(client.get(row_url()), "entity-f1") | {"name": "Renamed"})
    row = ReferenceRow.objects.get()
    assert (row.name, row.measures["entity"]["f1"]) == ("Renamed", 0.94)


def test_a_row_without_the_tracks_measure_is_told_where_it_shows(world, client):
    world.scored()
    page = words(add_row(client, world.ner, merged_span__f1="0.8"))
    assert "has no figures for entity" in page
    assert "Not in the ranking" in page
    assert "Earlier" not in words(client.get(BOARD))
    assert "Earlier" in words(client.get(BOARD, {"measure": "merged_span"}))


@pytest.mark.parametrize("figure", ["recall", "precision"])
def test_a_row_needs_the_figure_that_its_track_ranks_on_and_no_other(world, client, figure):
    world.scored()
    Track.objects.update(rank_on=figure)
    assert f"ranks on {figure}" in words(add_row(client, world.ner, entity__f1="0.8"))
    page = words(add_row(client, world.ner, **{f"entity__{figure}": "0.7654"}))
    assert "0.7654" in page
    assert "Not in the ranking" not in page
    assert "0.7654" in words(client.get(BOARD))


def test_a_stale_form_undoes_no_colleagues_change(world, client):
    add_row(client, world.ner, entity__f1="0.8")
    colleague = person("colleague")
    world.task.roles.create(user=colleague)
    stale = shown_form(client.get(row_url()), "entity-f1")
    theirs = client_of(colleague)
    theirs.post(row_url(), shown_form(theirs.get(row_url()), "entity-f1") | {"entity-f1": "0.85"})
    conflict = client.post(row_url(), stale | {"name": "Renamed"})
    assert "someone else changed this" in words(conflict)
    client.post(row_url(), shown_form(conflict, "entity-f1"))
    row = ReferenceRow.objects.get()
    assert (row.name, row.measures["entity"]["f1"]) == ("Renamed", 0.85)


def test_removing_a_row_asks_first(world, client):
    add_row(client, world.ner, entity__f1="0.8")
    assert f'href="{row_url()}remove/"' in client.get(row_url()).text
    assert "Remove Earlier?" in words(client.get(row_url() + "remove/"))
    client.post(row_url() + "remove/")
    assert not ReferenceRow.objects.exists()
