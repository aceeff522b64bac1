"""Tracks with gold, texts and profiles of their own."""

import io

import pytest

from competitions.domain.bundles import import_bundle
from competitions.domain.gold import changes_of, gold_for, gold_in_force, with_gold
from competitions.domain.task_import import import_task
from competitions.models import Phase, Task
from core.errors import Denied
from leaderboard.domain.standings import official_standings
from scoring.findings import Refused
from submissions.domain.corrections.staging import staged_correction, update_task
from submissions.domain.publication import publish_phase, release_gold, take_back_publication
from submissions.domain.verification import verify_task
from submissions.models import Result
from tests.organizing import Desk, gold_like_the_clean_run, upload
from tests.world import GOLD, TASK_TOML, client_of, unzipped, work, write_task, zipped

# Invented notes. Each language has a document named "note".
SPANISH = {"note.txt": "Ana vive en Lugo.", "note.ann": "T1\tPER 0 3\tAna\nT2\tLOC 12 16\tLugo\n"}
ENGLISH = {"note.txt": "In Leeds lives Bob.", "note.ann": "T1\tCITY 3 8\tLeeds\n"}
CORRECTED = ENGLISH | {"note.ann": ENGLISH["note.ann"] + "T2\tNAME 15 18\tBob\n"}
NO_GOLD = TASK_TOML.replace('gold = "gold.zip"\n', "")
LANGUAGES = (
    NO_GOLD.replace('"meddocan"', '"es.toml"').replace('folder = "subtask2"', 'profile = "en.toml"')
    + '[phases.tracks.ner]\ngold = "es.zip"\n[phases.tracks.spans]\ngold = "en.zip"\n'
)


def write(world, toml, english=ENGLISH):
    folder = world.task_file.parent
    (folder / "es.toml").write_text('labels = ["PER", "LOC"]')
    (folder / "en.toml").write_text('labels = ["NAME", "CITY"]')
    (folder / "es.zip").write_bytes(zipped(SPANISH))
    (folder / "en.zip").write_bytes(zipped(english))
    return write_task(folder, toml=toml)


@pytest.fixture
def desk(world):
    return Desk(world.task, world.organizer)


@pytest.fixture
def languages(world):
    """The track ner in Spanish and spans in English, each with a perfect run of ours."""
    import_task(write(world, LANGUAGES))
    for row in (world.task, world.phase, world.ner, world.spans):
        row.refresh_from_db()
    world.scored(zipped({"note.ann": SPANISH["note.ann"]}))
    world.scored(zipped({"note.ann": ENGLISH["note.ann"]}), track=world.spans)
    return world


def counts(world, track):
    rows = official_standings(track, Phase.objects.get(pk=world.phase.pk))
    return [(row.figures["tp"], row.figures["fp"], row.figures["fn"]) for row in rows]


def gold(world, track):
    return gold_for(track, Phase.objects.get(pk=world.phase.pk))


def switch(desk):
    work()
    correction = staged_correction(desk.task)
    desk.do("switch", correction.pk)
    return correction


def fetch(world, kind, track=None):
    return client_of(world.member).get(f"/tasks/notes/phases/test/{kind}/", {"track": track} if track else {})


def test_correcting_one_of_two_tracks_whose_texts_share_names_leaves_the_other(languages, desk):
    world = languages
    assert (counts(world, world.ner), counts(world, world.spans)) == ([(2, 0, 0)], [(1, 0, 0)])
    spanish = list(Result.objects.filter(run__track=world.ner).values())

    desk.do("track_gold", "test", "spans", gold=upload(zipped(CORRECTED)), reason="Bob was missing")
    work()
    preview = desk.get("correction", staged_correction(world.task).pk)
    assert [track for track, _, _ in preview.context["boards"]] == [world.spans]
    assert "Bob" in preview.text and "Lugo" not in preview.text
    assert counts(world, world.spans) == [(1, 0, 0)]

    correction = switch(desk)
    assert (counts(world, world.ner), counts(world, world.spans)) == ([(2, 0, 0)], [(1, 0, 1)])
    assert [changes_of(track, world.phase).count() for track in (world.ner, world.spans)] == [0, 1]
    boards = [desk.client.get(f"/tasks/notes/leaderboard/{slug}/test/").text for slug in ("ner", "spans")]
    assert ["Bob was missing" in board for board in boards] == [False, True]

    desk.do("undo", correction.pk, reason="Bob is no name")
    assert counts(world, world.spans) == [(1, 0, 0)]
    assert list(Result.objects.filter(run__track=world.ner).values()) == spanish
    assert not verify_task(world.task).differences


def test_a_run_is_read_against_its_own_tracks_texts(languages):
    run = languages.scored(zipped({"note.ann": SPANISH["note.ann"]}), track=languages.spans)
    assert run.state == "refused" and "Lugo." not in str([run.errors, run.warnings])


