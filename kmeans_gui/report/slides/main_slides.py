"""Draws the main slides of a deck: tables of segments, with bars in their rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, assert_never

import numpy as np

from kmeans_core.present.grid import Cell, NumberCell
from kmeans_core.present.report.deck.slides import (
    AVERAGE_INDEX,
    Bars,
    Flow,
    IndexLine,
    Lines,
    Measure,
    Point,
    Portrait,
    Segment,
    SegmentTable,
    Slide,
)
from kmeans_gui.report.slides.charts import BarColumn, bar_chart, line_chart
from kmeans_gui.report.slides.deck import CELL_SIDE, CELL_TOP, Deck
from kmeans_gui.report.slides.flow import draw_flow, needs_room
from kmeans_gui.report.slides.layouts import Box
from kmeans_gui.report.slides.text import SMALLEST, Color, Words, small

_GUTTER, _PADDING = 24, 14  # the space beside a side panel, and inside it
_PANEL_SHARE = 0.26  # a side panel's share of the width
_MARK = 2 * CELL_SIDE + 1  # the width of the table cell that shows a segment's colour
_TALLEST_ROW = 125
# The least width of a column of figures. A table drops its last columns to keep it.
_NARROWEST_FIGURE = 80
_BEFORE_BARS = 10  # the space between a table's figures and its bars
# The largest share of a table's width that names may take, and the height of its header.
_WIDEST_NAMES, _HEADER = 0.72, 30
_TINT = 0.05  # the opacity at which the text colour serves as a side panel's background


def add_slide(deck: Deck, content: Slide) -> None:
    slide, area = deck.slide(content.title, content.notes), deck.body
    if content.footnote:
        words = Words(content.footnote, SMALLEST, muted=True)
        height = deck.setter.height([words], area.width)
        deck.text(slide, area.inset(top=area.height - height), [words], anchor="b")
        area = area.inset(bottom=height + 10)
    # A crowded flow diagram needs the whole width for its names.
    is_crowded = isinstance(content.body, Flow) and needs_room(content.body)
    if is_crowded and content.points:
        first = content.points[0]
        words = Words(first.text, 13, lead=f"{first.heading}.")
        height = deck.setter.height([words], area.width)
        deck.text(slide, area._replace(height=height), [words])
        area = area.inset(top=height + 4)
    elif content.points:
        width = _PANEL_SHARE * area.width
        _panel(deck, slide, area.inset(left=area.width - width), _points(content.points))
        area = area.inset(right=width + _GUTTER)
    match body := content.body:
        case Bars():
            _bars(deck, slide, area, body)
        case SegmentTable():
            _segment_table(deck, slide, area, body)
        case Lines():
            _lines(deck, slide, area, body)
        case Portrait():
            _portrait(deck, slide, area, body)
        case Flow():
            draw_flow(deck, slide, area, body)
        case _:
            assert_never(body)


def _points(points: Sequence[Point], heading: float = 18, text: float = 15) -> list[Words]:
    return [
        words
        for place, point in enumerate(points)
        for words in (
            Words(point.heading, heading, bold=True, space_before=16 * bool(place)),
            Words(point.text, text, space_before=2),
        )
    ]


def _panel(deck: Deck, slide: Any, place: Box, paragraphs: Sequence[Words]) -> None:
    fitted = deck.setter.fitted(paragraphs, place.width - 2 * _PADDING, place.height - 2 * _PADDING)
    deck.text(slide, place, fitted, deck.ink.faded(_TINT), margin=_PADDING)


def _fitted_rows(
    deck: Deck, rows: Sequence[Sequence[Words]], widths: Sequence[float], height: float
) -> list[list[Words]]:
    """Return a table's rows in the largest font that fits their height, cutting text if need be."""
    own = [[*row] for row in rows]

    def fits(row: Sequence[Words]) -> bool:
        rooms = (width - 2 * CELL_SIDE for width in widths)
        keeps_words_whole = all(map(deck.setter.holds_each_word, row, rooms))
        return keeps_words_whole and deck.row_height(row, widths) + min(8, height / 8) <= height

    while not all(map(fits, own)) and max(cell.size for row in own for cell in row) > SMALLEST:
        own = [[replace(c, size=max(SMALLEST, c.size - 1)) for c in row] for row in own]
    return [
        [
            deck.setter.cut(cell, width - 2 * CELL_SIDE, height - 2 * CELL_TOP)
            for cell, width in zip(row, widths, strict=False)
        ]
        for row in own
    ]


