"""A visit from the pack to the report's board, with real containers."""

import json
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from django.core import mail
from django.core.management import call_command

from benchmarks.rig.sealed import (
    ENGINE,
    MARKER,
    NAMES,
    OTHER_NAMES,
    TAGGER,
    code,
    gold,
    on_sealed_texts,
    saved_image,
)
from benchmarks.rig.services import ROOT, missing, wait_for
from cli.main import main
from competitions.domain.task_removal import delete_task
from competitions.domain.teams import create_team
from competitions.models import Task
from core.models import StoredFile
from leaderboard.domain.boards import Board
from leaderboard.domain.statistics import compute_statistics
from scoring.sandbox import leftovers
from scoring.visits.stay import container_prefix
from submissions.domain.sealed import upkeep
from submissions.domain.sealed.consent import Reach, set_consent
from submissions.models import Run, VisitPack, VisitReport
from tests.organizing import upload
from tests.pages import words
from tests.world import client_of, import_task, unzipped, work, zipped

pytestmark = [pytest.mark.service, pytest.mark.slow]

VISITS = "/tasks/notes/organize/systems/visits/"
BOARD = "/tasks/notes/leaderboard/ner/test/"
PATIENT, PLACE = "NOMBRE_SUJETO_ASISTENCIA", "TERRITORIO"


def also(label, start, end, files="*"):
    return f"{TAGGER}\nfor f in /output/{files}.ann; do printf 'T2\\t{label} {start} {end}\\n' >> $f; done"


