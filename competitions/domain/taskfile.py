"""The keys of task.toml, and findings that name the line of a wrong one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from django.db.models import Model
from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model
from pydantic_core import ErrorDetails

from scoring.findings import Finding, Refused, translated
from scoring.tomlfile import decode_toml, line_of, nearest, parse_toml

from ..models import CombinedRanking, Phase, Task, Track
from ..models.tasks import settings_of

FORMAT = 1
KeyPath = Sequence[str | int]


def _moment(value: Any) -> Any:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value) if len(value) > 10 else date.fromisoformat(value)
        except ValueError:
            value = None
    if not isinstance(value, datetime) or not 1970 < value.year < 9999:
        raise ValueError(_("Write a date and a time, such as 2027-05-31T23:59:59."))
    return value


Moment = Annotated[datetime, BeforeValidator(_moment)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
# By the kind of a model's field. SQLite holds larger numbers, but a site may move to PostgreSQL.
VALUES: dict[str, Any] = {
    "DateTimeField": Moment,
    "FloatField": float,
    "JSONField": list[Text],
    "PositiveIntegerField": Annotated[int, Field(le=2**31 - 1)],
    "PositiveBigIntegerField": int,
}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


def _settings_table(model: type[Model], names: Collection[str]) -> Any:
    """A table whose keys are the model's fields, with their choices and defaults."""
    keys: dict[str, Any] = {}
    for field in model._meta.fields:
        # The order in the file gives the position.
        if field.name in names and field.name != "position":
            choices: Any = tuple(dict(field.flatchoices))
            kind: Any = Literal[choices] if choices else VALUES.get(field.get_internal_type(), Text)
            keys[field.name] = (kind, field.get_default() if field.has_default() or field.blank else ...)
    return create_model(f"{model.__name__}Settings", __base__=Table, **keys)


SIGNIFICANCE = ("shuffles", "alpha", "seed")
TASK_KEYS = [name for name in settings_of(Task) if name not in SIGNIFICANCE]


class SignificanceTable(_settings_table(Task, SIGNIFICANCE)):  # type: ignore[misc]
    pass


class TrackTable(_settings_table(Track, settings_of(Track))):  # type: ignore[misc]
    profile: Text = ""
    scorer: Text = ""
    scorer_image: Text = ""
    lower_is_better: list[Text] = []
    sample_run: Text = ""


class RankingTable(_settings_table(CombinedRanking, settings_of(CombinedRanking))):  # type: ignore[misc]
    tracks: list[Text]


class GoldTable(Table):
    """A phase's gold, or those of its keys that one track has otherwise. An empty path means no file."""

    gold: Text = ""
    texts: Text = ""
    gold_folder: Annotated[Text, Field(max_length=100)] = ""
    scored: Literal["all", "annotated"] = "all"
    background: Text = ""
    sentences: Text = ""
    accept_gold_faults: bool = False


class PhaseTable(GoldTable, _settings_table(Phase, settings_of(Phase))):  # type: ignore[misc]
    trial: Text = ""
    # The hashes of gold files that the exported task had released to its teams.
    released_gold: list[Text] = []
    exposes: list[Text] = []
    tracks: dict[Text, GoldTable] = {}

    def gold_table(self, track: str | None) -> GoldTable:
        """The phase's keys, with the track's own in their place."""
        keys = self.model_dump(include=set(GoldTable.model_fields), exclude_unset=True)
        return GoldTable(**keys | self.tracks.get(track or "", GoldTable()).model_dump(exclude_unset=True))


class DownloadTable(Table):
    title: Text
    file: Text
    opens: Moment | None = None
    exposes: list[Text] = []


class PageTable(Table):
    slug: Text
    title: Text
    file: Text = ""
    text: Text = ""


class TaskTable(_settings_table(Task, TASK_KEYS)):  # type: ignore[misc]
    format: Literal[1]
    slug: Text
    # It may be left out where every track has its own profile or scorer.
    profile: Text = ""
    agreement: Text = ""
    logo: Text = ""
    images: list[Text] = []
    tracks: list[TrackTable] = Field(min_length=1)
    rankings: list[RankingTable] = []
    phases: list[PhaseTable] = Field(min_length=1)
    downloads: list[DownloadTable] = []
    pages: list[PageTable] = []
    significance: SignificanceTable = SignificanceTable()


@dataclass(frozen=True)
class TaskFile:
    path: Path
    source: str
    table: TaskTable

    def fault(self, keys: KeyPath, message: str, code: str = "invalid-task") -> Finding:
        return _fault(self.path, self.source, keys, message, code)


def _fault(path: Path, source: str, keys: KeyPath, message: str, code: str = "invalid-task") -> Finding:
    place = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    # A reader's phrase can no longer be translated once the place is part of it.
    message = translated(message, _)
    return Finding(code, f"{place}: {message}" if place else message, path.name, line_of(source, keys))


def read_task_file(path: Path) -> TaskFile:
    source = decode_toml(path.read_bytes())
    try:
        return TaskFile(path, source, TaskTable.model_validate(parse_toml(source, path.name)))
    except ValidationError as invalid:
        faults = [_fault(path, source, error["loc"], _explain(error)) for error in invalid.errors()]
        raise Refused(sorted(faults, key=lambda fault: fault.line or 0)) from None


def _explain(error: ErrorDetails) -> str:
    *parents, key = error["loc"]
    if error["type"] == "extra_forbidden":
        known = _keys_of(parents)
        if guess := nearest(str(key), known):
            return _("Unknown key. Did you mean “%(guess)s”?") % {"guess": guess}
        return _("Unknown key. The keys here are %(keys)s.") % {"keys": ", ".join(known)}
    if error["type"] == "missing":
        return _("This key is missing. Add it.")
    if key == "format":
        message = _("This release reads format %(format)d. Write format = %(format)d, or upgrade Spanboard.")
        return message % {"format": FORMAT}
    if error["type"] in ("list_type", "too_short") and not parents and key != "images":
        return _("Write each one under a heading with double brackets: [[%(key)s]].") % {"key": key}
    return _what_to_write(error)


def _what_to_write(error: ErrorDetails) -> str:
    """Advice on a wrong value in our own words, since pydantic's are English and name Python's types."""
    context = error.get("ctx", {})
    match error["type"]:
        case "value_error":
            return str(context["error"])
        case "literal_error":
            choices = context["expected"].replace(" or ", ", ")
            return _("Write one of these: %(choices)s.") % {"choices": choices}
        case "less_than_equal":
            return _("Write a number up to %(most)d.") % {"most": context["le"]}
        case "int_type":
            return _("Write a whole number, without quotes.")
        case "float_type" | "finite_number":
            return _("Write a number such as 0.5, without quotes.")
        case "bool_type":
            return _("Write true or false, without quotes.")
        case "list_type":
            return _('Write a list, such as ["entity", "token"].')
        case "string_too_long" | "too_long":
            return _("Write at most %(most)d characters.") % {"most": context["max_length"]}
        case "model_type" | "dict_type":
            return _("Write this as a table, with its keys under a heading in brackets.")
        case _:
            return _("Write text in quotes, with no NUL character.")


def _keys_of(parents: KeyPath) -> list[str]:
    table: Any = TaskTable
    # A table's name and its place in a list or a mapping alternate.
    for name in parents[::2]:
        annotation = table.model_fields[name].annotation
        table = (annotation, *get_args(annotation))[-1]
    return list(table.model_fields)