def _table(
    deck: Deck, slide: Any, area: Box, widths: Sequence[float], header: Sequence[Words],
    rows: Sequence[Sequence[Words]], about: str,
) -> tuple[Box, float]:  # fmt: skip
    """Add a table with rows of equal height. Return the area of those rows, and their font size."""
    (header,) = _fitted_rows(deck, [header], widths, area.height / 5)
    top = deck.row_height(header, widths) + 4
    height = min(_TALLEST_ROW, (area.height - top) / len(rows))
    rows = _fitted_rows(deck, rows, widths, height)
    deck.table(slide, area[:2], widths, [header, *rows], [top, *[height] * len(rows)], about)
    size = max(cell.size for cell in rows[0])
    return Box(area.left, area.top + top, area.width, height * len(rows)), size


def _name_width(deck: Deck, segments: Sequence[Segment], area: Box, share: float) -> float:
    """Return the width of the segment names' column: a share of the area, or more to avoid cuts."""
    longest = max(len(segment.name) for segment in segments)
    one_line = longest * 19.5 * deck.setter.letter + 4 * CELL_SIDE
    width = min(share * area.width, max(0.5 * share * area.width, one_line))
    names = [replace(_name(segment), size=SMALLEST) for segment in segments]
    height = (area.height - _HEADER) / len(segments)
    widths = np.arange(width, max(width + 1, _WIDEST_NAMES * area.width), 10).tolist()
    enough = (w for w in widths if all(deck.row_height([name], [w]) <= height for name in names))
    return float(next(enough, widths[-1]))


def _name(segment: Segment) -> Words:
    return Words(segment.name, 18, bold=segment.cluster is not None)


def _span(values: Sequence[float]) -> tuple[float, float]:
    known = [value for value in values if np.isfinite(value)]
    return min(known, default=0), max(known, default=0)


def _bars(deck: Deck, slide: Any, area: Box, bars: Bars) -> None:
    measures, details = bars.measures, [bars.details] if bars.details else []
    names = _name_width(deck, bars.segments, area, 0.42)
    last = [0.2 * area.width] * len(details)
    each = (area.width - names - sum(last)) / len(measures)
    header = [Words(text, 12, muted=True) for text in ("Segment", *(m.label for m in measures))]
    header += [Words(column.label, 12, muted=True, align="r") for column in details]
    rows = [
        [
            _name(segment),
            *[Words("", SMALLEST)] * len(measures),
            *(Words(column.values[i].text, 14, muted=True, align="r") for column in details),
        ]
        for i, segment in enumerate(bars.segments)
    ]
    widths = [names, *[each] * len(measures), *last]
    inner, size = _table(deck, slide, area, widths, header, rows, "The segments of the chart")
    colors = [deck.color(segment.cluster) for segment in bars.segments]
    cells = [cell for measure in measures for cell in measure.values]
    span, letters = _span([cell.value for cell in cells]), max(len(cell.text) for cell in cells)
    span = span if bars.threshold is None else (0, 1)
    for place, measure in enumerate(measures):
        box = inner._replace(left=inner.left + names + place * each, width=each).inset(CELL_SIDE)
        labels = [segment.name for segment in bars.segments]
        column = BarColumn(measure, colors, span, letters, bars.threshold)
        bar_chart(deck, slide, box, labels, column, size)


def _marked(deck: Deck, segment: Segment) -> list[Words]:
    """Return the cells of a segment's colour and name."""
    fill = None if segment.cluster is None else deck.color(segment.cluster)
    return [Words("", SMALLEST, fill=fill), _name(segment)]


def _segment_table(deck: Deck, slide: Any, area: Box, table: SegmentTable) -> None:
    names = _name_width(deck, table.segments, area, 0.34)
    if table.has_sentences:
        names = min(names, 0.38 * area.width)
    rest = area.width - _MARK - names
    headings = table.headings[: max(3, int(rest / _NARROWEST_FIGURE))]
    count = len(headings)
    widths = [_MARK, names, *[rest / count] * count]
    styles = [Words("", 18, align="ctr")] * count
    if table.has_sentences:
        figures = [max(60, 7 * len(heading.split()[0]) + 14) for heading in headings[:-1]]
        widths[2:] = [*figures, rest - sum(figures)]
        styles = [*[Words("", 16, align="r")] * (count - 1), Words("", 16, indent=10)]

    def words(cell: Cell, style: Words) -> Words:
        # Shade the cell with the template's colours, made transparent so that it suits any
        # background.
        full = deck.highlight.faded(0.55) if cell.shade > 0 else deck.ink.faded(0.22)
        fill = full.faded(full.opacity * abs(cell.shade)) if abs(cell.shade) > 0.1 else None
        return replace(style, text=" ".join(cell.text.split()), fill=fill)

    header = [small(""), Words("Segment", 12, muted=True)]
    header += [
        replace(style, text=text, size=12, muted=True)
        for text, style in zip(headings, styles, strict=True)
    ]
    rows = [
        [*_marked(deck, segment), *map(words, cells, styles)]
        for segment, cells in zip(table.segments, table.cells, strict=True)
    ]
    _table(deck, slide, area, widths, header, rows, f"Each segment's {', '.join(headings)}")


