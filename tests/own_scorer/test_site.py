"""A track's own scorer on the site, in real containers."""

import csv
import subprocess
import sys
import uuid

import pytest
from django.core import mail
from django.db.models import QuerySet
from django.urls import reverse

from benchmarks.rig.scorers import GOLD, SCORER, SCRIPT, TASK_TOML, answers, write_scorer_task
from benchmarks.rig.sealed import IMAGE, MARKER, TRIAL, busybox_layer, code, podman
from competitions.domain.checklist import checklist
from competitions.domain.gold import gold_for
from competitions.domain.scorers.executions import contain, request_execution
from competitions.domain.sealed import engine
from competitions.domain.task_export import export_task
from competitions.domain.task_removal import delete_task
from competitions.domain.task_setup import remove
from competitions.jobs import prepare_task
from competitions.models import Role, ScorerExecution
from core.jobs.leases import due_in
from core.models import StoredFile
from leaderboard.domain.paper.bundles import write_bundle
from leaderboard.models import Bundle
from scoring.findings import Refused
from submissions.domain.corrections.staging import update_task
from submissions.domain.corrections.switch import request_switch, rescore_failure, undo_correction
from submissions.domain.interventions import disqualify_run, retry_run
from submissions.domain.publication import publish_phase
from submissions.domain.scorers import runner
from submissions.domain.verification import verify_task
from submissions.models import Result
from tests.boards import when_made
from tests.organizing import Desk
from tests.own_scorer.site import api, build_scorer_world, scored
from tests.pages import words
from tests.world import client_of, import_task, person, work, zipped

pytestmark = pytest.mark.service

BOARD = "?track=codes&phase=test"


def rows(user=None):
    return [(it["team"], it["value"]) for it in api(user, f"tasks/codes/leaderboard{BOARD}")["rows"]]


def edited(world, old, new):
    world.task_file.write_text(world.task_file.read_text().replace(old, new))
    return update_task(world.task_file)


def with_script(world, script):
    (world.task_file.parent / "scorer.zip").write_bytes(zipped(SCORER | {"score.sh": script}))
    correction = update_task(world.task_file).correction
    work()
    return correction


def shown_to(user, run):
    pages = [run.get_absolute_url(), reverse("runs", args=["codes"]), reverse("task", args=["codes"])]
    pages += [Desk(run.phase.task, None).url(name, run.pk) for name in ("run", "scorer_log")]
    texts = [client_of(user).get(url).content.decode() for url in pages]
    return " ".join([*texts, str(api(user, f"runs/{run.pk}")), *(it.body for it in mail.outbox)])


@pytest.mark.parametrize("rank_by", ["codes", "errors", "found"])
def test_a_board_ranks_tests_and_archives_an_f1_a_mean_and_a_bare_figure(with_engine, tmp_path, rank_by):
    toml = TASK_TOML.replace('"codes"\nalso_show = [', f'"{rank_by}"\nalso_show = ["codes", ')
    world = build_scorer_world(tmp_path / "task", toml)
    best = scored(world, answers(7, 1))
    scored(world, answers(2))
    scored(world, answers(1, 1), world.rivals)

    figures = {"codes": 0.875, "errors": 0.125, "found": 7, "wrong": 1}
    assert api(world.organizer, f"runs/{best.pk}")["figures"] == figures
    assert rows() == [
        ("Ours", figures[rank_by]),
        ("Rivals", {"codes": 0.2, "errors": 0.875, "found": 1}[rank_by]),
    ]
    tests = api(None, f"tasks/codes/significance{BOARD}")
    if rank_by == "found":
        assert tests["errors"][0]["code"] == "no-statistics"
    else:
        assert tests["pairs"][0][f"p_{tests['rank_on']}"] < 0.1
        assert [run["rank_interval"] for run in tests["runs"]] == [[1, 1], [2, 2]]
    board, client = reverse("leaderboard", args=["codes", "codes", "test"]), client_of(world.organizer)
    for page in ("", "?measure=errors&runs=all", "significance/", "head-to-head/", "ranking.csv"):
        assert when_made(client, board + page).status_code == 200, page
    assert "0.8750" in words(client.get(best.get_absolute_url()))

    world.set_phase(closes="2021-01-01T00:00:00Z")
    assert publish_phase(world.phase, None)
    write_bundle(world.task.phases.get(pk=world.phase.pk), Bundle.Kind.ARCHIVE, tmp_path / "archive")
    with (tmp_path / "archive/tracks/codes/ranking.csv").open() as table:
        assert float(next(csv.DictReader(table))["value"]) == figures[rank_by]
    if rank_by != "found":
        subprocess.run([sys.executable, tmp_path / "archive/recompute.py"], check=True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "exit status 3"),
        ("hang", "stopped after 2 s"),
        ("nan", "no finite number"),
        ("miscount", "its tallies give 0.666667"),
    ],
)
def test_a_failing_scorer_costs_the_team_nothing_and_leaks_nothing(codes, settings, fault, cause):
    settings.SCORING_SECONDS = 2 if fault == "hang" else 60
    advisor = Role.objects.create(task=codes.task, user=person("advisor"), kind="advisor").user

    run = scored(codes, answers(4, fault=fault), sent_by=codes.member)

    assert (run.state, run.slot, rows()) == ("failed", None, [])
    assert codes.organizer.email in [address for it in mail.outbox for address in it.to]
    for user in (codes.member, advisor):
        assert MARKER not in shown_to(user, run) and cause not in shown_to(user, run)
    log = words(Desk(codes.task, codes.organizer).get("scorer_log", run.pk))
    assert cause in log and (MARKER in log or fault == "hang")


