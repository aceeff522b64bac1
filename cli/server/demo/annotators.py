"""The demo's adjudication. Its annotators are invented: three copies of some notes, damaged at random."""

import io
import random
import zipfile

from competitions.domain.adjudication.uploads import read_upload, save_upload
from competitions.models import Adjudication, Task
from core.files import store
from scoring.writers import write_spans

from .notes import Notes, invent_notes
from .systems import simulate_run

ANNOTATORS = ("invented-a", "invented-b", "invented-c")


def add_adjudication(task: Task) -> None:
    chance = random.Random(2006)
    notes = invent_notes(range(300, 304), chance)
    # What all of them miss is left for the checks.
    seen = Notes(notes.texts, simulate_run(notes, 0.06, 0, chance))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ANNOTATORS:
            spans, own = simulate_run(seen, 0.03, 0.04, chance), io.BytesIO()
            write_spans(spans, task.profile, own, texts=notes.texts, with_texts=True)
            archive.writestr(zipfile.ZipInfo(f"{name}.zip"), own.getvalue())
    adjudication = Adjudication(task=task, title="Invented notes, by three invented annotators")
    upload = read_upload(adjudication, store(packed).pk, None, "annotators.zip")
    save_upload(adjudication, upload, [], None)
