"""An invented task, and uploads whose right counts follow from how they were made, not from the scorer."""

import hashlib
import random
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import httpx

from benchmarks.rig.files import zipped
from benchmarks.rig.sites import upload

DOCUMENTS = 1000
TRACKS = ("ner", "spans")
NAMES = ("Barken", "Lomidor", "Savintel", "Ruquofen", "Zalmilo")
TEXT = " y ".join(NAMES) + " son pacientes inventados."
RIGHT = [(TEXT.index(name), name) for name in NAMES]
WRONG = (TEXT.index("pacientes"), "pacientes")
TASK_TOML = """
format = 1
slug = "notes"
title = "Invented notes"
profile = "meddocan"
significance = {shuffles = 199}
tracks = [
    {slug = "ner", title = "Entities", rank_by = "entity"},
    {slug = "spans", title = "Spans", rank_by = "binary_entity"},
]
phases = [{slug = "test", title = "Test", gold = "gold.zip", opens = 2020-01-01T00:00:00, results = "live"}]
"""


def _brat(spans):
    return "".join(
        f"T{number}\tNOMBRE_SUJETO_ASISTENCIA {start} {start + len(word)}\t{word}\n"
        for number, (start, word) in enumerate(spans, 1)
    )


def task_file(folder):
    parts = {"txt": TEXT, "ann": _brat(RIGHT)}
    gold = zipped({f"note{n}.{suffix}": part for n in range(DOCUMENTS) for suffix, part in parts.items()})
    folder.mkdir()
    (folder / "gold.zip").write_bytes(gold)
    (folder / "task.toml").write_text(TASK_TOML)
    return folder / "task.toml"


@dataclass
class Upload:
    key: str
    token: str
    track: str
    content: bytes = field(repr=False)
    check_only: bool
    # The state and the (TP, FP, FN) that it must end with.
    state: str
    counts: tuple[int, int, int] | None
    tries: int = 0
    answer: httpx.Response | None = None
    answered_at: datetime | None = None

    @property
    def sha256(self):
        return hashlib.sha256(self.content).hexdigest()

    def send(self, client, give_up_at):
        """Repeat the call until the site has decided, as `spanboard submit` does."""
        while self.answer is None and time.monotonic() < give_up_at():
            self.tries += 1
            try:
                answer = upload(
                    client, self.content, track=self.track, key=self.key, check_only=self.check_only
                )
            except httpx.TransportError:
                answer = None
            if answer is None or answer.status_code == 503:
                time.sleep(0.3)
            else:
                self.answer, self.answered_at = answer, datetime.now(UTC)


def make_upload(number, token, chance: random.Random, state=None):
    files, missed, invented = {}, 0, 0
    recall = chance.uniform(0.6, 1)
    for document in range(DOCUMENTS):
        spans = [span for span in RIGHT if chance.random() < recall]
        missed += len(RIGHT) - len(spans)
        if chance.random() > recall:
            spans.append(WRONG)
            invented += 1
        files[f"note{document}.ann"] = _brat(spans)
    content, counts = zipped(files), (DOCUMENTS * len(RIGHT) - missed, invented, missed)
    state = state or chance.choices(["scored", "refused", "checked"], [85, 10, 5])[0]
    if state == "refused":
        content = content[: len(content) // 2]
    track = chance.choice(TRACKS)
    return Upload(
        f"upload-{number}",
        token,
        track,
        content,
        state == "checked",
        state,
        counts if state == "scored" else None,
    )


def make_flood(count, token, chance):
    check = make_upload(0, token, chance, "checked")
    return [replace(check, key=f"flood-{number}") for number in range(count)]
