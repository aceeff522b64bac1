"""Slips of the set-up that would give teams secret gold or sealed texts."""

import pytest
from click.testing import CliRunner
from django.contrib.messages import get_messages

from cli.main import main
from competitions.domain.exposure import exposures, release_warnings
from competitions.domain.task_import import import_task
from competitions.models import Phase, Task
from scoring.findings import Refused
from submissions.domain.publication import publish_phase, release_gold, take_back_publication
from tests.organizing import Desk, gold_like_the_clean_run, upload
from tests.world import GOLD, TASK_TOML, client_of, person, unzipped, write_task, zipped

OTHER = zipped({"other.txt": "Otra nota", "other.ann": "T1\tFECHAS 0 4\tOtra\n"})
TEXTS = zipped({name: text for name, text in unzipped(GOLD.read_bytes()).items() if name.endswith(".txt")})


@pytest.fixture
def desk(world):
    return Desk(world.task, world.organizer)


def warnings(response):
    return " | ".join(str(it) for it in get_messages(response.wsgi_request) if it.level_tag == "warning")


def codes(task):
    return [exposure.code for exposure in exposures(task)]


def add_phase(desk, slug, results):
    desk.edit("add_phase", title=slug.title(), slug=slug, opens="2020-01-01T00:00", results=results)


def seal(desk, trial=OTHER, **more):
    return desk.edit("submission", "test", submit="systems", trial=upload(trial), confirmed="on", **more)


def test_gold_that_a_download_already_holds_is_said_at_once_and_on_the_dashboard(world, desk):
    desk.edit("add_download", title="Train", upload=upload(OTHER))
    assert "No secret gold" in desk.get("dashboard").text
    said = "Train holds annotations of 1 gold document of Test"
    assert said in warnings(desk.do("gold", "test", gold=upload(OTHER)))
    assert said in desk.get("dashboard").context["exposures"][0].text
    assert "should be secret" in desk.get("dashboard").text
    world.set_phase(closes=None)
    assert "gold of a practice phase" in desk.get("dashboard").text
    desk.do("remove_download", world.task.downloads.get().pk)
    assert not desk.get("dashboard").context["exposures"]


def test_a_download_is_searched_for_each_tracks_gold_and_in_each_folder(world, desk):
    desk.do("track_gold", "test", "spans", gold=upload(OTHER))
    line = unzipped(OTHER)["other.ann"]
    folders = zipped({"one/other.ann": line, "two/other.ann": line + b"T2\tFECHAS 5 9\tnota\n"})
    refused = desk.edit("add_download", title="Runs", upload=upload(folders))
    assert "1 gold document of Test (Spans)" in refused.text


@pytest.mark.parametrize("results", ["live", "own"])
def test_a_phase_that_shows_scores_must_not_have_the_tests_documents(world, desk, results):
    world.set_phase(results="hidden")
    add_phase(desk, "practice", "hidden")
    assert not warnings(desk.do("gold", "practice", gold=upload(gold_like_the_clean_run())))
    said = "3 gold documents of Test are also in the gold of Practice"
    assert said in warnings(desk.edit("phase", "practice", results=results))
    assert said in desk.get("checklist").text
    desk.do("gold", "practice", gold=upload(OTHER))
    assert not codes(world.task)


def test_releasing_gold_that_another_phase_shares_is_warned_of_before_and_after(world, desk):
    add_phase(desk, "final", "hidden")
    desk.do("gold", "final", gold=upload(GOLD.read_bytes()))
    assert "of Final are also in the gold of Test" in release_warnings(world.phase)[0]
    publish_phase(world.phase, None)
    release_gold(world.phase, None)
    assert codes(world.task) == ["gold-released"]


