"""What a gold file holds, whatever a profile reads of it, so that a profile can be fitted to it."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TypedDict

from django.conf import settings

from core.files import open_stored
from scoring.codes import CodeRules
from scoring.findings import Refused
from scoring.profile import Profile
from scoring.profile.checks import RelationRules
from scoring.readers import read_texts
from scoring.readers.corpus import own_texts
from scoring.readers.left_out import ATTRIBUTES
from scoring.readers.names import Names
from scoring.readers.preview import Preview, preview_columns
from scoring.readers.report import clean
from scoring.readers.runs import collect
from scoring.spans import Annotations

from .gold import GoldFiles, relation_counts

# Of labels, attributes and types of relation. More means that a column is read as the wrong thing.
MOST_NAMES = 500
CODES_SHOWN = 5


class Holdings(TypedDict):
    """Counts and names, in JSON's types. Lists have the commonest first."""

    documents: int
    spans: int
    spans_in_fragments: int
    # A category, a type and a count.
    labels: list[tuple[str, str, int]]
    attributes: list[str]
    relations: list[tuple[str, int]]
    has_code_relations: bool
    coded_spans: int
    document_codes: int
    some_codes: list[str]


def reading_gold_as_run(profile: Profile) -> Profile:
    """The profile under which a run's reader takes the gold's file, whose table may have other columns."""
    return replace(profile, table=profile.table and profile.table._replace(run=profile.table.gold))


def columns_to_choose(files: GoldFiles) -> Preview | None:
    """The first rows of a table or CoNLL gold that does not say which of its columns hold what. Slow."""
    with open_stored(files.gold) as stream:
        preview = preview_columns(stream, folder=files.gold_folder or None, limits=settings.LIMITS)
    return preview if preview and preview["is_open"] else None


def read_holdings(files: GoldFiles, base: Profile) -> Holdings | None:
    """What the files hold, or None without texts or annotations: reading them as gold says why. Slow."""
    limits, folder = settings.LIMITS, files.gold_folder or None
    profile = replace(
        reading_gold_as_run(base), codes=CodeRules(), relations=base.relations or RelationRules((), ())
    )
    with suppress(Refused), open_stored(files.gold) as gold, open_stored(files.texts or files.gold) as apart:
        texts = read_texts(apart, limits=limits) if files.texts else own_texts(gold, folder, limits)
        texts = texts or read_texts(apart, limits=limits)
        collector = collect(gold, profile, texts, Names(texts, any_name=True), limits, folder)
        found = collector.finish(sorted(collector.covered))
        if not found.is_empty:
            return _counted(found, sorted(collector.left_out.names[ATTRIBUTES]), len(texts))
    return None


def _counted(found: Annotations, attributes: list[str], documents: int) -> Holdings:
    of_documents, of_spans = found.document_codes, () if found.codes is None else found.codes
    labels = Counter(chain(found.label.tolist(), of_documents.label.tolist() if of_documents else ()))
    codes = Counter(chain(*of_spans, of_documents.code if of_documents else ()))
    # Those with signs in them may need a separator or a prefix, or stand for no code.
    common = [code for code, _count in codes.most_common()]
    odd = [code for code in common if not code.replace(".", "").isalnum()]
    return Holdings(
        documents=documents,
        spans=len(found.start),
        spans_in_fragments=0 if found.fragments is None else sum(map(bool, found.fragments)),
        labels=[
            (clean(found.labels[number].category), clean(found.labels[number].type), count)
            for number, count in labels.most_common(MOST_NAMES)
        ],
        attributes=[clean(name) for name in attributes[:MOST_NAMES]],
        relations=[
            (clean(type), count) for type, count in Counter(relation_counts(found)).most_common(MOST_NAMES)
        ],
        has_code_relations=found.code_relations is not None,
        coded_spans=sum(map(bool, of_spans)),
        document_codes=len(of_documents.code) if of_documents else 0,
        some_codes=[clean(code, 40) for code in dict.fromkeys(common[:CODES_SHOWN] + odd[:CODES_SHOWN])],
    )


def measures_for(holdings: Holdings) -> list[str]:
    """The measures that score what a gold holds."""
    has_relations = bool(holdings["relations"])
    fitting = {
        "entity": holdings["spans"],
        "attribute": holdings["attributes"],
        "relation": has_relations and not holdings["has_code_relations"],
        "concept_relation": holdings["has_code_relations"],
        "link": holdings["coded_spans"],
        "concept": holdings["document_codes"],
    }
    return [name for name, fits in fitting.items() if fits]
