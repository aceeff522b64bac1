"""Making a gold on the site, through the pages' plain forms."""

import io
from pathlib import Path

import pytest
from django.urls import reverse

from competitions.domain.adjudication.listing import listed, load_documents
from competitions.domain.preparation import exposures
from competitions.domain.task_removal import delete_task
from competitions.models import Change, Decision, Fingerprints, Phase, Role, Task
from core.files import store
from leaderboard.domain.paper.kit import build_kit
from scoring.contents import contents_by_document
from scoring.profile import parse_profile
from scoring.readers import read_gold
from scoring.readers.annotators import read_annotators
from submissions.domain.corrections.replacement import replace_profile
from submissions.domain.corrections.staging import intended_plan
from tests.adjudicating import DATE, NAME, TOWN, WORK, Judge, adjudicator, annotators, brat_files, start
from tests.boards import board_url
from tests.organizing import Desk, asked, upload
from tests.pages import words
from tests.permissions.routes import PARAMETERS
from tests.world import (
    GOLD,
    TASK_TOML,
    build_world,
    client_of,
    is_in_storage,
    person,
    sample,
    unzipped,
    work,
    zipped,
)

MEDICATION = Path(__file__).parents[1] / "data/structure/medication"


@pytest.fixture
def desk(world):
    return Desk(world.task, world.organizer)


@pytest.fixture
def judge(world, desk):
    return Judge(start(desk), adjudicator(world.task))


def marks(adjudication):
    """The words and label of each span that is in so far, by document."""
    return {
        name: sorted((it.text[each.span.start : each.span.end], each.span.label) for each in it.settled()[0])
        for name, it in load_documents(adjudication).items()
    }


def state(adjudication):
    adjudication.refresh_from_db()
    rows = list(listed(adjudication).values_list("key", "is_open"))
    assert (adjudication.total, adjudication.remaining) == (len(rows), sum(it for _, it in rows))
    return rows, marks(adjudication)


def settle_all(judge, choice=1):
    """Settle the annotators' disputes, and take what the checks propose."""
    for taken in (choice, 1):
        judge.look()
        while judge.card:
            judge.take(taken)
        work()
    judge.adjudication.refresh_from_db()


def test_taking_one_side_gives_that_annotators_file_and_undoing_gives_the_start(world, desk):
    profile = (MEDICATION / "profile.toml").read_text()
    Task.objects.update(profile_source=profile)
    files = unzipped((MEDICATION / "annotators.zip").read_bytes())
    shared = [
        f"note-{number:03}"
        for number in range(30)
        if {f"copy-{it}/note-{number:03}.ann" for it in "ab"} <= {*files}
    ]
    content = zipped(
        {path: it for path, it in files.items() if Path(path).stem in shared and "copy-c" not in path}
    )
    judge = Judge(start(desk, content), world.organizer).look()
    row, before = judge.adjudication, list(listed(judge.adjudication).values_list("key", "is_open"))
    agreed = {name: it.settled() for name, it in load_documents(row).items()}
    assert {"relation", "presence", "label"} <= {*row.disputes.values_list("kind", flat=True)}
    assert (
        desk.get("adjudicated_gold", row.pk).status_code
        == desk.get("adopt_adjudication", row.pk).status_code
        == 409
    )

    while judge.card:
        judge.take("copy-b")
    assert judge.page.status_code == 202
    work()
    for kind in {*row.disputes.filter(is_open=True).values_list("kind", flat=True)}:
        judge.do("settle_disputes", row.pk, decline=kind)
    work()
    gold = read_gold(io.BytesIO(desk.get("adjudicated_gold", row.pk).getvalue()), row.profile)
    own = read_annotators(io.BytesIO(content), row.profile).work["copy-b"]
    assert contents_by_document(gold.spans, row.profile) == contents_by_document(own, row.profile)

    judge.look()
    while Decision.objects.exists():
        judge.undo()
    assert list(listed(row).values_list("key", "is_open")) == before and row.remaining == row.total == len(
        before
    )
    assert {name: it.settled() for name, it in load_documents(row).items()} == agreed
    assert desk.get("adjudicated_gold", row.pk).status_code == 409