def test_organizers_pass_a_reason_on_and_retry_under_a_mended_scorer(codes):
    run = scored(codes, answers(4, fault="crash"), sent_by=codes.member)
    Desk(codes.task, codes.organizer).do("scorer_log", run.pk, reason="Leave out the first line.")
    work()
    assert "Leave out the first line." in mail.outbox[-1].body
    assert "Leave out the first line." in words(client_of(codes.member).get(run.get_absolute_url()))

    assert request_switch(with_script(codes, SCRIPT.replace("exit 3", ":")), None)
    retry_run(run, codes.organizer, "Mended")
    work()
    assert rows() == [("Ours", 0.666666667)]


def test_refusals_checks_and_hidden_scores(codes):
    codes.set_phase(results="hidden")
    refused, damaged = scored(codes, answers(1, fault="refuse")), scored(codes, zipped({"a": "b"})[:-9])
    check, hidden = scored(codes, answers(3), check_only=True), scored(codes, answers(3))

    found = [api(codes.member, f"runs/{run.pk}") for run in (refused, damaged, check, hidden)]
    assert [it["state"] for it in found] == ["refused", "refused", "checked", "scored"]
    assert [it["figures"] for it in found] == [None] * 4
    assert [run.slot for run in (refused, damaged, check, hidden)] == [None, None, None, 1]
    assert [found[0]["errors"][0][key] for key in ("code", "message")] == [
        "scorer-refused",
        "Line 1 has no code.",
    ]
    assert MARKER not in shown_to(codes.member, hidden) and "0.5454" not in shown_to(codes.member, hidden)
    assert Result.objects.count() == 1


def test_a_figure_that_the_track_does_not_name_is_for_organizers(codes):
    assert with_script(codes, SCRIPT.replace('\\"wrong\\"', '\\"private_f1\\"')) is None
    advisor = Role.objects.create(task=codes.task, user=person("advisor"), kind="advisor").user
    run = scored(codes, answers(7, 1))

    assert api(codes.member, f"runs/{run.pk}")["figures"] == {"codes": 0.875, "errors": 0.125, "found": 7}
    assert "private_f1" not in shown_to(codes.member, run) + shown_to(advisor, run)
    board = reverse("leaderboard", args=["codes", "codes", "test"])
    assert client_of(codes.member).get(f"{board}?measure=private_f1").status_code == 404
    assert api(codes.organizer, f"runs/{run.pk}")["figures"]["private_f1"] == 1
    assert "private_f1" in words(client_of(codes.organizer).get(run.get_absolute_url()))


