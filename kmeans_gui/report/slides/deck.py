"""Builds a PowerPoint file in a template, and the shapes on its slides. Lengths are in points."""

import io
import math
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal

from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR
from pptx.enum.shapes import PP_PLACEHOLDER as KIND
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Emu, Pt
from PySide6.QtGui import QColor

from kmeans_core.base.wording import shortened
from kmeans_core.present.report.blocks import Report
from kmeans_gui.report.ink import cluster_fill, printable, text_color_on
from kmeans_gui.report.slides import layouts
from kmeans_gui.report.slides.layouts import EMU_A_POINT, Box, box_of, holder_of, inherited
from kmeans_gui.report.slides.text import Color, Words

_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"  # the table style "No Style, No Grid"
CELL_SIDE, CELL_TOP = 6, 2  # a table cell's margins
_SMALLEST_TITLE = 14
_SUBTITLE_SHARE = 0.7  # the subtitle's largest font size, as a share of the title's
# The font size that all slide titles share is at least this fraction of the template's.
_SHARED_TITLE_SHARE = 0.8
# A theme has six accent colours. Further segments take them again, lighter and then darker.
_ACCENT_BRIGHTNESS = (0, 0.5, -0.45, 0.75)
_LEAST_CHROMA = 0.4  # a vivid colour's strongest channel exceeds its weakest by this much
# The opacity at which the text colour serves as grey, for anything that is not a segment.
_GREY = 0.35