def test_repeats_majority_corrections_and_their_undoing(judge):
    row = judge.adjudication
    start = state(row)
    assert (row.total, judge.look(3).card["repeats"]) == (5, 1)
    judge.take("ben", repeats="on")
    assert row.remaining == 3 and marks(row)["a-3"] == [("Quebrantal", TOWN)]
    assert state(judge.undo().adjudication) == start and judge.card["row"].position == 3

    # Corrected bounds carry over only to the same words.
    judge.correct(words_0="Quebrantal  sur", label_0="CALLE", repeats="on")
    assert marks(row)["a-2"] == [("Quebrantal sur", "CALLE")] and row.remaining == 4
    judge.undo().correct(words_0="Villa", words_2="Quebrantal", label_2="PAIS", repeats="on")
    assert marks(row)["a-3"] == [("Quebrantal", "PAIS"), ("Villa", TOWN)]
    judge.undo()
    for fields, cause in [
        ({"words_0": "Madrid"}, "does not stand near"),
        ({"label_0": "X"}, "one of the labels"),
    ]:
        assert cause in words(judge.correct(**fields).page) and state(row) == start

    for _ in range(2):
        judge.do("settle_disputes", row.pk)
    assert marks(row)["a-1"] == [("Zorzalino", NAME), ("otoño", DATE)] and Decision.objects.count() == 1
    assert "By majority" in words(judge.get("adjudication", row.pk))


def test_two_people_get_different_documents_and_neither_overrules_the_other_unawares(world, judge):
    row, other = judge.adjudication, Judge(judge.adjudication, world.organizer)
    assert (judge.look().card["row"].document, other.look().card["row"].document) == ("a-1", "a-3")
    judge.look(4), other.look(4)
    judge.take("ana")
    assert "adjudicator@example.org has just decided" in words(other.take("ben").page)
    assert marks(row)["a-2"] == [("Peñalba", TOWN)]
    assert "decided this" in words(other.look(4).page)
    other.take("ben")
    assert marks(row)["a-2"] == [("Peñalba", "PAIS")] and row.remaining == 4
    other.undo()
    assert state(row)[1]["a-2"] == [("Peñalba", TOWN)] and row.remaining == 4


def test_the_checks_follow_the_decisions_and_keep_their_own(judge):
    row = judge.adjudication
    settle_all(judge)
    assert marks(row)["a-1"].count(("Zorzalino", NAME)) == 2 and row.has_result
    finished = state(row)
    judge.look(2).take(0)
    assert not row.has_result and marks(row)["a-1"].count(("Zorzalino", NAME)) == 1
    judge.undo()
    work()
    assert state(row) == finished and row.has_result


def test_revised_annotations_keep_the_decisions_that_still_apply(desk, judge):
    row = judge.adjudication
    judge.do("settle_disputes", row.pk)
    settle_all(judge, "ana")
    finished = state(row)

    def revise(work):
        desk.do("revise_adjudication", row.pk, annotations=upload(annotators(work)))
        state(row)
        return list(listed(row).filter(is_open=True).values_list("document", "kind"))

    ben = WORK["ben"] | {"a-2": WORK["ben"]["a-2"].replace("PAIS", "CALLE")}
    cai = {"a-1": WORK["cai"]["a-1"].replace(f"[{DATE} otoño]", "otoño")}
    # One dispute has another version, and one has another majority.
    assert revise(WORK | {"ben": ben, "cai": cai}) == [("a-1", "presence"), ("a-2", "label")]
    assert (
        len(revise({who: {"other": f"[{label} Soria]"} for who, label in (("x", TOWN), ("y", "PAIS"))})) == 1
    )
    assert revise(WORK) == [("a-1", "presence")]
    settle_all(judge, "ana")
    assert state(row) == finished

    differing = WORK | {"cai": {"a-1": "Otro texto."}}
    refused = desk.post("revise_adjudication", row.pk, annotations=upload(annotators(differing)))
    assert "differ from line 1" in words(refused) and state(row) == finished


