import numpy as np
import pytest
from django.core import mail

from benchmarks.rig.sealed import NAMES, TAGGER, code, gold
from leaderboard.domain.paper.bundles import request_bundle
from leaderboard.models import Bundle
from scoring.statistics.drops import drop_interval
from submissions.models import Execution, Run
from tests.organizing import settled, upload
from tests.pages import shown_form, words
from tests.permissions.crawling import as_text
from tests.sealed.site import counts_of
from tests.world import client_of, unzipped, work, zipped

ORGANIZE = "/tasks/notes/organize/"
BOARD = "/tasks/notes/leaderboard/ner/test/"
REASON = {"reason": "For a good reason."}


@pytest.mark.service
@pytest.mark.slow
def test_the_counting_systems_that_consent_run_on_another_corpus(sealed):
    sealed.scored(code(TAGGER + "rm -f /output/note-0.ann"), consent=True, name="worse")
    best = sealed.scored(code(TAGGER), consent=True, name="better")
    sealed.scored(code(TAGGER), team=sealed.rivals)
    north, organizer = sealed.task.phases.get(slug="north"), client_of(sealed.organizer)

    def click():
        return words(
            organizer.post(f"{ORGANIZE}systems/phases/test/elsewhere/", {"target": north.pk}, follow=True)
        )

    page = click()
    assert "Systems entered: 1." in page and "Left out Rivals in Entities: The team has not consented" in page
    assert "already entered there" in click()
    work()

    [copy] = north.runs.all()
    assert (copy.execution.origin, counts_of(copy)) == (best, (1, 3, 7))
    assert any("is entered in North" in message.subject for message in mail.outbox)
    client_of(None).get(BOARD)
    work()
    assert "Ours better 0.500 0.167 0.333 [" in words(client_of(None).get(BOARD))
    request_bundle(sealed.phase, Bundle.Kind.KIT)
    work()
    assert "0.333" in as_text(organizer.get("/tasks/notes/paper/test/kit.zip").getvalue())

    assert (
        organizer.post(
            f"{ORGANIZE}setup/phases/north/", shown(organizer, "north", results="hidden")
        ).status_code
        == 302
    )
    assert "other corpora" not in words(client_of(None).get(BOARD))
    assert "other corpora" in words(organizer.get(BOARD))


def shown(organizer, phase, **changes):
    return shown_form(organizer.get(f"{ORGANIZE}setup/phases/{phase}/"), "max_runs") | REASON | changes


@pytest.mark.service
@pytest.mark.slow
def test_a_correction_rescores_the_output_and_changed_texts_need_a_new_execution(sealed):
    run, organizer = sealed.scored(code(TAGGER)), client_of(sealed.organizer)

    def correct(content):
        sent = organizer.post(f"{ORGANIZE}setup/phases/test/gold/", REASON | {"gold": upload(content)})
        preview = settled(organizer, sent)["Location"]
        work()
        said = words(organizer.get(preview))
        organizer.post(f"{preview}switch/")
        work()
        return said

    files = unzipped(gold(NAMES))
    assert "new execution" not in correct(zipped(files | {"note-3.ann": b""}))
    assert (counts_of(run), Execution.objects.count()) == ((3, 1, 3), 1)

    assert "it needs a new execution" in correct(gold([*NAMES, "Ada"]))
    assert counts_of(run) == (3, 1, 7)
    assert "1 system has read other texts" in words(organizer.get(f"{ORGANIZE}systems/"))
    organizer.post(f"{ORGANIZE}systems/phases/test/again/", REASON)
    work()

    assert counts_of(Run.objects.get(state="scored")) == (4, 1, 6)
    assert "other texts" not in words(organizer.get(f"{ORGANIZE}systems/"))


@pytest.mark.slow
def test_the_interval_of_a_drop_covers_the_true_drop_as_often_as_it_says():
    chance = np.random.default_rng(0)

    def corpus(recall, documents):
        found = chance.binomial(8, recall, documents)
        return np.column_stack([found, np.zeros_like(found), 8 - found])

    true_drop = 2 * 0.9 / 1.9 - 2 * 0.7 / 1.7
    intervals = [drop_interval(corpus(0.9, 40), corpus(0.7, 25), 0, None, None) for _ in range(200)]

    assert 180 <= sum(low <= true_drop <= high for low, high in intervals) <= 198


def test_patients_are_resampled_whole():
    counts, patients = np.repeat([[5, 0, 0], [1, 0, 4]] * 3, 10, axis=0), np.repeat(np.arange(6), 10)
    widths = [np.ptp(drop_interval(counts, counts, 0, units, units)) for units in (None, patients)]

    assert widths[1] > 2 * widths[0]
