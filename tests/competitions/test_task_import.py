from datetime import UTC, datetime

import pytest

from cli.server.demo import sample_site
from competitions.domain.gold import load_gold
from competitions.domain.preparation import exposures
from competitions.domain.task_import import import_task
from competitions.models import AuditEntry, Task
from scoring.findings import Refused
from tests.world import GOLD, TASK_TOML, person, unzipped, write_task, zipped

pytestmark = pytest.mark.django_db


def faults(path, **options):
    with pytest.raises(Refused) as refused:
        import_task(path, **options)
    return refused.value.errors


def test_times_are_in_the_tasks_zone(tmp_path):
    task = import_task(write_task(tmp_path)).task

    assert task.phases.get().closes == datetime(2090, 5, 31, 21, 59, 59, tzinfo=UTC)
    assert [track.slug for track in task.tracks.all()] == ["ner", "spans"]
    assert not task.is_draft


def test_importing_again_changes_nothing(world):
    entries = AuditEntry.objects.count()

    assert not import_task(world.task_file).is_new
    assert AuditEntry.objects.count() == entries


def test_an_update_is_audited_with_before_and_after(world):
    import_task(write_task(world.task_file.parent, toml=TASK_TOML + "max_runs = 3\n"))

    entry = AuditEntry.objects.first()
    assert (entry.action, entry.before, entry.after) == ("phase.changed", {"max_runs": 5}, {"max_runs": 3})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_file_may_be_saved_any_ordinary_way(tmp_path, encoding):
    path = write_task(tmp_path)
    path.write_bytes(path.read_text().replace("Invented", "Clínical").replace("\n", "\r\n").encode(encoding))

    assert import_task(path).task.title == "Clínical notes"


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [
        ('results = "live"', 'reslts = "live"', "Did you mean “results”?"),
        ('results = "live"', 'results = "public"', "'hidden', 'own', 'live'"),
        ('results = "live"', "max_runs = 0", "greater than or equal to 1"),
        ('results = "live"', 'unit = "patient"', "no patient pattern"),
        ('rank_by = "entity"', 'rank_by = "entitiy"', "Did you mean “entity”?"),
        ('gold = "gold.zip"', 'gold = "gld.zip"', "Did you mean “gold.zip”?"),
        ('profile = "meddocan"', 'profile = "medocan"', "Did you mean “meddocan”?"),
        ("Europe/Madrid", "Europe/Madird", "Did you mean “Europe/Madrid”?"),
        ("closes = 2090-05-31T23:59:59", "closes = 2090-05-31", "a date and a time"),
        ("closes = 2090-05-31T23:59:59", "closes = 2019-05-31T00:00:00", "after it opens"),
        ("closes = 2090-05-31T23:59:59", "closes = 2030-03-31T02:30:00", "does not exist"),
        ("closes = 2090-05-31T23:59:59", "closes = 2030-10-27T02:30:00", "happens twice"),
        ('slug = "spans"', 'slug = "two words"', "slug"),
        ('slug = "spans"', 'slug = "ner" ', "used twice"),
        ("shuffles = 199", "alpha = 1.5", "less than"),
        ("shuffles = 199", 'shuffles = "199"', "a whole number"),
        ("shuffles = 199", 'alpha = "5%"', "such as 0.5"),
        ('results = "live"', 'accept_gold_faults = "yes"', "true or false"),
        ('also_show = ["leak"]', 'also_show = "leak"', "a list"),
        ('title = "Test"', "title = 2027", "text in quotes"),
        ("[significance]\nshuffles = 199", "significance = 199", "as a table"),
        ("format = 1", "format = 2", "upgrade"),
        ('title = "Test"', 'title = "Test', "not valid TOML"),
    ],
)
def test_a_wrong_file_gets_its_line_and_a_fix_and_imports_nothing(tmp_path, right, wrong, advice):
    toml = TASK_TOML.replace(right, wrong)

    [fault] = faults(write_task(tmp_path, toml=toml))

    assert advice in fault.message
    assert (fault.file, fault.line) == ("task.toml", toml[: toml.index(wrong)].count("\n") + 1)
    assert not Task.objects.exists()


