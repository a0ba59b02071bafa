"""Builds native PowerPoint charts, each with the data sheet that Edit Data opens."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from pptx.chart.data import CategoryChartData
from pptx.chart.xlsx import CategoryWorkbookWriter
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt
from xlsxwriter import Workbook

from kmeans_core.base.wording import shortened
from kmeans_gui.report.ink import PAPER, printable
from kmeans_gui.report.slides.deck import box, rgb

ChartValues = Sequence[float]
EFFECT_FORMAT = "+0.0;-0.0;0"
_LONGEST_LABEL = 64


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


def _chart(
    slide: Any, place: ChartValues, kind: XL_CHART_TYPE, categories: Sequence[str],
    series: Mapping[str, ChartValues], form: str,
) -> Any:  # fmt: skip
    # python-pptx does not escape a number format given here. It may hold a user's unit, so it is
    # set on the axis below.
    data = _ChartData()
    data.categories = [printable(shortened(name, _LONGEST_LABEL)) for name in categories]
    for name, values in series.items():
        known = [float(value) if math.isfinite(value) else None for value in values]
        data.add_series(printable(shortened(name, _LONGEST_LABEL)), known)
    chart = slide.shapes.add_chart(kind, *box(*place), data).chart
    chart.has_title, chart.has_legend = False, len(series) > 1
    chart.font.size, chart.font.color.rgb = Pt(13 if len(categories) <= 8 else 11), rgb(PAPER.text)
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    names, values = chart.category_axis, chart.value_axis
    names.major_tick_mark = values.major_tick_mark = XL_TICK_MARK.NONE
    names.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    names.format.line.color.rgb = rgb(PAPER.faint)
    values.format.line.fill.background()
    values.major_gridlines.format.line.color.rgb = rgb(PAPER.line)
    values.tick_labels.number_format = printable(form)
    values.tick_labels.font.size, values.tick_labels.font.color.rgb = Pt(11), rgb(PAPER.muted)
    return chart


def bar_chart(
    slide: Any, place: ChartValues, categories: Sequence[str], series: Mapping[str, ChartValues],
    colors: Sequence[str], form: str, *, labelled: bool = True,
) -> Any:  # fmt: skip
    """Add and return a bar chart. `colors` are for the last series, and the others are grey.

    Give one colour, or one for each bar.
    """
    chart = _chart(slide, place, XL_CHART_TYPE.BAR_CLUSTERED, categories, series, form)
    plot = chart.plots[0]
    chart.category_axis.reverse_order = True
    plot.gap_width, plot.overlap, plot.vary_by_categories = 45, 0, False
    chart.has_legend = False
    for one, color in zip(plot.series, [*[PAPER.edge] * (len(series) - 1), colors[0]], strict=True):
        _paint(one.format, color)
        one.invert_if_negative = False
        if labelled:
            labels = one.data_labels
            labels.show_value, labels.number_format = True, printable(form)
            labels.position = XL_LABEL_POSITION.OUTSIDE_END
    if len({*colors}) > 1:
        *_, last = plot.series
        for point, color in zip(last.points, colors, strict=True):
            _paint(point.format, color)
        for point in last._element.findall(qn("c:dPt")):
            point.insert(1, parse_xml(f'<c:invertIfNegative {nsdecls("c")} val="0"/>'))
    chart.value_axis.visible = chart.value_axis.has_major_gridlines = not labelled
    if all(not value < 0 for values in series.values() for value in values):
        chart.value_axis.minimum_scale = 0
    return chart


def label_bars(chart: Any, texts: Sequence[str]) -> None:
    """Label the bars of the chart's first series with `texts`."""
    for point, text in zip(chart.plots[0].series[0].points, texts, strict=True):
        run = point.data_label.text_frame.paragraphs[0].add_run()
        run.text, run.font.size, run.font.bold = printable(text), Pt(12), True
        point.data_label.position = XL_LABEL_POSITION.OUTSIDE_END


def add_intervals(chart: Any, below: ChartValues, above: ChartValues) -> None:
    """Add error bars to the first series, as XML, since python-pptx has no call for them."""

    def numbers(tag: str, values: ChartValues) -> str:
        points = "".join(
            f'<c:pt idx="{place}"><c:v>{value if math.isfinite(value) else 0}</c:v></c:pt>'
            for place, value in enumerate(values)
        )
        return f'<c:{tag}><c:numLit><c:ptCount val="{len(values)}"/>{points}</c:numLit></c:{tag}>'

    line = f'<a:ln w="15875"><a:solidFill><a:srgbClr val="{rgb(PAPER.text)}"/></a:solidFill></a:ln>'
    bars = parse_xml(
        f'<c:errBars {nsdecls("c", "a")}><c:errBarType val="both"/><c:errValType val="cust"/>'
        f'<c:noEndCap val="1"/>{numbers("plus", above)}{numbers("minus", below)}'
        f"<c:spPr>{line}</c:spPr></c:errBars>"
    )
    chart.plots[0].series[0]._element.find(qn("c:cat")).addprevious(bars)


def line_chart(
    slide: Any, place: ChartValues, categories: Sequence[str], series: Mapping[str, ChartValues],
    colors: Sequence[str], reach: float,
) -> None:  # fmt: skip
    """Add a line chart whose axis spans `reach` standard deviations each way."""
    chart = _chart(slide, place, XL_CHART_TYPE.LINE_MARKERS, categories, series, EFFECT_FORMAT)
    chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = -reach, reach
    if len(categories) > 6:
        chart.category_axis.tick_labels.font.size = Pt(10)
    # Fix the rotation at 0, so that long labels wrap and do not tilt.
    chart.category_axis._element.get_or_add_txPr().find(qn("a:bodyPr")).set("rot", "0")
    for one, color in zip(chart.plots[0].series, colors, strict=True):
        one.smooth, one.format.line.width, one.format.line.color.rgb = False, Pt(2), rgb(color)
        one.marker.style, one.marker.size = XL_MARKER_STYLE.CIRCLE, 8
        _paint(one.marker.format, color)
        one.marker.format.line.color.rgb = rgb(color)


def _paint(form: Any, color: str) -> None:
    form.fill.solid()
    form.fill.fore_color.rgb = rgb(color)
