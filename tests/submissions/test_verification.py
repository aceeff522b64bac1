import json
import re

import pytest
from click.testing import CliRunner
from django.db.models import QuerySet

from cli.main import main
from competitions.models import Download, GoldVersion
from competitions.models.gold import READER_VERSION
from core.files import storage_name, store
from scoring.tally import Tally
from submissions.domain.tallies import store_tallies, tallies_of
from submissions.models import Result, Run
from tests.organizing import Desk, gold_like_the_clean_run, upload
from tests.world import GOLD, sample, unzipped, work, zipped


@pytest.fixture(autouse=True)
def files(settings, tmp_path):
    """Storage of this test's own, since it gets damaged."""
    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": storage}
    return tmp_path / "files"


@pytest.fixture
def run(world):
    """A run with results for two versions, of which the first is in force."""
    run = world.scored()
    world.scored("truncated.zip")
    Download.objects.create(task=world.task, title="Guide", file=store(b"Read me"), filename="guide.txt")
    Desk(world.task, world.organizer).do("gold", "test", gold=upload(gold_like_the_clean_run()), reason="Fix")
    work()
    return run


def verify():
    result = CliRunner().invoke(main, ["verify", "notes", "--json"])
    answer = json.loads(result.stdout)
    assert result.exit_code == (1 if answer["errors"] else 0)
    return answer


def behind_the_models_back(result):
    return QuerySet(Result).filter(pk=result.pk)


def swap_documents(result):
    store_tallies(
        result.pk,
        {measure: Tally.from_counts(tally.counts[::-1]) for measure, tally in tallies_of(result).items()},
    )


def test_a_sound_task_passes(run):
    assert verify() == {"task": "notes", "files": 5, "results": 2, "errors": []}
    assert "Differences: none" in CliRunner().invoke(main, ["verify", "notes"]).stdout


@pytest.mark.parametrize("user", ["the run clean", "gold version 1", "the download Guide"])
@pytest.mark.parametrize("is_missing", [False, True])
def test_a_damaged_or_missing_file_is_found(world, run, files, user, is_missing):
    hashes = {
        "run": run.file_id,
        "version": world.phase.gold.gold_id,
        "download": Download.objects.get().file_id,
    }
    path = files / storage_name(hashes[user.split()[1]])
    if is_missing:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[::-1])
    (error,) = verify()["errors"]
    assert error["code"] == "damaged-file" and user in error["message"]


def test_an_altered_figure_is_found_in_a_version_that_is_not_in_force(run):
    result = run.results.get(gold__number=2)
    result.measures["entity"]["f1"] = 0.999999
    behind_the_models_back(result).update(measures=result.measures)
    (error,) = verify()["errors"]
    assert (
        "version 2 of test: measures.entity.f1 is stored as 0.999999, and rescoring gives 1.0"
        in error["message"]
    )


def test_altered_counts_are_found_though_their_sums_hold(run):
    result = run.results.get(gold__number=1)
    for damage in (
        swap_documents,
        lambda it: it.tallies.update(arrays=b"junk"),
        lambda it: it.tallies.all().delete(),
    ):
        damage(result)
        assert "counts by document differ" in verify()["errors"][0]["message"]


def test_a_lost_result_is_found(run):
    behind_the_models_back(run.results.get(gold__number=1)).delete()
    assert [error["code"] for error in verify()["errors"]] == ["missing-result"]


def as_the_first_release_stored_it(result):
    behind_the_models_back(result).update(reader_version=1, reads_differently=None)
    result.refresh_from_db()
    return result


@pytest.fixture
def misread(world):
    """Spans numbered E1, E2 …, which the first release skipped as events and scored as an empty run."""
    empty = world.scored(zipped(dict.fromkeys(unzipped(sample("clean.zip")), "")), force=True)
    numbered = {
        name: re.sub(rb"(?m)^T", b"E", lines) for name, lines in unzipped(sample("clean.zip")).items()
    }
    Run.objects.update(file=store(zipped(numbered)))
    return as_the_first_release_stored_it(empty.results.get())


def test_a_run_that_a_corrected_reader_reads_differently_keeps_its_result(misread):
    answer = verify()

    [warning] = answer["warnings"]
    assert not answer["errors"] and warning["code"] == "read-differently"
    assert "CHANGELOG.md" in warning["message"]
    assert (
        "Read differently since an earlier release: 1" in CliRunner().invoke(main, ["verify", "notes"]).stdout
    )


@pytest.mark.parametrize("damage", ["figure", "counts", "signature", "age"])
def test_a_corrected_reader_excuses_no_damage(misread, damage):
    if damage == "counts":
        swap_documents(misread)
    changes = {
        "figure": {"measures": misread.measures | {"entity": misread.measures["entity"] | {"f1": 0.9}}},
        "signature": {"signature": "another"},
        "age": {"reader_version": READER_VERSION},
    }
    behind_the_models_back(misread).update(**changes.get(damage, {}))

    assert [error["code"] for error in verify()["errors"]] == ["different-result"]


def with_a_huge_offset(gold):
    return gold | {"nota-4.ann": gold["nota-4.ann"] + b"T99\tPAIS 0 %d\n" % 2**62}


def with_a_rejected_record(gold):
    texts = {name: text for name, text in gold.items() if name.endswith(".txt")}
    span = {"start": 0, "end": 3, "label": "PAIS"}
    records = [{"document": name[:-4], "spans": [span]} for name in texts]
    records[0]["answer"] = "reject"
    return texts | {"gold.jsonl": "\n".join(map(json.dumps, records))}


@pytest.mark.parametrize("rewritten", [with_a_huge_offset, with_a_rejected_record])
def test_gold_that_a_corrected_reader_reads_differently_keeps_its_results(world, rewritten):
    result = as_the_first_release_stored_it(world.scored().results.get())
    GoldVersion.objects.update(gold=store(zipped(rewritten(unzipped(GOLD.read_bytes())))), reader_version=1)

    assert [warning["code"] for warning in verify()["warnings"]] == ["gold-read-differently"]
    assert not verify()["errors"]
    result.tallies.update(arrays=b"junk")
    assert [error["code"] for error in verify()["errors"]] == ["different-result"]
    GoldVersion.objects.update(gold=store(b"no gold at all"), reader_version=READER_VERSION)
    assert [error["code"] for error in verify()["errors"]] == ["unreadable-gold"]
