"""The tables that only the paper kit and the archive have. They are in English, as those are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from competitions.models import GoldVersion
from core.templatetags.display import figure_heading, figure_name

from ..boards import Board, View
from ..formats.table import Column, Kind, Line, Medium, Table
from ..team_profiles import TeamProfile, field_label
from .columns import describe_source, figure_columns, quoted


def participants_table(teams: Mapping[int, TeamProfile], members: Mapping[int, Sequence[str]]) -> Table:
    """The teams with their members, among whom an empty name stands for one who gave none."""
    lines = []
    for team_id, team in teams.items():
        names = members.get(team_id, [])
        unnamed = [f"{names.count('')} unnamed"] if "" in names else []
        cells = {
            "team": team.name,
            "affiliations": "; ".join(team.affiliations),
            "members": ", ".join([*filter(None, names), *unnamed]),
            "countries": ", ".join(team.countries),
        }
        lines.append(Line(cells))
    columns = [Column(key, key.capitalize(), Kind.PROSE) for key in ("affiliations", "members", "countries")]
    return Table(
        "participants", "The participating teams.", [Column("team", "Team", Kind.NAME), *columns], lines
    )


def systems_table(teams: Mapping[int, TeamProfile]) -> Table:
    columns = [
        Column("team", "Team", Kind.NAME),
        *(Column(key, field_label(key), Kind.PROSE) for key in ("tools", "rules", "learning", "resources")),
        *(Column(key, media=Medium.DATA) for key in ("features", "summary", "paper_url", "code_url")),
    ]
    lines = [Line({"team": team.name} | team.texts | team.links) for team in teams.values()]
    return Table("systems", "The systems, as their teams describe them.", columns, lines)


def corpus_table(name: str, gold: GoldVersion, tracks: str, clean: Callable[[str], str]) -> Table:
    profile, audit = gold.profile, gold.audit
    categories = {profile.label_name(label): label.category for label in profile.labels}
    lines = [
        Line({"category": categories.get(label, ""), "label": clean(label), "spans": count})
        for label, count in (dict.fromkeys(categories, 0) | audit["labels"]).items()
        if count
    ]
    lines += [Line({"label": "All", "spans": audit["spans"]}, "total")] if lines else []
    others = [
        Line({"label": clean(kind), "relations": count}) for kind, count in audit.get("relations", {}).items()
    ]
    lines += others + ([Line({"label": "All", "codes": audit["codes"]})] if audit.get("codes") else [])
    kinds = [kind for kind in ("spans", "relations", "codes") if audit.get(kind)] or ["spans"]
    columns = [
        Column("category", "Category", Kind.TEXT),
        Column("label", "Label", Kind.NAME),
        *(Column(kind, kind.capitalize(), Kind.INTEGER) for kind in kinds),
    ]
    caption = f"The gold's {' and '.join(kinds)} by label"
    caption += f", in {audit['documents']:,} documents{tracks and f', for {tracks}'}."
    return Table(name, caption, columns, lines)


def best_runs_table(board: Board) -> Table:
    rank_on, references = board.rank_on, dict(enumerate(board.references, 1))
    lines, others = [], []
    for measure in board.reported_measures:
        best = max((row for row in board.rows(measure) if row.team_id), key=lambda row: row.order)
        cells: dict[str, object] = {"measure": measure, "team": best.team, "run": best.run}
        for number, row in references.items():
            cells[f"reference_{number}_name"] = row.name
            cells[f"reference_{number}_{rank_on}"] = quoted(row, measure, rank_on)
        lines.append(Line(cells | best.figures))
        others += [measure] if board.figure(View(measure)) != rank_on else []
    columns = [
        Column("measure", "Measure", Kind.NAME),
        Column("team", "Team", Kind.TEXT),
        Column("run", "Run", Kind.TEXT),
        *(
            replace(column, is_minor=False)
            for column in figure_columns(macro=False, deciding=rank_on)
            if any(column.key in line.cells for line in lines)
        ),
    ]
    for number, row in references.items():
        columns += [
            Column(f"reference_{number}_name", media=Medium.DATA),
            Column(f"reference_{number}_{rank_on}", row.name, group=f"Reference {figure_heading(rank_on)}"),
        ]
    sources = list(map(describe_source, board.references))
    by = "" if rank_on == "f1" else f", by {figure_name(rank_on)}" + " or else by F1" * bool(others)
    caption = f"The best of all runs under each measure{by}."
    return Table("best-runs", caption, columns, lines, sources, fields=board.json_fields)
