"""Invented clinical notes, made from templates. Their labels are those of the template's fields."""

import random
import re
from dataclasses import dataclass, field

from scoring.spans import Span

HEADER = "INVENTED NOTE: generated for a demo. It describes no real person.\n\n"
OPENING = "Patient: {PATIENT}    Record no. {MEDICALRECORD}\nSeen on {DATE} at {HOSPITAL}.\n\n"
CLOSING = "\n\nSigned by Dr. {DOCTOR}, {DATE}.\n"
SENTENCES = (
    "{PATIENT} is a {AGE}-year-old {PROFESSION} with type 2 diabetes.",
    "The patient lives at {STREET}, {CITY} {ZIP}.",
    "Chest pain began on {DATE} and eased with rest.",
    "Dr. {DOCTOR} raised metformin to 850 mg twice a day.",
    "An echocardiogram at {HOSPITAL} on {DATE} showed normal function.",
    "Blood pressure was 138/84 and the pulse was regular.",
    "The family can be reached on {PHONE}.",
    "Results were sent to {EMAIL}.",
    "The patient works for {ORGANIZATION} and does not smoke.",
    "A sister in {CITY} had a heart attack at {AGE}.",
    "We will review the lipid panel on {DATE}.",
    "There is no oedema, and the lungs are clear.",
)
GIVEN_NAMES = ("Zoé", "Arlen", "Mirabel", "Tobín", "Ysolde", "Corvin", "Nerea", "Oskar", "Linnéa", "Davor")
STEMS = ("Quill", "Bram", "Fenn", "Marl", "Thistle", "Wick", "Harrow", "Pell", "Lark", "Dun", "Öster", "Vell")
ENDINGS = ("wether", "combe", "ander", "stow", "ington", "mere", "shaw", "holt")
MONTHS = ("January", "March", "April", "June", "August", "October", "November")
PROFESSIONS = ("baker", "bus driver", "teacher", "welder", "florist", "retired librarian")


@dataclass
class Notes:
    texts: dict[str, str] = field(default_factory=dict)
    spans: dict[str, list[Span]] = field(default_factory=dict)

    def only(self, names: list[str]) -> "Notes":
        return Notes({name: self.texts[name] for name in names}, {name: self.spans[name] for name in names})


def invent_notes(patients: range, chance: random.Random) -> Notes:
    notes = Notes()
    for patient in patients:
        own = {
            label: _invent(label, chance) for label in ("PATIENT", "MEDICALRECORD", "STREET", "PROFESSION")
        }
        for visit in range(1, chance.randint(3, 5)):
            template = HEADER + OPENING + " ".join(chance.sample(SENTENCES, 8)) + CLOSING
            name = f"{patient}-{visit:02}"
            notes.texts[name], notes.spans[name] = _fill(template, own, chance)
    return notes


def _fill(template: str, own: dict[str, str], chance: random.Random) -> tuple[str, list[Span]]:
    text, spans = "", []
    for position, part in enumerate(re.split(r"[{}]", template)):
        if position % 2:
            mention = own.get(part) or _invent(part, chance)
            spans.append(Span(len(text), len(text) + len(mention), part))
            text += mention
        else:
            text += part
    return text, spans


def _invent(label: str, chance: random.Random) -> str:
    word = chance.choice(STEMS) + chance.choice(ENDINGS)
    day, month, year = chance.randint(1, 28), chance.randint(1, 12), chance.randint(2061, 2094)
    choices = {
        "PATIENT": [f"{chance.choice(GIVEN_NAMES)} {word}"],
        "DOCTOR": [word, f"{chance.choice(GIVEN_NAMES)} {word}"],
        "MEDICALRECORD": [str(chance.randint(1_000_000, 9_999_999))],
        "DATE": [
            f"{year}-{month:02}-{day:02}",
            f"{month}/{day}/{year}",
            f"{chance.choice(MONTHS)} {day}, {year}",
        ],
        "HOSPITAL": [f"{word} General Hospital", f"{word} Clinic"],
        "AGE": [str(chance.randint(34, 88))],
        "PROFESSION": list(PROFESSIONS),
        "STREET": [f"{chance.randint(1, 240)} {word} Lane"],
        "CITY": [word, f"North {word}"],
        "ZIP": [f"000{chance.randint(10, 99)}"],
        "PHONE": [f"555-01{chance.randint(10, 99)}"],
        "EMAIL": [f"clinic{chance.randint(1, 99)}@example.org"],
        "ORGANIZATION": [f"{word} Mills", f"{word} Transport"],
    }
    return chance.choice(choices[label])