@pytest.mark.parametrize("part", ["ner", "phase"])
def test_what_a_scorer_wrote_goes_with_its_track_or_phase(codes, django_capture_on_commit_callbacks, part):
    scored(codes, answers(3), check_only=True)
    outputs = StoredFile.objects.filter(pk=ScorerExecution.objects.get(run_id__isnull=False).output_id)
    assert outputs.exists()
    with django_capture_on_commit_callbacks(execute=True):
        remove(getattr(codes, part), None)
    assert not outputs.exists()


def test_an_execution_is_dropped_with_its_run_and_leaves_no_output_once_it_is_deleted(codes, monkeypatch):
    def ask(**fields):
        request_execution(
            gold_for(codes.ner, codes.phase), file_id=codes.ner.sample_run_id, filename="run.txt", **fields
        )
        work()

    def deleted_meanwhile(*arguments):
        outcome = contain(*arguments)
        ScorerExecution.objects.all().delete()
        return outcome

    work()
    files = StoredFile.objects.count()
    ask(run_id=uuid.uuid4())
    assert not ScorerExecution.objects.exists()
    monkeypatch.setattr(runner, "contain", deleted_meanwhile)
    ask()
    assert StoredFile.objects.count() == files


def test_teams_download_the_texts_and_the_sample_as_they_were_given(codes):
    client, folder = client_of(codes.member), codes.task_file.parent
    for route, slug, name in (("phase_texts", "test", "notes.zip"), ("sample_run", "codes", "sample.txt")):
        url = reverse(route, args=["codes", slug])
        assert url in client.get(codes.task.get_absolute_url()).content.decode()
        assert client.get(url).getvalue() == (folder / name).read_bytes()
    assert client.get(reverse("phase_gold", args=["codes", "test"])).status_code == 404


@pytest.mark.parametrize("file", ["notes.zip", "sample.txt", "kit.zip"])
def test_handing_out_the_scorers_gold_is_an_exposure(with_engine, tmp_path, file):
    toml = TASK_TOML.replace('"live"', '"hidden"') + '[[downloads]]\ntitle = "Kit"\nfile = "kit.zip"\n'
    task_file = write_scorer_task(tmp_path, toml)
    (tmp_path / "kit.zip").write_bytes(zipped({"README.md": "How to take part."}))
    import_task(task_file)

    (tmp_path / file).write_bytes(zipped({"note-0.txt": "A note.", "deep/other-name": GOLD}))
    with pytest.raises(Refused) as refused:
        import_task(task_file)
    assert [error.code for error in refused.value.errors] == ["gold-in-download"]


def test_a_new_scorer_is_a_correction_with_a_preview_and_an_undo(codes):
    scored(codes, answers(4, 4)), scored(codes, answers(2, fault="old"), codes.rivals)
    before, signature = rows(), api(None, f"tasks/codes/leaderboard{BOARD}")["signature"]
    assert update_task(codes.task_file).correction is None

    lenient = SCRIPT.replace('run[name] != "" && !right', "0").replace("'#refuse'", "'#old'")
    correction = with_script(codes, lenient)
    preview = words(
        when_made(client_of(codes.organizer), codes.task.organizer_url("correction", correction.pk))
    )
    assert rows() == before
    for said in ("0.6667", "The scorer changed.", "Line 1 has no code."):
        assert said in preview, preview

    assert request_switch(correction, None)
    assert rows() == [("Ours", 0.666666667)]
    assert api(None, f"tasks/codes/leaderboard{BOARD}")["signature"] != signature
    assert not verify_task(codes.task).differences
    undo_correction(correction, None, "Too lenient")
    assert rows() == before and codes.task.tracks.get().scorer_id == codes.ner.scorer_id


def test_a_scorer_that_fails_on_a_standing_run_holds_its_correction_up(codes):
    run = scored(codes, answers(4, fault="old"))
    correction = with_script(codes, SCRIPT.replace("'#crash'", "'#old'"))
    assert "exit status 3" in rescore_failure(correction) and not request_switch(correction, None)
    disqualify_run(run, None, "It cannot be scored")
    work()
    correction.refresh_from_db()
    assert correction.state == "switched"


