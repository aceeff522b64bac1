import io
import tomllib

import PIL.Image
import pytest
import time_machine
from click.testing import CliRunner

from accounts.models import User
from cli.main import main
from competitions.domain import task_setup
from competitions.domain.bundles import import_bundle
from competitions.domain.task_import import import_task
from competitions.models import Phase, Task
from scoring.findings import Refused
from submissions.domain.publication import publish_phase
from tests.organizing import Desk, faulty_gold, upload, work_on_changes
from tests.world import TASK_TOML, unzipped, write_task, zipped

TOML = """\
format = 1
slug = "{slug}"
title = 'R&D "100%" \\ año'
profile = "own.toml"
timezone = "Europe/Madrid"
registration = "approval"
description = "Two\\nlines, \\"\\"\\"quoted\\"\\"\\" and one\\r\\nmore \\\\"
agreement = "Be good.\\n\\n- Always"
significance = { shuffles = 99, alpha = 0.05, seed = 7 }
tracks = [
  { slug = "z", title = "Z", rank_by = "names_token", also_show = ["leak", "entity"], counts = "chosen" },
  { slug = "a", title = "A", rank_by = "entity", folder = "a", threshold = 0.0, threshold_measure = "token" },
]
downloads = [
  { title = "Guía", file = "one/guía.txt", opens = 2031-03-01T09:00:01 },
  { title = "Other guide", file = "two/guía.txt" },
  { title = "A folder", file = "one" },
]

[[phases]]
slug = "test"
title = "Test"
gold = "gold.zip"
background = "background.zip"
sentences = "sentences.tsv"
accept_gold_faults = true
opens = 2031-10-26T02:30:00+02:00
closes = 2031-10-26T02:30:00+01:00
max_runs = 3
max_runs_per_day = 1
results = "own"
unit = "patient"
"""
FILES = {
    "own.toml": b"extends = 'meddocan'\npatient_pattern = '-(.)'\n[subsets]\nnames = ['NAME']\n",
    "background.zip": zipped({"extra.txt": "Nada."}),
    "sentences.tsv": b"nota-1\t4\nnota-2\t2\nnota-3\t1\nnota-4\t1\n",
    "one/guía.txt": b"One",
    "two/guía.txt": b"Two",
}


@pytest.fixture
def task(db, tmp_path):
    for name, content in FILES.items():
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_bytes(content)
    return import_task(write_task(tmp_path / "source", "full", TOML, faulty_gold())).task


def setup_of(task):
    task.refresh_from_db()
    gold = ("gold", "background", "sentences", "fingerprint", "signature", "accepted_faults")
    return [
        [getattr(task, name) for name in (*task_setup.TASK_FIELDS, "profile_source")],
        [agreement.text for agreement in task.agreements.all()],
        list(task.tracks.values(*task_setup.TRACK_FIELDS)),
        list(
            task.phases.filter(follows=None).values(
                *task_setup.PHASE_FIELDS, *(f"gold__{key}" for key in gold)
            )
        ),
        list(task.downloads.values(*task_setup.DOWNLOAD_FIELDS)),
    ]


def export(*arguments):
    return CliRunner().invoke(main, ["task", "export", *map(str, arguments)])


def test_a_zip_imports_to_the_same_task_without_its_post_evaluation_phase(task, tmp_path):
    with time_machine.travel("2032-01-01"):
        publish_phase(task.phases.get(), None)
    assert export("full", tmp_path / "out" / "task.zip").exit_code == 0
    with (tmp_path / "out" / "task.zip").open("rb") as bundle:
        copy = import_bundle(bundle, User.objects.create_user("someone@example.org"), slug="copy")
    assert setup_of(copy) == setup_of(task)
    assert (task.phases.count(), copy.phases.count()) == (2, 1)


def test_importing_an_exported_folder_changes_nothing(task, tmp_path):
    assert export("full", tmp_path / "out").exit_code == 0
    entries = task.audit_entries.count()
    assert import_task(tmp_path / "out" / "task.toml").correction is None
    assert task.audit_entries.count() == entries


def test_an_export_overwrites_no_folder(task, tmp_path):
    result = export("full", tmp_path / "source")
    assert result.exit_code == 1 and "is in use" in result.stderr
    assert (tmp_path / "source" / "task.toml").read_text() == TOML.replace("{slug}", "full")


def test_the_button_gives_the_bundle_and_is_audited(world):
    desk = Desk(world.task, world.organizer)
    bundle = desk.post("export").getvalue()
    written = tomllib.loads(unzipped(bundle)["task.toml"].decode())
    assert (written["profile"], str(written["phases"][0]["closes"])) == ("meddocan", "2090-05-31 23:59:59")
    assert setup_of(import_bundle(io.BytesIO(bundle), world.organizer, slug="copy")) == setup_of(world.task)
    assert world.task.audit_entries.get(action="task.exported").actor == world.organizer


def test_a_phase_without_gold_is_exported_and_waits_for_it_in_the_copy(world):
    Phase.objects.update(gold=None)
    bundle = Desk(world.task, world.organizer).post("export").getvalue()
    copy = import_bundle(io.BytesIO(bundle), world.organizer, slug="copy")
    assert setup_of(copy) == setup_of(world.task) and not copy.phases.get().has_gold


def test_the_real_task_goes_out_and_in_through_the_pages(db, shared_data):
    task = import_task(shared_data / "meddocan" / "task.toml").task
    desk = Desk(task, User.objects.create_superuser("operator@example.org"))
    bundle = upload(desk.post("export").getvalue())
    desk.client.post("/organize/new/bundle/", {"bundle": bundle, "slug": "copy"})
    work_on_changes()
    assert setup_of(Task.objects.get(slug="copy")) == setup_of(task)


def test_pages_images_logo_contact_and_team_size_go_in_and_out(db, tmp_path):
    def home_of(task):
        rows = task.pages.values("slug", "title", "text", "position"), task.images.values("name", "file")
        return [task.logo_id, task.contact, task.max_team_size, *map(list, rows)]

    top = 'contact = "chair@example.org"\nmax_team_size = 3\nlogo = "a.png"\nimages = ["a.png"]\n'
    pages = '[[pages]]\nslug = "faq"\ntitle = "FAQ"\nfile = "faq.md"\n'
    pages += '[[pages]]\nslug = "b"\ntitle = "B"\ntext = "B"\n'
    path = write_task(tmp_path, toml=top + TASK_TOML + pages)
    (tmp_path / "faq.md").write_bytes("¿Qué?\r\n![A](a.png)".encode("utf-16"))
    (tmp_path / "a.png").write_bytes(b"no image")
    with pytest.raises(Refused, match="not a whole PNG"):
        import_task(path)
    PIL.Image.new("RGB", (2, 2)).save(tmp_path / "a.png")
    task = import_task(path).task
    assert task.pages.first().text == "¿Qué?\n![A](a.png)" and all(home_of(task))

    assert export("notes", tmp_path / "task.zip").exit_code == 0
    with (tmp_path / "task.zip").open("rb") as bundle:
        copy = import_bundle(bundle, User.objects.create_user("someone@example.org"), slug="copy")
    assert home_of(copy) == home_of(task)
    assert not any(home_of(import_task(write_task(tmp_path)).task))