@pytest.mark.parametrize("old_task_is_gone", [False, True])
def test_a_bundle_that_brings_released_gold_says_so_until_it_is_removed(world, desk, old_task_is_gone):
    publish_phase(world.phase, None)
    release_gold(world.phase, None)
    bundle = desk.post("export").getvalue()
    if old_task_is_gone:
        assert CliRunner().invoke(main, ["task", "delete", "notes", "--yes"]).exit_code == 0
    operator = person("operator")
    type(operator).objects.filter(pk=operator.pk).update(is_superuser=True)
    created = client_of(operator).post("/organize/new/bundle/", {"bundle": upload(bundle), "slug": "next"})
    assert "That gold was released to teams" in warnings(created)

    next_year = Desk(Task.objects.get(slug="next"), operator)
    assert "That gold was released to teams" in next_year.get("checklist").text
    next_year.do("remove_gold", "test")
    assert not codes(next_year.task) and "Test has no gold" in next_year.get("checklist").text
    assert not warnings(next_year.do("gold", "test", gold=upload(OTHER)))


def test_the_deadline_cannot_move_on_once_the_gold_is_out(world, desk):
    publish_phase(world.phase, None)
    release_gold(world.phase, None)
    take_back_publication(world.phase, None, "A fault")
    assert "was released, and teams may hold it" in desk.get("dashboard").text
    for closes in ("2091-01-01T00:00", ""):
        assert "was released" in desk.edit("phase", "test", closes=closes).context["form"].errors["closes"][0]


def test_gold_with_runs_is_not_removed(world, desk):
    world.scored()
    assert "cannot be removed" in desk.post("remove_gold", "test", reason="Wait").text


def test_a_sealed_phase_gives_teams_its_trial_and_nothing_else(world, desk):
    assert "Tick this box" in desk.edit("submission", "test", submit="systems", trial=upload(OTHER)).text
    assert "needs open texts" in desk.edit("submission", "test", submit="systems", confirmed="on").text
    assert "allows at most" in seal(desk, max_seconds=10**9).text
    assert "without spaces" in seal(desk, image="--privileged").text
    assert "gives teams 4 sealed texts" in seal(desk, TEXTS).text
    assert seal(desk).status_code == 302

    member = client_of(world.member)
    assert unzipped(member.get("/tasks/notes/phases/test/trial/").getvalue()) == {"other.txt": b"Otra nota"}
    page = member.get("/tasks/notes/").text
    assert "/test/trial/" in page and "/test/texts/" not in page
    publish_phase(Phase.objects.get(), None)
    for phase in ("test", "test-post"):
        for kind in ("texts", "gold", "sentences"):
            assert member.get(f"/tasks/notes/phases/{phase}/{kind}/").status_code == 404


def test_sealed_texts_are_found_in_downloads_and_other_phases(world, desk):
    seal(desk)
    assert "gives teams 4 sealed texts" in desk.edit("add_download", title="T", upload=upload(TEXTS)).text
    add_phase(desk, "open", "hidden")
    changed = desk.do("gold", "open", gold=upload(OTHER), background=upload(TEXTS))
    assert "Open gives teams 4 sealed texts of Test" in warnings(changed)


def test_sealing_texts_that_a_team_has_fetched_is_said(world, desk):
    client_of(world.member).get("/tasks/notes/phases/test/texts/").getvalue()
    assert "already downloaded" in warnings(seal(desk))


def test_a_phase_is_unsealed_only_on_purpose_and_before_its_runs(world, desk):
    seal(desk)
    assert "Tick this box" in desk.edit("submission", "test", submit="annotations").text
    with pytest.raises(Refused, match="This phase is sealed"):
        import_task(world.task_file)
    import_task(write_task(world.task_file.parent, toml=TASK_TOML + 'submit = "annotations"\n'))
    world.scored()
    assert "has runs" in seal(desk).text


def test_a_sealed_phase_is_exported_as_one(world, desk):
    seal(desk, image="localhost/python:3", cpus=1.5)
    type(world.organizer).objects.update(may_create_tasks=True)
    desk.client.post("/organize/new/bundle/", {"bundle": upload(desk.post("export").getvalue()), "slug": "b"})
    first, second = Phase.objects.values("submit", "trial", "image", "cpus")
    assert first == second and first["cpus"] == 1.5
