import numpy as np

from baselines.documents import Document
from baselines.hmm import Hmm
from baselines.models import train_model, training_documents
from baselines.tagger import Training
from tests.invented_notes import PROFILE, SYLLABLES, corpus, marked, notes


def test_its_states_remember_what_one_state_a_tag_forgets():
    """Only the word before the colon tells the labels apart, and the names are unseen."""
    gold = corpus(
        {it: f"Patient: [CLIENT {it.title()}a]\nDoctor: [CLINICIAN {it.title()}o]" for it in SYLLABLES}
    )
    training = Training(training_documents([gold], PROFILE), PROFILE, [], 0, lambda: None)
    text, spans = marked("Doctor: [CLINICIAN Okonkwo]\nPatient: [CLIENT Ada]")
    hmm, plain = (Hmm(Hmm.train(training, most)) for most in ((30, 30), (1, 1)))
    assert hmm.tag([Document(text)], 0) == [spans]
    assert plain.tag([Document(text)], 0) != [spans]
    found = hmm.states()["CLIENT"]
    assert found[0] == ["<Xx>"]
    assert len(found) < 5  # of the 30 that it may use
    assert f"CLIENT {len(found)}," in hmm.summary()


def test_decoding_equals_a_sum_over_all_paths():
    hmm = train_model("hmm", PROFILE, [notes(4, seed=1)]).tagger
    given = hmm.probabilities
    assert np.allclose(given.moves.sum(1), 1, atol=1e-4)
    assert np.allclose(given.forms.sum(0), 1, atol=1e-4)
    for text in ("Dr. Ada", "MRN: 12", "Canada was Home", "? ! Zed"):
        observed = hmm.vocabulary.observe(Document(text))
        first, second, third = given.emissions(observed, slice(None)).astype(float) * (given.tag_of_state > 0)
        paths = np.einsum("a,ab,bc->abc", given.moves[0] * first, given.moves * second, given.moves * third)
        expected = [(paths.sum(others) @ given.by_tag).argmax() for others in ((1, 2), (0, 2), (0, 1))]
        assert given.likeliest_tags(observed).tolist() == expected
