import re

import pytest
from django.core import mail
from django.db import connection
from django.test.utils import CaptureQueriesContext

from competitions.domain.task_import import import_task
from competitions.domain.task_setup import save_agreement
from competitions.models import Track
from leaderboard.domain.standings import official_standings
from submissions.domain.publication import publish_phase
from submissions.models import Run
from tests.api_calls import api_of
from tests.pages import words
from tests.world import GOLD, INPUTS, TASK_TOML, client_of, sample, unzipped, work, write_task, zipped

RUNS = "/tasks/notes/runs/"
FIGURE = re.compile(r"\b[01]\.\d{4}\b")


def page_of(run, user):
    return words(client_of(user).get(run.get_absolute_url()))


def one_annotation(line):
    """The clean run, with this in place of one document's annotations."""
    files = unzipped(sample("clean.zip"))
    return zipped(files | {next(name for name in files if name.endswith(".ann")): line})


def test_a_runs_page_has_every_measure_and_the_tables(world):
    run = world.scored()
    page, result = page_of(run, world.member), run.results.get()
    for name, figures in result.measures.items():
        counts = " ".join(f"{figures[count]:g}" for count in ("tp", "fp", "fn"))
        row = rf" {name} {counts}( \S+){{5}} {figures['macro_f1']:.4f}"
        assert re.search(row, page)
    assert f"Leak {result.leak:.4f}" in page and result.signature in page
    dates = result.breakdown["types"]["FECHAS"]
    assert all(f" {name} {dates['tp']} {dates['fp']} {dates['fn']} " in page for name in ("DATE", "FECHAS"))


def test_patients_exposed_are_shown_where_the_profile_has_patients(world):
    folder = world.task_file.parent
    (folder / "own.toml").write_text('extends = "meddocan"\npatient_pattern = "^(.+)$"\n')
    import_task(write_task(folder, toml=TASK_TOML.replace('"meddocan"', '"own.toml"')))
    run = world.scored()
    patients = run.results.get().breakdown["patients"]
    said = f"Patients exposed {patients['exposed']['all']['count']} of {patients['total']}"
    assert said in page_of(run, world.member)


def test_a_broken_file_gets_its_file_line_and_cause(world):
    run = world.scored("offsets-not-numbers.zip")
    page, [error] = page_of(run, world.member), run.errors
    assert f"{error['file']}, line {error['line']}" in page and error["message"] in page
    assert "5 of 5 runs left" in page and "Submit anyway" not in page


@pytest.mark.slow
def test_every_finding_of_every_sample_is_on_its_page(world):
    client, samples = client_of(world.member), sorted((INPUTS / "runs").iterdir())
    assert samples
    for path in samples:
        run = world.scored(path.name, check_only=True)
        page = words(client.get(run.get_absolute_url()))
        for finding in [*run.errors, *run.warnings]:
            assert " ".join(finding["message"].split()) in page, path.name


def test_a_mention_stands_as_text_beside_the_text_at_its_offsets(world):
    run = world.scored(one_annotation("T1\tFECHAS 1 6\t<b>wrong</b>\n"))
    [example] = next(warning for warning in run.warnings if warning["code"] == "text-mismatch")["examples"]
    assert f"1–6FECHAS <b>wrong</b> {example['found'].strip()}" in page_of(run, world.member)
    save_agreement(world.task, "Keep it safe.", None)
    unsigned = page_of(run, world.member)
    assert "The text at those offsets" not in unsigned and "To see them, accept" in unsigned


def test_a_suspect_run_is_submitted_anyway_with_its_first_time(world):
    run = world.scored(one_annotation("".join(f"T{n}\tFECHAS {n} {n + 3}\t§§\n" for n in range(40))))
    assert "Submit anyway" in page_of(run, world.member)
    assert "Submit anyway" not in page_of(run, world.organizer)
    force = f"{run.get_absolute_url()}force/"
    assert [client_of(user).post(force).status_code for user in (world.rival, world.organizer)] == [404, 403]
    assert [client_of(world.member).post(force).status_code for _ in range(2)] == [302, 302]
    work()
    forced = Run.objects.get()
    assert (forced.state, forced.slot, forced.received_at) == ("scored", 1, run.received_at)


