import pytest

from competitions.domain.gold import files_of
from competitions.models import Role
from core.errors import Denied
from submissions.domain.corrections import replacement as rules
from tests.organizing import Desk, faulty_gold, gold_like_the_clean_run, upload
from tests.world import GOLD, zipped


def in_force(world):
    world.phase.refresh_from_db()
    return world.phase.gold


def test_gold_without_runs_is_in_force_at_once_and_audited(world, desk):
    desk.do("gold", "test", background=upload(zipped({"extra.txt": "Nada."})))
    desk.do("gold", "test", gold=upload(gold_like_the_clean_run()))
    audit = in_force(world).audit
    assert (audit["spans"], audit["background_documents"]) == (15, 1)
    assert dict(desk.get("gold", "test").context["labels"]) == audit["labels"]
    desk.do("gold", "test", drop_background="on")
    assert in_force(world).background is None
    assert "Choose a file" in desk.post("gold", "test").text


def test_unreadable_gold_names_file_and_line(world, desk):
    page = desk.post(
        "gold", "test", gold=upload(zipped({"a.txt": "Ana", "a.ann": "\nT1\tFECHAS x y\tAna\n"}))
    )
    assert [(found["code"], found["file"], found["line"]) for found in page.context["findings"]] == [
        ("malformed", "a.ann", 2)
    ]
    assert in_force(world).number == 1


@pytest.mark.parametrize("field", ["gold", "background", "sentences"])
def test_a_damaged_upload_is_named(desk, field):
    files = {"gold": upload(GOLD.read_bytes()), field: upload(GOLD.read_bytes()[:200], "broken.zip")}
    assert desk.post("gold", "test", **files).context["findings"][0]["file"] == "broken.zip"


def test_faults_are_accepted_by_their_uploader_alone_without_a_second_upload(world, desk):
    page = desk.post("gold", "test", gold=upload(faulty_gold()))
    assert "not what stands there" in page.text and in_force(world).number == 1
    acceptance = page.context["acceptance"]

    Role.objects.create(task=world.task, user=world.outsider)
    assert Desk(world.task, world.outsider).post("gold", "test", acceptance=acceptance).status_code == 400
    assert desk.post("gold", "test", acceptance=in_force(world).gold_id).status_code == 400
    assert desk.post("profile", acceptance=acceptance).status_code == 400

    desk.do("gold", "test", acceptance=acceptance)
    assert [fault["code"] for fault in in_force(world).accepted_faults] == ["text-mismatch"]
    assert "nota-4.ann" in desk.get("gold", "test").text


def test_a_profile_must_keep_what_the_task_uses(world, desk):
    source = world.task.profile_source
    assert desk.post("profile", source=source + "oops").context["findings"][0]["line"] == 22
    desk.do("profile", source=source + '[subsets]\nnames = ["NAME"]\n')
    desk.edit("track", "ner", rank_by="names_entity")
    assert "no measure “names_entity”" in desk.post("profile", source=source).text


def test_a_profile_that_drops_a_label_of_the_gold_lists_the_faults(world, desk):
    source = world.task.profile_source.replace('"CALLE", ', "")
    page = desk.post("profile", upload=upload(source, "new.toml"))
    assert page.context["findings"][0]["code"] == "unknown-label"
    desk.do("profile", acceptance=page.context["acceptance"])
    assert in_force(world).profile_source == source


def test_gold_does_not_undo_a_profile_that_was_saved_while_it_was_read(world, desk, monkeypatch):
    prepare, source = rules.prepare_gold, world.task.profile_source + '[subsets]\nnames = ["NAME"]\n'

    def prepare_slowly(*args, **options):
        desk.do("profile", source=source)
        return prepare(*args, **options)

    monkeypatch.setattr(rules, "prepare_gold", prepare_slowly)
    with pytest.raises(Denied, match="a moment ago"):
        rules.replace_gold(world.phase, files_of(world.phase.gold), world.organizer, "")
    assert in_force(world).profile_source == source
