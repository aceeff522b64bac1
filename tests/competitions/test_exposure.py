"""Slips of the set-up that would give teams secret gold or sealed texts, at each door to the gate."""

import io
import json
import tarfile
import zipfile
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.utils import timezone

from cli.main import main
from competitions.domain import fingerprints, task_setup
from competitions.domain.preparation import exposures
from competitions.domain.sealed.engine import SIGHTING
from competitions.domain.task_import import import_task
from competitions.models import Change, Fingerprints, Phase, Task
from core.files import store
from core.models import WorkerSighting
from scoring.findings import Refused
from submissions.domain.publication import publish_phase, release_gold, take_back_publication
from submissions.domain.withdrawals import withdraw_run
from tests.organizing import Desk, accept, asked, gold_like_the_clean_run, settled, upload, work_on_changes
from tests.pages import words
from tests.world import GOLD, TASK_TOML, client_of, is_in_storage, person, unzipped, write_task, zipped

OTHER = zipped({"other.txt": "Otra nota", "other.ann": "T1\tFECHAS 0 4\tOtra\n"})
FILES = unzipped(GOLD.read_bytes())
TEXTS = zipped({name: text for name, text in FILES.items() if name.endswith(".txt")})
STANDOFF = {name: text for name, text in FILES.items() if name.endswith(".ann")}
CONLL = "Ana B-NOMBRE\nvino O\nayer B-FECHAS\n\nLuis B-NOMBRE\nno O\n"
PDF = b"%PDF-1.7\n\x00\x01\x02 binary"
HIDDEN = TASK_TOML.replace('"live"', '"hidden"')
DOWNLOAD = '[[downloads]]\ntitle = "Train"\nfile = "train.zip"\n'
PRACTICE = """[[phases]]
slug = "dev"
title = "Dev"
gold = "dev.zip"
opens = 2020-01-01T00:00:00
results = "live"
"""
IN_TRAIN = "Train holds annotations of 3 gold documents of Test"


@pytest.fixture
def desk(world):
    return Desk(world.task, world.organizer)


def codes(task):
    return [exposure.code for exposure in exposures(task)]


def add_phase(desk, slug, results, **more):
    return desk.edit(
        "add_phase", title=slug.title(), slug=slug, opens="2020-01-01T00:00", results=results, **more
    )


def add_download(desk, content, name="train.zip"):
    return desk.edit("add_download", title="Train", upload=upload(content, name))


def seal(desk, trial=OTHER, **more):
    return desk.edit("submission", "test", submit="systems", trial=upload(trial), **more)


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def run_import(folder, toml, **files):
    task_file = write_task(folder, toml=toml)
    for name, content in files.items():
        (folder / f"{name}.zip").write_bytes(content)
    return CliRunner().invoke(main, ["task", "import", str(task_file)])


