"""What comes back from sealed texts. No container is needed: a stored output stands in for each system."""

import html
import json
import re
import uuid
from itertools import zip_longest
from types import SimpleNamespace

import numpy as np
import pytest
from django.apps import apps
from django.core import mail
from django.core.management.color import no_style
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from competitions.domain.gold import GoldFiles
from competitions.domain.preparation import exposures
from competitions.domain.schedule import is_taken_back
from competitions.domain.sealed.disclosure import leakage_bits
from competitions.models import GoldVersion, Phase, Role, SystemDescription, Track
from core.errors import Denied
from core.files import store
from core.jobs.sweep import note_sighting
from core.models import Job, StoredFile
from leaderboard.domain import caching
from leaderboard.domain.paper.bundles import build_bundle, request_bundle, write_bundle
from leaderboard.domain.sealed import counting_runs
from leaderboard.models import Bundle
from scoring.disclosure import Rounded, SealedDisclosure
from scoring.findings import Refused
from scoring.statistics import compare
from submissions.domain.corrections.replacement import replace_gold
from submissions.domain.corrections.switch import request_switch
from submissions.domain.intake import accept_reference_run
from submissions.domain.interventions import retry_run
from submissions.domain.publication import publish_phase, take_back_publication
from submissions.domain.sealed import runner
from submissions.domain.sealed.consent import Reach, set_consent
from submissions.domain.sealed.executions import queue_execution
from submissions.domain.sealed.interventions import run_again, run_elsewhere
from submissions.models import Execution, Run
from tests.api_calls import api_of
from tests.boards import when_made
from tests.pages import words
from tests.permissions.crawling import as_text, crawl
from tests.permissions.routes import PARAMETERS, Ask
from tests.permissions.scene import Visitor, undone
from tests.permissions.table import TABLE
from tests.world import build_world, client_of, person, unzipped, work, zipped

BOARD = "/tasks/notes/leaderboard/ner/test/"
TEXT = "Zorzal Quebrantal vive en Vigo con su hija desde hace unos cuantos meses."
NAMES = [f"note-{number}" for number in range(6)]
NAME, PLACE = "NOMBRE_SUJETO_ASISTENCIA 0 17", "TERRITORIO 26 30"
NOON = timezone.now().replace(microsecond=0)


def annotations(spans_by_name):
    return {
        f"{name}.ann": "".join(f"T{number}\t{span}\n" for number, span in enumerate(spans_by_name(name), 1))
        for name in NAMES
    }


def gold(*spans):
    lines = [f"{span}\t{TEXT[slice(*map(int, span.split()[1:]))]}" for span in spans]
    return zipped({f"{name}.txt": TEXT for name in NAMES} | annotations(lambda name: lines))


def output(found, spurious=()):
    """Finds the name everywhere, the place in the first `found` notes, and each (note, label) in vain."""

    def spans(name):
        wrong = [label for note, label in spurious if NAMES[note] == name]
        places = [PLACE] * (NAMES.index(name) < found)
        return [NAME, *places, *(f"{label} {40 + 4 * at} {42 + 4 * at}" for at, label in enumerate(wrong))]

    return zipped(annotations(spans))


@pytest.fixture
def site(db, tmp_path):
    """The usual world with one track and two sealed phases."""
    world = build_world(tmp_path, gold=gold(NAME, PLACE))
    world.spans.delete()
    world.set_phase(submit="systems", trial=store(zipped({"open.txt": "Ana."})))
    exposures(world.task)
    world.north = Phase.objects.get(pk=world.phase.pk)
    world.north.pk, world.north.slug, world.north.title = None, "north", "North"
    world.north.save()
    world.advisor = person("advisor")
    world.task.roles.create(user=world.advisor, kind=Role.Kind.ADVISOR)
    return world