def test_each_track_gives_its_own_texts_and_released_gold(languages):
    world = languages
    assert fetch(world, "texts").status_code == 400
    assert fetch(world, "texts", "other").status_code == fetch(world, "gold", "ner").status_code == 404
    publish_phase(world.phase, None)
    release_gold(world.phase, None)
    for track, files in (("ner", SPANISH), ("spans", ENGLISH)):
        expected = {name: text.encode() for name, text in files.items()}
        assert unzipped(fetch(world, "texts", track).getvalue()) == {"note.txt": expected["note.txt"]}
        assert unzipped(fetch(world, "gold", track).getvalue()) == expected
        assert f"/texts/?track={track}" in client_of(world.member).get("/tasks/notes/").text


def test_tracks_with_the_same_texts_give_them_once(world, desk):
    desk.do("track_gold", "test", "spans", gold=upload(gold_like_the_clean_run()))
    assert gold(world, world.ner) != gold(world, world.spans)
    assert client_of(world.member).get("/tasks/notes/").text.count("/phases/test/texts/") == 1
    assert len(unzipped(fetch(world, "texts").getvalue())) == 4


def test_the_gold_in_force_is_found_without_a_query_for_each_row(languages, django_assert_num_queries):
    world = languages
    phase = with_gold(world.task.phases.all()).get()
    with django_assert_num_queries(0):
        golds = {gold_for(track, phase).pk for track in (world.ner, world.spans)}
    assert set(Result.objects.filter(gold=gold_in_force("run__")).values_list("gold", flat=True)) == golds


def test_an_export_has_each_tracks_gold_and_profile_and_imports_unchanged(languages, desk, tmp_path):
    bundle = desk.post("export").getvalue()
    copy = import_bundle(io.BytesIO(bundle), languages.organizer, slug="copy")
    assert [gold_for(track, copy.phases.get()).fingerprint for track in copy.tracks.all()] == [
        gold(languages, track).fingerprint for track in (languages.ner, languages.spans)
    ]
    assert [track.profile.name for track in copy.tracks.all()] == ["es", "en"]
    assert update_task(write(languages, LANGUAGES)).correction is None


def test_a_track_exports_that_it_lacks_a_file_that_the_phase_has(world, desk):
    desk.do("gold", "test", background=upload(zipped({"extra.txt": "Nada."})))
    desk.do("track_gold", "test", "spans", drop_background="on")
    copy = import_bundle(io.BytesIO(desk.post("export").getvalue()), world.organizer, slug="copy")
    golds = [gold_for(track, copy.phases.get()) for track in copy.tracks.all()]
    assert [version.audit["background_documents"] for version in golds] == [1, 0]


def test_a_track_leaves_the_shared_gold_and_returns_by_corrections(world, desk):
    world.scored()
    world.scored(track=world.spans)
    shared = counts(world, world.spans)
    desk.do("track_gold", "test", "ner", gold=upload(gold_like_the_clean_run()), reason="Own")
    switch(desk)
    assert (counts(world, world.ner), counts(world, world.spans)) == ([(15, 0, 0)], shared)
    desk.do("remove_track_gold", "test", "ner", reason="Shared")
    correction = switch(desk)
    assert counts(world, world.ner) == [(13, 2, 3)] and not world.phase.track_golds.exists()
    desk.do("undo", correction.pk, reason="Own again")
    assert counts(world, world.ner) == [(15, 0, 0)]


def test_a_track_that_returns_while_the_shared_gold_is_corrected_gets_the_corrected_one(world, desk):
    desk.do("track_gold", "test", "ner", background=upload(zipped({"extra.txt": "Nada."})))
    world.scored()
    world.scored(track=world.spans)
    desk.do("remove_track_gold", "test", "ner", reason="Shared")
    desk.do("gold", "test", gold=upload(gold_like_the_clean_run()), reason="Errors")
    switch(desk)
    assert gold(world, world.ner) == gold(world, world.spans)
    assert counts(world, world.ner) == [(15, 0, 0)]


def test_gold_for_a_track_without_runs_is_in_force_at_once_beside_one_with_runs(world, desk):
    world.scored()
    desk.do("track_gold", "test", "spans", gold=upload(gold_like_the_clean_run()))
    assert staged_correction(world.task) is None and gold(world, world.spans).audit["spans"] == 15


def test_a_track_with_its_own_profile_follows_the_phases_gold(world, desk):
    world.scored()
    desk.do("track_profile", "ner", source="extends = 'meddocan'\ntoken_pattern = '\\S+'", reason="Tokens")
    world.ner.refresh_from_db()
    assert world.ner.profile.name == "meddocan"
    assert "+token_pattern" in desk.get("correction", switch(desk).pk).text

    desk.do("gold", "test", gold=upload(gold_like_the_clean_run()), reason="Errors")
    switch(desk)
    golds = [gold(world, track) for track in (world.ner, world.spans)]
    assert [(it.profile.name, it.audit["spans"]) for it in golds] == [("custom", 15), ("meddocan", 15)]

    desk.do("track_profile", "ner", source="", reason="As before")
    correction = switch(desk)
    assert gold(world, world.ner) == gold(world, world.spans)
    desk.do("undo", correction.pk, reason="Tokens after all")
    world.ner.refresh_from_db()
    assert world.ner.profile.name == gold(world, world.ner).profile.name == "custom"


