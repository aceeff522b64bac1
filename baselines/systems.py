"""The table of baseline systems. The command's choices, the site's buttons and the messages read it."""

from importlib import import_module
from typing import NamedTuple

from scoring.findings import phrase, refusal

from .character_crf import CharacterCrf
from .crf import Crf
from .crfsuite import ITERATIONS
from .dictionary import Dictionary
from .filtered import FOLDS, Filtered
from .hmm import SWEEPS, Hmm
from .hybrid import Hybrid
from .rules import Rules
from .tagger import Tagger

# The packages of the extra "baselines", by the names under which they are imported.
PACKAGES = {"pycrfsuite": "python-crfsuite", "sklearn": "scikit-learn"}


class System(NamedTuple):
    tagger: type[Tagger]
    description: str
    # What it is, for a paper's methods, where it follows "Spanboard's".
    method: str
    needs_training: bool = True
    # Which of "rules" and "recall-bias" it takes.
    options: tuple[str, ...] = ()
    # How often its training calls `on_iteration`, at most.
    iterations: int = 0
    # Keys of PACKAGES: those that it tags and trains with, and those for training alone.
    modules: tuple[str, ...] = ()
    training_modules: tuple[str, ...] = ()


SYSTEMS = {
    "dictionary": System(
        Dictionary,
        phrase("Finds the mentions of the training data again."),
        "dictionary of the mentions that the training gold marks at least half of the time",
    ),
    "rules": System(
        Rules,
        phrase("Patterns for dates, ages, phones, mail and identifiers, in English, German and Spanish."),
        "patterns for dates, ages, contacts, numbers, and some names and places",
        needs_training=False,
        options=("rules",),
    ),
    "hmm": System(
        Hmm,
        phrase("A Bayesian hidden Markov model that finds its own states. It trains quickly."),
        "Bayesian hidden Markov model",
        iterations=SWEEPS,
    ),
    "crf": System(
        Crf,
        phrase("A sequence model over words. It may train for minutes."),
        "linear-chain CRF over words",
        options=("recall-bias",),
        iterations=ITERATIONS,
        modules=("pycrfsuite",),
    ),
    "character-crf": System(
        CharacterCrf,
        phrase("A sequence model over characters, which finds boundaries inside words."),
        "CRF over characters",
        iterations=ITERATIONS,
        modules=("pycrfsuite",),
    ),
    "hybrid": System(
        Hybrid,
        phrase("The dictionary, the rules and the CRF together. Choose it for the best F1."),
        "CRF over words with a dictionary's and patterns' matches as features",
        options=("rules", "recall-bias"),
        iterations=ITERATIONS,
        modules=("pycrfsuite",),
    ),
    "filtered": System(
        Filtered,
        phrase("Marks all that might be an identifier, then filters. It misses least, and trains longest."),
        "tagger of all that might be an identifier, with SVMs that remove false ones",
        options=("rules", "recall-bias"),
        iterations=(FOLDS + 1) * ITERATIONS,
        modules=("pycrfsuite",),
        training_modules=("sklearn",),
    ),
}


def systems_with(option: str) -> str:
    return ", ".join(name for name, system in SYSTEMS.items() if option in system.options)


def system_named(name: str, *, to_train: bool) -> System:
    """The system of that name. Refuses an unknown one, and one whose packages are missing."""
    if name not in SYSTEMS:
        known = ", ".join(SYSTEMS)
        message = phrase("There is no system “{system}”. Choose from {known}.", system=name, known=known)
        raise refusal("unknown-system", message)
    system = SYSTEMS[name]
    for module in system.modules + (system.training_modules if to_train else ()):
        try:
            import_module(module)
        except ImportError:
            message = phrase(
                "Systems such as “{system}” need {package} (the extra “baselines”). Run: {command}",
                system=name,
                package=PACKAGES[module],
                command=f"pip install {PACKAGES[module]}",
            )
            raise refusal("missing-extra", message) from None
    return system


def check_options(name: str, recall_bias: float, has_rules: bool = False) -> None:
    if not -1 <= recall_bias <= 1:
        raise refusal("bad-option", phrase("The recall bias must be from -1 to 1."))
    for option, is_given in (("recall-bias", recall_bias), ("rules", has_rules)):
        if is_given and option not in SYSTEMS[name].options:
            message = phrase(
                "--{option} is only for: {systems}.", option=option, systems=systems_with(option)
            )
            raise refusal("bad-option", message)