def spanboard(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def enter(sealed, *systems):
    """Score each system for a team of its own that lets it travel."""
    others = (create_team(sealed.task, f"Team {number}", None) for number in range(3, len(systems) + 1))
    for team, system in zip([sealed.team, sealed.rivals, *others], systems, strict=False):
        set_consent(team, Reach.TRAVEL, None)
        assert sealed.scored(system, team=team).state == "scored"


class Hospital:
    def __init__(self, folder, pack="pack"):
        self.pack, self.gold, self.out = folder / pack, folder / "gold.zip", folder / "report.json"
        self.work = folder / "report.json.private"
        self.gold.write_bytes(gold(OTHER_NAMES, "north"))
        packed = spanboard("visit", "pack", "notes", "--track", "ner", "--phase", "test", self.pack)
        assert packed.exit_code == 0, packed.output
        self.arguments = ["visit", "run", "--runtime", "runc", self.pack, self.gold, self.out]

    def run(self, *options):
        return spanboard(*self.arguments, *options)

    def report(self, *options):
        ran = self.run(*options)
        assert ran.exit_code == 0, ran.output
        return json.loads(self.out.read_text())

    def send_back(self, title="North General"):
        return spanboard("visit", "import", "notes", "--title", title, self.out)


def system_of(report, team):
    path = VisitPack.objects.get(sha256=report["pack"]).files.get(run__team=team).path
    return report["systems"][int(path.rpartition("/")[2]) - 1]


def fresh_spanboard(pack, folder):
    """The program of an environment that has only the pack's wheel and what that needs."""
    uv, [wheel] = ROOT / ".venv/bin/uv", pack.glob("*.whl")
    environment = os.environ | {"UV_SYSTEM_CERTS": "1"}
    steps = [["venv", "--python", sys.executable, folder], ["pip", "install", "--python", folder, wheel]]
    if not uv.exists() or any(subprocess.run([uv, *step], env=environment).returncode for step in steps):
        missing("uv with an index of packages")
    assert subprocess.run(
        [folder / "bin/python", "-I", "-c", "import django"], capture_output=True
    ).returncode
    return folder / "bin/spanboard"


def test_the_light_wheel_alone_reports_the_figures_and_p_values_of_a_sealed_phase(sealed, tmp_path):
    notes = gold(NAMES * 3 + ["Ana", "Lucas", "Marco", "Elena"] * 2)
    sealed.task_file.with_name("gold.zip").write_bytes(notes)
    toml = sealed.task_file.read_text().replace(
        'rank_by = "entity"', 'rank_by = "entity"\nalso_show = ["token"]'
    )
    sealed.task_file.write_text(toml)
    import_task(sealed.task_file)
    sealed.ner.refresh_from_db(), sealed.phase.refresh_from_db()
    enter(sealed, code(TAGGER), code(also(PLACE, 7, 11, "*[0-2]")), saved_image(also(PLACE, 7, 11)))
    hospital = Hospital(tmp_path)
    hospital.gold.write_bytes(notes)
    program = fresh_spanboard(hospital.pack, tmp_path / "environment")

    ran = subprocess.run([program, *hospital.arguments], cwd=tmp_path, capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    report, board = json.loads(hospital.out.read_text()), Board(sealed.ner, sealed.phase)
    rows, view = board.official.rows, board.official_view
    plain, holm = (compute_statistics(board, view, holm=it) for it in (False, True))
    systems, details = (
        [system_of(report, row.team_id) for row in rows],
        board.details(rows, ["entity", "token"]),
    )
    for place, (row, system) in enumerate(zip(rows, systems, strict=True)):
        shown = details[row.result_id].measures
        assert system["measures"] == {
            name: {key: value for key, value in it.items() if value is not None} for name, it in shown.items()
        }
        assert (system["rank"], system["interval"]) == (row.rank, plain.intervals[place].tolist())
        assert system["rank_interval"] == plain.rank_intervals[place].tolist()
    places = {system["system"]: place for place, system in enumerate(systems)}
    for pair in report["pairs"]:
        a, b = map(places.get, pair["systems"])
        assert (pair["p"], pair["holm"]) == (plain.p_values[a, b].tolist(), holm.p_values[a, b].tolist())
    assert len(report["pairs"]) == 3 and len({p for pair in report["pairs"] for p in pair["p"]}) > 3
    assert report["documents"] == 20 and hospital.out.stat().st_size < 2000
    assert all(f"{system['measures']['token']['recall']:.3f}" in ran.stdout for system in systems)
    assert hospital.send_back().exit_code == 0


# Copies the last word of a note into its log, a label, a mention and a file's name, and spells its first
# letters in the numbers of its false positives of three labels.
SMUGGLER = r"""
word=$(sed 's/.* //' "$(ls /input/*.txt | head -n 1)"); out=$(ls /output/*.ann | head -n 1)
echo "$word"; echo "$word" > "/output/$word.ann"
printf 'T2\t%s 4 6\t%s\n' "$word" "$word" >> "$out"
place=0
for label in FECHAS CALLE PAIS; do
    place=$((place + 1)); letter=$(printf %d "'$(echo "$word" | cut -c $place)")
    for end in $(seq $((letter % 13 + 1))); do printf 'T%s\t%s 0 %s\n' $place$end $label $end >> $out; done
done
"""


def test_a_system_that_copies_a_sentence_leaves_no_trace_in_the_report(sealed, tmp_path):
    enter(sealed, on_sealed_texts(SMUGGLER))
    hospital, reports = Hospital(tmp_path), []
    # The second word begins with the same letters in another order, so only the counts by label differ.
    for word in (MARKER, "nazelsewhere"):
        hospital.gold.write_bytes(gold(OTHER_NAMES, "north", word))
        ran = hospital.run("--work", tmp_path / word)
        kept = tmp_path / word / "system-1"
        assert (
            word in (kept / "notes.log").read_text()
            and word.upper() in (tmp_path / word / "errors.html").read_text()
        )
        assert word not in (hospital.out.read_text() + ran.stdout).lower()
        reports.append(json.loads(hospital.out.read_text()))
        assert reports[-1]["systems"][0].pop("seconds") and reports[-1]["systems"][0]["outcome"] == "scored"
        del reports[-1]["systems"][0]["memory_mb"]

    assert reports[0] == reports[1]
    assert not any(name in json.dumps(reports[0]) for name in ("FECHAS", "north", "Ours"))


def test_a_killed_visit_goes_on_without_running_a_finished_system_again(sealed, tmp_path):
    slow = code(f"{TAGGER}\ncat /proc/sys/kernel/random/uuid; if [ -e /input/north-0.txt ]; then sleep 3; fi")
    enter(sealed, slow, slow)
    hospital = Hospital(tmp_path, "pack.zip")
    first, second = hospital.work / "system-1", hospital.work / "system-2"
    with subprocess.Popen([Path(sys.executable).with_name("spanboard"), *hospital.arguments]) as visit:
        wait_for(lambda: (second / "trial.log").exists(), "the second system's trial", 120)
        assert "visit-running" in hospital.run().output
        visit.send_signal(signal.SIGKILL)
    log = (first / "notes.log").read_text()
    assert not hospital.out.exists() and not (second / "ending.json").exists()

    ran = hospital.run()

    assert "System 1 of 2: ran before" in ran.output and "System 2 of 2: running on the notes" in ran.output
    assert (first / "notes.log").read_text() == log
    assert [it["outcome"] for it in json.loads(hospital.out.read_text())["systems"]] == ["scored"] * 2
    assert not leftovers(ENGINE, container_prefix(hospital.work))
    hospital.gold.write_bytes(gold(NAMES, "north"))
    assert "other-visit" in hospital.run().output


def test_a_damaged_pack_a_faulty_gold_and_a_wrong_report_are_refused(sealed, tmp_path):
    enter(sealed, code(TAGGER))
    hospital = Hospital(tmp_path)

    def refusal(path, content, act):
        whole = path.read_bytes()
        path.unlink() if content is None else path.write_bytes(content)
        ran = act()
        path.write_bytes(whole)
        assert ran.exit_code == 1 and isinstance(ran.exception, SystemExit)
        return ran.output

    manifest = (hospital.pack / "manifest.json").read_bytes()
    for path, content, fault in [
        ("systems/1", code("rm -r /"), "systems/1 has changed"),
        ("manifest.json", manifest.replace(b'"seed": 0', b'"seed": 1'), "manifest.json has changed"),
        ("image.tar", None, "image.tar is missing"),
        ("manifest.json", b'{"format": 1}', "manifest.json cannot be read"),
    ]:
        assert f"[damaged-pack] The pack is damaged: {fault}" in refusal(
            hospital.pack / path, content, hospital.run
        )
    assert "damaged-pack" in spanboard("visit", "run", hospital.gold, hospital.gold, hospital.out).output
    shifted = unzipped(hospital.gold.read_bytes()) | {"north-1.ann": f"T1\t{PATIENT} 1 6\tCarla\n"}
    said = refusal(hospital.gold, zipped(shifted), hospital.run)
    assert "[faulty-gold]" in said and "north-1.ann" in said and not hospital.work.exists()

    report = hospital.report()
    [system] = report["systems"]
    for content, said in [
        (hospital.out.read_text()[:-9], "not a visit's report"),
        (report | {"pack": "0" * 64}, "[other-pack]"),
        (report | {"note": "Ivo"}, "malformed at note"),
        (report | {"left_out": ["Ivo"]}, "malformed at left_out"),
        (report | {"systems": []}, "malformed at systems"),
        (
            report | {"systems": [system | {"interval": [0, float("nan")]}]},
            "malformed at systems/1/interval/2",
        ),
        (report | {"systems": [system | {"interval": [0.12345, 1]}]}, "malformed at systems/1/interval/1"),
    ]:
        text = content if isinstance(content, str) else json.dumps(content)
        assert said in refusal(hospital.out, text.encode(), hospital.send_back)
    assert not VisitReport.objects.exists()
    hospital.out.write_text(json.dumps(report, indent=4, sort_keys=True), encoding="utf-16", newline="\r\n")
    assert hospital.send_back().exit_code == 0


def test_aliases_map_a_hospitals_labels_and_unshared_labels_can_be_left_out(sealed, tmp_path):
    enter(sealed, code(also("FECHAS", 4, 6)))
    hospital, own = Hospital(tmp_path), tmp_path / "own.toml"
    files = unzipped(hospital.gold.read_bytes())
    files = {
        name: it.replace(PATIENT.encode(), b"Person").replace(PLACE.encode(), b"Ward")
        for name, it in files.items()
    }
    hospital.gold.write_bytes(zipped(files))
    assert "[faulty-gold]" in hospital.run().output

    own.write_text(f'extends = "meddocan"\n[aliases]\nPERSON = "{PATIENT}"\nWARD = "{PLACE}"\n')
    ran = hospital.run("--profile", own)
    kept = json.loads(hospital.out.read_text())
    assert (
        "never has these labels" in ran.output
        and "FECHAS" in ran.output
        and "--leave-out-labels" in ran.output
    )
    assert (kept["left_out"], kept["systems"][0]["measures"]["entity"]["precision"]) == ([], 0.125)

    own.write_text(f'extends = "meddocan"\npatient_pattern = "^north"\n[aliases]\nPERSON = "{PATIENT}"\n')
    report = hospital.report("--profile", own, "--leave-out-labels")
    assert report["systems"][0]["measures"]["entity"] == {"precision": 0.25, "recall": 0.25, "f1": 0.25}
    assert "FECHAS" in report["left_out"] and report["left_out_own_labels"] and report["patients"] == 1
    assert "WARD" not in hospital.out.read_text().upper()
    assert "other-rules" in hospital.run("--profile", "i2b2-2014").output
    hospital.send_back()
    organizer = client_of(sealed.organizer)
    assert "North General left some labels out" in words(organizer.get(BOARD))
    assert "FECHAS" in words(organizer.get(f"{BOARD}visits/north-general/"))


def test_a_visit_in_the_browser_from_its_pack_to_its_removal(sealed, tmp_path):
    enter(sealed, code(TAGGER), code(also(PLACE, 7, 11)), code(f"{TAGGER}\n[ ! -e /input/north-0.txt ]"))
    sealed.scored(code(TAGGER), team=create_team(sealed.task, "Homebodies", None), consent=True)
    organizer, public = client_of(sealed.organizer), client_of(None)
    mail.outbox.clear()

    page = words(
        organizer.post(f"{VISITS}prepare/", {"track": sealed.ner.pk, "phase": sealed.phase.pk}, follow=True)
    )
    assert "Systems packed: 3" in page and "Left out Homebodies" in page and "Reload in a minute" in page
    upkeep.tidy(), work()
    pack = VisitPack.objects.get()
    assert sum("packed for a visit" in message.subject for message in mail.outbox) == 3
    (tmp_path / "pack.zip").write_bytes(organizer.get(f"{VISITS}packs/{pack.pk}/").getvalue())
    with zipfile.ZipFile(tmp_path / "pack.zip") as archive:
        files = b"".join(map(archive.read, ("manifest.json", "README.md", "trial-texts")))
        assert not any(word.encode() in files for word in ("Ours", "Rivals", MARKER))
    (tmp_path / "gold.zip").write_bytes(gold(OTHER_NAMES, "north"))
    spanboard(
        "visit", "run", "--runtime", "runc", *(tmp_path / it for it in ("pack.zip", "gold.zip", "r.json"))
    )

    def send():
        data = {"title": "St. <Mary>", "report": upload((tmp_path / "r.json").read_bytes())}
        return words(organizer.post(f"{VISITS}import/", data, follow=True))

    assert "is imported, and hidden" in send()
    visit, there = VisitReport.objects.get(), f"{BOARD}visits/st-mary/"
    assert "Mary" not in words(public.get(BOARD)) and "not published yet" in words(organizer.get(BOARD))
    assert [public.get(url).status_code for url in (there, f"{BOARD}visit-st-mary.csv")] == [404, 404]
    organizer.post(f"{VISITS}{visit.pk}/publish/")
    page = words(public.get(BOARD))
    assert "Reported by St. <Mary>, which ran the systems on 4 documents" in page
    assert "Ours run 0.500 0.167 0.333" in page and "Team 3 run 0.500 system-failed" in page
    assert "Homebodies run 0.500 no-consent" in page
    page = words(public.get(there))
    assert "1 Rivals run 0.250 0.250 0.250" in page and "Significance of the differences" in page
    assert "Ours" in public.get(f"{BOARD}visit-st-mary-p-values.csv").text
    assert spanboard("report", "notes", "--phase", "test", tmp_path / "kit").exit_code == 0
    tables = tmp_path / "kit/tables/ner"
    assert all(
        "Mary" in (tables / f"{it}.tex").read_text() for it in ("corpora", "visit-st-mary-significance")
    )

    sealed.set_phase(results="hidden")
    assert client_of(sealed.member).get(there).status_code == 404
    sealed.set_phase(results="live")
    assert "is replaced, and hidden" in send() and public.get(there).status_code == 404
    set_consent(sealed.team, Reach.SITE, sealed.member), work()
    assert "may no longer travel" in mail.outbox[-1].subject + mail.outbox[-2].subject
    assert organizer.get(f"{VISITS}packs/{pack.pk}/").status_code == 409
    organizer.post(f"{VISITS}{visit.pk}/remove/"), organizer.post(f"{VISITS}packs/{pack.pk}/remove/")
    assert "Mary" not in words(organizer.get(BOARD)) and "another pack" in send()


def test_a_visit_is_backed_up_and_goes_with_its_task(transactional_db, sealed, tmp_path):
    enter(sealed, code(TAGGER))
    hospital = Hospital(tmp_path)
    report, files = hospital.report(), set(VisitPack.objects.get().files.values_list("file", flat=True))
    hospital.send_back()
    assert spanboard("backup", tmp_path / "backup.zip").exit_code == 0

    delete_task(sealed.task, with_runs=True)
    assert not (
        VisitReport.objects.exists() or Run.objects.exists() or StoredFile.objects.filter(pk__in=files)
    )

    call_command("flush", interactive=False)
    restored = spanboard("restore", tmp_path / "backup.zip")
    assert restored.exit_code == 0, restored.output
    assert VisitReport.objects.get(pack__phase__task=Task.objects.get()).content == report
    assert set(VisitPack.objects.get().files.values_list("file", flat=True)) == files