def test_one_pass_reports_faults_in_several_places(tmp_path):
    toml = TASK_TOML.replace('"entity"', '"entitiy"').replace('"gold.zip"', '"gld.zip"')

    assert len(faults(write_task(tmp_path, toml=toml))) == 2


def test_faults_in_the_gold_stop_the_import_unless_accepted(tmp_path):
    files = unzipped(GOLD.read_bytes()) | {
        "nota-4.ann": b"T1\tPERSONA 0 3\tExp\nT2\tPAIS 9 4\t\nT3\tPAIS 0 3\tzzz\n"
    }
    path = write_task(tmp_path, gold=zipped(files))

    codes = {fault.code for fault in faults(path)}
    assert codes == {"unknown-label", "bad-offsets", "text-mismatch", "gold-faults"}
    assert not Task.objects.exists()

    version = import_task(path, accept_gold_faults=True).task.phases.get().gold
    assert (len(version.accepted_faults), version.audit["spans"]) == (3, 19)


def test_gold_may_be_a_folder_and_hide_among_background_texts(tmp_path):
    toml = TASK_TOML.replace('"gold.zip"', '"gold"') + 'background = "more.zip"\n'
    (tmp_path / "gold").mkdir()
    for name, content in unzipped(GOLD.read_bytes()).items():
        (tmp_path / "gold" / name).write_bytes(content)
    (tmp_path / "more.zip").write_bytes(zipped({"nota-25.txt": "Sin datos."}))

    loaded = load_gold(import_task(write_task(tmp_path, toml=toml)).task.phases.get().gold)

    assert list(loaded.released_texts) == ["nota-1", "nota-2", "nota-25", "nota-3", "nota-4"]
    assert len(loaded.corpus.texts) == 4


def test_a_track_with_runs_is_not_dropped_and_nothing_else_changes(world):
    world.send(track=world.spans)
    toml = TASK_TOML.replace('slug = "spans"', 'slug = "other"').replace("Invented notes", "Renamed")

    assert [fault.code for fault in faults(write_task(world.task_file.parent, toml=toml))] == ["has-runs"]
    assert Task.objects.get().title == "Invented notes"


def test_an_uploaded_bundle_reads_only_its_own_files_and_makes_only_a_new_task(world, tmp_path):
    uploader = person("uploader")
    outside = write_task(tmp_path / "a", "new", TASK_TOML.replace('"gold.zip"', '"../task/gold.zip"'))

    assert "outside the bundle" in faults(outside, uploaded_by=uploader)[0].message
    assert "is taken" in faults(write_task(tmp_path / "b"), uploaded_by=uploader)[0].message
    task = import_task(write_task(tmp_path / "c", "new"), uploaded_by=uploader).task
    assert (task.is_draft, task.roles.get().user) == (True, uploader)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("shuffles = 199", "alpha = nan"),
        ('folder = "subtask2"', "threshold = nan"),
        ("shuffles = 199", f"seed = {2**64}"),
        ('results = "live"', f"max_runs = {2**31}"),
        ('title = "Test"', f"title = 0x{'f' * 5000}"),
        ('title = "Test"', 'title = "a\\u0000"'),
        ('gold = "gold.zip"', f'gold = "{"g" * 300}"'),
        ('gold = "gold.zip"', 'gold = "loop"'),
        ('profile = "meddocan"', 'profile = "."'),
    ],
    ids=lambda text: text[:20],
)
def test_an_absurd_value_is_refused(tmp_path, right, wrong):
    (tmp_path / "loop").symlink_to("loop")

    assert len(faults(write_task(tmp_path, toml=TASK_TOML.replace(right, wrong)))) == 1
    assert not Task.objects.exists()


def test_the_demos_task_passes_the_gate(db, tmp_path, monkeypatch):
    monkeypatch.setattr(sample_site, "TEAMS", ())
    assert [found.code for found in exposures(sample_site.seed_demo(tmp_path))] == ["gold-in-download"]