def _lines(deck: Deck, slide: Any, area: Box, lines: Lines) -> None:
    names = _name_width(deck, lines.segments, area, 0.28)
    key = area.inset(left=area.width - names - _MARK)
    key = key._replace(height=min(key.height, 24 + 48 * len(lines.segments)))
    rows = [_marked(deck, segment) for segment in lines.segments]
    _table(deck, slide, key, [_MARK, names], [small(""), small("Segment")], rows, "The key")
    line_chart(deck, slide, area.inset(right=key.width + _GUTTER), lines)


def _portrait(deck: Deck, slide: Any, area: Box, portrait: Portrait) -> None:
    color, width = deck.color(portrait.cluster), _PANEL_SHARE * area.width
    side = area._replace(width=width) if portrait.groups else area
    said = (text for text in (portrait.sentence, portrait.note) if text)
    paragraphs = _points(portrait.figures, 36)
    paragraphs += [Words(text, 15, space_before=18) for text in said]
    deck.text(slide, side._replace(height=5), [], color)
    _panel(deck, slide, side.inset(top=5), paragraphs)
    if portrait.groups:
        _indexes(deck, slide, area.inset(left=width + _GUTTER), portrait, color)


def _indexes(deck: Deck, slide: Any, area: Box, portrait: Portrait, color: Color) -> None:
    """Add tables that compare one segment with all rows, with a dashed line at the average."""
    groups, heading, between = portrait.groups, 24, 12
    lines = [line for _, own in groups for line in own]
    longest = max(len(cell.text) for line in lines for cell in (line.value, line.whole))
    figure = min(0.19 * area.width, max(66, longest * 18 * deck.setter.letter + 18))
    rest = area.width - 2 * figure
    labels = rest * (0.6 if max(len(line.label) for line in lines) > 20 else 0.5)
    widths = [labels, figure, figure, rest - labels]
    room = area.height - heading * len(groups) - between * (len(groups) - 1)
    height = min(_TALLEST_ROW, room / len(lines))
    rows = _fitted_rows(deck, [*map(_index_row, lines)], widths, height)
    span = _span([2 * AVERAGE_INDEX, *(line.index for line in lines)])
    top, size = area.top, rows[0][0].size
    for title, own in groups:
        header = [Words(title, 14, bold=True), small("Segment", "r"), small("All", "r")]
        header.append(replace(small(f"Index (all = {AVERAGE_INDEX})"), indent=_BEFORE_BARS))
        table, rows = [header, *rows[: len(own)]], rows[len(own) :]
        heights = [heading, *[height] * len(own)]
        about = f"{title}: the segment's figures beside those of all"
        deck.table(slide, (area.left, top), widths, table, heights, about)
        place = Box(area.right - widths[-1], top + heading, widths[-1], height * len(own))
        place = place.inset(CELL_SIDE + _BEFORE_BARS)
        measure = Measure(f"Index, where all are {AVERAGE_INDEX}", [*map(_index, own)])
        colors = [color.faded(1 if n.index >= AVERAGE_INDEX else 0.45) for n in own]
        column = BarColumn(measure, colors, span, len(f"{span[1]:,.0f}"), AVERAGE_INDEX)
        bar_chart(deck, slide, place, [line.label for line in own], column, size)
        top += sum(heights) + between


def _index_row(line: IndexLine) -> list[Words]:
    return [
        Words(line.label, 15),
        Words(line.value.text, 15, bold=True, align="r"),
        Words(line.whole.text, 15, muted=True, align="r"),
    ]


def _index(line: IndexLine) -> NumberCell:
    return NumberCell(f"{line.index:,.0f}", line.index, "#,##0")
