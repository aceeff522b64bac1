"""A system copies a sealed sentence everywhere that it can, and nobody but the organizers finds it."""

import logging
from types import SimpleNamespace

import pytest
from django.core import mail

from benchmarks.rig.sealed import MARKER, on_sealed_texts
from competitions.models import Role
from core.errors import Denied
from leaderboard.domain.paper.bundles import request_bundle
from leaderboard.models import Bundle
from scoring.profile import parse_profile
from submissions.domain.corrections.replacement import replace_profile
from submissions.domain.publication import publish_phase, release_gold
from submissions.models import Run
from tests.api_calls import api_of
from tests.permissions.crawling import as_text, crawl
from tests.permissions.routes import PARAMETERS, Ask
from tests.permissions.scene import Visitor
from tests.permissions.table import TABLE
from tests.sealed.site import counts_of
from tests.world import client_of, person, work

pytestmark = [pytest.mark.service, pytest.mark.slow]

SECRET = "secret=$(cut -d ' ' -f 4 /input/*-0.txt); echo $secret; echo $secret >&2\n"
LEAKS = {
    "scored": SECRET
    + r"""
        printf 'T2\t%s 0 2\t%s\n#1\tAnnotatorNotes T2\t%s\n' $secret $secret $secret >> $(ls /output/*-0.ann)
        printf 'T3\tNAME/%s 1 2\nT4\tTERRITORIO 4 6\t%s\n' $secret $secret >> $(ls /output/*-1.ann)
        touch /output/$secret.ann; mkdir /output/$secret; ln -s $secret /output/$secret/$secret
    """,
    "unreadable": SECRET + "echo T9 $secret > $(ls /output/*-0.ann)",
    "failed": SECRET + "touch /output/$secret; exit 1",
}


def pages_of(visitor, world, runs):
    """Every readable route with each run, phase and stage, and all that those lead to."""
    urls = {"/": None}
    for run in runs:
        for phase in world.task.phases.all():
            arguments = {"task": "notes", "track": "ner", "phase": phase.slug, "team": world.team.pk}
            arguments |= {"run": run.pk, "id": run.pk, "suffix": "json", "name": "ranking"}
            for more in ({"stage": "sealed", "kind": "kit"}, {"stage": "trial", "kind": "archive"}):
                scene = SimpleNamespace(arguments=arguments | more)
                for ask in TABLE:
                    if ask.method == "GET" and {*PARAMETERS[ask.route]} <= scene.arguments.keys():
                        url = Ask(ask.route, "").url(scene)
                        if url.startswith(("/tasks/notes/", "/api/v1/tasks", "/api/v1/runs")):
                            urls[f"{url}?track=ner&phase={phase.slug}" if "/api/" in url else url] = None
    return crawl(visitor, list(urls))


def test_no_trace_of_a_sealed_text_comes_back(sealed, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    advisor = person("advisor")
    sealed.task.roles.create(user=advisor, kind=Role.Kind.ADVISOR)
    profile = sealed.task.profile_source + "\n[codes]\n"
    organizer = client_of(sealed.organizer)

    replace_profile(sealed.task, parse_profile(profile), None, "Codes are read too.")
    runs = [sealed.scored(on_sealed_texts(script)) for script in LEAKS.values()]
    assert [run.state for run in runs] == ["scored", "refused", "refused"]
    # What the system made up still counts against it.
    assert counts_of(runs[0]) == (3, 4, 5)
    assert MARKER in organizer.get(runs[0].get_absolute_url()).text
    publish_phase(sealed.phase, None)
    with pytest.raises(Denied):
        release_gold(sealed.phase, None)
    for kind in Bundle.Kind:
        request_bundle(sealed.phase, kind)
    work()
    assert Bundle.objects.count() == 2

    for user in (sealed.member, advisor, None):
        pages = pages_of(Visitor(user), sealed, runs)
        assert len(pages) > 50
        assert not [url for url, text in pages.items() if MARKER in text.lower() or "note-0" in text]
    archive = organizer.get("/tasks/notes/paper/test/archive.zip")
    assert MARKER not in as_text(archive.getvalue()).lower()
    assert mail.outbox
    assert not [it.subject for it in mail.outbox if MARKER in f"{it.subject}{it.body}".lower()]
    assert MARKER not in caplog.text.lower()
    assert MARKER not in str(list(Run.objects.values("errors", "warnings", "results__breakdown"))).lower()


def test_time_and_memory_are_the_organizers_until_they_publish(sealed):
    run = sealed.scored(on_sealed_texts("true"))
    member, board = api_of(sealed.member), "/tasks/notes/leaderboard/ner/test/"

    answer = member.get(f"/api/v1/runs/{run.pk}").json()
    assert (answer["stage"], answer["sealed"]) == ("sealed", None)
    assert answer["trial"]["log"] == "tagged open-0.txt open-1.txt\n" and answer["trial"]["seconds"] > 0
    assert "Peak memory" not in client_of(None).get(board).text
    assert "note-0" in api_of(sealed.organizer).get(f"/api/v1/runs/{run.pk}").json()["sealed"]["log"]

    publish_phase(sealed.phase, None)
    work()

    assert set(member.get(f"/api/v1/runs/{run.pk}").json()["sealed"]) == {"seconds", "memory_mb"}
    assert "Peak memory" in client_of(None).get(board).text
