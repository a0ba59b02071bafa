"""Builds native PowerPoint charts, with alternative text and the sheet that Edit Data opens."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from pptx.chart.data import CategoryChartData
from pptx.chart.xlsx import CategoryWorkbookWriter
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Centipoints, Pt
from xlsxwriter import Workbook

from kmeans_core.present.report.deck.slides import Lines, Measure
from kmeans_gui.report.ink import printable
from kmeans_gui.report.slides.deck import Deck, set_alt_text, set_fill
from kmeans_gui.report.slides.layouts import Box
from kmeans_gui.report.slides.text import Color

_MOST_TICKS = 12  # the most labels along the axis of a line chart
_THICKEST_BAR = 38


class _PlainTextWorkbookWriter(CategoryWorkbookWriter):
    """Writes a chart's labels as text. python-pptx would make "=A1" a formula, and a URL a link."""

    @contextmanager
    def _open_worksheet(self, xlsx_file: io.BytesIO) -> Iterator[tuple[Workbook, Any]]:
        with Workbook(xlsx_file, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            yield workbook, sheet


class _ChartData(CategoryChartData):
    @cached_property
    def _workbook_writer(self) -> CategoryWorkbookWriter:
        return _PlainTextWorkbookWriter(self)


@dataclass(frozen=True)
class BarColumn:
    """Holds a bar chart that is drawn in a column of a table, with a bar in each row."""

    measure: Measure
    colors: Sequence[Color]  # a colour for each bar
    span: tuple[float, float]  # the lowest and the highest value that the axis must hold
    letters: int  # the length of the longest bar label; charts that share a scale share this too
    mark: float | None = None  # the value at which a dashed line is drawn

    def axis(self, width: float, size: float) -> tuple[float, float]:
        """Return the ends of the axis, which leave room for labels of this font size."""
        low, high = min(self.span[0], 0), max(self.span[1], 0)
        room, has_left = min(0.3, _label_width(self.letters, size) / width), low < 0
        margin = (high - low or 1) * room / (1 - room * (1 + has_left))
        return low - margin * has_left, high + margin


def _label_width(letters: int, size: float) -> float:
    return letters * 0.6 * size + 12


def _dash_rows(deck: Deck, slide: Any, place: Box, is_clear: Sequence[bool]) -> None:
    """Draw a dashed line down a box's left edge, except in rows where it would cross a label."""
    top, row = place.top, place.height / len(is_clear)
    for is_drawn, rows in groupby(is_clear):
        bottom = top + row * len([*rows])
        if is_drawn:
            deck.dashed_line(slide, place.left, top, bottom)
        top = bottom


def _chart(
    deck: Deck, slide: Any, place: Box, kind: XL_CHART_TYPE, categories: Sequence[str],
    series: Sequence[tuple[str, Sequence[float]]], about: str, size: float,
) -> Any:  # fmt: skip
    # Give the chart data no number format, since python-pptx does not escape it and it may hold a
    # user's unit. The callers set it on the labels.
    data = _ChartData()
    data.categories = [printable(name) for name in categories]
    for name, values in series:
        data.add_series(printable(name), [float(v) if math.isfinite(v) else None for v in values])
    frame = slide.shapes.add_chart(kind, *deck.emus(place), data)
    set_alt_text(frame, about)
    chart = frame.chart
    chart.has_title = chart.has_legend = False
    chart.font.size = Centipoints(deck.setter.hundredths(size))
    set_fill(chart.font._rPr, deck.ink)
    # Make the chart's fill and outline transparent, or PowerPoint may give it a white background
    # and rounded corners.
    plot = chart._chartSpace.chart
    plot.addnext(_xml("spPr", "<a:noFill/><a:ln><a:noFill/></a:ln>"))
    plot.plotArea.append(_xml("spPr", "<a:noFill/>"))
    for axis in chart.category_axis, chart.value_axis:
        axis.major_tick_mark = XL_TICK_MARK.NONE
    _stroke(chart.category_axis.format, deck.rule(strong=True))
    return chart


def bar_chart(
    deck: Deck, slide: Any, place: Box, categories: Sequence[str], column: BarColumn, size: float
) -> None:
    """Add a bar chart that fills a box with rows of equal height, each labelled with its value."""
    label, cells = column.measure.label, column.measure.values
    low, high = column.axis(place.width, size)
    if column.mark is not None:
        per_unit = place.width / (high - low)
        is_clear = [
            not -3 < (column.mark - cell.value) * per_unit < _label_width(len(cell.text), size) - 4
            for cell in cells
        ]
        _dash_rows(deck, slide, place.inset((column.mark - low) * per_unit), is_clear)
    said = (f"{name}: {cell.text}" for name, cell in zip(categories, cells, strict=True))
    chart = _chart(
        deck, slide, place, XL_CHART_TYPE.BAR_CLUSTERED, categories,
        [(label, [cell.value for cell in cells])], f"Bar chart. {label}. {'; '.join(said)}.", size,
    )  # fmt: skip
    _fill_frame(chart)
    names, values, plot = chart.category_axis, chart.value_axis, chart.plots[0]
    names.reverse_order, names.tick_label_position = True, XL_TICK_LABEL_POSITION.NONE
    values.visible = values.has_major_gridlines = False
    values.minimum_scale, values.maximum_scale = low, high
    row = place.height / len(cells)
    plot.gap_width = min(500, round(100 * (row / min(0.62 * row, _THICKEST_BAR) - 1)))
    plot.vary_by_categories = False
    (series,) = plot.series
    series.invert_if_negative = False
    _paint(series.format, column.colors[0])
    for point, color in zip(series.points, column.colors, strict=True):
        if color != column.colors[0]:
            _paint(point.format, color)
    for point in series._element.findall("{*}dPt"):
        point.insert(1, _xml("invertIfNegative", val="0"))
    labels = series.data_labels
    labels.show_value, labels.number_format = True, printable(cells[0].format)
    labels.position = XL_LABEL_POSITION.OUTSIDE_END
    labels.font.size = Centipoints(deck.setter.hundredths(size))
    set_fill(labels.font._rPr, deck.setter.ink)
    # Turn off wrapping in the bar labels, or a low chart breaks its numbers across lines.
    labels._element.txPr.find("{*}bodyPr").set("wrap", "none")


def line_chart(deck: Deck, slide: Any, place: Box, lines: Lines) -> None:
    """Add a line for each segment."""
    curves = lines.curves
    named = [(each.name, curves.texts[each.cluster or 0]) for each in lines.segments]
    series = [(name, [cell.value for cell in cells]) for name, cells in named]
    ends = (f"{name}: from {cells[0].text} to {cells[-1].text}" for name, cells in named)
    about = f"Line chart. {curves.labels[0]} to {curves.labels[-1]}. {'; '.join(ends)}."
    chart = _chart(deck, slide, place, XL_CHART_TYPE.LINE, curves.labels, series, about, 12)
    names, values = chart.category_axis, chart.value_axis
    names.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    step = _xml("tickLblSkip", val=str(math.ceil(len(curves.labels) / _MOST_TICKS)))
    names._element.find("{*}lblOffset").addnext(step)
    highest = max((cell for _, cells in named for cell in cells), key=lambda cell: cell.value)
    values.format.line.fill.background()
    values.tick_labels.number_format = printable(highest.format)
    _stroke(values.major_gridlines.format, deck.rule())
    for line, segment in zip(chart.plots[0].series, lines.segments, strict=True):
        line.smooth, line.format.line.width = False, Pt(2.25 * deck.setter.scale)
        _stroke(line.format, deck.color(segment.cluster))


def _fill_frame(chart: Any) -> None:
    """Make the plot take the chart's whole frame, so that its bars line up with a table's rows."""
    settings: Mapping[str, object] = {
        "layoutTarget": "inner", "xMode": "edge", "yMode": "edge", "x": 0, "y": 0, "w": 1, "h": 1,
    }  # fmt: skip
    manual = "".join(f'<c:{tag} val="{value}"/>' for tag, value in settings.items())
    area = chart._chartSpace.chart.plotArea
    for old in area.findall("{*}layout"):
        area.remove(old)
    area.insert(0, _xml("layout", f"<c:manualLayout>{manual}</c:manualLayout>"))


def _xml(tag: str, inner: str = "", **attributes: str) -> Any:
    element = parse_xml(f"<c:{tag} {nsdecls('c', 'a')}>{inner}</c:{tag}>")
    element.attrib.update(attributes)
    return element


def _paint(form: Any, color: Color) -> None:
    set_fill(form._element.get_or_add_spPr(), color)


def _stroke(form: Any, color: Color) -> None:
    set_fill(form.line._get_or_add_ln(), color)