def test_runs_wait_for_the_image_and_a_new_image_is_a_correction(with_engine, tmp_path):
    image = f"localhost/spanboard-tests-{tmp_path.name.lower().replace('_', '-')}x"
    world = build_scorer_world(tmp_path / "task", TASK_TOML.replace("{image}", image))
    prepare_task(world.task.pk)
    run = scored(world, answers(8))
    assert (run.state, run.slot) == ("queued", 1)
    assert any(it.level == "error" and f"needs the image {image}" in it.text for it in checklist(world.task))
    try:
        podman("tag", IMAGE, image)
        ScorerExecution.objects.update(due_at=due_in())
        work()
        first = api(world.member, f"runs/{run.pk}")["signature"]
        assert f"image:{podman('inspect', '--format={{.Id}}', IMAGE).decode()[:12]}" in first
        assert update_task(world.task_file).correction is None

        podman("import", "-", image, input=busybox_layer({"new": tmp_path.name}))
        assert api(world.member, f"runs/{scored(world, answers(1)).pk}")["signature"] == first
        correction = update_task(world.task_file).correction
        work()
        assert request_switch(correction, None) and api(world.member, f"runs/{run.pk}")["signature"] != first
    finally:
        podman("rmi", image)


def test_without_an_engine_the_checklist_says_so_and_runs_wait(db, tmp_path, monkeypatch):
    task_file = write_scorer_task(tmp_path / "first")
    monkeypatch.setenv("PATH", str(task_file.parent))
    engine._answered_lately.cache_clear()
    world = build_scorer_world(tmp_path / "task")
    prepare_task(world.task.pk)

    assert scored(world, answers(8)).state == "queued"
    assert "install podman or Docker" in checklist(world.task)[0].text


def test_an_export_imports_unchanged_verify_notices_a_changed_figure_and_deleting_leaves_nothing(
    codes, tmp_path
):
    scored(codes, answers(4))
    export_task(codes.task, tmp_path / "bundle")
    entries = codes.task.audit_entries.count()
    assert update_task(tmp_path / "bundle/task.toml").correction is None
    assert codes.task.audit_entries.count() == entries

    report = verify_task(codes.task)
    assert (report.results, report.differences, report.rereadings) == (1, [], [])
    QuerySet(Result).update(figures={"codes": 1})
    assert [it.code for it in verify_task(codes.task).differences] == ["different-result"]

    delete_task(codes.task, with_runs=True)
    assert not StoredFile.objects.exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('scorer = "scorer.zip"', 'scorer = "notes.zip"', "nothing to start"),
        ("scorer_image = ", "folder = ", "Name an image"),
        ('lower_is_better = ["errors"]', 'lower_is_better = ["eror"]', "neither ranks by"),
        ('rank_by = "codes"', 'rank_by = "codes"\nrank_on = "f2"', "Leave this key out"),
        ('rank_by = "codes"', 'rank_by = "1"', "A number alone"),
        ('texts = "notes.zip"', 'background = "notes.zip"', "no background texts"),
    ],
)
def test_a_wrong_key_is_named(codes, old, new, words):
    with pytest.raises(Refused, match=words):
        edited(codes, old, new)


def test_a_sealed_systems_output_goes_to_the_scorer_and_is_rounded(with_engine, tmp_path):
    (tmp_path / "trial.zip").write_bytes(zipped(TRIAL))
    toml = TASK_TOML + 'submit = "systems"\ntrial = "trial.zip"\nimage = "{image}"\n'
    world = build_scorer_world(tmp_path, toml.replace('sample_run = "sample.txt"\n', ""))

    def system(run):
        return code("cp answers /output/; [ -e /input/note-7.txt ] || [ -e /input/open-0.txt ]", answers=run)

    run, refused = (scored(world, system(it)) for it in (answers(3), answers(3, fault="refuse")))

    assert api(world.member, f"runs/{run.pk}")["figures"] == {"codes": 0.545, "errors": 0.625, "found": 3}
    assert api(world.organizer, f"runs/{run.pk}")["figures"]["codes"] == 0.545454545
    assert rows() == [("Ours", 0.545)] and "0.5455" not in shown_to(world.member, run)
    assert (refused.state, refused.slot) == ("refused", 2)
    assert "Line 1" not in shown_to(world.member, refused)
    assert client_of(world.member).get(reverse("phase_texts", args=["codes", "test"])).status_code == 404
