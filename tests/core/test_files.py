import pytest
from django.core.files.storage import default_storage

from core.files import open_stored, remove_unused, storage_name, store
from core.models import StoredFile


@pytest.fixture(autouse=True)
def _own_storage(settings, tmp_path):
    storage = {"BACKEND": "core.storage.DurableStorage", "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = {**settings.STORAGES, "default": storage}


def test_only_files_that_nothing_uses_are_removed(world):
    run, spare = world.send(), store(b"nobody's")
    before = set(StoredFile.objects.values_list("pk", flat=True))
    remove_unused([run.file_id, spare.pk, "0" * 64])
    assert set(StoredFile.objects.values_list("pk", flat=True)) == before - {spare.pk}
    assert [default_storage.exists(storage_name(one)) for one in (run.file_id, spare.pk)] == [True, False]


def test_bytes_that_are_removed_while_they_are_stored_again_survive(db, monkeypatch):
    sha256, write_row = store(b"wanted").pk, StoredFile.objects.bulk_create

    def remove_first(*args, **kwargs):
        remove_unused([sha256])
        return write_row(*args, **kwargs)

    monkeypatch.setattr(StoredFile.objects, "bulk_create", remove_first)
    store(b"wanted")
    with open_stored(sha256) as stream:
        assert stream.read() == b"wanted"
