"""Invented English notes with gold spans, under a profile of their own. Nobody in them exists."""

import random
import re

from scoring.annotations import annotate
from scoring.profile import parse_profile
from scoring.spans import Corpus, Span

PROFILE_SOURCE = """
name = "clinic"
measures = ["entity"]
patient_pattern = '^([^-]+)-'

[labels]
NAME = ["CLIENT", "CLINICIAN"]
OTHER = ["WHEN", "CHART", "TOWN", "PAÍS", "TELEPHONE", "EMAIL"]
"""
PROFILE = parse_profile(PROFILE_SOURCE)

SYLLABLES = ["bar", "ken", "lo", "mi", "dor", "sa", "vin", "tel", "ru", "quo", "fen", "zal"]
FILLERS = [
    "The wound is healing well.",
    "Aspirin 100 mg was continued.",
    "Blood pressure was 120/80 at rest.",
    "Ultrasound showed nothing of note.",
]


def marked(markup):
    """The text and the spans of "Seen by [CLINICIAN Ann]."."""
    text, spans = "", []
    for plain, label, mention in re.findall(r"([^\[]*)(?:\[(\S+) ([^\]]*)\])?", markup):
        text += plain + mention
        if label:
            spans.append(Span(len(text) - len(mention), len(text), label))
    return text, spans


def corpus(markups, profile=PROFILE):
    notes = {name: marked(markups[name]) for name in sorted(markups)}
    spans = annotate({name: spans for name, (_, spans) in notes.items()}, profile, list(notes))
    return Corpus({name: text for name, (text, _) in notes.items()}, spans)


def notes(count, seed):
    chance = random.Random(seed)

    def name():
        return "".join(chance.sample(SYLLABLES, 3)).title()

    return corpus(
        {
            f"{seed}{number:02}-1": (
                f"Patient: [CLIENT {name()} {name()}]\nMRN: [CHART {chance.randrange(10**6, 10**7)}]\n"
                f"Seen on [WHEN {chance.randint(1, 12)}/{chance.randint(1, 28)}/2019] "
                f"by Dr. [CLINICIAN {name()}]. "
                f"{' '.join(chance.sample(FILLERS, 3))}\n"
                f"Home is [TOWN {chance.choice(['Eastmere', 'Port Alder'])}], [PAÍS Canada].\n"
            )
            for number in range(count)
        }
    )
