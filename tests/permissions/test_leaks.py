"""Nothing that a person can reach, and no mail that they get, tells them what they may not know."""

import re

import pytest
import time_machine
from django.core import mail
from django.db.models import QuerySet
from django.utils import timezone

from competitions.domain.audit import touch
from leaderboard.domain import caching
from submissions.models import Result, StoredTally
from tests.permissions.crawling import as_text, crawl, starts
from tests.permissions.scene import BACKGROUND_NAMES, CORRECTED_MARKER, GOLD_NAMES, MARKER, TEXT, Scene, texts
from tests.world import unzipped, work

pytestmark = pytest.mark.slow

SCORES = {"our score", "rivals' score"}
ADDRESSES = {"our address", "rivals' address"}
OWN_SCORE = {"member": {"our score"}, "unsigned": {"our score"}, "rival": {"rivals' score"}}
OWN_ADDRESS = {"member": {"our address"}, "unsigned": {"our address"}, "rival": {"rivals' address"}}
OUTSIDE = ("public", "member", "unapproved", "advisor", "stranger")
# New in each answer: CSRF tokens, keys of forms, and the tags that hash them.
RANDOM = re.compile(
    r"""\b[A-Za-z0-9]{64}\b|\b[0-9a-f]{32}\b|name="\w*key" value="[^"]*"|'X-Request-I[Dd]': '[^']*'"""
)


def number(digits):
    return rf"(?<![\w.:-]){digits}"


def patterns_of(scene):
    def span(marker):
        return rf"{marker}|{number(TEXT.index(marker))}\b"

    def figures(run):
        found = [result.measures["entity"]["f1"] for result in run.results.all()]
        return "|".join(number(re.escape(text)) for f1 in found for text in (f"{f1:.4f}", str(f1)[:8]))

    hashes = [version.gold_id[:10] for version in scene.phase.gold_versions.all()]
    patterns = {
        "gold span": span(MARKER),
        "gold hash": "|".join(hashes),
        "our score": figures(scene.run),
        "rivals' score": figures(scene.rival_run),
        "our address": r"\b(member|unsigned)@",
        "rivals' address": "rival@",
    }
    if scene.task.corrections.exists():
        patterns["corrected span"] = span(CORRECTED_MARKER)
    return {secret: re.compile(pattern) for secret, pattern in patterns.items()}


def secrets_in(text, patterns):
    # A whole text is no secret to those who get it. A word picked out of it is.
    text = text.replace(TEXT, "")
    found = {secret for secret, pattern in patterns.items() if pattern.search(text)}
    named = [sum(name in text for name in names) for names in (GOLD_NAMES, BACKGROUND_NAMES)]
    if bool(named[0]) != bool(named[1]):
        found.add("gold documents")
    return found


def learned(scene, person):
    """Each secret that the person comes across, and one place where they do."""
    visitor, patterns = scene.visitors[person], patterns_of(scene)
    pages = crawl(visitor, starts(scene))
    assert mail.outbox
    for message in mail.outbox:
        if visitor.user and visitor.user.email in message.recipients():
            place = f"mail {len(pages)}, {message.subject!r}"
            pages[place] = f"{message.subject}\n{message.body}\n{message.recipients()}"
    found = {}
    for place, text in pages.items():
        # A page may repeat the document that its address asks for.
        for secret in secrets_in(re.sub(r"document(=|%3D)[\w-]+", "", text), patterns):
            # Advisors read the audit log, which says by its hash which file was the gold.
            if (person, secret) != ("advisor", "gold hash") or "/organize/audit" not in place:
                found.setdefault(secret, place)
    return found


def check(scene, people, scores, gold_for=()):
    """Each person learns exactly what is theirs, so a search that finds nothing fails too."""
    found = []
    for person in people:
        is_staff = person in ("organizer", "advisor")
        due = ADDRESSES if is_staff else OWN_ADDRESS.get(person, set())
        shown = {"all": SCORES, "own": OWN_SCORE.get(person, set()), "none": set()}
        due = due | shown["all" if is_staff else scores]
        if person in gold_for:
            due |= {"gold span", "gold documents"}
        if person == "organizer":
            due |= {"corrected span", "gold hash"}
        got = learned(scene, person)
        found += [f"{person} finds {secret} in {got[secret]}" for secret in got.keys() - due]
        found += [f"{person} should find {secret}" for secret in due - got.keys()]
    assert not found, "\n".join(found)


def test_hidden_scores_and_a_staged_correction(hidden_scene):
    hidden_scene.stage_correction()
    hidden_scene.build_kit()
    work()
    check(hidden_scene, [*OUTSIDE, "organizer"], "none", gold_for=["organizer"])


def test_own_scores(db, tmp_path):
    scene = Scene(tmp_path, results="own")
    check(scene, ["public", "member", "rival"], "own")


def test_live_scores_and_a_correction_in_force(scene):
    scene.switch_correction()
    work()
    check(scene, ["public", "member"], "all")


def test_published_results(hidden_scene):
    hidden_scene.publish()
    check(hidden_scene, ["public", "member"], "all")


def test_released_gold(hidden_scene):
    hidden_scene.publish()
    hidden_scene.release()
    hidden_scene.build_archive()
    work()
    check(hidden_scene, [*OUTSIDE, "unsigned"], "all", gold_for=["member"])


def test_the_search_looks_into_archives(scene):
    patterns = patterns_of(scene)
    export = scene.visitors["organizer"].ask("POST", "/tasks/notes/organize/setup/export/")
    assert "gold span" in secrets_in(as_text(export.body), patterns)


def test_the_test_texts_do_not_tell_gold_from_background(scene):
    files = unzipped(scene.visitors["member"].ask("GET", "/tasks/notes/phases/test/texts/").body)
    expected = texts(sorted(GOLD_NAMES + BACKGROUND_NAMES))
    assert [(name, content.decode()) for name, content in files.items()] == list(expected.items())


@pytest.mark.parametrize(("results", "person"), [("hidden", "rival"), ("own", "member")])
def test_no_answer_depends_on_a_score_that_is_not_shown(scene, results, person):
    """The rivals drop from first to last. So neither an order nor a rounded figure can give them away."""

    def everything():
        pages = crawl(scene.visitors[person], starts(scene))
        pages["control"] = (
            scene.visitors["advisor"]
            .ask("GET", "/tasks/notes/leaderboard/ner/test/ranking.csv")
            .body.decode()
        )
        return {url: RANDOM.sub("", text) for url, text in pages.items()}

    scene.show(results)
    with time_machine.travel(timezone.now(), tick=False):
        before = everything()
        weak = scene.weak_run.results.values("measures", "leak", "breakdown").get()
        QuerySet(Result).filter(run=scene.rival_run).update(**weak)
        for tally in StoredTally.objects.filter(result__run=scene.weak_run):
            theirs = QuerySet(StoredTally).filter(result__run=scene.rival_run, measure=tally.measure)
            theirs.update(arrays=tally.arrays)
        touch(scene.task.pk)
        caching.clear()
        after = everything()
    assert [url for url in before | after if before.get(url) != after.get(url)] == ["control"]
