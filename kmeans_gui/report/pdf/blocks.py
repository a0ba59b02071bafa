"""Draws each kind of report block as horizontal strips, which a page break never cuts."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import assert_never

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from kmeans_core.present.grid import Grid, Heading
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Pictures, Report, Section
from kmeans_core.present.summary.cards import Card
from kmeans_gui.report.ink import PAPER, SHARPNESS, cluster_fill
from kmeans_gui.report.pdf.strip import (
    BODY,
    CELL,
    CELL_STRONG,
    CODE,
    HEADING,
    HEADLINE,
    LEAD,
    NOTE,
    STRONG,
    TEXT_CENTER,
    TEXT_RIGHT,
    TITLE,
    Strip,
    Type,
)
from kmeans_gui.report.pdf.tables import PdfTables, with_repeated_header

_CHARACTERS_A_STRIP = 4_500  # a paragraph with more characters is split, so that it can span pages
# A paragraph with a heading and fewer characters than this stays on the same page as the next.
_SHORT_PARAGRAPH = 120
_BARS_KEPT_TOGETHER = 72
_TALLEST_PICTURE = 760
_TABLE_TYPES = (CELL, Type(10), Type(9))


class BlockRenderer:
    def __init__(self, report: Report, pictures: Pictures, width: float) -> None:
        self._report, self._pictures, self._width = report, pictures, width
        self._fill, self._tables = partial(cluster_fill, report), PdfTables(report, width)

    def strips(self) -> Iterator[Strip]:
        top = Strip(keeps_with_next=True)
        y = top.text(self._report.title, 0, 0, self._width, TITLE, most_lines=3)
        top.text(self._report.subtitle, 0, y + 2, self._width, LEAD)
        yield top
        for section in self._report.sections:
            yield from self._section(section)

    def _section(self, section: Section) -> Iterator[Strip]:
        if section.title:
            head = Strip(space_before=26, keeps_with_next=True)
            y = head.text(section.title, 0, 0, self._width, HEADING)
            head.text(section.lead, 0, y + 2, self._width, LEAD)
            yield head
        for block in section.blocks:
            match block:
                case blocks.Text():
                    yield from self._text(block)
                case blocks.Overview():
                    yield from self._overview(block)
                case blocks.Rates():
                    yield from self._rates(block)
                case blocks.ProfileChart():
                    yield from self._profile(block)
                case blocks.Cards():
                    yield from self._cards(block)
                case blocks.TableBlock():
                    yield from self._table(block)
                case blocks.Picture():
                    yield self._picture(block)
                case _:
                    assert_never(block)

    def _text(self, block: blocks.Text) -> Iterator[Strip]:
        kind = {"body": CELL, "note": NOTE, "code": CODE}[block.style]
        pad = 8 if block.style == "code" else 0
        parts = textwrap.wrap(block.text, _CHARACTERS_A_STRIP, break_on_hyphens=False)
        for place, words in enumerate(parts):
            strip = Strip(space_before=4 if block.style == "note" else 7)
            # Do not end a page with a heading and a single short line.
            strip.keeps_with_next = bool(block.lead) and len(words) < _SHORT_PARAGRAPH
            lead = "" if place else block.run_in
            y = strip.text(words, pad, pad, self._width - 2 * pad, kind, lead=lead, most_lines=60)
            if pad:
                strip.box(
                    QRectF(0, 0, self._width, strip.reach(y + pad)), PAPER.window, 4, behind=True
                )
            yield strip

    def _overview(self, block: blocks.Overview) -> Iterator[Strip]:
        width, findings = self._width, Strip(space_before=16)
        y = findings.text(block.findings[0].headline, 18, 14, width - 36, HEADLINE) + 2
        for point in block.points_under(block.findings[0]):
            y = findings.text(point, 18, y + 3, width - 36, BODY)
        findings.box(QRectF(0, 0, width, findings.reach(y + 15)), PAPER.tint, 6, behind=True)
        yield findings

        across = (210, 150, 122)[len(block.series) - 1]
        lefts = [width - across * n + 14 for n in range(len(block.series), 0, -1)]
        header = Strip(space_before=16)
        header.text("Cluster", 0, 0, 200, NOTE)
        for series, x in zip(block.series, lefts, strict=True):
            header.text(series.label, x, 0, across - 14, NOTE, most_lines=3)
        header.rule(0, header.reach(header.height + 5), width, PAPER.faint)
        rows, pad = [], 9 if len(self._report.cards) <= 8 else 6
        for card in self._report.cards:
            row, fill, room = Strip(), self._fill(card.cluster), lefts[0] - 42
            row.chip(card.cluster, fill, 0, pad)
            y = row.text(card.name, 26, pad, room, STRONG, most_lines=2)
            row.text(block.about(card), 26, y + 1, room, NOTE, most_lines=3 if pad > 6 else 2)
            for series, x in zip(block.series, lefts, strict=True):
                full, value = across - 14, series.values[card.cluster].text
                row.text(value, x, pad, full, STRONG)
                skip, detail = STRONG.width_of(value) + 6, series.details[card.cluster]
                if skip + NOTE.width_of(detail) <= full + 10:
                    row.text(detail, x + skip, pad + 2, across, NOTE)
                row.box(QRectF(x, pad + 20, full, 7), PAPER.window, 2)
                row.box(QRectF(x, pad + 20, full * block.length(series, card.cluster), 7), fill, 2)
            row.rule(0, row.reach(max(row.height, pad + 28) + pad), width)
            rows.append(row)
        yield from with_repeated_header(header, rows)

    def _rates(self, block: blocks.Rates) -> Iterator[Strip]:
        outcome, width, cards = block.outcome, self._width, self._report.cards
        left, span = 0.36 * width, 0.64 * width - 250
        header, rows = Strip(space_before=8), []
        header.text("95% interval", width - 175, 0, 135, NOTE, TEXT_RIGHT)
        header.text("Lift" if outcome.lifts else "", width - 40, 0, 40, NOTE, TEXT_RIGHT)
        header.rule(0, header.reach(header.height + 4), width, PAPER.faint)
        for i, value in enumerate(outcome.values):
            row, fill = Strip(height=26), self._fill(i)
            if i < len(cards):
                row.chip(i, fill, 0, 4.5)
                row.text(cards[i].name, 24, 5.5, left - 36, CELL, most_lines=1)
                row.text(
                    outcome.lifts[i].text if outcome.lifts else "",
                    width - 40,
                    5.5,
                    40,
                    CELL,
                    TEXT_RIGHT,
                )
            else:
                row.text(f"All {self._report.noun}", 24, 5.5, left - 36, CELL_STRONG)
            low, middle, high, whole = (
                left + span * block.place(figure)
                for figure in (outcome.lows[i], value, outcome.highs[i], outcome.values[-1])
            )
            row.box(QRectF(whole - 0.4, 0, 0.8, 26), PAPER.faint)
            if math.isfinite(low):
                row.box(QRectF(low, 12, high - low, 2), fill, 1)
            if math.isfinite(middle):
                row.box(QRectF(middle - 4.5, 8.5, 9, 9), fill, 4.5)
            row.text(value.text, width - 245, 5.5, 75, CELL_STRONG, TEXT_RIGHT)
            row.text(outcome.intervals[i], width - 175, 6.5, 135, NOTE, TEXT_RIGHT)
            row.rule(0, row.height, width)
            rows.append(row)
        yield from with_repeated_header(header, rows, whole=len(rows) <= 20)

    def _profile(self, block: blocks.ProfileChart) -> Iterator[Strip]:
        cards, width = self._report.cards, self._width
        labels = min(0.29 * width, max(CELL.width_of(line.label) for line in block.lines) + 16)
        whole = max(74, *(CELL.width_of(line.values[-1].text) + 8 for line in block.lines))
        for clusters in blocks.split_evenly(len(cards), 6):
            across = (width - labels - whole) / len(clusters)
            headings = [Heading(cards[i].name, i, i) for i in clusters]
            header, rows = (
                self._tables.header(headings, labels, [across] * len(clusters), centered=True),
                [],
            )
            all_rows = f"All {self._report.noun}"
            lines = 1 if NOTE.width_of(all_rows) <= whole else 2
            header.text(
                all_rows,
                width - whole,
                header.height - 5 - lines * NOTE.line,
                whole,
                NOTE,
                TEXT_RIGHT,
            )
            for line in block.lines:
                row = Strip(height=32)
                is_short = CELL.width_of(line.label) <= labels - 10
                row.text(line.label, 0, 8.5 if is_short else 2, labels - 10, CELL, most_lines=2)
                top = (row.reach(row.height + (0 if is_short else 2)) - 29) / 2
                for place, i in enumerate(clusters):
                    middle = labels + (place + 0.5) * across
                    row.text(
                        line.values[i].text, middle - across / 2, top + 2, across, CELL, TEXT_CENTER
                    )
                    if math.isfinite(length := line.effects[i] / block.reach * (across / 2 - 4)):
                        bar = QRectF(middle, top + 18, length, 7).normalized()
                        row.box(bar, self._fill(i), 1)
                    row.box(QRectF(middle - 0.4, top + 16.5, 0.8, 10), PAPER.muted)
                row.text(line.values[-1].text, width - whole, top + 7.5, whole, LEAD, TEXT_RIGHT)
                row.rule(0, row.height, width)
                rows.append(row)
            is_small = len(block.lines) * len(cards) <= _BARS_KEPT_TOGETHER
            rows[-1].keeps_with_next = is_small and clusters[-1] < len(cards) - 1
            yield from with_repeated_header(header, rows, whole=True)

    def _cards(self, block: blocks.Cards) -> Iterator[Strip]:
        cards, width = self._report.cards, (self._width - 14) / 2
        for start in range(0, len(cards), 2):
            strip = Strip(space_before=12)
            pair = list(zip(cards[start : start + 2], (0, width + 14), strict=False))
            for card, x in pair:
                self._card(strip, card, block.rules[card.cluster], x + 14, width - 28)
            height = strip.reach(strip.height + 13)
            for card, x in pair:
                inside = QRectF(x + 1.2, 3.5, width - 2.4, height - 4.7)
                strip.box(inside, PAPER.surface, behind=True)
                strip.box(QRectF(x, 0, width, 3.5), self._fill(card.cluster), behind=True)
                strip.box(QRectF(x, 0, width, height), PAPER.line, behind=True)
            yield strip

    def _card(
        self, strip: Strip, card: Card, rules: Sequence[tuple[str, str]], x: float, width: float
    ) -> None:
        strip.chip(card.cluster, self._fill(card.cluster), x, 15)
        y = strip.text(card.name, x + 24, 14.5, width - 24, replace(STRONG, size=13), most_lines=3)
        sizes = " · ".join(filter(None, (card.size, card.amount, card.outcome)))
        y = strip.text(sizes, x, y + 4, width, NOTE)
        y = strip.text(card.sentence, x, y + 6, width, CELL) + 4
        if card.facts:
            here = min(0.4 * width, max(CELL_STRONG.width_of(f.text) for f in card.facts) + 14)
            whole = max(30, *(CELL.width_of(f.whole.text) + 14 for f in card.facts))
            strip.text("Here", x, y, width - whole, NOTE, TEXT_RIGHT)
            y = strip.text("All", x, y, width, NOTE, TEXT_RIGHT) + 2
            for fact in card.facts:
                strip.rule(x, y, width)
                y = 3 + max(
                    strip.text(fact.label, x, y + 3, width - here - whole, CELL, most_lines=3),
                    strip.text(
                        fact.text, x + width - here - whole, y + 3, here, CELL_STRONG, TEXT_RIGHT
                    ),
                    strip.text(fact.whole.text, x, y + 3, width, LEAD, TEXT_RIGHT),
                )
            strip.rule(x, y, width)
        for place, (rule, figures) in enumerate(rules):
            lead = "" if place else "Rule:"
            y = strip.text(f"{rule}. {figures}", x, y + 6, width, NOTE, lead=lead, most_lines=7)
        if card.note:
            end = Strip().text(card.note, 0, y + 16, width - 16, CELL, most_lines=24) + 7
            strip.box(QRectF(x, y + 9, width, strip.reach(end) - y - 9), PAPER.window, 3)
            strip.text(card.note, x + 8, y + 16, width - 16, CELL, most_lines=24)

    def _table(self, block: blocks.TableBlock) -> Iterator[Strip]:
        """Yield a table's strips, in a smaller font if that splits its columns into fewer parts."""

        def parts_in(kind: Type) -> list[Grid]:
            return [*block.parts(int(0.78 * self._width / (kind.width_of("1,234.5") / 7)), 6)]

        grids, kind = min(((parts_in(k), k) for k in _TABLE_TYPES), key=lambda pair: len(pair[0]))
        strips = [strip for grid in grids for strip in self._tables.strips(grid, kind)]
        strips[-1].keeps_with_next = bool(block.notes)
        yield from strips
        if block.notes:
            yield from self._text(blocks.Text(" ".join(block.notes), "note"))

    def _picture(self, block: blocks.Picture) -> Strip:
        strip, image = Strip(space_before=8), QImage.fromData(self._pictures[block])
        scale = min(self._width / image.width(), _TALLEST_PICTURE / image.height(), 0.9 / SHARPNESS)
        strip.image(image, QRectF(0, 0, scale * image.width(), scale * image.height()))
        return strip
