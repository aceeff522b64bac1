"""The run that counts, as a team's pages tell it."""

import pytest
from django.core import mail
from django.utils import timezone

from competitions.domain.access import viewer_of
from competitions.models import Track
from leaderboard.domain.standings import official_standings
from submissions.domain.counting import counting_runs
from submissions.domain.intake import submit_anyway
from submissions.domain.interventions import retry_run
from submissions.domain.withdrawals import choose_run
from submissions.models import Run
from tests.boards import add_runs
from tests.pages import words
from tests.world import client_of, sample, unzipped, work, zipped

CLEAN = unzipped(sample("clean.zip"))
ONE_DOCUMENT = zipped({"nota-1.ann": CLEAN["nota-1.ann"]})
POOR = zipped(CLEAN | {"nota-1.ann": b""})


def set_track(world, **values):
    Track.objects.filter(pk=world.ner.pk).update(**values)
    world.ner.refresh_from_db()


def on_the_board(world):
    work()
    return official_standings(world.ner, world.phase)[0].run


def marked(world):
    return [run.name for run in client_of(world.member).get("/tasks/notes/runs/").context["counting"]]


def withdrawal_page(world, run):
    return words(client_of(world.member).get(f"{run.get_absolute_url()}withdraw/"))


@pytest.fixture
def chosen(world):
    set_track(world, counts="chosen")
    run = choose_run(world.scored(name="chosen"), world.member, timezone.now())
    world.scored(POOR, name="last")
    return run


def test_a_choice_that_is_refused_leaves_the_earlier_one(world, chosen):
    waiting = world.send(ONE_DOCUMENT, name="waiting")

    page = words(client_of(world.member).post(f"{waiting.get_absolute_url()}choose/", follow=True))

    assert "once it is scored" in page and "now counts" not in page
    assert on_the_board(world) == "chosen" and "still counts" in mail.outbox[-1].body
    world.set_phase(closes=waiting.received_at)
    submit_anyway(waiting, world.member)
    assert on_the_board(world) == "chosen" and marked(world) == ["chosen"]


def test_a_waiting_choice_takes_effect_when_it_is_scored_after_the_deadline(world, chosen):
    waiting = choose_run(world.send(name="waiting"), world.member, timezone.now())
    world.send(name="later")
    world.set_phase(closes=waiting.received_at)

    assert on_the_board(world) == "waiting"


def test_a_later_choice_replaces_a_waiting_one(world, chosen):
    choose_run(world.send(name="waiting"), world.member, timezone.now())
    assert "Choose this run" in words(client_of(world.member).get(chosen.get_absolute_url()))
    choose_run(chosen, world.member, timezone.now())

    assert on_the_board(world) == "chosen"


def test_a_choice_outlasts_our_own_failure(world, chosen):
    failing = choose_run(world.send(name="failing"), world.member, timezone.now())
    Run.objects.filter(pk=failing.pk).update(attempts=99)
    assert on_the_board(world) == "chosen"

    retry_run(failing, world.organizer, "It is mended.")

    assert on_the_board(world) == "failing"


def test_submit_anyway_says_which_run_it_would_displace(world):
    set_track(world, counts="last")
    world.scored(name="good")
    page = words(client_of(world.member).get(world.scored(ONE_DOCUMENT).get_absolute_url()))

    assert "it would then count in place of good" in page


@pytest.mark.parametrize(
    ("counts", "rank_on", "expected"),
    [("best", "f1", "good"), ("best", "precision", "exact"), ("last", "f1", "poor")],
)
def test_the_list_marks_the_run_that_is_on_the_board(world, counts, rank_on, expected):
    set_track(world, counts=counts, rank_on=rank_on)
    one_span = unzipped(world.task_file.with_name("gold.zip").read_bytes())["nota-1.ann"].splitlines()[0]
    world.scored(zipped(dict.fromkeys(CLEAN, b"") | {"nota-1.ann": one_span}), name="exact")
    world.scored(name="good"), world.scored(POOR, name="poor")

    assert marked(world) == [on_the_board(world)] == [expected]
    assert words(client_of(world.member).get("/tasks/notes/runs/")).count("Scored Counts") == 1


def test_hidden_scores_do_not_show_through_the_best_run(world):
    world.set_phase(results="hidden")
    first, _good, _poor = world.scored(name="first"), world.scored(name="good"), world.scored(POOR)

    assert marked(world) == [] and "Which that is stays hidden" in withdrawal_page(world, first)


def test_a_withdrawal_says_what_counts_next_and_tells_the_team_who_did_it(world, chosen):
    assert "Without it, last counts" in withdrawal_page(world, chosen)
    mail.outbox.clear()

    client_of(world.teammate).post(f"{chosen.get_absolute_url()}withdraw/")

    assert {message.to[0] for message in mail.outbox} == {world.member.email, world.teammate.email}
    assert f"{world.teammate} withdrew the run chosen" in mail.outbox[0].body
    page = words(client_of(world.member).get(chosen.get_absolute_url()))
    assert f"{world.teammate} withdrew this run on" in page and "The run that counts last" in page
    assert "no scored run in this track" in withdrawal_page(world, Run.objects.get(name="last"))


def test_no_best_run_is_marked_while_the_ranking_figure_is_not_counted(world):
    _worse, better = add_runs(
        world.ner, world.phase, [(world.team, "a", [[1, 1, 1]]), (world.team, "b", [[2, 0, 0]])]
    )
    organizer = viewer_of(world.task, world.organizer)
    assert counting_runs(organizer, world.team.runs.all()) == [better]
    world.task.tracks.update(rank_on="f2")
    assert counting_runs(organizer, world.team.runs.all()) == []
