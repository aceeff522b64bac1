import csv
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from django.utils import translation
from lxml import html

from accounts.models import User
from cli.main import main
from competitions.domain.gold import load_gold
from competitions.models import Phase, Role, SystemDescription, Task, Team
from core.errors import Denied
from leaderboard.domain.formats.fonts import glyph_of
from leaderboard.domain.formats.latex_text import latex_text
from leaderboard.domain.formats.plain import markdown_text
from leaderboard.domain.paper.bundles import build_bundle, standings_digest, write_bundle
from leaderboard.domain.paper.glyphs import GLYPHS_FILE, Glyphs
from leaderboard.domain.redaction import without_addresses
from leaderboard.models import Bundle, ReferenceRow
from scoring.annotations import spans_by_document
from submissions.domain.publication import publish_phase, take_back_publication
from tests.boards import add_runs, body, fill_board
from tests.permissions.crawling import as_text
from tests.typesetting import program, typeset
from tests.world import client_of, unzipped, work

AWKWARD = [
    "R&D_100%",
    "=1+1",
    "<b>",
    "[x]",
    "*",
    "$x$",
    "Peña Łódź Nguyễn",
    "北京 🙂",
    r"\input{no} ^^5c ~#",
    "W" * 80,
]
PAGE = "/tasks/notes/paper/test/"