def execute(run, written, seconds=1234.56, memory_mb=3456):
    """Do what the runner does for a system that writes this."""
    file = store(written)
    Execution.objects.filter(run=run).update(due_at=None)
    run.execution.reports.create(stage="trial", seconds=1, log="As ever.")
    run.execution.reports.create(stage="sealed", output=file, seconds=seconds, memory_mb=memory_mb)
    Run.objects.filter(pk=run.pk).update(stage="sealed", output=file, due_at=NOON)
    work()
    return Run.objects.get(pk=run.pk)


def system(site, number, written, team=None, **used):
    values = {"team": team or site.team, "track": site.ner, "phase": site.phase, "received_at": NOON}
    values |= {"name": f"system-{number}", "file": store(b"System %d" % number), "slot": number}
    run = Run.objects.create(id=uuid.UUID(int=number), stage="trial", **values)
    Execution.objects.create(run=run, requested_at=NOON, has_consent=True)
    return execute(run, written, **used)


def pages_of(visitor, site, runs):
    """Every readable route of the task, with the options that ask for more, and all that those lead to."""
    urls = {}
    options = ["average=macro", "measure=hipaa_entity", "measure=category_entity", "runs=all&holm=1"]
    for name in ("", "ranking.json", "ranking.csv", "head-to-head/", "head-to-head.json", "progress.json"):
        urls |= dict.fromkeys(f"{BOARD}{name}?{option}" for option in options)
    urls |= dict.fromkeys(BOARD + name for name in ("categories.json", "categories.svg", "resources.json"))
    correction = site.task.corrections.first()
    for run in runs:
        arguments = {"task": "notes", "track": "ner", "phase": "test", "team": site.team.pk, "run": run.pk}
        arguments |= {"id": run.pk, "suffix": "json", "name": "ranking", "stage": "sealed", "kind": "kit"}
        scene = SimpleNamespace(arguments=arguments | {"correction": correction.pk if correction else 0})
        for ask in TABLE:
            if ask.method == "GET" and {*PARAMETERS[ask.route]} <= scene.arguments.keys():
                url = Ask(ask.route, "").url(scene)
                if url.startswith(("/tasks/notes/", "/api/v1/tasks", "/api/v1/runs")):
                    urls[f"{url}?track=ner&phase=test" if "/api/" in url else url] = None
    return crawl(visitor, list(urls))


