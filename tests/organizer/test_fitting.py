"""Setting a task up from what its gold holds."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from accounts.models import User
from competitions.models import Change, Phase, Task
from scoring.profile import load_profile
from tests.browser import sign_in
from tests.organizing import Desk, asked, settled, upload, wait_for_workers
from tests.pages import shown_form, words
from tests.world import GOLD, PASSWORD, client_of, is_in_storage, person, zipped

MEDICATION = Path(__file__).parents[1] / "data" / "structure" / "medication"
DETAILS = {"title": "Ours", "slug": "ours", "timezone": "UTC", "template": "gold"}
NESTED = "1\tReal\tB-ORG\tO\n2\tMadrid\tI-ORG\tB-LOC\n3\twon\tO\tO\n\n1\tAna\tB-PER\tO\n2\tlost\tO\tO\n"
CODES, TEXTS = "a\tj45.9\na\tr50.9\nb\te11.9\n", zipped({"a.txt": "Asma y fiebre.", "b.txt": "Diabetes."})


@pytest.fixture
def creator(db):
    return User.objects.create_user("creator@example.org", PASSWORD, may_create_tasks=True)


def start(client, gold, **more):
    return settled(client, client.post("/organize/new/", DETAILS | {"gold": upload(gold, "gold")} | more))


def answer(client, page, **changes):
    """Send the page's form back as it is shown, but for some changes."""
    return settled(client, client.post(page.wsgi_request.path, shown_form(page, "choice") | changes))


def test_a_task_starts_from_attributes_and_relations(creator):
    client = client_of(creator)
    page = start(client, (MEDICATION / "gold.zip").read_bytes())
    assert (
        all(name in words(page) for name in ("Negation", "DOSE-DRUG", "in fragments"))
        and not Task.objects.exists()
    )
    assert "not among the types" in answer(client, page, symmetric="Causes").text
    assert "compares these" in answer(client, page, attributes="").text
    assert answer(client, page, rank_on="map").context["form"].errors["rank_on"]

    done = answer(client, page, symmetric="Interacts", pooled_with="relation", beta="1.50")
    task = Task.objects.get()
    assert done.url == task.organizer_url("setup")
    assert task.profile.rules_hash == load_profile(MEDICATION / "profile.toml").rules_hash
    assert task.tracks.values_list("rank_by", "rank_on").get() == ("entity+relation", "f1.5")
    desk = Desk(task, creator)
    assert "perfect score: entity+relation (f1.5) 1.0000" in desk.get("checklist").text
    assert "INTERACTS" in desk.get("gold", "test").text

    assert answer(client, page, symmetric="").url == done.url
    assert Task.objects.get().profile.relations.symmetric == ("INTERACTS",)
    gold = task.phases.get().gold
    assert desk.edit("labels").status_code == desk.edit("track", "main").status_code == 302
    assert (
        task.phases.get().gold.signature == gold.signature and task.tracks.get().rank_by == "entity+relation"
    )


def test_a_table_of_codes_needs_its_columns_and_ranks_by_map(creator):
    client = client_of(creator)
    columns = start(client, CODES, texts=upload(TEXTS))
    rules = answer(client, columns)
    assert "Codes of documents 3" in words(rules)
    stale = client.post(
        columns.wsgi_request.path, shown_form(columns, "choice") | {"holds_1": "text"}, follow=True
    )
    assert "answered already" in stale.text and "Codes of documents 3" in words(stale)
    answer(client, rules, labels="DIAGNOSIS")
    task = Task.objects.get()
    assert task.tracks.values_list("rank_by", "rank_on").get() == ("concept", "map")
    desk = Desk(task, creator)
    assert "perfect score: concept (map) 1.0000" in desk.get("checklist").text
    assert "2 gold documents of Test" in asked(
        desk.edit("add_download", title="T", upload=upload(CODES, "t.tsv"))
    )


def test_gold_without_texts_says_so_beside_its_columns(creator):
    client = client_of(creator)
    page = answer(client, start(client, CODES))
    assert "No texts were found" in page.text and "The columns" in page.text
    assert client.post(page.wsgi_request.path, {"drop": "1"}).url == "/organize/new/"
    assert not Change.objects.exists()


def test_a_creation_is_its_senders_alone_and_needs_a_free_name(world, creator):
    client = client_of(creator)
    assert "is taken" in start(client, GOLD.read_bytes(), slug="NOTES").text
    page = start(client, GOLD.read_bytes())
    assert client_of(world.organizer).get(page.wsgi_request.path).status_code == 404
    assert "waits for your choices" in client.get("/organize/new/").text
    Task.objects.update(slug="ours")
    assert "is taken" in answer(client, page).text