def read_table(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def recompute(folder):
    return subprocess.run([sys.executable, "-I", folder / "recompute.py"], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.service
def test_the_kit_compiles_with_awkward_names_and_many_teams(world, tmp_path):
    fill_board(world.ner, world.phase, [*AWKWARD, *(f"Team {number}" for number in range(45))], runs_each=2)
    for team in Team.objects.filter(name__in=AWKWARD):
        SystemDescription.objects.create(team=team, summary="x", tools=team.name, rules="[a] & b\n\nc " * 80)
    measures = {"entity": {"precision": None, "recall": None, "f1": 0.9}}
    ReferenceRow.objects.create(
        track=world.ner, phase=world.phase, name="[1] A&B", source="50%", measures=measures
    )
    with translation.override("es"):
        write_bundle(world.phase, Bundle.Kind.KIT, tmp_path / "kit")
    text = typeset(tmp_path / "kit")
    assert all(name in text for name in [*AWKWARD[:6], "Peña", r"\input{no}", "The official ranking"])
    assert len(read_table(tmp_path / "kit/tables/ner/p-values.csv")) == 55 * 54 // 2
    assert "'=1+1" in {row["team"] for row in read_table(tmp_path / "kit/tables/ner/ranking.csv")}


@pytest.mark.slow
@pytest.mark.service
def test_any_character_can_be_typeset(tmp_path):
    points = [*range(0x530), *range(0x1E00, 0x2200), 0x4E2D, 0xFE0F, 0x1F642]
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,graphicx}\begin{document}"
    lines = (latex_text(f"{chr(point)}{chr(point)}x") for point in points)
    glyphs, latex = Glyphs(), "\n".join([preamble, *lines, latex_text("a--b"), r"\end{document}"])
    (tmp_path / "main.tex").write_text(glyphs.defined_in(latex), encoding="utf-8")
    (tmp_path / GLYPHS_FILE).write_bytes(glyphs.as_pdf())
    assert "a--b" in typeset(tmp_path)


def test_markdown_keeps_text_as_text():
    from core.templatetags.display import markdown

    for name in [*AWKWARD, "a|b", "&amp;", "*a* _b_ `c`"]:
        table = html.fromstring(markdown(f"| x |\n|---|\n| {markdown_text(name)} |"))
        assert [(cell.text, len(cell)) for cell in table.iter("td")] == [(name, 0)]


@pytest.mark.slow
def test_participants_are_named_without_addresses(world, tmp_path):
    world.scored()
    User.objects.filter(pk=world.member.pk).update(name="Invented Member")
    Team.objects.filter(pk=world.team.pk).update(
        affiliations="Lab A\nLab B (b@lab.example)", countries=["ES"]
    )
    result = CliRunner().invoke(main, ["report", "notes", "--phase", "test", str(tmp_path / "kit")])
    assert result.exit_code == 0, result.output
    assert read_table(tmp_path / "kit/tables/participants.csv") == [
        {
            "team": "Ours",
            "affiliations": "Lab A; Lab B ([…])",
            "members": "Invented Member, 1 unnamed",
            "countries": "Spain",
        }
    ]
    methods = (tmp_path / "kit/methods.md").read_text(encoding="utf-8")
    assert all(text in methods for text in (world.phase.gold.signature, "199 shuffles", "α = 0.1", "seed 0"))


@pytest.mark.slow
def test_the_command_says_why_it_writes_nothing(world, tmp_path):
    def report(*more):
        result = CliRunner().invoke(
            main, ["report", "notes", "--phase", "test", str(tmp_path / "out"), *more]
        )
        return result.exit_code, "".join(re.findall(r"error \[(.*?)\]", result.output))

    assert report() == (1, "no-results")
    world.scored()
    assert report("--archive") == (1, "not-published")
    assert not (tmp_path / "out").exists()
    assert report() == report() == (0, "")
    publish_phase(world.phase, None)
    # The kit names members, so the archive must not be mixed with it.
    assert report("--archive") == (1, "output-exists")


@pytest.mark.slow
def test_the_buttons_build_in_a_job(world):
    world.scored()
    organizer = client_of(world.organizer)
    assert organizer.post(PAGE, {"kind": "archive"}).status_code == 409
    assert "It is being built" in body(organizer.post(PAGE, {"kind": "kit"}, follow=True))
    assert organizer.get(PAGE + "kit.zip").status_code == 404
    work()
    assert "main.tex" in unzipped(b"".join(organizer.get(PAGE + "kit.zip")))
    assert "have changed" not in body(organizer.get(PAGE))
    publish_phase(world.phase, None)
    assert "have changed" in body(organizer.get(PAGE))
    organizer.post(PAGE, {"kind": "archive"})
    work()
    assert "index.html" in unzipped(b"".join(organizer.get(PAGE + "archive.zip")))

    assert {client_of(world.member).get(PAGE + rest).status_code for rest in ("", "kit.zip")} == {404}
    Role.objects.create(task=world.task, user=world.outsider, kind="advisor")
    advisor = client_of(world.outsider)
    assert "main.tex" in unzipped(b"".join(advisor.get(PAGE + "kit.zip")))
    assert (
        advisor.get(PAGE + "archive.zip").status_code
        == advisor.post(PAGE, {"kind": "kit"}).status_code
        == 403
    )
    take_back_publication(world.phase, None, "A fault")
    assert organizer.get(PAGE + "archive.zip").status_code == 409


@pytest.mark.parametrize("counts", ["best", "last", "chosen"])
@pytest.mark.slow
@pytest.mark.service
def test_the_archives_script_recomputes_exactly(world, tmp_path, counts):
    world.task.tracks.update(counts=counts)
    runs = fill_board(world.ner, world.phase, 8, runs_each=3, documents=70)
    world.phase.runs.filter(pk=runs[1].pk).update(is_chosen=True)
    twins = [[3, 1, 1]] * 70
    add_runs(
        world.ner, world.phase, [(world.rivals, "a", twins), (None, "Rules", twins), (world.team, "b", twins)]
    )
    publish_phase(world.phase, None)
    write_bundle(world.phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")
    checked = recompute(tmp_path / "archive")
    assert checked.returncode == 0 and "The p-values of 45 pairs: as published" in checked.stdout

    file = tmp_path / "archive/tracks/ner/counts.csv"
    last_twin = len(runs) + 1
    file.write_text(file.read_text() + "".join(f"{last_twin},{unit},{unit},0,1,0\n" for unit in range(70)))
    checked = recompute(tmp_path / "archive")
    assert checked.returncode == 1 and checked.stdout.count("NOT as published") == 3


@pytest.mark.slow
def test_the_archive_stands_alone_and_holds_nothing_of_the_data(world, tmp_path):
    gold = load_gold(world.phase.gold)
    texts, spans = gold.corpus.texts, spans_by_document(gold.corpus.spans, world.task.profile)
    document, text = max(texts.items(), key=lambda item: len(item[1]))
    mentions = [texts[name][span.start : span.end] for name in spans for span in spans[name]]
    mentions = [mention for mention in mentions if " " in mention and len(mention) > 8]
    quotation = " ".join(text.split()[-8:])
    world.scored(name=f"fixes {document} for me@lab.example")
    world.scored("xml.zip", team=world.rivals)
    Team.objects.filter(pk=world.team.pk).update(
        name="team@lab.example", affiliations="Lab (head@lab.example)"
    )
    SystemDescription.objects.create(
        team=world.team,
        summary=f"A CRF. It fails on {document}.txt, as in “{quotation}”, and on {' or '.join(mentions)}.",
        tools="mailto:tools@lab.example",
        code_url="https://example.org/?by=code%40lab.example",
    )
    type(world.task).objects.update(description="Ask [us](mailto:chairs&#64;lab.example).")
    User.objects.update(name="Invented Member")
    with pytest.raises(Denied):
        write_bundle(world.phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")
    publish_phase(world.phase, None)
    write_bundle(world.phase, Bundle.Kind.ARCHIVE, tmp_path / "archive")

    files = [file for file in (tmp_path / "archive").rglob("*") if file.is_file()]
    everything = "\n".join(as_text(file.read_bytes()) for file in files)
    assert mentions and "A CRF. It fails on […]" in everything
    secrets = [
        *texts,
        *mentions,
        " ".join(quotation.split()[:3]),
        "lab.example",
        "@example.org",
        "Invented Member",
    ]
    assert [secret for secret in secrets if secret in everything] == []
    for page in (file for file in files if file.suffix == ".html"):
        for link in html.parse(page).xpath("//@href | //@src | //@srcset"):
            assert link.startswith("mailto:") or (page.parent / link.split("#")[0]).resolve() in files


@pytest.mark.parametrize("text", ["F1@0.5", "profile:meddocan@647e6664|gold:52e3", "@handle", "model@v1.2"])
def test_what_is_no_address_stays(text):
    assert without_addresses(text) == text


def test_a_kit_is_out_of_date_once_anything_that_it_prints_has_changed(world):
    add_runs(world.ner, world.phase, [(world.team, "a", [[9, 1, 1]] * 20)])
    measures = {"entity": {"f1": 0.9}}
    ReferenceRow.objects.create(track=world.ner, phase=world.phase, name="Earlier", measures=measures)
    changes = {
        "description": lambda: SystemDescription.objects.create(team=world.team, summary="A CRF"),
        "tools": lambda: SystemDescription.objects.update(tools="CRFsuite"),
        "affiliations": lambda: Team.objects.filter(pk=world.team.pk).update(affiliations="A university"),
        "member": lambda: User.objects.filter(pk=world.member.pk).update(name="A member"),
        "source": lambda: ReferenceRow.objects.update(source="A paper"),
        "columns": lambda: world.task.tracks.update(also_show=["token"]),
        "title": lambda: Task.objects.update(title="Another title"),
    }

    def digest():
        return standings_digest(Phase.objects.get(pk=world.phase.pk))

    for name, change in changes.items():
        before = digest()
        change()
        assert digest() != before, name
    before = digest()
    SystemDescription.objects.create(team=world.rivals, summary="They sent no run")
    assert digest() == before


@pytest.mark.slow
@pytest.mark.service
def test_names_print_where_a_font_has_them_and_the_rest_are_listed(world, tmp_path):
    if glyph_of("北") is None:
        pytest.skip("no font for Chinese is installed")
    printed, unprintable = ["北京大学", "text→code™", "Москва"], "جامعة"
    fill_board(world.ner, world.phase, [*printed, unprintable])
    result = CliRunner().invoke(main, ["report", "notes", "--phase", "test", str(tmp_path / "kit")])
    assert result.stderr.split("Latin form:")[1].split() == [unprintable]
    assert (tmp_path / "kit/README.md").read_text(encoding="utf-8").strip().endswith(f"\n\n- {unprintable}")
    figure = subprocess.check_output(
        [program("pdftotext"), tmp_path / "kit/figures/ner/f1.pdf", "-"], text=True
    )
    (tmp_path / "kit/main.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,array,booktabs,graphicx}"
        r"\begin{document}\input{tables/ner/ranking}\end{document}"
    )
    for text in (figure, typeset(tmp_path / "kit")):
        assert all(name in "".join(text.split()) for name in [*printed, "[U+062C]"])

    build_bundle(world.phase, Bundle.Kind.KIT)
    assert f"<li><bdi>{unprintable}</bdi></li></ul>" in body(client_of(world.organizer).get(PAGE))
