"""Builds a widescreen PowerPoint file and the shapes on its slides. Lengths are in points."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from kmeans_core.base.wording import shortened
from kmeans_gui.report.ink import PAPER, printable

# The area under the title, on a slide of 960 by 540.
BODY_LEFT, BODY_WIDTH, BODY_TOP, BODY_BOTTOM = (
    44,
    872,
    112,
    498,
)
_COVER, _TITLE_ONLY = 0, 5  # indexes of layouts in python-pptx's template
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # the table style "No Style, No Grid"
# As multiples of the font size: a generous mean letter width for Calibri, and the line height.
_LETTER, _LEADING = 0.5, 1.2
_CELL_MARGIN, _LEAD_TOP = 3, 72


@dataclass(frozen=True)
class Words:
    """The text and format of a paragraph or a table cell."""

    text: str
    size: float = 14
    color: str = PAPER.text
    bold: bool = False
    lead: str = ""  # bold text that precedes `text`
    align: PP_ALIGN = PP_ALIGN.LEFT
    fill: str = ""
    indent: float = 0
    font: str = ""

    def letters_in(self, width: float) -> int:
        """Estimate how many letters fit in `width`. Only PowerPoint knows the true layout."""
        letter = self.size * (0.6 if self.font else 1.1 * _LETTER if self.bold else _LETTER)
        return max(1, int((width - self.indent) / letter))

    def height(self, width: float) -> float:
        across = self.letters_in(width)
        lines = f"{self.lead} {self.text}".strip().split("\n")
        return sum(len(textwrap.wrap(line, across)) or 1 for line in lines) * self.size * _LEADING


def small(text: str, align: PP_ALIGN = PP_ALIGN.LEFT) -> Words:
    return Words(text, 11, PAPER.muted, align=align)


def _lead(text: str) -> Words:
    return Words(text, 14 if len(text) <= 240 else 11, PAPER.muted)


def under_lead(text: str) -> float:
    """Return the y position at which content can start under a slide's lead paragraph."""
    return _LEAD_TOP + 12 + (_lead(text).height(BODY_WIDTH) if text else 0)


def split_to_fit(heights: Sequence[float], room: float) -> list[range]:
    """Split items into the fewest consecutive groups that each fit in `room`, evenly filled."""

    def runs(limit: float) -> list[range]:
        starts, used = [0], 0.0
        for place, height in enumerate(heights):
            if used and used + height > limit:
                starts.append(place)
                used = 0
            used += height
        return [range(*ends) for ends in zip(starts, [*starts[1:], len(heights)], strict=True)]

    fewest = len(runs(room))
    tighter = (runs(share * room) for share in (0.5, 0.6, 0.7, 0.8, 0.9, 1))
    return next(found for found in tighter if len(found) == fewest)


def rgb(color: str) -> RGBColor:
    return RGBColor.from_string(color[1:])


def box(x: float, y: float, width: float, height: float) -> tuple[Pt, Pt, Pt, Pt]:
    return Pt(x), Pt(y), Pt(width), Pt(height)


def row_height(cells: Sequence[Words], widths: Sequence[float]) -> float:
    heights = (cell.height(width - 12) for cell, width in zip(cells, widths, strict=False))
    return max(heights) + 2 * _CELL_MARGIN