@pytest.mark.parametrize(
    ("results", "sees_scores", "sees_board"),
    [("live", True, True), ("own", True, False), ("hidden", False, False)],
)
def test_results_hold_on_the_pages_and_in_mail(world, results, sees_scores, sees_board):
    world.set_phase(results=results)
    run, client = world.scored(), client_of(world.member)
    world.scored("truncated.zip")
    page = page_of(run, world.member)
    assert bool(FIGURE.search(page)) == bool(FIGURE.search(words(client.get(RUNS)))) == sees_scores
    assert ("See the leaderboard" in page) == sees_board
    assert "0.8387" in page_of(run, world.organizer)
    assert client_of(world.rival).get(run.get_absolute_url()).status_code == 404
    assert "clean" not in words(client_of(world.rival).get(RUNS))
    publish_phase(world.phase, None)
    assert "0.8387" in page_of(run, world.member)
    assert len(mail.outbox) > 4 and not any(re.search(r"\b0\.\d\d", m.subject + m.body) for m in mail.outbox)


def test_under_hidden_the_pages_are_the_same_whichever_run_is_better(world):
    world.set_phase(results="hidden")
    good, poor = sample("clean.zip"), one_annotation("")

    def seen(team, user, contents):
        runs = [world.scored(content, team) for content in contents]
        pages = [words(client_of(user).get(RUNS)), *(page_of(run, user) for run in runs)]
        own_marks = rf"{team.name}|{user.email}|\w{{64}}|\d+ \w+ \d+, [\d:]+|[\d.]+ (bytes|KB)"
        return re.sub(own_marks, "", " ".join(pages))

    assert seen(world.team, world.member, [good, poor]) == seen(world.rivals, world.rival, [poor, good])


@pytest.mark.parametrize(
    ("results", "is_scored", "warning", "slot"),
    [
        ("hidden", True, "You will get its slot back", None),
        ("own", True, "You will not get its slot back", 1),
        ("live", False, "only if it is still not scored", None),
    ],
)
def test_withdrawing_says_first_what_becomes_of_the_slot(world, results, is_scored, warning, slot):
    world.set_phase(results=results)
    run, client = (world.scored if is_scored else world.send)(), client_of(world.member)
    withdraw = f"{run.get_absolute_url()}withdraw/"
    assert warning in words(client.get(withdraw))
    assert client_of(world.organizer).post(withdraw).status_code == 403
    assert "Withdraw this run" not in words(client.post(withdraw, follow=True))
    assert Run.objects.values_list("state", "slot").get() == ("withdrawn", slot)


def test_the_last_run_counts_until_one_is_chosen(world):
    first, last = world.scored(), world.scored("xml.zip")
    assert "Choose this run" not in page_of(first, world.member)
    Track.objects.update(counts="chosen")
    world.ner.refresh_from_db()
    assert "If it chooses none, its last run counts" in page_of(first, world.member)
    assert official_standings(world.ner, world.phase)[0].run_id == last.pk
    assert "Chosen" in words(client_of(world.member).post(f"{first.get_absolute_url()}choose/", follow=True))
    assert official_standings(world.ner, world.phase)[0].run_id == first.pk


def test_the_table_takes_no_more_queries_for_more_runs(world, django_assert_num_queries):
    world.scored()
    client = client_of(world.member)
    with CaptureQueriesContext(connection) as few:
        client.get(RUNS)
    count = len(few)
    for track in (world.ner, world.spans) * 2:
        world.scored(track=track)
    with django_assert_num_queries(count):
        assert words(client.get(RUNS)).count("Scored") == 5


def test_a_run_leads_with_the_figure_that_ranks_and_shows_halves(world):
    Track.objects.update(rank_by="partial", rank_on="recall")
    gold = unzipped(GOLD.read_bytes())["nota-1.ann"].decode().split("\t")[1].split()
    shorter = f"T1\t{gold[0]} {gold[1]} {int(gold[2]) - 1}"
    run = world.scored(zipped(dict.fromkeys(unzipped(sample("clean.zip")), "") | {"nota-1.ann": shorter}))

    page, answer = page_of(run, world.member), api_of(world.member).get(f"/api/v1/runs/{run.pk}").json()

    assert "Recall · partial 0.0312" in page and " partial 0.5 0.5 15.5 " in page
    assert (answer["rank_on"], answer["measures"]["partial"]["fn"]) == ("recall", 15.5)
    assert isinstance(answer["measures"]["entity"]["fn"], int)
