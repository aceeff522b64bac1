import pytest

from competitions.models import Role
from core.jobs.dispatch import Queue
from core.jobs.sweep import work_off
from core.models import Job
from leaderboard.domain.standings import official_standings
from submissions.domain import worker
from submissions.domain.corrections import switch
from submissions.models import Result, Run
from tests.boards import board_url
from tests.organizing import Desk, gold_like_the_clean_run, gold_with, upload
from tests.world import GOLD, unzipped, work, zipped


@pytest.fixture
def staged(world, desk):
    """A correction under which our run is perfect, as the rivals' was before."""
    world.scored()
    world.scored(GOLD.read_bytes(), team=world.rivals)
    desk.do("gold", "test", gold=upload(gold_like_the_clean_run()), reason="Annotation errors")
    return world.task.corrections.get()


def order(world):
    world.phase.refresh_from_db()
    return [row.team for row in official_standings(world.ner, world.phase)]


def true_positives(run):
    return {result.gold.number: result.measures["entity"]["tp"] for result in run.results.all()}


def test_preview_switch_and_undo(world, desk, staged):
    page = desk.get("correction", staged.pk)
    assert "0 of 2 runs rescored" in page.text and "boards" not in page.context
    poll = {"path": desk.url("correction", staged.pk), "headers": {"HX-Request": "true"}}
    assert "<html" not in desk.client.get(**poll).text
    work()
    assert desk.client.get(**poll)["HX-Refresh"] == "true"
    ((_, _, moves),) = desk.get("correction", staged.pk).context["boards"]
    assert [(move.new.team, move.places_gained, move.change) for move in moves] == [
        ("Ours", 1, "+0.1613"),
        ("Rivals", -1, "-0.1613"),
    ]
    assert order(world) == ["Rivals", "Ours"]

    desk.do("switch", staged.pk)
    assert order(world) == ["Ours", "Rivals"]
    assert "already in force" in desk.post("discard", staged.pk, reason="Too late").text
    desk.do("undo", staged.pk, reason="It was right before")
    assert order(world) == ["Rivals", "Ours"]
    assert (Run.objects.count(), Result.objects.count()) == (2, 4)
    history = desk.get("corrections").text
    assert "1 → 2" in history and "2 → 1" in history
    board = desk.client.get(board_url(world)).text
    assert board.index("The gold was corrected on") < board.index("A correction was undone on")


def test_the_preview_shows_changed_spans_to_organizers_alone(world, desk):
    world.scored()
    lines = unzipped(GOLD.read_bytes())["nota-3.ann"].decode().splitlines()
    lines = [*lines[:3], lines[3].replace("CENTRO_SALUD", "HOSPITAL"), "T9\tFECHAS 79 81\t20"]
    assert "reason" in desk.post("gold", "test", gold=upload(GOLD.read_bytes())).context["form"].errors
    desk.do("gold", "test", gold=upload(gold_with(nota_3="\n".join(lines))), reason="Fixes")
    work()
    correction = world.task.corrections.get()
    page = desk.get("correction", correction.pk)
    assert [(change["kind"], change["parts"][1]) for change in page.context["page"]] == [
        ("relabelled", 'Centro "La Noria"'),
        ("added", "20"),
        ("removed", "2018"),
    ]
    assert "La Noria" in page.text

    Role.objects.create(task=world.task, user=world.outsider, kind="advisor")
    advised = Desk(world.task, world.outsider).get("correction", correction.pk).text
    assert "Score after" in advised and "La Noria" not in advised and "nota-3" not in advised


def test_a_discarded_correction_cannot_be_switched_to(world, desk, staged):
    desk.do("discard", staged.pk, reason="Wrong file")
    assert desk.post("switch", staged.pk).status_code == 409
    assert desk.get("correction", staged.pk).status_code == 200
    assert order(world) == ["Rivals", "Ours"]


def test_runs_that_the_new_version_cannot_read_are_listed(world, desk):
    run = world.scored()
    renamed = zipped({f"other-{name}": content for name, content in unzipped(GOLD.read_bytes()).items()})
    desk.do("gold", "test", gold=upload(renamed), reason="Renamed")
    work()
    shown = desk.get("correction", world.task.corrections.get().pk).context
    assert [(unread, errors[0]["code"]) for unread, errors in shown["unreadable"]] == [(run, "no-documents")]
    assert len(shown["golds"][0]["removed_documents"]) == 4


def test_a_changed_profile_is_staged_and_shown(world, desk):
    world.scored()
    desk.do("profile", source=world.task.profile_source + '[subsets]\nnames = ["NAME"]\n', reason="More")
    correction = world.task.corrections.get()
    assert "+[subsets]" in desk.get("correction", correction.pk).text
    desk.do("switch", correction.pk)
    work()
    world.task.refresh_from_db()
    assert "names_entity" in world.task.profile.all_measures
    assert "The scoring profile was changed on" in desk.client.get(board_url(world)).text


