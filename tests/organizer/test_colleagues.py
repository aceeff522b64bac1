"""Two organizers at once: neither undoes the other's work unseen, and no text is lost."""

from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from threading import Barrier
from unittest.mock import patch

import pytest
from django.apps import apps
from django.db import connection

from competitions.domain.gate import Gate
from competitions.domain.gold import GoldFiles
from competitions.models import Download, Team
from core.files import store
from core.forms.conflicts import SEEN
from submissions.domain.corrections.replacement import replace_gold
from tests.organizing import Desk, faulty_gold, gold_like_the_clean_run, gold_with, upload, work_on_changes
from tests.pages import hidden_fields, shown_form, words
from tests.world import GOLD, client_of, person, work, zipped


@pytest.fixture
def colleague(world):
    user = person("colleague")
    world.task.roles.create(user=user)
    return Desk(world.task, user)


def at_once(*calls):
    start = Barrier(len(calls))

    def call(one):
        start.wait()
        try:
            return one()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(call, calls))


def test_a_stale_extension_tells_of_the_other_and_can_still_be_meant(world, desk, colleague):
    form = hidden_fields(desk.get("extend", world.team.pk)) | {"phase": world.phase.pk, "reason": "Mine."}
    colleague.do("extend", world.team.pk, phase=world.phase.pk, closes="2091-01-15T12:00", reason="Theirs.")
    stale = desk.post("extend", world.team.pk, closes="2091-01-11T12:00", **form)
    assert "15 Jan 2091" in words(stale) and world.team.extensions.get().closes.day == 15
    desk.do("extend", world.team.pk, **shown_form(stale, "expected"))
    assert world.team.extensions.get().closes.day == 11


def test_a_stale_approval_tells_who_turned_the_team_down_and_why(world, desk, colleague):
    Team.objects.filter(pk=world.team.pk).update(status="pending")
    button = shown_form(desk.get("dashboard"), "expected")
    colleague.do("reject_team", world.team.pk, reason="No agreement was signed.")
    page = words(desk.post("approve_team", world.team.pk, **button))
    assert "colleague@example.org" in page and "No agreement was signed." in page
    assert Team.objects.get(pk=world.team.pk).status == "rejected"


def test_a_change_to_something_else_holds_up_nobody(world, desk, colleague):
    form = hidden_fields(desk.get("add_role"))
    colleague.do("add_role", email=person("third").email, kind="advisor")
    desk.do("add_role", email=world.outsider.email, kind="advisor", **form)


def test_of_two_decisions_at_one_moment_one_is_asked_again(transactional_db, world, desk, colleague):
    def extend(at, day):
        form = hidden_fields(at.get("extend", world.team.pk)) | {
            "phase": world.phase.pk,
            "reason": "Why not.",
        }
        return lambda: at.post("extend", world.team.pk, closes=f"2091-01-{day}T12:00", **form).status_code

    assert sorted(at_once(extend(desk, 11), extend(colleague, 15))) == [302, 409]
    assert world.task.audit_entries.filter(action="extension.granted").count() == 1


def test_two_downloads_at_one_moment_do_not_share_a_title(transactional_db, world, desk, colleague):
    def add(at, text):
        return lambda: at.post("add_download", title="Guide", position=0, upload=upload(text, "guide.txt"))

    at_once(add(desk, "One guide"), add(colleague, "Another guide"))
    work_on_changes()
    assert world.task.downloads.count() == 1


def test_a_second_first_gold_does_not_replace_the_first(world, desk, colleague):
    desk.do("remove_gold", "test")
    form = hidden_fields(desk.get("gold", "test"))
    colleague.do("gold", "test", gold=upload(GOLD.read_bytes()))
    world.phase.refresh_from_db()
    stale = desk.post("gold", "test", gold=upload(gold_like_the_clean_run(), "mine.zip"), **form)
    assert "which yours would replace" in words(stale) and "choose mine.zip again" in words(stale)
    assert world.task.phases.get().gold == world.phase.gold


def test_accepting_faults_drops_no_correction_that_was_staged_meanwhile(world, desk, colleague):
    world.scored()
    asking = desk.post("gold", "test", gold=upload(faulty_gold()), reason="Mine.")
    colleague.do("gold", "test", gold=upload(gold_like_the_clean_run()), reason="Theirs.")
    assert "Nothing was changed" in words(desk.accept(asking))
    assert [(it.state, it.reason) for it in world.task.corrections.all()] == [("staged", "Theirs.")]


