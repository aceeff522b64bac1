"""Stand-ins for teams' systems: the gold, damaged at random in the ways that taggers go wrong."""

import random
import re

from scoring.spans import Span

from .notes import Notes

DIFFICULTY = {"PROFESSION": 4.0, "ORGANIZATION": 4.0, "CITY": 2.0, "HOSPITAL": 1.6, "DATE": 0.4, "EMAIL": 0.3}
MISTAKEN_FOR = {"PATIENT": "DOCTOR", "DOCTOR": "PATIENT", "CITY": "HOSPITAL", "ORGANIZATION": "HOSPITAL"}
LOOKALIKES = {"138/84": "DATE", "850": "AGE", "metformin": "DOCTOR", "lipid panel": "ORGANIZATION"}


def simulate_run(notes: Notes, misses: float, slips: float, chance: random.Random) -> dict[str, list[Span]]:
    """`misses` costs recall. `slips`, which are wrong types, ends and extra spans, cost precision too."""
    run = {}
    for name, text in notes.texts.items():
        found = []
        for span in notes.spans[name]:
            difficulty = DIFFICULTY.get(span.label, 1.0)
            if chance.random() >= misses * difficulty:
                found.append(_slip(span, text, chance) if chance.random() < slips * difficulty else span)
        for match in re.finditer("|".join(LOOKALIKES), text):
            if chance.random() < slips * 4:
                found.append(Span(match.start(), match.end(), LOOKALIKES[match[0]]))
        run[name] = sorted(found)
    return run


def _slip(span: Span, text: str, chance: random.Random) -> Span:
    space = text.find(" ", span.start, span.end)
    if space > 0 and chance.random() < 0.5:
        return span._replace(end=space)
    return span._replace(label=MISTAKEN_FOR.get(span.label, span.label))


def brat_counting_bytes(run: dict[str, list[Span]], texts: dict[str, str]) -> dict[str, str]:
    """The files of a system that never decoded its input."""
    files = {}
    for name, spans in run.items():
        text = texts[name]
        files[f"{name}.ann"] = "".join(
            f"T{number}\t{label} {len(text[:start].encode())} {len(text[:end].encode())}\t{text[start:end]}\n"
            for number, (start, end, label) in enumerate(spans, 1)
        )
    return files
