import pytest
from django.core.files.storage import default_storage

from competitions.domain import gate, gold
from competitions.domain.gold import GoldFiles, files_of, load_gold, prepare_gold
from competitions.domain.task_import import import_task
from core.errors import Denied
from core.files import storage_name, store
from scoring.findings import Refused
from submissions.domain.corrections import replacement as rules
from tests.organizing import faulty_gold, gold_like_the_clean_run, gold_with, upload
from tests.world import GOLD, is_in_storage, write_task, zipped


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


def test_a_refused_form_or_import_leaves_no_file_and_takes_none_that_is_in_use(
    transactional_db, world, desk, tmp_path
):
    broken, secret = b"PK\x03\x04 cut short", gold_with(nota_4="# A file of this test alone")
    faulty = gold_with(nota_4="T1\tFECHAS 0 5\tthis test's fault\n")
    assert desk.post("gold", "test", gold=upload(GOLD.read_bytes()), background=upload(broken)).context[
        "findings"
    ]
    asking = desk.edit("add_download", title="Dev", upload=upload(secret))
    desk.client.post(asking.wsgi_request.path, {"drop": "1"})
    with pytest.raises(Refused):
        import_task(write_task(tmp_path / "other", "other", gold=faulty))
    assert not any(map(is_in_storage, (broken, secret, faulty)))
    assert default_storage.exists(storage_name(in_force(world).gold_id))


@pytest.mark.parametrize("field", ["gold", "background", "sentences"])
def test_a_damaged_upload_is_named(desk, field):
    files = {"gold": upload(GOLD.read_bytes()), field: upload(GOLD.read_bytes()[:200], "broken.zip")}
    assert desk.post("gold", "test", **files).context["findings"][0]["file"] == "broken.zip"


def test_faults_are_accepted_without_a_second_upload(world, desk):
    page = desk.post("gold", "test", gold=upload(faulty_gold()))
    assert "not what stands there" in page.text and in_force(world).number == 1
    assert "Tick each point" in desk.client.post(page.wsgi_request.path, {"accept": "faults"}).text
    assert desk.accept(page).url == desk.url("gold", "test")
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
    desk.accept(page)
    assert in_force(world).profile_source == source


def test_gold_does_not_undo_a_profile_that_was_saved_while_it_was_read(world, desk, monkeypatch):
    prepare, source = gate.prepare_version, world.task.profile_source + '[subsets]\nnames = ["NAME"]\n'

    def prepare_slowly(*args, **options):
        monkeypatch.undo()
        desk.do("profile", source=source)
        return prepare(*args, **options)

    monkeypatch.setattr(gate, "prepare_version", prepare_slowly)
    with pytest.raises(Denied, match="a moment ago"):
        rules.replace_gold(world.phase, files_of(world.phase.gold), world.organizer, "")
    assert in_force(world).profile_source == source


def test_a_broken_zip_is_called_broken_and_not_empty(desk):
    findings = desk.post("gold", "test", gold=upload(GOLD.read_bytes()[:-30], "cut.zip")).context["findings"]
    assert [(found["code"], found["file"]) for found in findings] == [("unreadable-file", "cut.zip")]


def test_a_table_takes_its_texts_and_leaves_unannotated_ones_as_background(world, desk):
    table = upload("document\tstart\tend\tlabel\na\t0\t4\tPAIS\n", "gold.tsv")
    texts = zipped({"a.txt": "Perú", "b.txt": "Nada"})
    broken = desk.post("gold", "test", gold=table, texts=upload(texts[:-30], "texts.zip"))
    assert broken.context["findings"][0]["file"] == "texts.zip"
    table.seek(0)
    desk.do("gold", "test", gold=table, texts=upload(texts))
    assert in_force(world).audit["documents"] == 2
    desk.do("gold", "test", scored="annotated")
    assert (in_force(world).audit["documents"], in_force(world).audit["background_documents"]) == (1, 1)


def test_an_upload_from_a_stale_page_does_not_replace_a_colleagues(world, desk):
    form = desk.get("gold", "test").context["form"]
    shown = {name: form[name].value() for name in ("seen", "version")}
    desk.do("gold", "test", gold=upload(gold_like_the_clean_run()))
    assert "someone else changed" in desk.post("gold", "test", gold=upload(GOLD.read_bytes()), **shown).text
    assert in_force(world).audit["spans"] == 15


def test_the_cache_of_loaded_golds_keeps_many_small_ones_within_its_bytes(world, monkeypatch):
    def versions(count):
        texts = (
            zipped({"a.txt": "Ana " * 1000 + str(n), "a.ann": "T1\tPAIS 0 3\tAna\n"}) for n in range(count)
        )
        return [prepare_gold(GoldFiles(store(text).pk), world.task.profile_source) for text in texts]

    five = versions(5)
    first = [load_gold(version) for version in five]
    assert all(load_gold(version) is loaded for version, loaded in zip(five, first, strict=True))
    monkeypatch.setattr(gold, "TEXT_FACTOR", gold.CACHE_BYTES // 10_000)
    gold._load.cache_clear()
    versions(5)
    assert len(gold._load.cache) == 2
    gold._load.cache_clear()


def test_a_text_that_is_not_utf8_is_a_fault_unless_a_mention_confirms_its_reading(world, desk):
    text = "El niño vino ayer".encode("cp1252")
    unconfirmed = zipped({"a.txt": text, "a.ann": "T1\tFECHAS 0 2\n"})
    assert desk.post("gold", "test", gold=upload(unconfirmed)).context["findings"][0]["code"] == "encoding"
    desk.do("gold", "test", gold=upload(zipped({"a.txt": text, "a.ann": "T1\tFECHAS 3 7\tniño\n"})))
    assert "Windows-1252" in desk.get("gold", "test").text and "Windows-1252" in desk.get("checklist").text