def rewind_ids():
    """PostgreSQL's counters outlast a rollback, so the rows of a second try would get other ids."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
            cursor.execute(statement)


def without_times(text):
    """Without what differs between any two visits: tokens, hashes of a page, and the clock."""
    text = re.sub(r'(csrfmiddlewaretoken|name="key") ?(" )?value="[^"]+"|\b[a-zA-Z0-9]{64}\b', "", text)
    text = re.sub(r"'(ETag|Expires|X-Request-ID|Last-Modified|Content-Security-Policy)': '[^']+'", "", text)
    return re.sub(r"\d\d:\d\d(:\d\d)?(\.\d+)?|/CreationDate[^>]*|\d{8}T\d{6}Z|data-seconds-left\S+", "", text)


@pytest.mark.slow
def test_the_labels_and_documents_of_false_positives_change_nothing_that_comes_back(site, monkeypatch):
    # Intervals and p-values may differ. So that all else can be compared to the byte, both systems get the
    # same ones. That they are rounded is held below.
    def alike(tallies, **options):
        return compare([np.tile(it.counts.sum(axis=0), (len(NAMES), 1)) for it in tallies], **options)

    monkeypatch.setattr("leaderboard.domain.boards.compare", alike)
    visitors = {"team": Visitor(site.member), "advisor": Visitor(site.advisor), "public": Visitor(None)}
    organizer = Visitor(site.organizer)

    def all_that_comes_back(spurious, **used):
        rewind_ids()
        caching.clear()
        # A worker is noted at most every ten seconds, and the first try's note was rolled back.
        note_sighting.cache_clear()
        mail.outbox.clear()
        runs = [system(site, 1, output(4, spurious), **used), system(site, 2, output(1), site.rivals)]
        corrected = GoldFiles(store(gold(NAME, PLACE, "FAMILIARES_SUJETO_ASISTENCIA 31 34")).pk)
        request_switch(replace_gold(site.phase, corrected, None, "One more."), None)
        work()
        found = {"organizer": organizer.ask("GET", f"{BOARD}categories.csv").body}
        for moment in ("before", "after"):
            if moment == "after":
                publish_phase(site.phase, None)
                request_bundle(site.phase, Bundle.Kind.ARCHIVE)
            request_bundle(site.phase, Bundle.Kind.KIT)
            for path in ("significance/?runs=all", "pictures/", "pictures/?runs=all"):
                for visitor in (organizer, visitors["public"]) * 2:
                    visitor.send("GET", BOARD + path)
                    work()
            for who, visitor in visitors.items():
                found |= {(moment, who, url): it for url, it in pages_of(visitor, site, runs[:1]).items()}
        assert not list(Job.objects.exclude(failure="").values_list("kind", "failure"))
        archive = organizer.ask("GET", "/tasks/notes/paper/test/archive.zip").body
        found |= {("archive", name): as_text(content) for name, content in unzipped(archive).items()}
        return found | {"mail": str([(it.subject, it.body) for it in mail.outbox])}

    with undone():
        first = all_that_comes_back([(0, "FECHAS"), (0, "FECHAS"), (0, "PROFESION")])
    site.phase.refresh_from_db()
    spread = [(1, "TERRITORIO"), (3, "CALLE"), (5, "made-up")]
    second = all_that_comes_back(spread, seconds=1180.2, memory_mb=3510)

    assert first.pop("organizer") != second.pop("organizer")
    assert first.keys() == second.keys() and len(first) > 400
    assert "<svg" in first["after", "public", f"{BOARD}precision-recall.svg"]
    assert "methods.tex" in first["before", "advisor", "/tasks/notes/paper/test/kit.zip"]
    differing = {}
    for key, text in first.items():
        lines = zip_longest(without_times(text).splitlines(), without_times(second[key]).splitlines())
        if pair := next((pair for pair in lines if pair[0] != pair[1]), None):
            differing[key] = pair
    assert not differing, "\n".join(map(str, differing.items()))


def numbers(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers(item)
    elif isinstance(value, float):
        yield value


@pytest.mark.parametrize("rank_on", ["f1", "recall"])
def test_all_but_organizers_get_three_decimals_and_nulls(site, rank_on):
    Track.objects.update(rank_on=rank_on, also_show=["leak", "token"], threshold=0.8)
    run = system(site, 1, output(4, [(0, "FECHAS")] * 3))
    system(site, 2, output(1), site.rivals)
    publish_phase(site.phase, None)
    work()
    files = (
        "ranking",
        "p-values",
        "matrix",
        "head-to-head",
        "progress",
        "f1",
        "precision-recall",
        "resources",
    )
    urls = [f"{BOARD}{name}.json?show=p" for name in files]
    urls += [f"/api/v1/tasks/notes/{name}?track=ner&phase=test" for name in ("leaderboard", "significance")]
    urls += [f"/api/v1/runs/{run.pk}", f"/tasks/notes/teams/{site.team.pk}/results.json"]

    def answers(user):
        visitor = Visitor(user)
        return [json.loads(visitor.ask("GET", url).body) for url in urls]

    exact = answers(site.organizer)
    assert exact[-2]["measures"]["entity"]["tp"] == 10 and exact[0]["rows"][0]["recall"] == 10 / 12
    for user in (site.member, site.advisor):
        shown = answers(user)
        assert all(value == round(value, 3) for value in numbers(shown))
        answer = shown[-2]
        assert list(answer["measures"]) == ["entity", "token"]
        assert {name: value for name, value in answer["measures"]["entity"].items() if value is not None} == {
            "precision": 0.769,
            "recall": 0.833,
        } | ({"f1": 0.8} if rank_on == "f1" else {})
        assert (answer["leak"], answer["type_macro_f1"]) == (None, None)
        assert answer["sealed"] == {"seconds": 1200, "memory_mb": 3500}
        assert [(row["tp"], row["leak"], row["macro_f1"]) for row in shown[0]["rows"]] == [(None,) * 3] * 2
        for path in ("", "significance/?show=p", "head-to-head/", "pictures/"):
            page = words(client_of(user).get(BOARD + path))
            assert re.search(r"\d\.\d{3}\b", page) and not re.search(r"\d\.\d{4}", page)
        assert "0.769" in words(client_of(user).get(run.get_absolute_url()))
        assert client_of(user).get(f"{BOARD}?measure=category_entity").status_code == 404


def test_ranks_and_the_run_that_counts_follow_the_exact_figures(site, monkeypatch):
    monkeypatch.setattr("scoring.disclosure.DECIMALS", 0)
    system(site, 1, output(4)), system(site, 2, output(6)), system(site, 3, output(5), site.rivals)

    rows = api_of(None).get("/api/v1/tasks/notes/leaderboard?track=ner&phase=test").json()["rows"]

    assert [(row["rank"], row["run"], row["f1"]) for row in rows] == [(1, "system-2", 1), (2, "system-3", 1)]
    page = client_of(site.member).get(f"/tasks/notes/runs/{uuid.UUID(int=1)}/")
    assert "The run that counts system-2" in words(page)


def test_only_organizers_see_the_difference_that_is_detectable_between_the_leaders(site):
    system(site, 1, output(2)), system(site, 2, output(6), site.rivals)
    for user in (None, site.member, site.advisor, site.organizer):
        page = words(when_made(client_of(user), f"{BOARD}significance/"))
        decimals = re.search(r"are 0\.(\d+) apart", page)[1]
        assert (len(decimals), "four times in five" in page) == (
            (4, True) if user == site.organizer else (3, False)
        )


def test_a_kit_has_breakdowns_only_if_they_are_ticked_and_is_then_for_organizers(site):
    system(site, 1, output(4))
    organizer, advisor, page = client_of(site.organizer), client_of(site.advisor), "/tasks/notes/paper/test/"

    def kit(**ticked):
        organizer.post(page, {"kind": "kit", **ticked})
        work()
        return unzipped(organizer.get(f"{page}kit.zip").getvalue())

    assert "can spell out a sentence" in words(organizer.get(page))
    assert "tables/ner/categories.csv" not in kit()
    assert advisor.get(f"{page}kit.zip").status_code == 200
    assert "tables/ner/categories.csv" in kit(breakdowns="on")
    assert advisor.get(f"{page}kit.zip").status_code == 403
    assert "for organizers alone" in words(organizer.get(page))


@pytest.mark.slow
def test_an_advisor_learns_neither_hash_nor_findings_of_what_was_written_from_sealed_texts(site):
    written = output(4, [(0, "Zorzal")])
    run = system(site, 1, written)
    ensemble = accept_reference_run(Run.Kind.ENSEMBLE, "Vote", site.ner, site.phase, store(written), NOON)
    work()
    organizer, advisor = Visitor(site.organizer), Visitor(site.advisor)
    assert "zorzal" in organizer.ask("GET", ensemble.get_absolute_url()).body.decode().lower()
    for url in (f"{run.get_absolute_url()}output/sealed/", f"{ensemble.get_absolute_url()}file/"):
        assert organizer.send("GET", url).body == written

    pages = pages_of(advisor, site, [run, ensemble])

    assert "Vote" in pages[BOARD] and "sealed output of run" in pages["/tasks/notes/organize/audit/"]
    secrets = (ensemble.sha256[:8], "zorzal")
    assert not [url for url, text in pages.items() if any(secret in text.lower() for secret in secrets)]


def test_the_archive_confirms_no_guess_at_the_sealed_texts(site):
    system(site, 1, output(4))
    guesses = f"Ana Pérez, Zorzal Quebrantal, note-3, {TEXT}"
    SystemDescription.objects.create(team=site.team, summary=f"{guesses} Write to us@example.org")
    publish_phase(site.phase, None)
    request_bundle(site.phase, Bundle.Kind.ARCHIVE)
    work()

    archive = client_of(site.organizer).get("/tasks/notes/paper/test/archive.zip").getvalue()

    assert f"{guesses} Write to […]" in html.unescape(unzipped(archive)["teams.html"].decode())


def test_a_post_evaluation_phase_opens_only_when_an_organizer_asks(site):
    organizer, url = client_of(site.organizer), "/tasks/notes/organize/publishing/test/post-evaluation/"
    assert "Publish the phase before" in words(organizer.post(url, {"reason": "Too early."}))

    publish_phase(site.phase, None)
    work()
    assert not Phase.objects.exclude(follows=None).exists()
    assert mail.outbox and not any("post-evaluation" in message.body for message in mail.outbox)
    assert url in organizer.get("/tasks/notes/organize/publishing/").text
    assert f"at most {leakage_bits(site.phase)[0]} bits" in words(organizer.get(url))

    for reason in ("Teams asked.", "Twice."):
        assert organizer.post(url, {"reason": reason}).status_code == 302
    follower = Phase.objects.get(follows=site.phase)
    assert (follower.is_sealed, follower.max_runs) == (True, site.phase.max_runs)


def test_a_sealed_phase_that_was_taken_back_is_known_as_such_without_a_post_evaluation_phase(site):
    publish_phase(site.phase, None)
    assert not is_taken_back(site.phase)
    take_back_publication(site.phase, None, "A mistake.")
    assert is_taken_back(Phase.objects.get(pk=site.phase.pk))


@pytest.mark.parametrize("results", ["live", "hidden"])
def test_a_system_on_another_corpus_tells_no_team_which_blind_run_is_best(site, results):
    site.set_phase(results="hidden")
    Phase.objects.filter(pk=site.north.pk).update(results=results)
    system(site, 1, output(6)), system(site, 2, output(2))
    member, north = Visitor(site.member), "/tasks/notes/leaderboard/ner/north/"
    urls = ["/tasks/notes/runs/", "/api/v1/tasks/notes/runs", "/api/v1/tasks/notes", f"{north}?runs=all"]
    urls += [f"/tasks/notes/teams/{site.team.pk}/", "/tasks/notes/team/"]

    def seen():
        return [without_times(member.ask("GET", url).body.decode()) for url in urls]

    before = seen()
    [copy] = run_elsewhere(counting_runs(site.phase), site.north, None).entered
    execute(copy, output(3))

    assert seen() == before and not mail.outbox
    for url in (copy.get_absolute_url(), f"{copy.get_absolute_url()}file/", f"/api/v1/runs/{copy.pk}"):
        assert member.ask("GET", url).status_code == 404
    assert "system-1 1.0000 0.8571 0.1429" in words(client_of(site.organizer).get(BOARD))
    with pytest.raises(Denied, match="Publish Test first"):
        publish_phase(site.north, None)

    publish_phase(site.phase, None)
    publish_phase(site.north, None)
    work()
    assert any("system-1 is entered in North" in message.subject for message in mail.outbox)
    assert "system-1" in words(client_of(None).get(north))
    assert "system-1 1.000 0.857 0.143" in words(client_of(None).get(BOARD))


def test_a_drop_is_a_loss_also_where_lower_is_better(site):
    def drop():
        [row] = when_made(client_of(site.organizer), f"{BOARD}corpora.json").json()["rows"]
        return [row["north_drop"], *row["north_drop_interval"]]

    system(site, 1, output(6))
    [copy] = run_elsewhere(counting_runs(site.phase), site.north, None).entered
    execute(copy, output(3))
    loss, low, high = drop()
    assert loss == pytest.approx(1 / 7) and low < loss < high

    Track.objects.update(lower_is_better=["entity"])
    caching.clear()
    assert drop() == [-loss, -high, -low]


@pytest.mark.parametrize("is_published", [False, True])
def test_no_trial_starts_on_gold_that_cannot_be_read(site, monkeypatch, is_published):
    monkeypatch.setattr(runner, "remove_leftovers", lambda: None)
    monkeypatch.setattr(runner, "engine_answers", lambda: True)
    monkeypatch.setattr(runner, "RETRY_SECONDS", 0)
    place = {"team": site.team, "track": site.ner, "phase": site.phase, "received_at": NOON}
    queue_execution(run := Run.objects.create(file=store(b"System"), slot=1, **place))
    QuerySet(GoldVersion).update(gold=store(b"No gold"), **{"reader_version": 1} if is_published else {})
    site.set_phase(published_at=NOON if is_published else None)
    work()

    run.refresh_from_db()
    assert (run.state, run.slot, run.execution.reports.count()) == ("failed", None, 0)
    assert (
        "can no longer be read" in words(client_of(site.member).get(run.get_absolute_url()))
    ) == is_published


def test_a_kit_without_breakdowns_leaves_none_of_an_earlier_one_behind(
    site, tmp_path, monkeypatch, django_capture_on_commit_callbacks
):
    monkeypatch.setattr("leaderboard.domain.paper.report.pictures_of", lambda standings: [])
    system(site, 1, output(4))
    write_bundle(site.phase, Bundle.Kind.KIT, tmp_path / "kit", with_breakdowns=True)
    with pytest.raises(Refused, match="new or empty folder"):
        write_bundle(site.phase, Bundle.Kind.KIT, tmp_path / "kit")

    build_bundle(site.phase, Bundle.Kind.KIT, with_breakdowns=True)
    earlier = Bundle.objects.get().file_id
    with django_capture_on_commit_callbacks(execute=True):
        build_bundle(site.phase, Bundle.Kind.KIT)
    assert not StoredFile.objects.filter(pk=earlier).exists()


def test_a_copy_in_another_track_does_not_list_the_withheld_one(site):
    site.set_phase(results="hidden")
    last = Track.objects.get(pk=site.ner.pk)
    last.pk, last.slug, last.title, last.counts = None, "last", "Last", Track.Counts.LAST
    last.save()
    best, twin = system(site, 1, output(6)), system(site, 2, output(2))
    Run.objects.filter(pk=twin.pk).update(track=last, file=best.file)

    withheld, known = run_elsewhere([best, Run.objects.get(pk=twin.pk)], site.north, None).entered

    page = client_of(site.member).get(known.get_absolute_url())
    assert withheld.is_withheld and page.status_code == 200 and str(withheld.pk) not in page.text


@pytest.mark.parametrize("repeat", [retry_run, run_again])
def test_a_failed_copy_is_repeated_only_with_consent_and_never_beside_a_later_one(site, repeat):
    origin, reason = system(site, 1, output(6)), "The runner is back."

    def failed_copy():
        [copy] = run_elsewhere([origin], site.north, None).entered
        Run.objects.filter(pk=copy.pk).update(state="failed", slot=None)
        return Run.objects.get(pk=copy.pk)

    first, second = failed_copy(), failed_copy()
    set_consent(site.team, Reach.NONE, site.member)
    with pytest.raises(Denied, match="has not consented"):
        repeat(first, site.organizer, reason)

    set_consent(site.team, Reach.SITE, site.member)
    repeat(second, site.organizer, reason)
    with pytest.raises(Denied, match="already entered"):
        repeat(first, site.organizer, reason)
    assert site.north.runs.get(state="queued").entered_by_organizer


def test_rounding_keeps_each_verdict_and_shows_no_sign_of_a_zero():
    comparison = compare([np.ones((2, 3))] * 2, shuffles=9)
    comparison.p_values[0, 1] = 0.0996, 0.1004, 0.12345
    shown = SealedDisclosure(("entity",))

    assert shown.comparison(comparison).p_values[0, 1].tolist() == [0.099, 0.1, 0.123]
    assert json.dumps(Rounded(-0.0001)) == "0.0"
    assert list(map(shown.resource, [None, 0.04, 0.26, 7.89, 99.6, 3456])) == [None, 0, 0.3, 7.9, 100, 3500]


def test_the_bound_is_what_the_docs_say():
    assert SealedDisclosure(("entity",)).bits(3600, 4096) == (92, 98)