def test_a_colleague_fits_a_tracks_profile_to_gold_with_unknown_labels(world, desk):
    faults = desk.post("track_gold", "test", "spans", gold=upload(NESTED, "nested.tsv"))
    colleague = person("colleague")
    world.task.roles.create(user=colleague)
    client = client_of(colleague)
    columns = settled(client, client.post(faults.wsgi_request.path, {"fit": "1"}))
    rules = answer(client, columns, holds_2="on", name_2="outer", holds_3="on", name_3="inner")
    assert "OUTER/ORG" in words(rules) and "INNER/LOC" in words(rules)
    assert answer(client, rules).url == desk.url("track_gold", "test", "spans")
    world.spans.refresh_from_db()
    assert world.spans.profile.categories == ("OUTER", "INNER") and Task.objects.get().profile.conll == ()
    assert Phase.objects.get().track_golds.get().gold.audit["spans"] == 3
    assert "2 gold documents" in asked(desk.edit("add_download", title="T", upload=upload(NESTED, "t.tsv")))


def test_gold_and_profile_are_one_correction_where_there_are_runs(world, desk):
    world.scored()
    gold = zipped({"a.txt": "Sin fiebre", "a.ann": "T1\tSymptom 4 10\tfiebre\nA1\tNegation T1\n"})
    rules = desk.post("gold", "test", gold=upload(gold), fits_profile="on", reason="Symptoms")
    answer(desk.client, rules)
    correction = world.task.corrections.get()
    new = correction.changes.get().new
    assert new.profile.attributes == ("NEGATION",) and new.profile_source == correction.new_profile_source
    assert "SYMPTOM" in new.audit["labels"] and not Task.objects.get().profile.attributes
    assert is_in_storage(gold)


def test_a_fitting_does_not_undo_a_colleagues_profile(world, desk):
    rules = desk.post("gold", "test", fits_profile="on")
    desk.edit("labels", relation_types="Treats")
    assert "changed a moment ago" in answer(desk.client, rules, attributes="Negation").text
    assert Task.objects.get().profile.relations.types == ("TREATS",)


REAL = {
    "germeval": (
        {"gold": "NER-de-test.tsv.gz"},
        {"holds_2": True, "name_2": "OUTER", "holds_3": True, "name_3": "INNER"},
        {},
        "profile.toml",
        "entity 1.0000",
    ),
    "cdr": (
        {"gold": "CDR_sample.gold.PubTator"},
        None,
        {
            "code_separators": "|",
            "code_prefixes": "MESH:",
            "code_blanks": "-1",
            "rank_by": "concept_relation",
        },
        "profile.toml",
        "concept_relation 1.0000",
    ),
    "codiesp": (
        {"gold": "devD.tsv", "texts": "texts.zip"},
        {},
        {"labels": "DIAGNOSTICO"},
        "coding.toml",
        "concept (map) 1.0000",
    ),
    "medication": (
        {"gold": "gold.zip"},
        None,
        {"symmetric": "Interacts", "pooled_with": "relation"},
        "profile.toml",
        "entity+relation 1.0000",
    ),
}


@pytest.mark.parametrize("name", REAL)
def test_real_tasks_are_set_up_from_their_gold_without_javascript(
    shared_data, live_server, browser, creator, name
):
    files, columns, rules, profile, perfect = REAL[name]
    folder = shared_data / "structure" / name
    page = browser.new_context(java_script_enabled=False, viewport={"width": 390, "height": 800}).new_page()

    def send(button, fields):
        for key, value in fields.items():
            field = page.locator(f"[name={key}]")
            if isinstance(value, Path):
                field.set_input_files(value)
            elif value is True:
                field.check()
            else:
                (field.select_option if key in ("rank_by", "pooled_with") else field.fill)(value)
        assert page.locator("html").bounding_box()["width"] <= 390
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()
        wait_for_workers(page)

    sign_in(page, live_server.url, creator.email, PASSWORD)
    page.goto(f"{live_server.url}/organize/new/")
    page.get_by_label("Your gold").check()
    send(
        "Create the draft",
        {"title": name, "slug": name} | {key: folder / file for key, file in files.items()},
    )
    if columns is not None:
        send("Go on", columns)
    send("Read the gold", rules)
    page.get_by_role("link", name="Check and open").click()
    wait_for_workers(page)
    expect(page.locator("main")).to_contain_text(f"gets a perfect score: {perfect}")
    send("Open the task", {})
    task = Task.objects.get(is_draft=False)
    assert task.profile.rules_hash == load_profile(folder / profile).rules_hash