def test_the_tasks_profile_does_not_reach_a_track_with_its_own(languages, desk):
    english = gold(languages, languages.spans)
    desk.do("profile", source='labels = ["PER", "LOC", "ORG"]', reason="One more")
    switch(desk)
    assert gold(languages, languages.spans) == english
    assert len(gold(languages, languages.ner).profile.labels) == 3


def test_one_upload_corrects_every_folder_of_an_archive(world, desk):
    def archive(second):
        folders = {"a": GOLD.read_bytes(), "b": second}
        return zipped(
            {f"{at}/{name}": data for at in folders for name, data in unzipped(folders[at]).items()}
        )

    desk.do(
        "gold",
        "test",
        gold=upload(archive(GOLD.read_bytes())),
        gold_folder="a",
        background=upload(zipped({"x.txt": "X"})),
    )
    desk.do("track_gold", "test", "spans", gold_folder="b")
    desk.do("gold", "test", gold=upload(archive(gold_like_the_clean_run())))
    assert [gold(world, track).audit["spans"] for track in (world.ner, world.spans)] == [16, 15]


def test_an_import_moves_tracks_with_runs_from_shared_gold_to_their_own(world, desk):
    world.scored()
    toml = NO_GOLD + '[phases.tracks.ner]\ngold = "new.zip"\n[phases.tracks.spans]\ngold = "gold.zip"\n'
    (world.task_file.parent / "new.zip").write_bytes(gold_like_the_clean_run())
    with pytest.raises(Refused, match="only a correction"):
        import_task(write(world, toml))
    correction = update_task(write(world, toml)).correction
    assert update_task(write(world, toml)).correction == correction
    assert counts(world, world.ner) == [(13, 2, 3)]
    switch(desk)
    assert counts(world, world.ner) == [(15, 0, 0)]
    assert update_task(write(world, toml)).correction is None


def test_the_post_evaluation_phase_has_each_tracks_gold_and_its_corrections(languages, desk):
    world = languages
    publish_phase(world.phase, None)
    assert update_task(write(world, LANGUAGES)).correction is None
    with pytest.raises(Refused, match="frozen"):
        update_task(write(world, LANGUAGES, CORRECTED))
    take_back_publication(world.phase, None, "A fault")
    update_task(write(world, LANGUAGES, CORRECTED))
    later = Phase.objects.filter(follows=world.phase)
    assert gold_for(world.spans, later.get()).audit["spans"] == 1
    switch(desk)
    assert [gold_for(track, later.get()) for track in (world.ner, world.spans)] == [
        gold(world, track) for track in (world.ner, world.spans)
    ]


def test_a_track_without_gold_takes_no_runs_and_the_checklist_says_so(world, desk):
    desk.do("remove_gold", "test")
    desk.do("track_gold", "test", "ner", gold=upload(GOLD.read_bytes()))
    assert world.scored().state == "scored"
    with pytest.raises(Denied):
        world.send(track=world.spans)
    assert "Test (Spans) has no gold" in desk.get("checklist").text
    assert "cannot be removed" in desk.post("remove_track_gold", "test", "ner", reason="Wait").text


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("toml", "advice", "line"),
    [
        (NO_GOLD + '[phases.tracks.ner]\ngold = "gold.zip"\n', "for every track", 24),
        (TASK_TOML + '[phases.tracks.nre]\ngold = "gold.zip"\n', "The tracks are ner, spans", 31),
        (TASK_TOML + '[phases.tracks.ner]\ngold_foldr = "a"\n', "“gold_folder”", 32),
        (TASK_TOML + '[phases.tracks.ner]\ngold = "gld.zip"\n', "“gold.zip”", 32),
        (TASK_TOML + '[phases.tracks.ner]\ngold = ""\n', "cannot be without gold", 32),
        (TASK_TOML + 'scored = "some"\n', "'all', 'annotated'", 31),
        (TASK_TOML + 'tracks = ["ner"]\n', "as a table", 31),
        (TASK_TOML.replace('folder = "subtask2"', 'profile = "medocan"'), "“meddocan”", 22),
        (TASK_TOML.replace('folder = "subtask2"', 'rank_on = "misses"'), "recall, f1", 22),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_wrong_keys_of_a_track_get_their_line_and_a_fix(tmp_path, toml, advice, line):
    with pytest.raises(Refused) as refused:
        import_task(write_task(tmp_path, toml=toml))
    (fault,) = refused.value.errors
    assert advice in fault.message and fault.line == line
    assert not Task.objects.exists()