class Deck:
    def __init__(self, title: str) -> None:
        self._title, self._file = printable(title), Presentation()
        self._file.slide_width, self._file.slide_height = Pt(960), Pt(540)
        self._file.element.sldSz.attrib.pop("type", None)
        about, now = self._file.core_properties, datetime.now(UTC)
        about.title, about.created, about.modified = self._title[:255], now, now
        about.author = about.last_modified_by = about.comments = ""
        layouts = self._file.slide_layouts
        self._cover, self._plain = layouts[_COVER], layouts[_TITLE_ONLY]
        for layout in [*layouts]:
            if layout not in (self._cover, self._plain):
                layouts.remove(layout)
        self._widen_template()

    def cover(self, subtitle: str, colors: Sequence[str], shares: Sequence[float]) -> None:
        """Add the title slide, with a coloured bar that is divided by the clusters' shares."""
        slide = self._file.slides.add_slide(self._cover)
        size = 40 if len(self._title) < 80 else 28
        _write(slide.shapes.title.text_frame, [Words(shortened(self._title, 200), size, bold=True)])
        words = Words(subtitle, 18, PAPER.muted)
        # Break a long subtitle between its parts, not inside the date.
        if len(subtitle) > 0.8 * words.letters_in(BODY_WIDTH):
            words = replace(words, text=subtitle.replace(" · ", "\n"))
        _write(slide.placeholders[1].text_frame, [words])
        x = float(BODY_LEFT)
        for color, share in zip(colors, shares, strict=True):
            self.shape(slide, (x, 292, max(1, BODY_WIDTH * share - 2), 8), color)
            x += BODY_WIDTH * share

    def slide(self, title: str, lead: str = "", *, indent: float = 0) -> Any:
        slide = self._file.slides.add_slide(self._plain)
        title = shortened(title, 170)
        size = 26 if len(title) <= 62 else 20 if len(title) <= 82 else 17
        _write(slide.shapes.title.text_frame, [Words(title, size, bold=True, indent=indent)])
        if lead:
            self.text(slide, (BODY_LEFT, _LEAD_TOP, BODY_WIDTH, 36), [_lead(lead)])
        self.text(
            slide, (BODY_LEFT, 510, 700, 14), [Words(shortened(self._title, 120), 9, PAPER.muted)]
        )
        number = Words(str(len(self._file.slides)), 9, PAPER.muted, align=PP_ALIGN.RIGHT)
        frame = self.text(slide, (BODY_LEFT + BODY_WIDTH - 60, 510, 60, 14), [number])
        # Make the slide number a field, so that it updates when slides are moved.
        field = frame.paragraphs[0].runs[0]._r
        field.tag = qn("a:fld")
        field.attrib.update({"id": "{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}", "type": "slidenum"})
        return slide

    def text(self, slide: Any, place: Sequence[float], paragraphs: Sequence[Words]) -> Any:
        frame = slide.shapes.add_textbox(*box(*place)).text_frame
        _write(frame, paragraphs)
        return frame

    def shape(
        self, slide: Any, place: Sequence[float], fill: str, paragraphs: Sequence[Words] = (),
        *, is_round: bool = False,
    ) -> None:  # fmt: skip
        kind = MSO_SHAPE.OVAL if is_round else MSO_SHAPE.RECTANGLE
        shape = slide.shapes.add_shape(kind, *box(*place))
        shape.fill.solid()
        shape.fill.fore_color.rgb = rgb(fill)
        shape.line.fill.background()
        shape._element.remove(shape._element.find(qn("p:style")))  # remove the template's shadow
        _write(shape.text_frame, paragraphs, 0 if is_round else 12)
        shape.text_frame.vertical_anchor = MSO_ANCHOR.MIDDLE

    def table(
        self, slide: Any, x: float, y: float, widths: Sequence[float],
        rows: Sequence[Sequence[Words]], least_height: float = 0,
    ) -> float:  # fmt: skip
        """Add a table, and return the y position of its bottom.

        The first row is the header. A row with one cell spans all columns.
        """
        heights = [row_height(row, widths if len(row) > 1 else [sum(widths)]) for row in rows]
        heights[1:] = [max(height, least_height) for height in heights[1:]]
        frame = slide.shapes.add_table(
            len(rows), len(widths), *box(x, y, sum(widths), sum(heights))
        )
        table = frame.table
        table._tbl.tblPr.find(qn("a:tableStyleId")).text = _NO_STYLE
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        for place, (line, row) in enumerate(zip(table.rows, rows, strict=True)):
            line.height, cells = Pt(heights[place]), [*line.cells]
            if len(row) == 1:
                cells[0].merge(cells[-1])
            blanks = [Words("", row[0].size)] * (len(cells) - len(row))
            for cell, words in zip(cells, [*row, *blanks], strict=True):
                _fill_cell(cell, words, PAPER.line if place else PAPER.faint)
        return y + sum(heights)

    def encoded(self) -> bytes:
        self._file.save(file := io.BytesIO())
        return file.getvalue()

    def _widen_template(self) -> None:
        """Stretch the 4:3 template to 16:9, and style its title for slides that users add."""
        master = self._file.slide_master
        for holder in master.placeholders:
            left, top, width, height = holder.left, holder.top, holder.width, holder.height
            holder.left, holder.top = left * 4 // 3, top
            holder.width, holder.height = width * 4 // 3, height
        places = {
            master.placeholders[0]._element: (BODY_LEFT, 26, BODY_WIDTH, 44),
            self._cover.placeholders[0]._element: (BODY_LEFT, 130, BODY_WIDTH, 146),
            self._cover.placeholders[1]._element: (BODY_LEFT, 316, BODY_WIDTH, 100),
        }
        for shape, place in places.items():
            shape.x, shape.y, shape.cx, shape.cy = box(*place)
        self._cover.placeholders[0].text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
        (style,) = master._element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr")
        style.set("algn", "l")
        style.find(qn("a:defRPr")).attrib.update({"sz": "2600", "b": "1"})


def _write(frame: Any, paragraphs: Sequence[Words], margin: float = 0) -> None:
    frame.word_wrap = True
    frame.margin_left = frame.margin_right = Pt(margin)
    frame.margin_top = frame.margin_bottom = 0
    for place, words in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if place else frame.paragraphs[0]
        paragraph.space_before = Pt(0.6 * words.size if place and not paragraphs[0].bold else 0)
        _set(paragraph, words)


def _set(paragraph: Any, words: Words) -> None:
    paragraph.alignment = words.align
    if words.indent:
        paragraph._p.get_or_add_pPr().set("marL", str(Pt(words.indent)))
    if not words.text:  # give an empty cell a font size, or it takes the height of 18-point text
        size = round(100 * words.size)
        paragraph._p.append(parse_xml(f'<a:endParaRPr {nsdecls("a")} sz="{size}"/>'))
        return
    lines = printable(words.text).split("\n")
    runs = [(f"{words.lead} ", True)] * bool(words.lead) + [(line, words.bold) for line in lines]
    for place, (text, bold) in enumerate(runs):
        if place > bool(words.lead):
            paragraph.add_line_break()
        run = paragraph.add_run()
        run.text, font = text, run.font
        font.size, font.bold, font.name = Pt(words.size), bold, words.font or None
        font.color.rgb = rgb(words.color)


def _fill_cell(cell: Any, words: Words, rule: str) -> None:
    cell.margin_top = cell.margin_bottom = Pt(_CELL_MARGIN)
    cell.margin_left = cell.margin_right = Pt(5)
    cell.vertical_anchor = MSO_ANCHOR.MIDDLE
    _set(cell.text_frame.paragraphs[0], words)
    if words.fill:
        cell.fill.solid()
        cell.fill.fore_color.rgb = rgb(words.fill)
    # Add the bottom border as XML, since python-pptx has no call for it. The schema puts it before
    # the fill.
    color = f'<a:solidFill><a:srgbClr val="{rgb(rule)}"/></a:solidFill>'
    cell._tc.get_or_add_tcPr().insert(
        0, parse_xml(f'<a:lnB {nsdecls("a")} w="6350">{color}</a:lnB>')
    )
