"""The schemas of the API's responses. A field that is not named here is not sent."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
State = Literal["queued", "scoring", "scored", "checked", "refused", "failed", "withdrawn"]


class Error(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people, in the language of `Accept-Language`.")


class Refusal(BaseModel):
    errors: list[Error]


def refusals(*statuses: int) -> dict[int, type[BaseModel]]:
    """Those that any call may meet, and the given ones."""
    return dict.fromkeys(sorted({401, 404, 429, 503, *statuses}), Refusal)


class Finding(Error):
    file: str | None = Field(description="Where the first instance is.")
    line: int | None
    count: int
    cause: str | None = Field(None, description="Only with `offset-drift`.")
    examples: list[dict[str, str | int]] = Field([], description="Only for those who may have the texts.")


class Figures(BaseModel):
    tp: int
    fp: int
    fn: int
    precision: float
    recall: float
    f1: float
    macro_precision: float
    macro_recall: float
    macro_f1: float


class Run(BaseModel):
    id: str = Field(json_schema_extra={"format": "uuid"})
    name: str
    track: str
    phase: str
    state: State
    received_at: Time = Field(description="When the last byte arrived. The deadline applies to this time.")
    sha256: str = Field(description="Of the bytes that were stored.")
    errors: list[Finding]
    warnings: list[Finding]
    measures: dict[str, Figures] | None = Field(
        description="By measure. Null until scored, and while hidden."
    )
    leak: float | None = Field(description="Missed entities for each sentence. Null whenever `measures` is.")
    signature: str | None = Field(description="Profile, gold and rules. Null whenever `measures` is.")
    chosen: bool = Field(description="Whether the team chose this run as the one that counts.")


class Runs(BaseModel):
    runs: list[Run]


class TaskName(BaseModel):
    slug: str
    title: str


class Tasks(BaseModel):
    tasks: list[TaskName]


class Track(BaseModel):
    slug: str
    title: str
    rank_by: str
    counts: Literal["best", "last", "chosen"] = Field(description="Which of a team's runs it stands for.")


class Phase(BaseModel):
    slug: str
    title: str
    opens: Time
    closes: Time | None = Field(description="With the extension of the caller's team, if it has one.")
    open: bool = Field(description="Whether the phase takes runs now.")
    results: Literal["live", "own", "hidden"] = Field(description="Who sees scores before publication.")
    published: bool


class Quota(BaseModel):
    track: str
    phase: str
    allowed: int
    left: int
    left_today: int | None = Field(description="Null where the phase has no daily limit.")


class Team(BaseModel):
    name: str
    status: Literal["pending", "approved", "rejected", "disqualified"]
    quotas: list[Quota]


class Task(TaskName):
    profile: str
    timezone: str
    tracks: list[Track]
    phases: list[Phase]
    team: Team | None = Field(description="The caller's team in this task.")


class Standing(BaseModel):
    rank: int = Field(description="Teams with equal F1 share a rank.")
    team: str
    run: str = Field(description="The name of the run that counts.")
    precision: float
    recall: float
    f1: float


class Leaderboard(BaseModel):
    rank_by: str
    signature: str | None = Field(description="Null while the phase has no gold.")
    rows: list[Standing]


class Interval(BaseModel):
    name: str = Field(description="The team.")
    f1: float
    f1_interval: list[float] = Field(description="Low and high, at 95%.")
    rank: int
    rank_interval: list[int] = Field(description="Best and worst, at 95%.")


class Pair(BaseModel):
    a: str
    b: str
    p_precision: float
    p_recall: float
    p_f1: float


class Significance(BaseModel):
    measure: str
    shuffles: int
    alpha: float
    seed: int
    runs: list[Interval]
    pairs: list[Pair]


class Computing(BaseModel):
    state: Literal["computing"]