def test_the_board_tells_of_gold_and_profile_that_changed_together(world, desk, staged):
    desk.do("profile", source=world.task.profile_source + '[subsets]\nnames = ["NAME"]\n', reason="More")
    desk.do("switch", world.task.corrections.last().pk)
    work()
    assert desk.client.get(board_url(world)).text.count("The gold and the scoring profile were changed") == 1


def test_a_failed_rescore_is_shown_and_can_be_started_again(world, desk, staged):
    Job.objects.filter(kind="rescore").update(due_at=None, failure="MemoryError at results.py:1")
    assert (
        "MemoryError" in desk.get("dashboard").text
        and "MemoryError" in desk.get("correction", staged.pk).text
    )
    desk.do("restart_rescore", staged.pk)
    work()
    assert "MemoryError" not in desk.get("dashboard").text
    assert switch.rescore_progress(staged) == (2, 2)


def test_a_run_scored_during_the_rescore_gets_both_results_before_the_switch(world, desk, staged):
    switch.rescore_some(staged, 1)
    desk.do("switch", staged.pk)
    run = world.send()
    work_off(Queue.SCORING)
    assert true_positives(run) == {1: 13} and order(world) == ["Rivals", "Ours"]
    work()
    assert true_positives(run) == {1: 13, 2: 15} and order(world) == ["Ours", "Rivals"]


def test_a_run_in_a_workers_hands_at_the_switch_ends_with_the_new_version(world, desk, staged, monkeypatch):
    work()
    count_result = worker.count_result

    def switch_meanwhile(*args):
        desk.do("switch", staged.pk)
        return count_result(*args)

    monkeypatch.setattr(worker, "count_result", switch_meanwhile)
    run = world.scored()
    assert true_positives(run) == {2: 15}
    desk.do("undo", staged.pk, reason="It was right before")
    work()
    assert true_positives(run) == {1: 13, 2: 15} and order(world) == ["Rivals", "Ours"]


def test_no_browser_keeps_the_changed_spans(desk, staged):
    assert "no-store" in desk.get("correction", staged.pk).headers.get("Cache-Control", "")


def test_uploading_what_is_in_force_does_not_drop_a_staged_correction(world, desk, staged):
    page = desk.post("gold", "test", gold=upload(GOLD.read_bytes()), reason="Again")
    assert "would drop the staged correction" in page.text
    assert list(world.task.corrections.values_list("state", flat=True)) == ["staged"]


def test_a_joined_correction_gives_the_public_every_reason(world, desk, staged):
    desk.do("profile", source=world.task.profile_source + '[subsets]\nnames = ["NAME"]\n', reason="Names too")
    desk.do("switch", world.task.corrections.last().pk)
    work()
    board = desk.client.get(board_url(world)).text
    assert "Annotation errors" in board and "Names too" in board


def test_taking_one_part_out_of_a_correction_is_said(world, desk, staged):
    world.scored(track=world.spans)
    desk.do("track_gold", "test", "spans", gold=upload(gold_with(nota_3="")), reason="Own")
    response = desk.do("gold", "test", gold=upload(GOLD.read_bytes()), reason="Not that")
    assert "taken out of the staged correction" in desk.client.get(response.url).text
    assert [change.track for change in world.task.corrections.last().changes.all()] == [world.spans]


def test_an_undone_correction_says_so(world, desk, staged):
    work()
    desk.do("switch", staged.pk)
    desk.do("undo", staged.pk, reason="It was right before")
    page = desk.get("correction", staged.pk).text
    assert ">Undone<" in page and 'badge success">Switched' not in page
    desk.do("undo", world.task.corrections.last().pk, reason="It was not")
    assert [correction.is_undone for correction in world.task.corrections.all()] == [False, True, False]


def test_the_preview_shows_changed_codes(world, desk):
    def coded(code):
        return upload(
            zipped({"a.txt": "Lugo", "a.ann": f"T1\tPAIS 0 4\tLugo\n#1\tAnnotatorNotes T1\t{code}\n"})
        )

    desk.do("gold", "test", gold=coded("C1"))
    assert "unscored-annotations" in desk.get("gold", "test").text
    desk.edit("labels", measures=["entity", "link"])
    assert "unscored-annotations" not in desk.get("gold", "test").text
    world.scored(coded("C1").read())
    desk.do("gold", "test", gold=coded("C2"), reason="A code")
    work()
    assert "C1 → C2" in desk.get("correction", world.task.corrections.get().pk).text
