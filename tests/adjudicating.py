"""Invented annotators, and a person who settles their disputes without a browser."""

from lxml.html import fromstring

from competitions.models import Role
from tests.invented_notes import marked
from tests.organizing import Desk, upload
from tests.world import person, zipped

TOWN, NAME, DATE = "TERRITORIO", "NOMBRE_SUJETO_ASISTENCIA", "FECHAS"
# All three miss the second “Zorzalino”.
COMMON = f"[{NAME} Zorzalino] ingresa. Dice Zorzalino que vive en "
WORK = {
    "ana": {
        "a-1": COMMON + f"[{TOWN} Villa Quebrantal]. Alta en [{DATE} otoño].",
        "a-2": f"Viaja a [{TOWN} Villa Quebrantal] sur, y no a [{TOWN} Peñalba].",
        "a-3": f"Es de [{TOWN} Villa Quebrantal] norte.",
    },
    "ben": {
        "a-1": COMMON + f"Villa [{TOWN} Quebrantal]. Alta en otoño.",
        "a-2": f"Viaja a Villa [{TOWN} Quebrantal] sur, y no a [PAIS Peñalba].",
        "a-3": f"Es de Villa [{TOWN} Quebrantal] norte.",
    },
    "cai": {"a-1": COMMON + f"[PAIS Villa Quebrantal]. Alta en [{DATE} otoño]."},
}


def brat_files(notes, folder=""):
    files = {}
    for name, markup in notes.items():
        text, spans = marked(markup)
        lines = (f"T{n}\t{label} {a} {b}\t{text[a:b]}\n" for n, (a, b, label) in enumerate(spans, 1))
        files |= {f"{folder}{name}.txt": text, f"{folder}{name}.ann": "".join(lines)}
    return files


def annotators(work=WORK):
    return zipped({path: it for who in work for path, it in brat_files(work[who], f"{who}/").items()})


def start(desk, content=None):
    desk.do("add_adjudication", name="Second round", annotations=upload(content or annotators()))
    return desk.task.adjudications.last()


def adjudicator(task, name="adjudicator"):
    return task.roles.create(user=person(name), kind=Role.Kind.ADJUDICATOR).user


class Judge(Desk):
    """Sends the forms of the dispute page as a browser without JavaScript does."""

    def __init__(self, adjudication, user):
        super().__init__(adjudication.task, user)
        self.adjudication = adjudication

    def look(self, position=None):
        """Open the next dispute, or the one at a position."""
        if position:
            key = self.adjudication.disputes.get(position=position).key
            self.page = self.get("dispute", self.adjudication.pk, key)
        else:
            self.page = self.get("disputes", self.adjudication.pk)
        return self

    def _send(self, path, **more):
        [form] = fromstring(self.page.text).xpath(path)
        fields = {name: it for name, it in (dict(form.form_values()) | more).items() if it is not None}
        self.page = self.client.post(form.action, fields, follow=True)
        self.adjudication.refresh_from_db()
        return self

    @property
    def card(self):
        return next(iter(self.page.context["cards"]), None)

    def take(self, choice, **more):
        """Take the version with a key, or an annotator's."""
        option = next(it for it in self.card["options"] if choice in (it["key"], *it["who"].split(", ")))
        return self._send('//*[@id="shown"]//form[@class="versions"]', take=option["value"], **more)

    def correct(self, **fields):
        named = {name.replace("_", "-"): value for name, value in fields.items()}
        return self._send('//*[@id="shown"]//form[@class="correction"]', **named)

    def undo(self):
        return self._send('//*[@id="standing"]/form')
