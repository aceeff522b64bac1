"""A table as HTML. It is joined here and not in a template, which takes ten times as long for each cell."""

from html import escape

from django.utils.safestring import SafeString, mark_safe

from .table import Column, Kind, Line, Medium, Table, cell_text, column_groups


def _classes(*names: str) -> str:
    joined = " ".join(filter(None, names))
    return f' class="{joined}"' if joined else ""


def _style(column: Column) -> str:
    kind = "num" if column.kind.is_number else ""
    kind += "" if column.kind in (Kind.INTEGER, Kind.FIGURE) else f" is-{column.kind.name.lower()}"
    return kind.strip() + " deciding" * column.is_deciding + " minor" * column.is_minor


def _head(columns: list[Column]) -> str:
    has_groups = any(column.group for column in columns)

    def heading(column: Column, span: str = "") -> str:
        return f'<th scope="col"{span}{_classes(_style(column))}><span>{escape(column.heading)}</span></th>'

    upper, lower = "", ""
    for group, members in column_groups(columns):
        if group:
            style = _classes("group", "minor" * all(column.is_minor for column in members))
            upper += f'<th scope="col" colspan="{len(members)}"{style}>'
            upper += f"<span>{escape(group)}</span></th>"
            lower += "".join(map(heading, members))
        else:
            upper += "".join(heading(column, ' rowspan="2"' if has_groups else "") for column in members)
    return "".join(f"<tr>{row}</tr>" for row in (upper, lower) if row)


def _cell(line: Line, column: Column, style: str) -> str:
    cell = line.cell(column)
    content = escape(cell_text(cell, column.kind))
    if cell.label:
        content = f'<span aria-hidden="true">{content}</span>'
        content += f'<span class="visually-hidden">{escape(cell.label)}</span>'
    if cell.link:
        content = f'<a href="{escape(cell.link)}">{content}</a>'
    opening, closing = ('th scope="row"', "th") if column.kind == Kind.NAME else ("td", "td")
    aside = f' data-aside="{escape(cell.aside)}"' if cell.aside else ""
    return f"<{opening}{_classes(style, cell.style)}{aside}>{content}{cell.html}</{closing}>"


def as_html(table: Table, table_style: str = "") -> SafeString:
    columns = table.columns_in(Medium.SCREEN)
    styled = [(column, _style(column)) for column in columns]
    rows = []
    for line in table.lines:
        if line.divider:
            cells = f'<td colspan="{len(columns)}"><span>{escape(line.divider)}</span></td>'
        else:
            cells = "".join(_cell(line, column, style) for column, style in styled)
        rows.append(f"<tr{_classes('divider' if line.divider else '', line.style)}>{cells}</tr>\n")
    caption = escape(table.caption)
    notes = "".join(f"<li>{escape(note)}</li>" for note in table.notes)
    return mark_safe(
        f'<p class="table-caption" aria-hidden="true">{caption}</p>'
        f'<div class="scroll" role="region" tabindex="0" aria-label="{caption}">'
        f'<table{_classes("results", table_style)}><caption class="visually-hidden">{caption}</caption>'
        f"<thead>{_head(columns)}</thead><tbody>\n{''.join(rows)}</tbody></table></div>"
        + (f'<ul class="table-notes">{notes}</ul>' if notes else "")
    )
