"""Every route and command that changes what teams can get passes the gate, and no request reads a corpus."""

import re
from contextlib import contextmanager

import click
import pytest
from click.testing import CliRunner
from django.db import connection

from accounts.models import User
from cli.main import main
from competitions.domain import fingerprints, gold
from competitions.domain.gate import Gate
from tests.organizing import upload, work_on_changes
from tests.permissions.answers import SIGNED_IN, organizers, post
from tests.permissions.table import TABLE
from tests.permissions.test_forms import POSTS, data_of, each_form
from tests.world import GOLD, TASK_TOML, write_task, zipped

GATED = """
    create create_from_bundle creation change details checklist archive_task restore_task
    add_track track remove_track add_phase phase submission remove_phase add_download download remove_download
    add_ranking ranking remove_ranking add_scorer_track scorer
    gold track_gold remove_gold remove_track_gold profile labels track_profile track_labels
    switch discard undo extend publish unpublish post_evaluation release_gold
    add_adjudication revise_adjudication review_gold adopt_adjudication
"""
# These give teams no file, text or score. The walk holds them to that.
UNGATED = """
    agreement export delete_task restart_rescore add_role remove_role preview preview_team end_preview
    approve_team reject_team disqualify_team reinstate_team grant_slot take_back_slot
    add_team add_member remove_member release_member announcements remove_announcement
    add_page page remove_page add_image remove_image logo remove_logo enter_run run scorer_log
    phase_references new_reference_row reference_row remove_reference_row
    remove_reference_system rebuild_reference_system
    dispute settle_disputes reopen_disputes agreement_row remove_adjudication
    rehearse run_outdated run_elsewhere run_again give_slot_back
    prepare_visit remove_visit_pack import_visit publish_visit hide_visit remove_visit
"""
GATED_COMMANDS = {"task import", "demo"}
UNGATED_COMMANDS = """
    backup, manage, organizer add, report, restore, run add, serve, task delete, task export, team add,
    team remove, token create, verify, visit import, visit pack
"""
# The table's people may not create tasks, so its requests for that have no content.
CREATIONS = {
    ask.route: ask
    for ask in organizers(
        post("create", SIGNED_IN, {"title": "New", "slug": "new", "timezone": "UTC", "template": "meddocan"}),
        post(
            "create_from_bundle",
            SIGNED_IN,
            lambda scene: {
                "bundle": upload(zipped({"task.toml": TASK_TOML, "gold.zip": GOLD.read_bytes()})),
                "slug": "new",
            },
        ),
    )
}
SET_UP = "task|track|combinedranking|phase|download|goldversion|trackgold|goldchange|correction|extension"
HARMLESS = r'SET "(revision|logo_id)" = \S+ WHERE'
WRITE = re.compile(rf'(INSERT INTO|UPDATE|DELETE FROM) "competitions_({SET_UP})" (?!{HARMLESS})')


@contextmanager
def watched(monkeypatch):
    """Notes each entry into the gate, and each write to the set-up outside it."""
    seen, depth, around = {"entries": 0, "outside": []}, [], Gate.around

    @contextmanager
    def counted(*arguments, **options):
        seen["entries"] += 1
        with around(*arguments, **options):
            depth.append(1)
            try:
                yield
            finally:
                depth.pop()

    def note(execute, sql, *arguments):
        if WRITE.match(sql) and not depth:
            seen["outside"].append(sql[:90])
        return execute(sql, *arguments)

    with monkeypatch.context() as patch, connection.execute_wrapper(note):
        patch.setattr(Gate, "around", counted)
        yield seen


def test_every_form_of_an_organizer_is_classified():
    routes = {ask.route.removeprefix("organizer:") for ask in POSTS if ask.route.startswith("organizer:")}
    assert not routes ^ set((GATED + UNGATED).split())


@pytest.mark.slow
def test_every_change_of_the_set_up_passes_the_gate(scene, monkeypatch):
    found, entered = [], set()
    User.objects.update(may_create_tasks=True)
    for ask, visitor in each_form(
        scene, [CREATIONS.get(ask.route, ask) for ask in TABLE if ask.method != "GET"]
    ):
        data = data_of(ask, scene)
        with watched(monkeypatch) as seen:
            visitor.send(ask.method, ask.url(scene), data)
            work_on_changes()
        found += [f"{ask.route}: outside the gate, it ran {sql}" for sql in seen["outside"]]
        entered |= {ask.route.removeprefix("organizer:")} if seen["entries"] else set()
    assert not found, "\n".join(found)
    assert not entered ^ set(GATED.split())


def site_commands(group=main, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from site_commands(command, f"{prefix}{name} ")
        elif command.callback.__module__.startswith("cli.server"):
            yield prefix + name


def test_every_command_is_classified_and_an_import_passes_the_gate(db, tmp_path, monkeypatch):
    assert not set(site_commands()) ^ GATED_COMMANDS ^ {name.strip() for name in UNGATED_COMMANDS.split(",")}
    for toml in (TASK_TOML, TASK_TOML.replace("2090", "2091")):
        with watched(monkeypatch) as seen:
            imported = CliRunner().invoke(main, ["task", "import", str(write_task(tmp_path, toml=toml))])
        assert (imported.exit_code, seen) == (0, {"entries": 1, "outside": []})


@pytest.mark.slow
def test_no_request_reads_gold_or_searches_a_file(scene, monkeypatch):
    found = set()
    for ask, visitor in each_form(scene, TABLE):
        data = data_of(ask, scene)
        with monkeypatch.context() as patch:
            for module, name in ((gold, "_load"), (fingerprints, "_read")):
                read = getattr(module, name)
                patch.setattr(
                    module, name, lambda *given, read=read, ask=ask: found.add(ask.route) or read(*given)
                )
            visitor.send(ask.method, ask.url(scene), data)
    assert not found
