"""The schemas of the API's responses. A field that is not named here is not sent, unless it is a figure."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
RankOn = Annotated[
    str, Field(description="The figure that ranks, such as `f1` or `map`, or a scorer's `value`.")
]
State = Literal["queued", "scoring", "scored", "checked", "refused", "failed", "withdrawn"]


class Error(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people, in the language of `Accept-Language`.")


class Refusal(BaseModel):
    errors: list[Error]


def refusals(*statuses: int) -> dict[int, type[BaseModel]]:
    """The schemas of the refusals that any call may meet, and of the given statuses."""
    return dict.fromkeys(sorted({401, 404, 429, 503, *statuses}), Refusal)


class Finding(Error):
    file: str | None = Field(description="Where the first instance is.")
    line: int | None
    count: int
    cause: str | None = Field(None, description="Only with `offset-drift`.")
    examples: list[dict[str, str | int]] = Field([], description="Only for those who may have the texts.")


class WithFigures(BaseModel):
    """It also has the figure that ranks the track, under that figure's name."""

    model_config = ConfigDict(extra="allow")


class Figures(WithFigures):
    """In a sealed phase, all but organizers get P, R and the ranking figure to three decimals, and nulls."""

    tp: int | float | None = Field(description="All three counts may be halves under a `partial` measure.")
    fp: int | float | None
    fn: int | float | None
    precision: float
    recall: float
    f1: float | None
    macro_precision: float | None
    macro_recall: float | None
    macro_f1: float | None


class Run(BaseModel):
    id: str = Field(json_schema_extra={"format": "uuid"})
    name: str
    track: str
    phase: str
    rank_by: str
    rank_on: RankOn
    state: State
    stage: Literal["trial", "sealed"] | None = Field(description="How far a system has come. Else null.")
    part: str | None = Field(description="Its path, where it is one run of an archive of several.")
    parts: list[str] = Field(description="The runs in an upload that was refused for holding several.")
    received_at: Time = Field(description="When the last byte arrived. The deadline applies to this time.")
    sha256: str = Field(description="Of the bytes that were stored.")
    errors: list[Finding]
    warnings: list[Finding]
    measures: dict[str, Figures] | None = Field(
        description="By measure. Null until scored, and while hidden."
    )
    figures: dict[str, float] | None = Field(
        description="By name: those of the track's own scorer, or else of `rank_by`. Null while hidden."
    )
    leak: float | None = Field(description="Missed entities for each sentence. Null if hidden or sealed.")
    type_macro_f1: float | None = Field(description="The mean `entity` F1 over the gold's types.")
    signature: str | None = Field(description="Profile, gold and rules. Null whenever `measures` is.")
    chosen: bool = Field(description="Whether the team chose it. It displaces no choice until it is scored.")


class Report(BaseModel):
    seconds: float | None
    memory_mb: int | None
    log: str = Field("", description="With the findings, only for those who may have that stage's texts.")
    errors: list[Finding] = []
    warnings: list[Finding] = []


class RunDetails(Run):
    trial: Report | None = Field(None, description="Only for a system. Null until its trial has ended.")
    sealed: Report | None = Field(None, description="Only for a system. Null for a team until publication.")


class Receipt(Run):
    other_tracks: list[Run] = Field([], description="Only with several tracks: the runs after the first.")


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
    rank_on: RankOn
    lower_is_better: list[str] = Field(description="The figures of its own scorer for which that holds.")
    counts: Literal["best", "last", "chosen"] = Field(description="Which of a team's runs it stands for.")


class Ranking(BaseModel):
    slug: str = Field(description="Give it as `track` to get the ranking's leaderboard.")
    title: str
    by: Literal["mean", "mean_rank"]
    tracks: list[str]


class Phase(BaseModel):
    slug: str
    title: str
    opens: Time
    closes: Time | None = Field(description="With the extension of the caller's team, if it has one.")
    open: bool = Field(description="Whether the phase takes runs now.")
    results: Literal["live", "own", "hidden"] = Field(description="Who sees scores before publication.")
    published: bool
    submit: Literal["annotations", "systems"] = Field(description="`systems` is a sealed phase.")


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
    rankings: list[Ranking] = Field(description="The rankings across tracks.")
    phases: list[Phase]
    team: Team | None = Field(description="The caller's team in this task.")


class TrackStanding(BaseModel):
    rank: int
    run: str
    figure: float = Field(description="The one that ranks the track.")


class Standing(WithFigures):
    rank: int = Field(description="Teams with an equal deciding figure share a rank.")
    team: str
    run: str | None = Field(description="The name of the run that counts. Null across tracks.")
    tracks: dict[str, TrackStanding | None] = Field({}, description="Only across tracks. Null without a run.")
    value: float = Field(description="The figure that ranks.")
    precision: float | None
    recall: float | None
    f1: float | None = Field(description="Null in a sealed phase whose track ranks on another figure.")


class Leaderboard(BaseModel):
    rank_by: str
    rank_on: RankOn
    signature: str | None = Field(description="Null while the phase has no gold.")
    rows: list[Standing]


class Interval(WithFigures):
    name: str = Field(description="The team.")
    f1: float | None = None
    f1_interval: list[float | None] = Field([], description="Low and high, at 95%.")
    precision: float | None = Field(None, description="With its interval, only where the track ranks on it.")
    precision_interval: list[float] | None = None
    recall: float | None = Field(None, description="With its interval, only where the track ranks on it.")
    recall_interval: list[float] | None = None
    rank: int
    rank_interval: list[int] = Field(description="Best and worst, at 95%.")


class Pair(WithFigures):
    a: str
    b: str
    p_precision: float | None = Field(None, description="A ranking across tracks has `p_mean` alone.")
    p_recall: float | None = None
    p_f1: float | None = None


class Significance(BaseModel):
    measure: str
    rank_on: RankOn
    shuffles: int
    alpha: float
    seed: int
    runs: list[Interval]
    pairs: list[Pair]


class Computing(BaseModel):
    state: Literal["computing"]
