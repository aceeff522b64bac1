import json
import stat
import unicodedata
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest
from click.testing import CliRunner

from accounts.models import User
from cli.main import main
from competitions.models import Task
from tests.invented_notes import PROFILE_SOURCE
from tests.organizing import Desk, accept, faulty_gold, settled, upload
from tests.world import GOLD, TASK_TOML, client_of, person, zipped

NEW, BUNDLE = "/organize/new/", "/organize/new/bundle/"
DETAILS = {"title": "Ours", "slug": "ours", "timezone": "America/New_York"}


@pytest.fixture
def creator(db):
    return client_of(User.objects.create_user("creator@example.org", may_create_tasks=True))


def send(client, data):
    return settled(client, client.post(BUNDLE, data))


def bundle(toml=TASK_TOML, folder="", **more):
    files = {"task.toml": toml.replace("{slug}", "bundled"), "gold.zip": GOLD.read_bytes()}
    return upload(zipped({folder + name: content for name, content in files.items()} | more))


def test_only_those_allowed_create_tasks(db):
    for url in (NEW, BUNDLE):
        assert client_of(None).get(url).status_code == 302
    outsider = client_of(person("outsider"))
    assert outsider.post(NEW, DETAILS | {"template": "meddocan"}).status_code == 403
    assert outsider.post(BUNDLE, {"bundle": bundle()}).status_code == 403
    assert not Task.objects.exists()


def test_the_i2b2_template_is_a_private_draft_with_a_blind_three_day_test(creator):
    assert creator.post(NEW, DETAILS | {"template": "i2b2-2014"}, follow=True).status_code == 200
    task = Task.objects.get()
    test, track = task.phases.get(), task.tracks.get()
    assert (task.is_draft, task.registration, task.profile.name) == (True, "approval", "i2b2-2014")
    assert (test.max_runs, test.results, test.unit, test.gold) == (3, "hidden", "patient", None)
    assert abs(test.closes - test.opens - timedelta(days=3)) <= timedelta(hours=1)
    assert (track.threshold, track.threshold_measure) == (0.95, "hipaa_token")
    assert client_of(None).get("/tasks/ours/").status_code == 404


def test_the_meddocan_template_and_a_taken_name(creator):
    creator.post(NEW, DETAILS | {"template": "meddocan"})
    task = Task.objects.get()
    assert list(task.tracks.values_list("rank_by", "folder")) == [
        ("entity", "subtask1"),
        ("binary_entity", "subtask2"),
    ]
    assert list(task.phases.values_list("results", "max_runs")) == [("live", 100), ("hidden", 5)]
    again = creator.post(NEW, DETAILS | {"template": "meddocan"})
    assert "is taken" in again.context["form"].errors["slug"][0]


def test_ones_own_profile(creator):
    own = DETAILS | {"template": "own"}
    assert "labels" in creator.post(NEW, own).context["form"].errors
    wrong = upload(PROFILE_SOURCE.replace('["entity"]', '["entty"]'), "clinic.toml")
    (finding,) = creator.post(NEW, own | {"profile": wrong}).context["findings"]
    assert (finding["file"], finding["line"]) == ("clinic.toml", 3)
    creator.post(NEW, own | {"profile": upload(PROFILE_SOURCE.encode("utf-16"), "clinic.toml")})
    assert Task.objects.get().profile.resolve("país") == ("OTHER", "PAÍS")


@pytest.mark.parametrize("folder", ["", "my task/", "task\\"])
def test_a_bundle_becomes_its_senders_draft(creator, folder):
    send(creator, {"bundle": bundle(folder=folder, **{"__MACOSX/task.toml": "junk"})})
    task = Task.objects.get()
    assert (task.slug, task.is_draft, task.roles.get().user.email) == ("bundled", True, "creator@example.org")
    assert task.phases.get().gold.audit["spans"] == 16


def test_a_bundle_never_updates_a_task_but_can_take_another_name(world, creator):
    toml = TASK_TOML.replace("{slug}", "notes").replace("Invented notes", "Taken over")
    assert "is taken" in send(creator, {"bundle": bundle(toml)}).text
    send(creator, {"bundle": bundle(toml), "slug": "next"})
    assert dict(Task.objects.values_list("slug", "title")) == {
        "notes": "Invented notes",
        "next": "Taken over",
    }