def tarred(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def with_an_encrypted_member_first():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("locked.txt", "x")
        archive.getinfo("locked.txt").flag_bits |= 1
        for name, content in FILES.items():
            archive.writestr(name, content)
    return packed.getvalue()


def as_json_lines():
    span = {"start": 0, "end": 2, "label": "X"}
    texts = (FILES[name.replace(".ann", ".txt")].decode() for name, lines in STANDOFF.items() if lines)
    return "\n".join(
        json.dumps({"id": f"d{n}", "text": text, "spans": [span]}) for n, text in enumerate(texts)
    )


HIDING_PLACES = {
    "as it is": GOLD.read_bytes,
    "without texts": lambda: zipped(STANDOFF),
    "beside a CoNLL file": lambda: zipped({"train.conll": CONLL} | inside("test", FILES)),
    "beside a broken file": lambda: zipped(
        {"a.xml": "<a><TEXT>", "b.zip": b"PK\3\4 cut", "c.pdf": PDF} | FILES
    ),
    "beside a locked file": with_an_encrypted_member_first,
    "beside its own names": lambda: zipped(
        {"a/nota-1.txt": "Otra", "a/nota-1.ann": "T1\tX 0 4\tOtra\n"} | inside("b", FILES)
    ),
    "under other names": lambda: zipped({f"x{name}": content for name, content in FILES.items()}),
    "in a hidden folder": lambda: zipped(inside(".old", FILES)),
    "three archives deep": lambda: zipped({"a.tgz": tarred({"b.zip": GOLD.read_bytes()})}),
    "in another format": lambda: zipped({"all.jsonl": as_json_lines()}),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_gold_is_found_wherever_a_download_has_it(world, desk, place):
    assert IN_TRAIN in asked(add_download(desk, HIDING_PLACES[place]()))
    assert not world.task.downloads.exists()


def test_a_conll_test_file_is_found_beside_the_training_file(world, desk):
    test = "Eva B-NOMBRE_SUJETO_ASISTENCIA\nllega O\nhoy B-FECHAS\n"
    desk.do("gold", "test", gold=upload(test, "test.conll"))
    assert "1 gold document of Test" in asked(
        add_download(desk, zipped({"train.conll": CONLL, "test.conll": test}))
    )
    # Its first sentence has the same name and a span at the same offsets.
    assert add_download(desk, zipped({"train.conll": CONLL, "README.md": "Read me"})).status_code == 302


def test_training_documents_may_have_the_names_and_offsets_of_the_tests(world, desk):
    others = {name: "z" * len(text) for name, text in FILES.items() if name.endswith(".txt")}
    assert add_download(desk, zipped(STANDOFF | others)).status_code == 302
    assert "No secret gold" in desk.get("dashboard").text


def test_a_download_waits_until_each_exposure_is_accepted_by_name(world, desk):
    add_phase(desk, "dev", "live")
    desk.do("gold", "dev", gold=upload(OTHER))
    add_phase(desk, "final", "hidden")
    last = {"last.txt": "La final", "last.ann": "T1\tFECHAS 0 2\tLa\n"}
    desk.do("gold", "final", gold=upload(zipped(last)))

    asking = add_download(desk, zipped(FILES | unzipped(OTHER) | last))
    page, (first, second) = asking.wsgi_request.path, asking.context["change"].questions
    assert IN_TRAIN in first["text"] and "of Final" in second["text"]
    assert "waits for acceptance" in desk.get("dashboard").text
    assert "Tick each point" in desk.client.post(page, {"accept": first["key"]}).text
    assert not world.task.downloads.exists()

    colleague = person("colleague")
    world.task.roles.create(user=colleague)
    assert accept(client_of(colleague), asking).url == desk.url("setup")
    assert desk.accept(asking).url == desk.url("setup")
    assert world.task.downloads.get().exposes == ["final", "test"]
    assert {entry.actor for entry in world.task.audit_entries.filter(action="exposure.accepted")} == {
        colleague
    }
    said = words(desk.get("dashboard"))
    assert IN_TRAIN in said and "gold of a practice phase" in said and "not in force" not in said
    assert desk.edit("download", world.task.downloads.get().pk, title="Renamed").status_code == 302


def test_an_acceptance_does_not_cover_what_came_later(world, desk):
    asking = add_download(desk, zipped(FILES | unzipped(OTHER)))
    desk.do("gold", "test", gold=upload(zipped(FILES | unzipped(OTHER))))
    assert "4 gold documents" in asked(desk.accept(asking))
    assert not world.task.downloads.exists()


def test_a_dropped_change_leaves_nothing(world, desk):
    content = zipped(inside("dropped", FILES))
    known = Fingerprints.objects.count()
    page = add_download(desk, content).wsgi_request.path
    assert desk.client.post(page, {"drop": "1"}).url == desk.url("add_download")
    assert (
        not is_in_storage(content) and not Change.objects.exists() and Fingerprints.objects.count() == known
    )


def test_a_change_waits_for_a_worker_and_is_refused_if_a_colleague_came_first(world, desk):
    first, second = (
        desk.client.post(desk.url("gold", "test"), {"gold": upload(gold)}).url
        for gold in (OTHER, gold_like_the_clean_run())
    )
    waiting = desk.client.get(first)
    assert (waiting.status_code, waiting["Refresh"]) == (202, "2") and "Waiting for a worker" in waiting.text
    assert Phase.objects.get().gold == world.phase.gold
    work_on_changes()
    assert desk.client.get(first).url == desk.url("gold", "test")
    assert "changed a moment ago" in desk.client.get(second).text
    assert Phase.objects.get().gold.audit["documents"] == 1


def test_a_change_dies_with_its_senders_role(world, desk):
    desk.client.post(desk.url("gold", "test"), {"gold": upload(OTHER)})
    world.task.roles.all().delete()
    work_on_changes()
    assert Phase.objects.get().gold == world.phase.gold


def test_gold_that_a_download_already_holds_waits_too(world, desk):
    add_download(desk, OTHER)
    assert "Train holds annotations of 1 gold document" in asked(
        desk.post("gold", "test", gold=upload(OTHER))
    )
    assert "1 gold document of Test" in asked(desk.post("track_gold", "test", "spans", gold=upload(OTHER)))
    world.scored()
    assert asked(desk.post("gold", "test", gold=upload(OTHER), reason="Other gold"))
    assert not world.task.corrections.exists() and not codes(world.task)


def test_a_practice_phase_that_becomes_a_test_is_asked_about(world, desk):
    world.set_phase(closes=None)
    assert add_download(desk, GOLD.read_bytes()).status_code == 302
    assert IN_TRAIN in asked(desk.edit("phase", "test", results="hidden"))


def test_what_cannot_be_opened_is_named_before_the_save_and_after(world, desk):
    asking = add_download(desk, zipped({"docs/guide.pdf": PDF, ".DS_Store": b"\0\0", **unzipped(OTHER)}))
    assert "1 file could not be searched" in asked(asking) and "(docs/guide.pdf)" in asked(asking)
    assert desk.accept(asking).status_code == 302
    for page in ("dashboard", "publishing", "checklist"):
        said = desk.get(page).text
        assert (
            "docs/guide.pdf" in said and "No secret gold" not in said and "holds no annotations" not in said
        )


def test_what_a_team_has_downloaded_is_remembered(world, desk):
    desk.accept(add_download(desk, GOLD.read_bytes()))
    download = world.task.downloads.get()
    client_of(world.member).get(f"/tasks/notes/downloads/{download.pk}/").getvalue()
    desk.do("remove_download", download.pk)
    for page in (desk.get("dashboard"), desk.get("publishing"), desk.get("publish", "test")):
        assert f"{IN_TRAIN}. 1 team has already downloaded it." in words(page)
    assert asked(add_download(desk, GOLD.read_bytes()))


def test_a_download_is_remembered_after_its_file_is_deleted(world, desk):
    content = zipped(inside("taken", FILES))
    desk.accept(add_download(desk, content))
    download = world.task.downloads.get()
    client_of(world.member).get(f"/tasks/notes/downloads/{download.pk}/").getvalue()
    desk.do("remove_download", download.pk)
    desk.client.post(add_download(desk, content).wsgi_request.path, {"drop": "1"})
    assert not is_in_storage(content)
    assert [it.text for it in exposures(world.task)] == [f"{IN_TRAIN}. 1 team has already downloaded it."]


def test_a_score_is_remembered_after_its_run_is_withdrawn(world, desk):
    withdraw_run(world.scored(), world.member, timezone.now())
    desk.edit("phase", "test", results="hidden")
    assert [it.text for it in exposures(world.task)] == ["Teams have seen scores on the gold of Test."]


def test_a_sample_run_and_unread_texts_that_cannot_be_searched_are_named(world):
    world.task.tracks.filter(pk=world.ner.pk).update(sample_run=store(PDF), sample_name="sample.pdf")
    world.phase.gold_versions.update(is_read=False, texts=store(PDF + b"2"), texts_name="texts.pdf")
    texts, sample = exposures(world.task)
    assert texts.code == sample.code == "not-searched"
    assert "(texts.pdf)" in texts.text and "(sample.pdf)" in sample.text


@pytest.mark.parametrize("results", ["live", "own"])
def test_a_phase_that_shows_scores_must_not_have_the_tests_documents(world, desk, results):
    world.set_phase(results="hidden")
    add_phase(desk, "practice", results)
    practice = Phase.objects.get(slug="practice")
    asking = desk.post("gold", "practice", gold=upload(gold_like_the_clean_run()))
    said = "gold documents of Test are also in the gold of Practice"
    assert said in asked(asking) and not Phase.objects.get(slug="practice").has_gold
    desk.accept(asking)
    world.scored(phase=practice)

    desk.do("gold", "practice", gold=upload(OTHER), reason="The wrong file")
    correction = world.task.corrections.get()
    world.scored()
    desk.do("switch", correction.pk)
    [remembered] = exposures(world.task)
    assert remembered.is_past and said in remembered.text


@pytest.mark.parametrize("results", ["live", "own"])
def test_hidden_scores_are_shown_only_on_purpose(world, desk, results):
    desk.edit("phase", "test", results="hidden")
    asking = desk.edit("phase", "test", results=results)
    assert "shows teams their scores" in asked(asking) and Phase.objects.get().results == "hidden"
    desk.accept(asking)
    assert Phase.objects.get().results == results and codes(world.task) == ["scores-shown"]
    world.scored()
    desk.edit("phase", "test", results="hidden")
    assert "Teams have seen scores on the gold of Test" in desk.get("publish", "test").text


def test_a_closed_phase_may_show_its_scores_but_then_not_reopen_unasked(world, desk):
    world.set_phase(results="hidden")
    world.scored()
    world.set_phase(closes=timezone.now() - timedelta(days=1))
    later = {"phase": world.phase.pk, "closes": "2091-01-01T00:00", "reason": "A power cut"}
    desk.do("extend", world.rivals.pk, **later)
    world.phase.extensions.all().delete()
    assert desk.edit("phase", "test", results="own").status_code == 302
    assert "would take runs again" in asked(desk.edit("phase", "test", closes=""))
    assert "would take runs again" in asked(desk.post("extend", world.team.pk, **later))
    assert not world.phase.extensions.exists()


def test_a_phase_is_not_reopened_unasked_after_post_evaluation(world, desk):
    world.set_phase(results="hidden")
    publish_phase(world.phase, None)
    world.scored(phase=Phase.objects.get(slug="test-post"))
    desk.do("unpublish", "test", reason="A fault")
    assert "would take runs again" in asked(desk.edit("phase", "test", closes="2091-01-01T00:00"))


def test_publishing_and_releasing_ask_about_a_phase_with_the_same_documents(world, desk):
    world.set_phase(results="hidden")
    add_phase(desk, "final", "hidden")
    desk.do("gold", "final", gold=upload(GOLD.read_bytes()))
    asking = desk.post("publish", "test", despite_warnings="on")
    assert "of Final are also in the gold of Test" in asked(asking)
    desk.accept(asking)
    assert "That gold is released" in asked(desk.post("release_gold", "test"))
    assert Phase.objects.get(slug="test").gold_released_at is None


def test_released_gold_does_not_come_back_in_a_new_phase(world, desk):
    publish_phase(world.phase, None)
    desk.do("release_gold", "test")
    add_phase(desk, "again", "live")
    assert "That gold is released" in asked(desk.post("gold", "again", gold=upload(GOLD.read_bytes())))


@pytest.mark.parametrize("is_draft", [False, True])
def test_a_release_that_uncovers_another_tasks_test_waits(world, desk, tmp_path, is_draft):
    import_task(write_task(tmp_path / "next", "next", HIDDEN.replace("Invented notes", "Next year")))
    Task.objects.filter(slug="next").update(is_draft=is_draft)
    publish_phase(world.phase, None)
    said = asked(desk.post("release_gold", "test"))
    assert "uncovers that task's test" in said and ("Next year" in said) != is_draft


@pytest.mark.parametrize("old_task_is_gone", [False, True])
def test_a_bundle_that_brings_released_gold_waits(world, desk, old_task_is_gone):
    publish_phase(world.phase, None)
    release_gold(world.phase, None)
    Phase.objects.update(exposes=["test"])
    bundle = desk.post("export").getvalue()
    if old_task_is_gone:
        assert CliRunner().invoke(main, ["task", "delete", "notes", "--yes"]).exit_code == 0
        assert not Fingerprints.objects.exists()
    operator = person("operator")
    type(operator).objects.filter(pk=operator.pk).update(is_superuser=True)
    client = client_of(operator)
    asking = settled(client, client.post("/organize/new/bundle/", {"bundle": upload(bundle), "slug": "next"}))
    assert "That gold is released" in asked(asking) and not Task.objects.filter(slug="next")
    assert accept(client, asking).url == "/tasks/next/organize/setup/"

    next_year = Desk(Task.objects.get(slug="next"), operator)
    assert "That gold is released" in next_year.get("checklist").text
    next_year.do("remove_gold", "test")
    assert not codes(next_year.task) and "Test has no gold" in next_year.get("checklist").text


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
    # As if a runner had reached its engine, which this machine need not have.
    WorkerSighting.objects.create(queue=f"{SIGHTING}elsewhere", seen_at=timezone.now())
    assert "needs open texts" in desk.edit("submission", "test", submit="systems").text
    assert "allows at most" in seal(desk, max_seconds=10**9).text
    assert "without spaces" in seal(desk, image="--privileged").text
    assert "No texts were found" in seal(desk, zipped({"a.pdf": PDF})).text
    assert "gives teams 4 sealed texts" in asked(seal(desk, TEXTS))
    assert seal(desk).status_code == 302

    member = client_of(world.member)
    assert unzipped(member.get("/tasks/notes/phases/test/trial/").getvalue()) == {"other.txt": b"Otra nota"}
    page = member.get("/tasks/notes/").text
    assert "/test/trial/" in page and "/test/texts/" not in page
    publish_phase(Phase.objects.get(), None)
    desk.do("post_evaluation", "test")
    for phase in ("test", "test-post"):
        for kind in ("texts", "gold", "sentences"):
            assert member.get(f"/tasks/notes/phases/{phase}/{kind}/").status_code == 404


def test_a_new_phase_can_be_sealed_before_it_has_gold(world, desk):
    assert add_phase(desk, "final", "hidden", submit="systems", trial=upload(TEXTS)).url == desk.url(
        "gold", "final"
    )
    desk.do("gold", "final", gold=upload(OTHER))
    assert client_of(world.member).get("/tasks/notes/phases/final/texts/").status_code == 404
    assert desk.get("add_phase").context["form"]["submit"].value() == "systems"


def test_sealed_texts_are_found_in_downloads_and_other_phases(world, desk):
    seal(desk)
    assert "gives teams 4 sealed texts" in asked(add_download(desk, TEXTS))
    add_phase(desk, "open", "hidden", submit="annotations")
    asking = desk.post("gold", "open", gold=upload(OTHER), background=upload(TEXTS))
    assert "Open gives teams 4 sealed texts of Test" in asked(asking)


def test_sealing_texts_that_a_team_has_fetched_is_asked_about(world, desk):
    client_of(world.member).get("/tasks/notes/phases/test/texts/").getvalue()
    assert "already downloaded" in asked(seal(desk))


def test_a_phase_is_unsealed_only_on_purpose_and_before_its_runs(world, desk):
    seal(desk)
    assert "no longer be sealed" in asked(desk.edit("submission", "test", submit="annotations"))
    with pytest.raises(Refused, match="This phase is sealed"):
        import_task(world.task_file)
    unsealed = TASK_TOML + 'submit = "annotations"\n'
    with pytest.raises(Refused, match="no longer be sealed"):
        import_task(write_task(world.task_file.parent, toml=unsealed))
    import_task(write_task(world.task_file.parent, toml=unsealed + 'exposes = ["test"]\n'))
    world.scored()
    assert "has runs" in seal(desk).text


def test_a_sealed_phase_is_exported_as_one(world, desk):
    seal(desk, image="localhost/python:3", cpus=1.5)
    type(world.organizer).objects.update(may_create_tasks=True)
    desk.client.post("/organize/new/bundle/", {"bundle": upload(desk.post("export").getvalue()), "slug": "b"})
    work_on_changes()
    first, second = Phase.objects.values("submit", "trial", "image", "cpus")
    assert first == second and first["cpus"] == 1.5


@pytest.mark.parametrize(
    ("toml", "place", "code"),
    [
        (HIDDEN + DOWNLOAD, "downloads[1]", "gold-in-download"),
        (HIDDEN + 'submit = "systems"\ntrial = "gold.zip"\n', "phases[1]", "sealed-texts"),
        (HIDDEN + PRACTICE, "phases[2]", "gold-scored-openly"),
    ],
)
def test_an_import_changes_nothing_without_exposes_and_an_export_writes_it_back(
    transactional_db, tmp_path, toml, place, code
):
    files = {"train": zipped(inside(code, FILES)), "dev": GOLD.read_bytes()}
    refused = run_import(tmp_path, toml, **files)
    assert refused.exit_code == 1 and not Task.objects.exists()
    assert not is_in_storage(files["train"])
    assert all(part in refused.output for part in (place, f"[{code}]", 'exposes = ["test"]'))
    assert "no such phase" in run_import(tmp_path, toml + 'exposes = ["tset"]\n').output

    assert run_import(tmp_path, toml + 'exposes = ["test"]\n').exit_code == 0
    assert CliRunner().invoke(main, ["task", "export", "notes", str(tmp_path / "out")]).exit_code == 0
    Task.objects.update(slug="earlier")
    assert CliRunner().invoke(main, ["task", "import", str(tmp_path / "out")]).exit_code == 0
    assert codes(Task.objects.get(slug="notes")) == [code]


def test_an_import_needs_no_word_for_a_development_set_and_names_a_pdf(db, tmp_path):
    imported = run_import(
        tmp_path, HIDDEN + PRACTICE + DOWNLOAD, dev=OTHER, train=zipped(unzipped(OTHER) | {"a.pdf": PDF})
    )
    assert imported.exit_code == 0 and "[not-searched]" in imported.output and "a.pdf" in imported.output

    everything = zipped(unzipped(OTHER) | FILES)
    assert (
        run_import(tmp_path, HIDDEN + PRACTICE + DOWNLOAD + 'exposes = ["dev"]\n', train=everything).exit_code
        == 1
    )
    assert run_import(tmp_path, TASK_TOML + PRACTICE).exit_code == 1
    assert Phase.objects.get(slug="test").results == "hidden" and Task.objects.get().downloads.count() == 1


def test_files_without_fingerprints_get_them_from_a_worker_once(world, desk, monkeypatch):
    desk.accept(add_download(desk, GOLD.read_bytes()))
    Fingerprints.objects.all().delete()
    read, original = [], fingerprints._read
    monkeypatch.setattr(fingerprints, "_read", lambda source: read.append(source.key) or original(source))
    said = desk.get("dashboard").text
    assert "is searching" in said and "No secret gold" not in said and not read
    assert desk.edit("details", title="Renamed").status_code == 302
    assert IN_TRAIN in desk.get("dashboard").text and len(read) == len(set(read)) == 2


def test_what_was_accepted_follows_a_phase_to_its_new_slug_and_goes_with_it(world, desk):
    desk.edit("phase", "test", results="hidden")
    desk.accept(add_download(desk, GOLD.read_bytes()))
    desk.accept(desk.edit("phase", "test", results="live"))
    before = codes(world.task)

    assert desk.edit("phase", "test", slug="final").status_code == 302
    assert "scores-shown" in before and codes(world.task) == before
    assert unzipped(desk.post("export").getvalue())["task.toml"].count(b'exposes = [\n    "final",') == 2
    task_setup.remove(Phase.objects.get(), None)
    assert world.task.downloads.get().exposes == []
