"""Baselines and ensembles where tracks have their own gold, texts and profile."""

import io
from datetime import UTC, datetime

import pytest
from django.urls import reverse

from competitions.domain.gold import gold_for
from competitions.domain.task_import import import_task
from competitions.domain.teams import create_team
from competitions.jobs import prepare_task
from leaderboard.domain.standings import standing_results
from leaderboard.models import ReferenceSystem
from scoring.readers import read_gold
from tests.pages import shown_form, words
from tests.world import client_of, work, zipped

pytestmark = pytest.mark.service
PAGE = "/tasks/own/organize/references/phases/test/"
FILES = {
    "task.toml": """
format = 1
slug = "own"
title = "Invented tracks"
profile = "meddocan"
tracks = [
    {slug = "es", title = "Spanish", rank_by = "entity"},
    {slug = "en", title = "English", rank_by = "entity", profile = "drugs.toml"},
    {slug = "link", title = "Linking", rank_by = "link", profile = "drugs.toml"},
]
downloads = [{title = "Places", file = "places.zip"}, {title = "Drugs", file = "drugs.zip"}]

[[phases]]
slug = "test"
title = "Test"
opens = 2020-01-01T00:00:00
results = "live"
gold = "es.zip"
tracks.en = {gold = "en.zip"}
tracks.link = {gold = "en.zip", background = "more.zip"}
""",
    "drugs.toml": 'labels = ["DRUG"]\nmeasures = ["entity"]\n[codes]\n',
    "es.zip": {"a.txt": "Vive en Cádiz.", "a.ann": "T1\tTERRITORIO 8 13\n"},
    "en.zip": {"a.txt": "Take aspirin.", "a.ann": "T1\tDRUG 5 12\n#1\tAnnotatorNotes T1\tD1\n"},
    "more.zip": {"b.txt": "Give heparin."},
    "places.zip": {"t.txt": "De Cádiz.", "t.ann": "T1\tTERRITORIO 3 8\n"},
    "drugs.zip": {"t.txt": "No aspirin today.", "t.ann": "T1\tDRUG 3 10\n"},
}


@pytest.fixture
def phase(world, tmp_path):
    (folder := tmp_path / "own").mkdir()
    for name, content in FILES.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else zipped(content))
    task = import_task(folder / "task.toml").task
    prepare_task(task.pk)
    task.roles.create(user=world.organizer)
    return task.phases.get()


@pytest.fixture
def client(world):
    return client_of(world.organizer)


def click(client, **fields):
    form = shown_form(client.get(PAGE), "training") | {"system": "dictionary"}
    response = client.post(PAGE, form | fields, follow=True)
    work()
    return words(response)


def scores(phase):
    return {
        track.slug: [
            it.measures[track.rank_by]["f1"] for it in standing_results(track, phase).filter(run__team=None)
        ]
        for track in phase.task.tracks.all()
    }


def test_one_click_trains_each_track_on_the_data_that_has_its_labels(phase, client):
    assert "get no baseline: Linking" in click(client)
    assert scores(phase) == {"es": [1], "en": [1], "link": []}
    trained = {it.runs.get().track.slug: it.recipe["training"] for it in ReferenceSystem.objects.all()}
    assert {slug: [it["title"] for it in files] for slug, files in trained.items()} == {
        "es": ["Places"],
        "en": ["Drugs"],
    }
    assert words(client.get(PAGE)).count("1.0000") == 2
    assert "already there" in click(client)


def test_a_track_without_training_data_is_named_and_can_be_added_alone(phase, client):
    places = phase.task.downloads.get(title="Places").file_id
    assert "has their labels: English." in click(client, training=[places])
    assert scores(phase) == {"es": [1], "en": [], "link": []}
    click(client, system="rules", only="en")
    click(client)
    assert scores(phase) == {"es": [1], "en": [0, 1], "link": []}


def test_an_ensemble_and_its_silver_corpus_keep_the_commonest_codes(world, phase, client):
    track = phase.task.tracks.get(slug="link")
    for name, code in (("A", "D9"), ("B", "D1"), ("C", "d1")):
        run = f"document,label,start,end,code\na,DRUG,5,12,{code}\nb,DRUG,5,12,D2\n"
        world.scored(zipped({"run.csv": run}), create_team(phase.task, name, None), track, phase)
    phase.task.phases.update(closes=datetime(2021, 1, 1, tzinfo=UTC))
    client.post(PAGE, {"track": track.pk, "method": "vote"})
    work()
    assert scores(phase)["link"] == [1]
    silver = client.get(reverse("organizer:silver_corpus", args=["own", ReferenceSystem.objects.get().pk]))
    corpus = read_gold(io.BytesIO(silver.getvalue()), gold_for(track, phase).profile)
    assert (corpus.texts, corpus.spans.codes.tolist()) == ({"b": "Give heparin."}, [("D2",)])
