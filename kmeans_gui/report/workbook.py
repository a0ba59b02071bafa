"""Writes the report as an Excel workbook, with numbers in its cells and charts linked to them."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, assert_never

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range_abs

from kmeans_core.present.grid import Heading, NumberCell, shade_of
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Report, Section
from kmeans_core.tables.values.display import LOWEST_IN_A_SHEET
from kmeans_gui.report.ink import (
    NO_CLUSTER_COLOR,
    PAPER,
    cluster_fill,
    printable,
    shade_fill,
    text_color_on,
)

_LABELS, _CELLS = 44, 18  # the widths of the first column and of the others, in characters
# The letters that fit in one unit of column width. Excel counts widths in digits, which are wider
# than most letters.
_LETTERS_A_DIGIT = 1.12
_FEWEST_COLUMNS = 6
_CHARACTERS_A_CELL = 2_000  # longer text is split, since Excel's rows are at most 409 points high
_ROW_PIXELS = 20
_RULE = {"bottom": 1, "bottom_color": PAPER.line}
_MUTED = {"font_color": PAPER.muted}
_EFFECT = "+0.00;-0.00;0.00"


def workbook_of(report: Report) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": printable(report.title)})
        sheets: dict[str, _Sheet] = {}
        for section in report.sections:
            if section.part not in sheets:
                sheets[section.part] = _Sheet(book, section.part, report)
            sheets[section.part].add(section)
    return file.getvalue()


class _Sheet:
    """Writes report sections to one worksheet, from the top down."""

    def __init__(self, book: Workbook, name: str, report: Report) -> None:
        self._book, self._report, self._row = book, report, 0
        self._sheet = sheet = book.add_worksheet(name)
        self._formats: dict[frozenset[tuple[str, Any]], Any] = {}
        self._headings = [Heading(card.name, card.cluster, card.cluster) for card in report.cards]
        self._colors = [cluster_fill(report, card.cluster) for card in report.cards]
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, _LABELS)
        sheet.set_column(1, len(report.cards) + _FEWEST_COLUMNS, _CELLS)
        sheet.set_paper(9)  # 9 is Excel's code for A4
        sheet.fit_to_pages(1, 0)

    def add(self, section: Section) -> None:
        self._paragraph(section.title or self._report.title, bold=True, font_size=16)
        self._paragraph(section.lead if section.title else self._report.subtitle, **_MUTED)
        for block in section.blocks:
            match block:
                case blocks.Text():
                    self._text(block)
                case blocks.Overview():
                    self._overview(block)
                case blocks.Rates():
                    self._rates(block)
                case blocks.ProfileChart():
                    self._profile(block)
                case blocks.Cards():
                    self._cards(block)
                case blocks.TableBlock():
                    self._table(block)
                case blocks.Picture():
                    raise ValueError("A part with a picture must be in the workbook's `lacks`.")
                case _:
                    assert_never(block)
        self._row += 1

    def _text(self, block: blocks.Text) -> None:
        self._paragraph(block.lead, bold=True)
        looks: dict[str, dict[str, Any]] = {
            "body": {},
            "note": _MUTED,
            "code": {"font_name": "Consolas", "font_size": 10},
        }
        self._paragraph(block.text, **looks[block.style])

    def _overview(self, block: blocks.Overview) -> None:
        self._row += 1
        self._paragraph(block.findings[0].headline, bold=True, font_size=14, bg_color=PAPER.tint)
        for point in block.points_under(block.findings[0]):
            self._paragraph(point, bg_color=PAPER.tint)
        self._row += 1
        labels = [self._report.noun.capitalize(), *(series.label for series in block.series)]
        top = self._header("Cluster", [Heading(label) for label in labels])
        for card, heading in zip(self._report.cards, self._headings, strict=True):
            count = NumberCell("", card.rows, "#,##0")
            self._line(heading, [count, *(s.values[card.cluster] for s in block.series)])
        chart = self._chart("bar")
        shares = [place for place, series in enumerate(block.series, 2) if series.is_share]
        for column, color in zip(shares, (PAPER.edge, PAPER.accent), strict=False):
            fill = {"fill": {"color": color}} if len(shares) > 1 else self._points(self._colors)
            chart.add_series(self._down(top, column) | fill | {"data_labels": {"value": True}})
        chart.set_legend({"position": "top"} if len(shares) > 1 else {"none": True})
        chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}, "min": 0})
        self._insert(chart, 90 + 40 * len(self._headings))

    def _rates(self, block: blocks.Rates) -> None:
        outcome = block.outcome
        columns = {outcome.label: outcome.values, "From": outcome.lows, "To": outcome.highs}
        columns |= {"Lift": outcome.lifts} if outcome.lifts else {}
        for label, ends in (("Margin below", outcome.lows), ("Margin above", outcome.highs)):
            pairs = zip(ends, outcome.values, strict=True)
            columns[label] = tuple(replace(a, value=abs(a.value - b.value)) for a, b in pairs)
        top = self._header("Cluster", [Heading(label) for label in columns])
        for i, heading in enumerate([*self._headings, Heading(f"All {self._report.noun}")]):
            self._line(heading, [figures[i] for figures in columns.values()])
        below, above = (
            f"='{self._sheet.name}'!{xl_range_abs(top + 1, column, self._row - 1, column)}"
            for column in (len(columns) - 1, len(columns))
        )
        bars = {"type": "custom", "minus_values": below, "plus_values": above, "end_style": 0}
        chart = self._chart("bar")
        colors = self._points([*self._colors, NO_CLUSTER_COLOR])
        chart.add_series(self._down(top, 1) | colors | {"x_error_bars": bars})
        chart.set_legend({"none": True})
        chart.set_x_axis(_VALUE_AXIS | {"num_format": printable(outcome.values[-1].format)})
        self._insert(chart, 110 + 34 * len(self._headings))

    def _profile(self, block: blocks.ProfileChart) -> None:
        top = self._header("", self._headings)
        for line in block.lines:
            effects = line.effects[:-1].tolist()
            figures = [NumberCell("–", effect, _EFFECT) for effect in effects]
            self._line(Heading(line.label), figures, [shade_of(effect) for effect in effects])
        series = [self._down(top, column) for column in range(1, len(self._headings) + 1)]
        for run in blocks.split_evenly(len(series), 6):
            chart = self._chart("line")
            for i in run:
                color = {"color": self._colors[i]}
                marker = {"type": "circle", "size": 7, "fill": color, "border": color}
                chart.add_series(series[i] | {"line": color | {"width": 2}, "marker": marker})
            chart.set_legend({"position": "top"})
            chart.set_x_axis({"label_position": "low", "num_font": {"size": 9}})
            ends = {"min": -block.reach, "max": block.reach, "num_format": "+0.0;-0.0;0"}
            chart.set_y_axis(_VALUE_AXIS | ends)
            self._insert(chart, 420, least_width=105 * len(block.lines))

    def _cards(self, block: blocks.Cards) -> None:
        for card, heading in zip(self._report.cards, self._headings, strict=True):
            fill, self._row = self._colors[card.cluster], self._row + 1
            self._paragraph(heading.plain, bold=True, bg_color=fill, font_color=text_color_on(fill))
            sizes = " · ".join(filter(None, (card.size, card.amount, card.outcome)))
            self._paragraph(sizes, **_MUTED)
            self._paragraph(card.sentence)
            if card.facts:
                self._header("", [Heading("Here"), Heading("All")])
            for fact in card.facts:
                self._line(Heading(fact.label), [fact.value, fact.whole])
            for place, (rule, figures) in enumerate(block.rules[card.cluster]):
                self._paragraph(f"{'' if place else 'Rule: '}{rule}. {figures}", **_MUTED)
            self._paragraph(card.note, bg_color=PAPER.window)

    def _table(self, block: blocks.TableBlock) -> None:
        grid = block.grid.one_number_a_cell()
        top = self._header("", grid.headings)
        if len(grid.rows) > 20 and top < 4:
            self._sheet.freeze_panes(top + 1, 1)
            self._sheet.repeat_rows(top)
        for row in grid.rows:
            cells = grid.cells(row)
            figures = [c.figures[0] if c.figures else NumberCell(c.text, math.nan) for c in cells]
            look = (
                {"bold": True} if row.cell is None else {"indent": 1, **_MUTED} if row.minor else {}
            )
            heading = Heading(row.label, row.cluster, row.cluster)
            self._line(heading, figures, [cell.shade for cell in cells], **look)
        for note in block.notes:
            self._paragraph(note, font_size=9, **_MUTED)

    def _header(self, corner: str, headings: Sequence[Heading]) -> int:
        """Write a table's header, and return its row index."""
        look = {"bottom": 1, "bottom_color": PAPER.faint, "bold": True, "text_wrap": True}
        if len(headings) > _FEWEST_COLUMNS + 1:
            self._sheet.set_landscape()
        self._put(0, corner, **look)
        for column, heading in enumerate(headings, 1):
            fill = cluster_fill(self._report, heading.color)
            colors = (
                {}
                if heading.number is None
                else {"bg_color": fill, "font_color": text_color_on(fill)}
            )
            self._put(column, heading.plain, align="right", **look, **colors)
        self._end_row(max(_lines(heading.plain, _CELLS) for heading in headings))
        return self._row - 1

    def _line(
        self,
        heading: Heading,
        figures: Sequence[NumberCell],
        shades: Sequence[float] = (),
        **look: Any,
    ) -> None:
        edge = {}
        if heading.number is not None:
            edge = {"left": 5, "left_color": cluster_fill(self._report, heading.color), "indent": 1}
        self._put(0, heading.plain, text_wrap=True, **_RULE | look | edge)
        for place, figure in enumerate(figures):
            own = {"align": "right", **_RULE}
            if shades and abs(shades[place]) > 0:
                own["bg_color"] = shade_fill(shades[place])
            if _fits_a_cell(figure):
                form = self._format(num_format=printable(figure.format), **own)
                self._sheet.write_number(self._row, place + 1, figure.value, form)
            else:
                self._put(place + 1, figure.text, **own)
        self._end_row(_lines(heading.plain, int(_LETTERS_A_DIGIT * _LABELS)))

    def _paragraph(self, text: str, **look: Any) -> None:
        size = look.get("font_size", 11)
        letters = 0.8 if "font_name" in look else _LETTERS_A_DIGIT
        across = int((_LABELS + _CELLS * (_FEWEST_COLUMNS - 1)) * letters * 11 / size)
        look |= {"valign": "top"} if len(text) > across else {}
        cells = textwrap.TextWrapper(
            _CHARACTERS_A_CELL, replace_whitespace=False, break_on_hyphens=False
        )
        for part in cells.wrap(text):
            form = self._format(text_wrap=True, **look)
            self._sheet.merge_range(self._row, 0, self._row, _FEWEST_COLUMNS - 1, "", form)
            self._put(0, part, text_wrap=True, **look)
            self._end_row(_lines(part, across), size)

    def _put(self, column: int, text: str, **look: Any) -> None:
        """Write a cell as text, so that a name such as "=A1" does not become a formula."""
        if text:
            self._sheet.write_string(self._row, column, printable(text), self._format(**look))
        else:
            self._sheet.write_blank(self._row, column, None, self._format(**look))

    def _end_row(self, lines: int, size: float = 11) -> None:
        """Set the row's height and move on. Excel does not fit rows with merged cells by itself."""
        self._sheet.set_row(self._row, min(409, 1.33 * size * lines + 4))
        self._row += 1

    def _format(self, **look: Any) -> Any:
        if (key := frozenset(look.items())) not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "vcenter", **look})
        return self._formats[key]

    def _chart(self, kind: str) -> Any:
        chart = self._book.add_chart({"type": kind})
        chart.set_title({"none": True})
        chart.set_chartarea({"border": {"none": True}})
        if kind == "bar":
            names = {"reverse": True, "label_position": "low", "line": {"color": PAPER.faint}}
            chart.set_y_axis(names | {"major_tick_mark": "none"})
        return chart

    def _down(self, top: int, column: int) -> dict[str, Any]:
        """Return a chart series for a column of the last table, whose header row is `top`."""
        name, last = self._sheet.name, self._row - 1
        return {
            "name": [name, top, column],
            "categories": [name, top + 1, 0, last, 0],
            "values": [name, top + 1, column, last, column],
            "gap": 45,
        }

    def _points(self, colors: Sequence[str]) -> dict[str, Any]:
        return {"points": [{"fill": {"color": color}} for color in colors]}

    def _insert(self, chart: Any, height: int, least_width: int = 0) -> None:
        width = max(least_width, 7 * (_LABELS + _CELLS * (_FEWEST_COLUMNS - 1)))
        chart.set_size({"width": width, "height": height})
        self._sheet.fit_to_pages(1, 1)  # print on one page, so that no page break cuts a chart
        self._sheet.insert_chart(self._row + 1, 0, chart)
        self._row += 2 + height // _ROW_PIXELS


_VALUE_AXIS: dict[str, Any] = {
    "line": {"none": True},
    "major_tick_mark": "none",
    "major_gridlines": {"visible": True, "line": {"color": PAPER.line}},
}


def _fits_a_cell(figure: NumberCell) -> bool:
    """Return whether Excel can show the figure as a number. If not, it is written as text."""
    return math.isfinite(figure.value) and figure.value >= LOWEST_IN_A_SHEET.get(
        figure.format, -math.inf
    )


def _lines(text: str, across: int) -> int:
    return sum(len(textwrap.wrap(line, across)) or 1 for line in text.split("\n"))
