"""Turns each section of a report into slides."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from pptx.enum.text import PP_ALIGN
from PySide6.QtGui import QImage

from kmeans_core.base.wording import shortened
from kmeans_core.present.grid import Grid, Heading
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Pictures, Report, Section
from kmeans_core.present.summary.cards import Card
from kmeans_gui.report.ink import GREY, PAPER, cluster_fill, ink_on, printable, shade_fill
from kmeans_gui.report.slides import charts
from kmeans_gui.report.slides.deck import BOTTOM, LEFT, TOP, WIDTH, Deck, Words, box, row_height

_RIGHT, _CENTER = PP_ALIGN.RIGHT, PP_ALIGN.CENTER
_ROOM = (LEFT, TOP, WIDTH, BOTTOM - TOP)
_BARS_A_SLIDE, _LINES_A_SLIDE = 14, 6
_ROWS_KEPT_TOGETHER = 8
_LONGEST_CODE = 700  # characters
_PANEL = 360  # the width of the words on a cluster's slide
_CHARACTERS_A_PARAGRAPH = 3_000  # so that the longest fits on a slide


def slides_of(report: Report, pictures: Pictures) -> bytes:
    slides = _Slides(report, pictures)
    for section in report.sections:
        slides.add(section)
    return slides.deck.encoded()


def _small(text: str, align: PP_ALIGN = PP_ALIGN.LEFT) -> Words:
    return Words(text, 11, PAPER.muted, align=align)


def _dealt(heights: Sequence[float], room: float) -> list[range]:
    """Runs of items that each fit in `room`, as evenly filled as the fewest runs allow."""

    def runs(limit: float) -> list[range]:
        starts, used = [0], 0.0
        for place, height in enumerate(heights):
            if used and used + height > limit:
                starts.append(place)
                used = 0
            used += height
        return [range(*ends) for ends in zip(starts, [*starts[1:], len(heights)], strict=True)]

    fewest = len(runs(room))
    tighter = (runs(share * room) for share in np.linspace(0.5, 1, 11))
    return next(found for found in tighter if len(found) == fewest)


class _Slides:
    def __init__(self, report: Report, pictures: Pictures) -> None:
        self._report, self._pictures, self.deck = report, pictures, Deck(report.title)
        self._fill = partial(cluster_fill, report)
        self._names = [Heading(card.name, card.cluster).plain for card in report.cards]
        self._colors = [self._fill(card.cluster) for card in report.cards]
        self.deck.cover(report.subtitle, self._colors, [card.share for card in report.cards])

    def add(self, section: Section) -> None:
        for block in section.blocks:
            match block:
                case blocks.Overview():
                    self._overview(block)
                    self._at_a_glance(block)
                case blocks.Rates():
                    self._rates(section, block)
                case blocks.ProfileChart():
                    self._profile(section, block)
                case blocks.Cards():
                    for card in self._report.cards:
                        self._card(card, block)
                case blocks.Table():
                    self._table(section, block)
                case blocks.Picture():
                    self._picture(section, block)
        if texts := [block for block in section.blocks if isinstance(block, blocks.Text)]:
            self._texts(section, texts)

    def _overview(self, block: blocks.Overview) -> None:
        for run in blocks.evenly(len(self._names), _BARS_A_SLIDE):
            slide = self.deck.slide(block.findings[-1].headline)
            shares = {
                series.label: [series.values[i].value for i in run]
                for series in block.series
                if series.is_share
            }
            colors = (
                [PAPER.edge, PAPER.accent] if len(shares) > 1 else [self._colors[i] for i in run]
            )
            if len(shares) == 1:
                self.deck.text(slide, (LEFT, 84, 600, 16), [_small(*shares)])
            top = 84 if len(shares) > 1 else 102
            place = (LEFT, top, 610, BOTTOM - top)
            charts.bar_chart(slide, place, [self._names[i] for i in run], shares, colors, "0%")
            points = [Words(point, 16) for point in block.points_under(block.findings[-1])]
            if sum(point.height(216) + 10 for point in points) > BOTTOM - 110:
                points = [replace(point, size=13) for point in points]
            self.deck.shape(slide, (LEFT + WIDTH - 240, 92, 240, BOTTOM - 98), PAPER.tint, points)

    def _at_a_glance(self, block: blocks.Overview) -> None:
        size = 14 if len(self._names) <= 6 else 11
        rest = WIDTH - 30 - 104 * len(block.series)
        widths = [30, 0.42 * rest, 0.58 * rest, *[104] * len(block.series)]
        header = [_small(""), _small("Cluster"), _small("What sets it apart")]
        header += [_small(series.label, _RIGHT) for series in block.series]
        rows = [
            [
                self._number(card.cluster, card.cluster, size),
                Words(shortened(card.name, 120), size, bold=True),
                Words(block.about(card), max(10, size - 2), PAPER.muted),
                *(Words(s.values[card.cluster].text, size, align=_RIGHT) for s in block.series),
            ]
            for card in self._report.cards
        ]
        self._rows(Section("The clusters at a glance", "", ()), widths, header, rows, tallest=80)

    def _number(self, number: int, color: int | None, size: float) -> Words:
        fill = self._fill(color)
        return Words(str(number + 1), size, ink_on(fill), True, align=_CENTER, fill=fill)

    def _rates(self, section: Section, block: blocks.Rates) -> None:
        outcome = block.outcome
        for clusters in blocks.evenly(len(self._names), _BARS_A_SLIDE):
            run, names = [*clusters, -1], [*self._names, f"All {self._report.noun}"]
            values, lows, highs = (
                np.array([figures[i].value for i in run])
                for figures in (outcome.values, outcome.lows, outcome.highs)
            )
            chart = charts.bar_chart(
                self.deck.slide(block.headline, section.lead),
                _ROOM,
                [f"{shortened(names[i], 48)}: {outcome.values[i].text}" for i in run],
                {outcome.label: values.tolist()},
                [[*self._colors, GREY][i] for i in run],
                "0%" if outcome.is_rate and highs.max() > 0.1 else outcome.values[-1].format,
                labelled=False,
            )
            charts.add_intervals(chart, (values - lows).tolist(), (highs - values).tolist())

    def _profile(self, section: Section, block: blocks.ProfileChart) -> None:
        for run in blocks.evenly(len(self._names), _LINES_A_SLIDE):
            charts.line_chart(
                self.deck.slide(section.title, section.lead),
                _ROOM,
                [line.label for line in block.lines],
                {self._names[i]: [line.effects[i] for line in block.lines] for i in run},
                [self._colors[i] for i in run],
                block.reach,
            )

    def _card(self, card: Card, block: blocks.Cards) -> None:
        deck, cluster, fill = self.deck, card.cluster, self._fill(card.cluster)
        slide = deck.slide(card.name, indent=46)
        deck.shape(
            slide, (LEFT, 31, 34, 34), fill, [self._number(cluster, cluster, 16)], is_round=True
        )
        sizes = Words("   ·   ".join(filter(None, (card.size, card.amount, card.outcome))), 16)
        deck.text(slide, (LEFT + 46, 70, WIDTH - 46, 22), [replace(sizes, color=PAPER.muted)])

        sentence = Words(card.sentence, 18 if len(card.sentence) <= 130 else 15)
        deck.text(slide, (LEFT, TOP + 6, _PANEL, sentence.height(_PANEL)), [sentence])
        y = TOP + 16 + sentence.height(_PANEL)
        if card.facts:
            rows = [[_small(""), _small("Here", _RIGHT), _small("All", _RIGHT)]]
            rows += [
                [
                    Words(fact.label, 13),
                    Words(fact.text, 13, bold=True, align=_RIGHT),
                    Words(fact.whole.text, 13, PAPER.muted, align=_RIGHT),
                ]
                for fact in card.facts
            ]
            y = deck.table(slide, LEFT, y, [_PANEL - 175, 100, 75], rows, 28) + 14
        for rule, figures in block.rules[cluster][:1]:
            words = replace(_small(f"{rule}. {figures}"), lead="Rule:")
            deck.text(slide, (LEFT, y, _PANEL, words.height(_PANEL)), [words])
            y += words.height(_PANEL) + 14
        bottom = float(BOTTOM)
        if card.note:
            slide.notes_slide.notes_text_frame.text = printable(card.note)
            note = Words(textwrap.shorten(card.note, 520, placeholder="…"), 13)
            beside = y + note.height(_PANEL - 24) + 20 <= BOTTOM
            x, width = (LEFT, _PANEL) if beside else (LEFT + _PANEL + 36, WIDTH - _PANEL - 36)
            height = note.height(width - 24) + 20
            deck.shape(
                slide, (x, y if beside else BOTTOM - height, width, height), PAPER.window, [note]
            )
            bottom -= 0 if beside else height + 6
        self._distances(slide, card, block, bottom)

    def _distances(self, slide: Any, card: Card, block: blocks.Cards, bottom: float) -> None:
        lines = [line for line in block.profile if np.isfinite(line.effects[card.cluster])]
        if not (lines and card.facts):
            return
        lines.sort(key=lambda line: -line.effects[card.cluster])
        x, width = LEFT + _PANEL + 36, WIDTH - _PANEL - 36
        about = f"Below or above the average of all {self._report.noun}, in standard deviations"
        self.deck.text(slide, (x, TOP + 8, width, 16), [_small(about, _RIGHT)])
        chart = charts.bar_chart(
            slide,
            (x, TOP + 26, width, min(bottom - TOP - 26, 40 + 70 * len(lines))),
            [line.label for line in lines],
            {"Standard deviations from the average": [n.effects[card.cluster] for n in lines]},
            [self._fill(card.cluster)],
            charts.EFFECT_FORMAT,
        )
        charts.label_bars(chart, [line.values[card.cluster].text for line in lines])
        reach = 1.35 * blocks.reach_of(block.profile)  # with room for the labels
        chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = -reach, reach

    def _table(self, section: Section, block: blocks.Table) -> None:
        for grid in block.parts(120, 6):
            size = 14 if len(grid.rows) <= 10 and len(grid.headings) <= 6 else 11
            labels = WIDTH * (0.25 if len(grid.headings) > 5 else 0.34)
            widths = [labels, *[(WIDTH - labels) / len(grid.headings)] * len(grid.headings)]
            header = [_small(""), *map(self._heading, grid.headings)]
            rows = [*_grid_rows(grid, size)]
            self._rows(section, widths, header, rows, " ".join(block.notes), 3 * size)

    def _heading(self, heading: Heading) -> Words:
        if heading.number is None:
            return _small(heading.text, _RIGHT)
        words = self._number(heading.number, heading.color, 11)
        return replace(words, text=shortened(heading.plain, 56), align=_RIGHT)

    def _rows(
        self, section: Section, widths: Sequence[float], header: list[Words],
        rows: list[list[Words]], notes: str = "", tallest: float = 0,
    ) -> None:  # fmt: skip
        """A table over as many slides as it needs, each with the header and the notes.

        Rows grow to fill a slide, up to `tallest`.
        """
        note, top = (
            Words(notes, 9 if len(rows) > 6 else 12, PAPER.muted),
            100 if section.lead else 84,
        )
        below = note.height(WIDTH) + 8 if notes else 0
        groups = _kept_together(rows)
        heights = [
            [row_height(row, widths if row[1:] else [WIDTH]) for row in group] for group in groups
        ]
        room = BOTTOM + 4 - top - below - row_height(header, widths)
        runs = _dealt([*map(sum, heights)], room)
        for number, run in enumerate(runs, 1):
            of_all = f" ({number} of {len(runs)})" if len(runs) > 1 else ""
            slide = self.deck.slide(section.title + of_all, section.lead)
            shown = [header, *(row for place in run for row in groups[place])]
            own = np.concatenate([heights[place] for place in run])
            fitting = (h for h in np.arange(tallest, 0, -1) if np.maximum(own, h).sum() <= room)
            y = self.deck.table(slide, LEFT, top, widths, shown, next(fitting, 0))
            if notes:
                self.deck.text(slide, (LEFT, y + 8, WIDTH, below - 8), [note])

    def _picture(self, section: Section, block: blocks.Picture) -> None:
        slide, png = self.deck.slide(section.title, section.lead), self._pictures[block]
        size = QImage.fromData(png).size()
        scale = min(WIDTH / size.width(), (BOTTOM - TOP) / size.height())
        place = box(LEFT, TOP, scale * size.width(), scale * size.height())
        picture = slide.shapes.add_picture(io.BytesIO(png), *place)
        picture._element.nvPicPr.cNvPr.set("descr", block.about)

    def _texts(self, section: Section, texts: Sequence[blocks.Text]) -> None:
        paragraphs, in_notes = [], ""
        for text in texts:
            if text.style != "code":
                parts = textwrap.wrap(text.text, _CHARACTERS_A_PARAGRAPH, break_on_hyphens=False)
                paragraphs += [Words(p, 13, lead=text.lead * (not n)) for n, p in enumerate(parts)]
            elif len(text.text) <= _LONGEST_CODE:
                paragraphs.append(Words(text.text, 11, font="Consolas"))
            else:
                paragraphs.append(Words("It is in this slide's notes.", 13, PAPER.muted))
                in_notes = text.text
        for run in _dealt([words.height(WIDTH) + 8 for words in paragraphs], BOTTOM - 70):
            slide = self.deck.slide(section.title)
            self.deck.text(slide, (LEFT, 84, WIDTH, BOTTOM - 84), [paragraphs[i] for i in run])
        if in_notes:
            slide.notes_slide.notes_text_frame.text = printable(in_notes)


def _kept_together(rows: list[list[Words]]) -> list[list[list[Words]]]:
    """A title stays with the row after it, and a few indented rows with the row above them."""
    groups: list[list[list[Words]]] = []
    for row in rows:
        after_title = groups and not any(cell.text for cell in groups[-1][-1][1:])
        if after_title or (groups and row[0].indent and len(groups[-1]) < _ROWS_KEPT_TOGETHER):
            groups[-1].append(row)
        else:
            groups.append([row])
    return groups


def _grid_rows(grid: Grid, size: float) -> Iterator[list[Words]]:
    for row in grid.rows:
        if row.cell is None:
            yield [Words(row.label, size, bold=True)]
            continue
        color = PAPER.muted if row.minor else PAPER.text
        cells = (
            Words(
                cell.text,
                size,
                color,
                align=_RIGHT,
                fill=shade_fill(cell.shade) if cell.shade else "",
            )
            for cell in grid.cells(row)
        )
        yield [Words(shortened(row.plain, 160), size, color, indent=12 * row.minor), *cells]