def test_a_change_that_waited_is_checked_again_when_it_takes_effect(world, desk, colleague):
    download = world.task.downloads.create(title="Guide", file=store(b"First"), filename="guide.txt")
    form = shown_form(desk.get("remove_download", download.pk), "expected")
    change = world.task.changes.create(
        actor=world.organizer,
        language="en",
        kind="remove",
        arguments={
            "row": {"$row": ["competitions.download", download.pk]},
            "reason": "",
            "expected": {
                "path": desk.url("remove_download", download.pk),
                "choices": {},
                "fingerprints": form["expected"],
            },
        },
        state="asking",
        questions=[{"key": "it", "text": "Really?"}],
    )
    colleague.edit("download", download.pk, title="A better guide")
    assert "Someone has edited A better guide" in words(desk.post("change", change.pk, accept="it"))
    assert world.task.downloads.exists()


def test_the_board_gives_only_the_reasons_of_what_was_changed(world, desk):
    def stage(gold, reason, **more):
        files = GoldFiles(store(gold).pk, **more)
        return replace_gold(world.task.phases.get(), files, world.organizer, reason)

    world.scored()
    stage(gold_like_the_clean_run(), "A dropped reason.")
    assert stage(gold_with(nota_1=""), "A span too many.").reason == "A span too many."
    background = store(zipped({"more.txt": "Nada."})).pk
    last = stage(gold_with(nota_1=""), "More background.", background=background)
    assert last.reason == "A span too many.\nMore background."
    desk.do("switch", last.pk)
    work()
    board = words(client_of(None).get("/tasks/notes/leaderboard/ner/test/"))
    assert "A span too many." in board and "A dropped reason." not in board


@pytest.mark.parametrize(("route", "slug"), [("page", "faq"), ("track", "ner"), ("phase", "test")])
def test_a_form_is_saved_although_its_address_was_changed(world, desk, colleague, route, slug):
    world.task.pages.create(slug="faq", title="FAQ", text="Ask.")
    form = shown_form(desk.get(route, slug), SEEN)
    assert colleague.edit(route, slug, slug="moved").status_code == 302
    both = desk.post(route, slug, **form | {"title": "My title"})
    assert "someone else changed this" in words(both)
    desk.do(route, slug, **shown_form(both, SEEN))
    assert getattr(world.task, f"{route}s").get(slug="moved").title == "My title"


def test_a_change_keeps_what_a_colleague_saved_while_its_file_was_read(world, desk):
    desk.edit("add_download", title="Guide", upload=upload("A guide", "guide.txt"))
    downloads = world.task.downloads
    with patch.object(
        Gate, "read_ahead", lambda gate, _sources: gate.may_read and downloads.update(position=7)
    ):
        desk.edit("download", downloads.get().pk, upload=upload("A new guide", "new.txt"))
    assert downloads.values_list("filename", "position").get() == ("new.txt", 7)


def test_the_text_for_a_page_that_was_removed_is_given_back(world, desk, colleague):
    world.task.pages.create(slug="faq", title="FAQ", text="Ask.")
    form = shown_form(desk.get("page", "faq"), SEEN)
    colleague.do("remove_page", "faq")
    answer = desk.post("page", "faq", **form | {"text": "An hour's <b>work</b>."})
    assert "Nothing was done" in words(answer) and "An hour&#x27;s &lt;b&gt;work" in answer.text
    foreign = desk.client.post(desk.url("page", "faq"), form, headers={"Sec-Fetch-Site": "cross-site"})
    assert "What you wrote" not in words(foreign)


def test_downloads_that_were_stored_with_one_title_are_numbered(transactional_db, world):
    [constraint] = Download._meta.constraints
    migration = import_module("competitions.migrations.0013_titles_reasons_and_addresses")
    with patch.object(Download._meta, "constraints", []), connection.schema_editor() as editor:
        editor.remove_constraint(Download, constraint)
    for title in ("Guide", "Guide", "Guide (2)", "Guide"):
        world.task.downloads.create(title=title, file=store(b"A guide"), filename="guide.txt")
    migration.number_repeated_titles(apps, None)
    with connection.schema_editor() as editor:
        editor.add_constraint(Download, constraint)
    assert [it.title for it in world.task.downloads.all()] == ["Guide", "Guide (3)", "Guide (2)", "Guide (4)"]
