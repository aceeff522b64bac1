"""Trained models: training one, and its file, which is JSON in gzip and holds no code."""

import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from scoring.contents import as_flat_spans, contents_by_document
from scoring.findings import Refused, phrase, refusal
from scoring.profile import Profile, parse_profile
from scoring.spans import Corpus, Span

from .documents import Document
from .labels import ComparedLabels, sound_spans
from .overlaps import longest
from .rule_files import BUILT_IN, load_rules
from .systems import SYSTEMS, check_options, system_named
from .tagger import State, Tagger, Training

# Raise it whenever a state, a feature or the tokenizer changes, and go on reading the earlier formats.
FORMAT = 1
KIND = "spanboard-model"
MAX_MODEL_BYTES = 1_000_000_000

# Called with (done, total). It stops the work by raising.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Model:
    system: str
    profile: Profile
    recall_bias: float
    state: State

    @cached_property
    def tagger(self) -> Tagger:
        return SYSTEMS[self.system].tagger(self.state)


def train_model(
    system: str,
    profile: Profile,
    training: Sequence[Corpus],
    *,
    seed: int = 0,
    progress: Progress = lambda done, total: None,
    recall_bias: float = 0,
    rules: Sequence[str | Path] = (),
) -> Model:
    """Train one of SYSTEMS.

    `recall_bias` goes from -1 (mark only what is sure) to 1 (miss as little as possible).
    `rules` are names of built-in rules and TOML files, to use instead of all built-in ones.
    """
    entry = system_named(system, to_train=True)
    check_options(system, recall_bias, bool(rules))
    rule_files = load_rules(rules or BUILT_IN, profile) if "rules" in entry.options else []
    documents = training_documents(training, profile)
    if entry.needs_training and not any(document.has_gold for document in documents):
        message = phrase("The system “{system}” needs training gold with at least one span.", system=system)
        raise refusal("no-training", message)
    iteration = count(1)
    state = entry.tagger.train(
        Training(documents, profile, rule_files, seed, lambda: progress(next(iteration), entry.iterations))
    )
    return Model(system, profile, recall_bias, state)


def training_documents(training: Sequence[Corpus], profile: Profile) -> list[Document]:
    """Each distinct document once, with flat spans, in an order that does not depend on the corpora's."""
    labels = ComparedLabels(profile)
    gold: defaultdict[tuple[str, str], list[Span]] = defaultdict(list)
    for corpus in training:
        for name, contents in contents_by_document(corpus.spans, profile).items():
            gold[name, corpus.texts[name]] += as_flat_spans(contents.spans)
    return [
        Document(text, profile.patient_of(name), longest(text, sound_spans(spans, text, labels)))
        for (name, text), spans in sorted(gold.items())
    ]


def save_model(model: Model, path: Path) -> None:
    content = {
        "kind": KIND,
        "format": FORMAT,
        "system": model.system,
        "profile": model.profile.source,
        "recall_bias": model.recall_bias,
        "state": model.state,
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(json.dumps(content).encode(), compresslevel=6, mtime=0))
    except OSError as error:
        message = phrase("The model cannot be written ({reason}).", reason=error.strerror or "")
        raise refusal("unwritable", message, str(path)) from None


def load_model(path: Path) -> Model:
    try:
        with gzip.open(path) as file:
            content = json.loads(file.read(MAX_MODEL_BYTES))
        if content["kind"] != KIND:
            raise _no_model(path)
        if content["format"] != FORMAT:
            message = phrase(
                "This model has format {found}, and this release reads format {known}. "
                "Upgrade, or train it again.",
                found=str(content["format"]),
                known=FORMAT,
            )
            raise refusal("bad-model", message, str(path))
        system_named(content["system"], to_train=False)
        profile = parse_profile(content["profile"])
        model = Model(content["system"], profile, float(content["recall_bias"]), content["state"])
        model.tagger  # noqa: B018 (a faulty state must fail here, and not while tagging)
    except (
        gzip.BadGzipFile,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        re.error,
    ):
        raise _no_model(path) from None
    except OSError as error:
        message = phrase("The model cannot be read ({reason}).", reason=error.strerror or "")
        raise refusal("bad-model", message, str(path)) from None
    return model


def _no_model(path: Path) -> Refused:
    message = phrase("This is no model, or it is damaged. Give a file that “baseline --save” wrote.")
    return refusal("bad-model", message, str(path))