def test_the_result_corrects_a_gold_with_runs_and_its_agreement_reaches_board_and_kit(
    world, desk, django_capture_on_commit_callbacks
):
    gold = unzipped(GOLD.read_bytes())
    copies = {"first": gold, "second@example.org": gold | unzipped(sample("clean.zip"))}
    row = start(
        desk, zipped({f"{who}/{name}": it for who, own in copies.items() for name, it in own.items()})
    )
    run = world.scored()
    settle_all(Judge(row, world.organizer), "second@example.org")
    places = desk.get("adopt_adjudication", row.pk).context["form"].fields["place"].choices
    assert "a correction is staged" in places[0][1]
    staged = desk.do("adopt_adjudication", row.pk, place=places[0][0], reason="Annotated twice.")
    correction = world.task.corrections.get()
    assert staged.url == desk.url("correction", correction.pk)
    work()
    assert run.results.get(gold=correction.changes.get().new).measures["entity"]["tp"] == 15
    assert desk.post("adopt_adjudication", row.pk, place=places[0][0], reason="Again.").status_code == 200

    assert "0.8387" in words(desk.get("annotators_agreement", row.pk))
    for _ in range(2):
        desk.do("agreement_row", row.pk, place="ner test")
    assert words(client_of(None).get(board_url(world))).count("Annotators' agreement") == 1
    kit = dict(build_kit(Phase.objects.get())[0])
    assert "mean entity F1 of 0.8387" in kit["methods.md"] and "1 and 2" in kit["tables/agreement.md"]
    assert "tables/agreement" in kit["main.tex"] and "second@" not in str(kit)

    same = zipped({f"{who}/{name}": it for who in "xy" for name, it in gold.items()})
    desk.do("revise_adjudication", row.pk, annotations=upload(same))
    assert world.phase.reference_rows.get().measures["entity"]["f1"] == 1
    with django_capture_on_commit_callbacks(execute=True):
        desk.do("remove_adjudication", row.pk)
    assert not is_in_storage(same) and desk.get("correction", correction.pk).status_code == 200


def test_a_review_keeps_the_rest_of_the_gold_and_its_background(db, tmp_path):
    toml = f'{TASK_TOML}scored = "annotated"\n'
    gold = zipped(brat_files(WORK["ana"]) | {"hidden.txt": "Sin anotar."})
    world = build_world(tmp_path, toml=toml, gold=gold)
    desk = Desk(world.task, world.organizer)
    assert "No team has a scored run" in words(desk.post("review_gold", place="ner test"))
    found = WORK["ana"] | {"a-3": f"[{NAME} Es] de Villa Quebrantal norte.", "hidden": "Sin anotar."}
    for team in (world.team, world.rivals):
        world.scored(zipped(brat_files(found)), team=team, track=world.spans, force=True)
    for _ in range(2):
        desk.do("review_gold", place="spans test")
    judge = Judge(world.task.adjudications.get(), adjudicator(world.task)).look()
    assert [card["row"].kind for card in judge.page.context["cards"]] == ["teams-found", "teams-missed"]
    assert "Rivals" not in judge.page.text and "has no label" in words(judge.take("The teams").page)
    judge.correct(label_0=NAME).do("settle_disputes", judge.adjudication.pk, decline="teams-missed")
    work()
    desk.do("adopt_adjudication", judge.adjudication.pk, place="reviewed", reason="The teams were right.")
    change = world.task.corrections.get().changes.get()
    assert change.new.audit["labels"] == change.old.audit["labels"] | {NAME: 2}
    assert change.new.audit["texts_digest"] == change.old.audit["texts_digest"]
    assert change.new.audit["background_documents"] == 1
    other = start(desk)
    settle_all(Judge(other, world.organizer))
    refused = desk.post("adopt_adjudication", other.pk, place=f"test None {change.new_id}", reason="Anew.")
    assert "background texts, which would be lost" in words(refused)

    world.set_phase(submit=Phase.Submit.SYSTEMS)
    assert (
        judge.look().page.status_code == 404
        and desk.get("disputes", judge.adjudication.pk).status_code == 200
    )


def test_a_review_leaves_the_shared_file_to_a_track_that_reads_more_of_it(db, tmp_path):
    files = brat_files(WORK["ana"])
    files["a-2.ann"] += "R1\tNear Arg1:T1 Arg2:T2\n"
    world = build_world(tmp_path, gold=zipped(files))
    desk = Desk(world.task, world.organizer)
    profile = parse_profile(f'labels = {[DATE, NAME, TOWN]}\n[relations]\ntypes = ["Near"]\n')
    replace_profile(world.task, profile, None, "", track=world.spans)
    world.scored(zipped(brat_files(WORK["ana"] | {"a-3": WORK["ben"]["a-3"]})))
    desk.do("review_gold", place="ner test")
    judge = Judge(world.task.adjudications.get(), world.organizer)
    settle_all(judge, "The teams")
    [(place, _)] = (
        desk.get("adopt_adjudication", judge.adjudication.pk).context["form"].fields["place"].choices
    )
    desk.do("adopt_adjudication", judge.adjudication.pk, place=place, reason="The team was right.")
    assert [it.track.slug for it in world.task.corrections.get().changes.all()] == ["ner"]
    assert intended_plan(world.task).gold_for(world.spans, world.phase).gold_id == world.phase.gold.gold_id


