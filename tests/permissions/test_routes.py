"""Every route does what tests/permissions/table.py says."""

import pytest

from tests.permissions.routes import PARAMETERS, outcome, site_routes
from tests.permissions.scene import undone
from tests.permissions.table import TABLE, prepared

ROW_IDS = {"run", "team", "download", "correction", "role", "invitation", "secret", "announcement", "row"}
ROW_IDS |= {"system", "member", "page", "image", "change", "adjudication"}


def faults(scene, ask, person, expected, **arguments):
    response = ask.send(scene, person, **arguments)
    got, where = outcome(response), f"{ask.method} {ask.route} as {person} ({ask.given or 'as it is'})"
    if got != expected:
        yield f"{where}: {got}, not {expected}"
    elif got != "ok" and response.writes:
        yield f"{where}: refused, yet it ran {response.writes[0][:80]}"
    elif got == "ok" and ask.changes and not response.writes:
        form = response.context and response.context.get("form")
        yield f"{where}: let in, yet nothing changed: {form and form.errors.as_text()}"


def test_the_table_has_every_route_and_no_other():
    assert {ask.route for ask in TABLE} == set(site_routes())


@pytest.mark.slow
def test_each_person_gets_what_the_table_says(scene):
    found = [
        fault
        for ask, promised in prepared(scene, TABLE)
        for person, expected in promised.items()
        for fault in faults(scene, ask, person, expected)
    ]
    assert not found, "\n".join(found)


@pytest.mark.slow
def test_a_row_of_one_task_is_not_found_under_another(scene):
    # These two organize both tasks and take part in both, so only the address is wrong.
    scene.other_task.roles.create(user=scene.people.organizer)
    scene.other_task.teams.get().memberships.create(task=scene.other_task, user=scene.people.member)
    counterparts = {
        "organizer": ("organizer", "stranger"),
        "member": ("member", "stranger_member"),
        "stranger": ("stranger",),
    }
    found = [
        fault
        for ask, promised in prepared(
            scene,
            [
                ask
                for ask in TABLE
                if ROW_IDS & {*PARAMETERS[ask.route]} and ask.route != "organizer:creation"
            ],
        )
        for role, people in counterparts.items()
        if promised[role] == "ok"
        for person in people
        for fault in faults(scene, ask, person, "404", task="other")
    ]
    assert not found, "\n".join(found)


@pytest.mark.slow
def test_a_draft_is_not_found_except_by_its_staff(scene):
    found = []
    for ask, promised in prepared(scene, [ask for ask in TABLE if {"task", "id"} & {*PARAMETERS[ask.route]}]):
        with undone():
            scene.make_draft()
            for person in ("public", "member", "stranger"):
                # The API asks for a token before it looks for anything.
                found += faults(scene, ask, person, "401" if promised[person] == "401" else "404")
            if ask.method == "GET" and not ask.given:
                found += faults(scene, ask, "advisor", promised["advisor"])
    assert not found, "\n".join(found)


def test_a_draft_is_listed_only_to_its_staff(scene):
    scene.make_draft()
    for url, mention in (("/", b"/tasks/notes/"), ("/api/v1/tasks", b'"notes"')):
        told = {name for name, visitor in scene.visitors.items() if mention in visitor.ask("GET", url).body}
        assert told == {"organizer", "advisor"}
