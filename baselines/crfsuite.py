"""Training and opening CRFsuite's models, which a state holds in base64."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from .features import Features

ITERATIONS = 60
PARAMETERS = {"c1": 0.02, "c2": 0.02, "max_iterations": ITERATIONS, "feature.possible_transitions": True}


def fit(sequences: Iterable[tuple[Features, list[str]]], on_iteration: Callable[[], None]) -> str:
    from pycrfsuite import Trainer

    class ReportingTrainer(Trainer):  # type: ignore[misc]
        def message(self, message: str) -> None:
            if message.startswith("***** Iteration"):
                on_iteration()

    trainer = ReportingTrainer("lbfgs", PARAMETERS)
    for features, tags in sequences:
        trainer.append(features, tags)
    with TemporaryDirectory(prefix="spanboard-") as folder:
        path = Path(folder, "model")
        trainer.train(str(path))
        return b64encode(path.read_bytes()).decode()


class Weights:
    """A trained CRF. `marginal` is about the sequence that was last given to `best_tags`."""

    def __init__(self, encoded: str) -> None:
        from pycrfsuite import Tagger

        # The tagger reads these bytes in place, so they must live as long as it does.
        self._bytes, self._tagger = b64decode(encoded), Tagger()
        self._tagger.open_inmemory(self._bytes)
        self.tags: list[str] = self._tagger.labels()
        self.best_tags: Callable[[Features], list[str]] = self._tagger.tag
        self.marginal: Callable[[str, int], float] = self._tagger.marginal