def test_an_adjudicator_has_these_pages_and_nothing_else(world, judge):
    run, row, public = world.scored(), judge.adjudication, client_of(world.outsider)
    world.set_phase(results="hidden")
    arguments = {"task": "notes", "track": "ner", "phase": "test", "run": run.pk, "team": world.team.pk}
    arguments |= {"adjudication": row.pk, "dispute": row.disputes.first().key, "suffix": "csv"}
    urls = {
        route: reverse(route, kwargs={name: arguments[name] for name in names})
        for route, names in PARAMETERS.items()
        if "task" in names and arguments.keys() >= {*names} and not route.startswith("api:")
    }

    def opens(client, url):
        response = client.get(url, follow=True)
        # A file's response that is left unread closes the database when it is collected.
        response.getvalue()
        return response.status_code < 400

    pages = ("adjudications", "adjudication", "annotators_agreement", "disputes", "dispute")
    own = {f"organizer:{it}" for it in (*pages, "settle_disputes", "reopen_disputes")}
    assert {it for it, url in urls.items() if opens(judge.client, url) and not opens(public, url)} == own
    Task.objects.update(is_draft=True)
    assert {it for it, url in urls.items() if opens(judge.client, url)} == own
    assert urls["organizer:adjudications"] in judge.client.get("/").text

    settle_all(judge)
    advisor = world.task.roles.create(user=person("advisor"), kind=Role.Kind.ADVISOR).user
    Task.objects.update(is_draft=False)
    for client in map(client_of, (advisor, world.member)):
        answers = {url: client.get(url).getvalue() for url in urls.values()}
        assert [url for url, it in answers.items() if b"Zorzalino" in it or b"Quebrantal" in it] == []


def test_the_annotators_texts_count_as_gold_for_the_gate(world, desk):
    def offer(files):
        return desk.post("add_download", title=str(list(files)), position=0, upload=upload(zipped(files)))

    assert offer(brat_files({"a-3": WORK["ben"]["a-3"]})).status_code == 302
    asking = desk.post("add_adjudication", name="Round", annotations=upload(annotators()))
    assert "annotations of 1 document that is being adjudicated" in asked(asking)
    assert not world.task.adjudications.exists() and desk.accept(asking).status_code == 302
    assert "being adjudicated" in words(desk.get("dashboard"))

    files = brat_files(WORK["ana"])
    assert "3 documents" in asked(offer({name: it for name, it in files.items() if name.endswith(".ann")}))
    texts = {name: it for name, it in files.items() if name.endswith(".txt")}
    world.set_phase(submit=Phase.Submit.SYSTEMS)
    assert "3 texts that are being adjudicated" in asked(offer(texts))
    world.set_phase(submit=Phase.Submit.ANNOTATIONS)
    assert offer(texts).status_code == 302


def test_a_sample_run_on_the_annotators_documents_stands_on_the_dashboard(world, desk, judge):
    run = store(zipped(brat_files(WORK["ana"])))
    world.task.tracks.filter(pk=world.ner.pk).update(sample_run=run, sample_name="run.zip")
    [exposure] = exposures(world.task)
    assert exposure.is_grave and "annotations of 3 documents that are being adjudicated" in exposure.text
    assert exposure.text in words(desk.get("dashboard"))


def test_deleting_the_task_deletes_every_file_and_row(world, desk, judge):
    settle_all(judge)
    result = desk.get("adjudicated_gold", judge.adjudication.pk).getvalue()
    assert is_in_storage(result) and is_in_storage(annotators())
    delete_task(world.task)
    assert not (is_in_storage(result) or is_in_storage(annotators()))
    assert not any(model.objects.exists() for model in (Decision, Fingerprints, Change))