class Deck:
    """Adds slides to a template, with text, tables and shapes in its fonts and colours."""

    def __init__(self, report: Report) -> None:
        self._report, self._design = report, layouts.design_of(report.template)
        self.body, self.setter = self._design.body, self._design.setter
        self.ink, self._title = self.setter.ink, printable(report.title)
        about, now = self._design.file.core_properties, datetime.now(UTC)
        about.title, about.created, about.modified = self._title[:255], now, now
        about.author = about.last_modified_by = about.comments = ""
        about.subject = about.keywords = ""
        # Give all titles one size, unless a few long ones would make it small.
        layout = self._design.content
        holder = holder_of(layout, *layouts.TITLES)
        usual = self._fitted(layout, holder, "").size
        needed = (self._fitted(layout, holder, slide.title).size for slide in report.slides)
        self._title_size = max(_SHARED_TITLE_SHARE * usual, min(needed, default=usual))
        if not self._design.accents:
            for owner in layout, layout.slide_master:
                holder_of(owner, KIND.FOOTER).text_frame.text = shortened(self._title, 120)

    def rule(self, *, strong: bool = False) -> Color:
        """Return the colour of a thin line."""
        return self.setter.paler(0.55 if strong else 0.85)

    def color(self, cluster: int | None) -> Color:
        """Return a cluster's colour: an accent of the company's template, or else the window's."""
        colors, accents = self._report.colors, self._design.accents
        if cluster is None or cluster >= len(colors):
            return self.ink.faded(_GREY)
        if not accents:
            return Color(cluster_fill(self._report, cluster))
        turn, accent = divmod(cluster, len(accents))
        brightness = _ACCENT_BRIGHTNESS[turn % len(_ACCENT_BRIGHTNESS)]
        return Color(f"accent{accent + 1}", brightness=brightness)

    @property
    def highlight(self) -> Color:
        """Return the first accent colour that cannot be taken for grey when it is faded."""
        for number, accent in enumerate(self._design.accents, 1):
            if (color := QColor(accent)).hsvSaturationF() * color.valueF() >= _LEAST_CHROMA:
                return Color(f"accent{number}")
        return Color("accent1")

    def ink_on(self, fill: Color) -> Color:
        """Return a colour of text that can be read on a cluster's colour."""
        if fill.opacity < 1:
            return self.ink
        if fill.brightness:
            return Color("#141414" if fill.brightness > 0 else "#ffffff")
        is_rgb = fill.name.startswith("#")
        rgb = fill.name if is_rgb else self._design.accents[int(fill.name[-1]) - 1]
        return Color(text_color_on(rgb))

    def cover(self, title: str, subtitle: str) -> None:
        """Add a title slide. In the app's own design it has a bar of the segments' shares."""
        layout = self._design.cover
        slide = self._design.file.slides.add_slide(layout)
        self._fill_holder(layout, slide.shapes.title, title)
        holder, lines = holder_of(slide, KIND.SUBTITLE, KIND.BODY), subtitle.replace(" · ", "\n")
        if holder is not None and subtitle:
            above = self._fitted(layout, holder_of(layout, *layouts.TITLES), title).size
            self._fill_holder(layout, holder, lines, _SUBTITLE_SHARE * above)
        elif subtitle and (heading := box_of(slide.shapes.title)):
            place = Box(*(length / self.setter.scale for length in heading))
            self.text(slide, place._replace(top=place.bottom + 8), [Words(lines, 16, muted=True)])
        _remove_empty_holders(slide)
        left = self.body.left
        for card in () if self._design.accents else self._report.cards:
            width = self.body.width * card.share
            self.text(slide, Box(left, 292, max(1, width - 2), 8), [], self.color(card.cluster))
            left += width

    def slide(self, title: str, notes: str = "") -> Any:
        """Add and return a slide with a title, the template's footer and a page number."""
        layout = self._design.content
        slide = self._design.file.slides.add_slide(layout)
        self._fill_holder(layout, slide.shapes.title, title, self._title_size)
        _remove_empty_holders(slide)
        # python-pptx does not copy a layout's footer and page number to a new slide.
        for holder in layout.placeholders:
            if holder.placeholder_format.type in (KIND.FOOTER, KIND.SLIDE_NUMBER):
                slide.shapes.clone_placeholder(holder)
                body = slide.shapes[-1].text_frame._txBody
                body.clear_content()
                body.extend(map(deepcopy, holder.element.xpath("p:txBody/a:p")))
                body.unclear_content()
        if notes:
            page = slide.notes_slide.notes_text_frame
            if page is not None:
                page.text = printable(notes)
        return slide

    def _fill_holder(self, layout: Any, holder: Any, text: str, most: float = math.inf) -> None:
        """Write text in a slide's placeholder, in the template's style, shrinking it to fit."""
        model = layout.placeholders.get(idx=holder.placeholder_format.idx)
        words, usual = self._fitted(layout, model, text), self._fitted(layout, model, "").size
        holder.text_frame.text, size = words.text, min(words.size, most)
        for paragraph in holder.text_frame.paragraphs if size < usual else ():
            for run in paragraph.runs:
                run.font.size = Pt(max(1, int(2 * size) / 2))

    def _fitted(self, layout: Any, holder: Any, text: str) -> Words:
        """Return the text at the size of a layout's placeholder, or smaller if it must be."""
        size, bold, capitals = (
            inherited(layout, holder, f"a:lvl1pPr/a:defRPr/@{name}") for name in ("sz", "b", "cap")
        )
        scale, letter = self.setter.scale, self._design.title_letter
        setter = replace(self.setter, letter=letter * (1.25 if capitals == "all" else 1))
        words = Words(printable(text), int(size or 1_800) / 100, bold in ("1", "true"))
        if not (text and (place := box_of(holder))):
            return words
        # The room for text is the placeholder less PowerPoint's default margins.
        width, height = place.width - 14, place.height - 7
        while setter.height([words], width) > height and words.size > _SMALLEST_TITLE * scale:
            words = replace(words, size=words.size - scale)
        return setter.cut(words, width, max(height, 2.4 * words.size))

    def emus(self, lengths: Sequence[float]) -> list[Emu]:
        """Convert lengths in points to PowerPoint's unit (EMU), at the template's scale."""
        return [Emu(round(length * self.setter.scale * EMU_A_POINT)) for length in lengths]

    def text(
        self, slide: Any, place: Box, paragraphs: Sequence[Words], fill: Color | None = None,
        *, margin: float = 0, anchor: Literal["t", "ctr", "b"] = "t",
    ) -> Any:  # fmt: skip
        """Add and return a text box, or with a `fill` and no paragraphs a plain rectangle."""
        shape = slide.shapes.add_textbox(*self.emus(place))
        if fill:
            set_fill(shape.element.spPr, fill)
        (side,) = self.emus([margin])
        margins = " ".join(f'{edge}Ins="{side}"' for edge in "ltrb")
        body = parse_xml(
            f'<p:txBody {nsdecls("p", "a")}><a:bodyPr wrap="square" {margins} anchor="{anchor}">'
            f"<a:noAutofit/></a:bodyPr><a:lstStyle/>"
            f"{''.join(map(self.setter.paragraph, paragraphs or [Words('', 1)]))}</p:txBody>"
        )
        shape.element.replace(shape.element.txBody, body)
        return shape

    def dashed_line(self, slide: Any, left: float, top: float, bottom: float) -> None:
        ends = self.emus([left, top, left, bottom])
        line = slide.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *ends)
        # Remove the line's theme style, which would give it a colour and a shadow.
        line.element.remove(line.element.find("{*}style"))
        line.line.width, line.line.dash_style = Pt(0.75 * self.setter.scale), MSO_LINE.DASH
        set_fill(line.line._get_or_add_ln(), self.ink.faded(0.6))

    def row_height(self, cells: Sequence[Words], widths: Sequence[float]) -> float:
        """Return the height that a table's row needs. A row with one cell spans all columns."""
        own = widths if len(cells) > 1 else [sum(widths)]
        return 2 * CELL_TOP + max(
            self.setter.height([cell], width - 2 * CELL_SIDE)
            for cell, width in zip(cells, own, strict=False)
        )

    def table(
        self, slide: Any, corner: Sequence[float], widths: Sequence[float],
        rows: Sequence[Sequence[Words]], heights: Sequence[float], about: str,
    ) -> None:  # fmt: skip
        """Add a table whose first row is its header. `about` is its alternative text."""
        place = self.emus([*corner, sum(widths), sum(heights)])
        frame = slide.shapes.add_table(1, len(widths), *place)
        set_alt_text(frame, about)
        table = frame.table._tbl
        table.tblPr.find("{*}tableStyleId").text = _NO_STYLE
        for column, width in zip(table.tblGrid.gridCol_lst, self.emus(widths), strict=True):
            column.w = width
        table.remove(table.tr_lst[0])
        for number, (row, height) in enumerate(zip(rows, self.emus(heights), strict=True)):
            rule = self.rule(strong=not number)
            blanks = [Words("", row[0].size)] * (len(widths) - len(row))
            spans = [""] * len(widths)
            if len(row) == 1 and blanks:
                spans = [f' gridSpan="{len(widths)}"', *[' hMerge="1"'] * len(blanks)]
            cells = map(self._cell, [*row, *blanks], spans, [rule] * len(widths))
            table.append(parse_xml(f'<a:tr {nsdecls("a")} h="{height}">{"".join(cells)}</a:tr>'))

    def _cell(self, words: Words, span: str, rule: Color) -> str:
        side, top = self.emus([CELL_SIDE, CELL_TOP])
        no_lines = "".join(f'<a:ln{edge} w="0"><a:noFill/></a:ln{edge}>' for edge in "LR")
        return (
            f"<a:tc{span}><a:txBody><a:bodyPr/><a:lstStyle/>{self.setter.paragraph(words)}"
            f'</a:txBody><a:tcPr marL="{side}" marR="{side}" marT="{top}" marB="{top}" '
            f'anchor="ctr">{no_lines}<a:lnB w="6350">{rule.fill}</a:lnB>'
            f"{words.fill.fill if words.fill else '<a:noFill/>'}</a:tcPr></a:tc>"
        )

    def encoded(self) -> bytes:
        self._design.file.save(file := io.BytesIO())
        return file.getvalue()


def set_fill(properties: Any, color: Color) -> None:
    """Give the XML element of a shape's, a line's or a font's properties a solid fill."""
    solid = properties.get_or_change_to_solidFill()
    solid[:] = parse_xml(f"<a:p {nsdecls('a')}>{color.fill}</a:p>")[0]


def set_alt_text(shape: Any, about: str) -> None:
    """Set what a screen reader says for a chart, table, picture or group."""
    shape.element.xpath("*/p:cNvPr")[0].set("descr", printable(about))


def _remove_empty_holders(slide: Any) -> None:
    for holder in [*slide.placeholders]:
        if not (holder.has_text_frame and holder.text_frame.text):
            holder.element.getparent().remove(holder.element)
