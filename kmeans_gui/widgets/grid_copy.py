"""Puts a grid on the clipboard: as HTML with its formatting, and as plain text."""

import math
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from kmeans_core.present.grid import Cell, Grid, Heading, Row
from kmeans_gui.base import text, theme

_RULE = "1px solid #444444"


def copy_grid(grid: Grid, *, as_shown: bool = False, notes: Sequence[str] = ()) -> None:
    """Copy the grid. Unless `as_shown`, each number gets a cell of its own, for spreadsheets."""
    grid = grid if as_shown else grid.one_number_a_cell()
    lines = grid.as_text()
    if not as_shown:
        for line, row in zip(lines[1:], grid.rows, strict=True):
            line[1:] = [c.figures[0].bare if c.figures else c.text for c in grid.cells(row)]
    data = QMimeData()
    data.setText(text.tab_separated(lines))
    data.setHtml(_as_html(grid, notes))
    QApplication.clipboard().setMimeData(data)


def _as_html(grid: Grid, notes: Sequence[str]) -> str:
    head = "".join(map(_heading, [Heading(""), *grid.headings]))
    last = len(grid.rows) - 1
    body = "".join(_row(grid, row, place == last) for place, row in enumerate(grid.rows))
    return (
        '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><head><meta charset="utf-8"></head>'
        '<body><table cellspacing="0" cellpadding="4" style="border-collapse:collapse">'
        f"<tr>{head}</tr>{body}</table>"
        + "".join(f'<p style="font-size:9pt">{_words(note)}</p>' for note in notes)
        + "</body></html>"
    )


def _heading(heading: Heading) -> str:
    below = _RULE
    if heading.number is not None:
        below = f"2px solid {theme.cluster_color(heading.color).name()}"
    style = f"border-top:{_RULE};border-bottom:{below};text-align:right;vertical-align:bottom"
    return _as_text("th", heading.plain, style)


def _row(grid: Grid, row: Row, is_last: bool) -> str:
    style = f"border-bottom:{_RULE};" * is_last
    label = "font-weight:bold" if row.cell is None else "padding-left:18px" if row.minor else ""
    cells = "".join(_cell(cell, style) for cell in grid.cells(row))
    return f"<tr>{_as_text('td', row.plain, style + label)}{cells}</tr>"


def _cell(cell: Cell, style: str) -> str:
    style += "text-align:right"
    fill = f' bgcolor="{theme.shade_color(cell.shade, theme.LIGHT).name()}"' * bool(cell.shade)
    if len(cell.figures) != 1 or math.isnan((figure := cell.figures[0]).value):
        return _as_text("td", cell.text, style, fill)
    # Excel reads the value from x:num, and LibreOffice from sdval, whatever the text or locale.
    escaped = "".join(c if c.isalnum() else f"\\{ord(c):04X}" for c in figure.format)
    number = f'x:num="{figure.value!r}" sdval="{figure.value!r}"'
    formats = (
        f'sdnum="1033;1033;{escape(figure.format)}" style="{style};mso-number-format:\'{escaped}\'"'
    )
    return f"<td {number} {formats}{fill}>{escape(cell.text)}</td>"


def _as_text(tag: str, words: str, style: str, fill: str = "") -> str:
    """Return an HTML cell that is marked as text, or a spreadsheet would read "18-24" as a date."""
    marks = f'sdnum="1033;1033;@" style="{style};mso-number-format:\'\\@\'"'
    return f"<{tag} {marks}{fill}>{_words(words)}</{tag}>"


def _words(words: str) -> str:
    from kmeans_core.tables.formats.text.formula_guard import guard_text

    return escape(guard_text(words))