def test_a_wrong_bundle_names_file_line_and_cause(creator):
    (finding,) = send(creator, {"bundle": bundle(TASK_TOML.replace("closes", "close"))}).context["findings"]
    assert (finding["file"], finding["line"]) == ("task.toml", 29)
    assert "“closes”" in finding["message"]
    own = bundle(TASK_TOML.replace('"meddocan"', '"own.toml"'), **{"own.toml": "\nlabels = ["})
    assert send(creator, {"bundle": own}).context["findings"][0]["file"] == "own.toml"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"plain text", "not a zip"),
        (GOLD.read_bytes()[:-30], "cut short"),
        (GOLD.read_bytes(), "no task.toml"),
        (zipped({"a/task.toml": "", "b/task.toml": ""}), "more than one"),
        (zipped({"a/../../task.toml": ""}), "leads out"),
        (zipped({"C:\\task.toml": ""}), "leads out"),
        (zipped({"a": "", "a/b": ""}), "used twice"),
        (zipped({"x" * 300: ""}), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_bundle_is_explained(creator, content, cause):
    assert cause in send(creator, {"bundle": upload(content)}).context["findings"][0]["message"]


def test_a_bundle_reaches_no_file_outside_itself(creator, tmp_path):
    outside = tmp_path / "outside.zip"
    outside.write_bytes(GOLD.read_bytes())
    assert (
        "outside the bundle"
        in send(creator, {"bundle": bundle(TASK_TOML.replace("gold.zip", str(outside)))}).text
    )
    assert "leads out" in send(creator, {"bundle": bundle(**{str(tmp_path / "written"): "x"})}).text
    link = zipfile.ZipInfo("gold.zip")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(tmp_path / "linked.zip", "w") as archive:
        archive.writestr("task.toml", TASK_TOML.replace("{slug}", "linked"))
        archive.writestr(link, str(outside))
    assert "This is a link" in send(creator, {"bundle": upload((tmp_path / "linked.zip").read_bytes())}).text
    assert not Task.objects.exists() and not (tmp_path / "written").exists()


@pytest.mark.parametrize("limit", [{"files": 1}, {"file_bytes": 600}, {"unpacked_bytes": 900}])
def test_a_bundle_keeps_to_the_limits(creator, settings, limit):
    settings.LIMITS = replace(settings.LIMITS, **limit)
    assert send(creator, {"bundle": bundle()}).context["findings"][0]["code"] == "limit-exceeded"


def test_a_bundles_faulty_gold_is_accepted_without_a_second_upload(creator):
    page = send(creator, {"bundle": bundle(**{"gold.zip": faulty_gold()})})
    assert "nota-4.ann" in page.text and not Task.objects.exists()
    accept(creator, page)
    assert Task.objects.get().phases.get().gold.accepted_faults[0]["code"] == "text-mismatch"


def organizer_add(*arguments):
    result = CliRunner().invoke(main, ["organizer", "add", "--json", *arguments])
    return result.exit_code, json.loads(result.stdout)


def test_organizer_add(world):
    status, answer = organizer_add("New@Example.org")
    user = User.objects.get(email="new@example.org")
    assert status == 0 and user.check_password(answer["password"]) and user.may_create_tasks

    assert organizer_add(world.outsider.email, "--task", "notes")[1]["password"] is None
    world.outsider.refresh_from_db()
    assert world.outsider.roles.get().kind == "organizer" and not world.outsider.may_create_tasks

    for arguments, code in [
        ((world.member.email, "--task", "notes"), "in-a-team"),
        (("other@example.org", "--task", "nots"), "unknown-task"),
        (("nonsense",), "invalid-email"),
    ]:
        status, answer = organizer_add(*arguments)
        assert (status, answer["errors"][0]["code"]) == (1, code)


@pytest.mark.parametrize(
    "typed",
    [
        "PER\nLOC\n",
        "per, loc",
        "PER LOC",
        '["PER", "LOC"]',
        "- PER\n- LOC",
        "labels = ['PER', 'LOC']",
        "PER;LOC;PER",
    ],
)
def test_labels_are_typed_in_any_natural_way(creator, typed):
    creator.post(NEW, DETAILS | {"template": "own", "labels": typed})
    assert Task.objects.get().profile.labels == (("PER", "PER"), ("LOC", "LOC"))


def test_measures_come_from_a_described_list(creator):
    assert "overlap: " in creator.get(NEW).text
    own = {"template": "own", "labels": "PLACE: PAIS, CALLE", "measures": ["overlap", "link"]}
    creator.post(NEW, DETAILS | own)
    task = Task.objects.get()
    assert (task.profile.measures, task.tracks.get().rank_by) == (("overlap", "link"), "overlap")
    assert task.profile.resolve("pais") == ("PLACE", "PAIS") and task.profile.codes is not None
    desk = Desk(task, task.roles.get().user)
    desk.do("gold", "test", gold=upload(zipped({"a.txt": "Perú", "a.ann": "T1\tPAIS 0 4\tPerú\n"})))
    signature = task.phases.get().gold.signature
    assert desk.edit("labels").status_code == 302 and task.phases.get().gold.signature == signature


def test_labels_beside_a_template_are_not_dropped_in_silence(creator):
    page = creator.post(NEW, DETAILS | {"template": "meddocan", "labels": "PER"})
    assert "labels" in page.context["form"].errors


@pytest.mark.parametrize("door", ["browser", "command"])
@pytest.mark.parametrize("spelling", ["decomposed", "unflagged"])
def test_a_bundle_with_accents_in_its_names_imports(creator, tmp_path, door, spelling):
    toml = TASK_TOML.replace("{slug}", "bundled").replace("gold.zip", "guía.zip")
    name = unicodedata.normalize("NFD", "guía.zip") if spelling == "decomposed" else "gu__a.zip"
    content = zipped({"task.toml": toml, name: GOLD.read_bytes()}).replace(b"gu__a", "guía".encode())
    if door == "browser":
        send(creator, {"bundle": upload(content)})
    else:
        (tmp_path / "bundle.zip").write_bytes(content)
        CliRunner().invoke(main, ["task", "import", str(tmp_path / "bundle.zip")])
    assert Task.objects.get().phases.get().gold.audit["spans"] == 16
