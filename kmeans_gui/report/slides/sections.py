"""Turns each section of a report into slides."""

import io
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, assert_never

import numpy as np
from pptx.enum.text import PP_ALIGN
from PySide6.QtGui import QImage

from kmeans_core.base.wording import shortened, trait_by_trait
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Pictures, Report, Section
from kmeans_core.present.summary.cards import Card
from kmeans_gui.report.ink import NO_CLUSTER_COLOR, PAPER, cluster_fill, printable
from kmeans_gui.report.slides import charts
from kmeans_gui.report.slides.deck import (
    BODY_BOTTOM,
    BODY_LEFT,
    BODY_TOP,
    BODY_WIDTH,
    Deck,
    Words,
    box,
    small,
    split_to_fit,
)
from kmeans_gui.report.slides.tables import SlideTables

_ROOM = (BODY_LEFT, BODY_TOP, BODY_WIDTH, BODY_BOTTOM - BODY_TOP)
_BARS_A_SLIDE, _LINES_A_SLIDE = 14, 6
_LONGEST_CODE = 700  # a command with more characters goes into the slide's notes
_LARGEST_SCALE = 0.75  # the most points that one pixel of a picture may take
_UNDER_TILES = 170
_PANEL = 360  # the width of the text column on a cluster's slide
_CHARACTERS_A_PARAGRAPH = 2_600  # longer paragraphs are split, so that each fits on a slide


def slides_of(report: Report, pictures: Pictures) -> bytes:
    slides = _Slides(report, pictures)
    for section in report.sections:
        slides.add(section)
    return slides.deck.encoded()


class _Slides:
    def __init__(self, report: Report, pictures: Pictures) -> None:
        self._report, self._pictures, self.deck = report, pictures, Deck(report.title)
        self._fill, self._tables = partial(cluster_fill, report), SlideTables(self.deck, report)
        self._names = [f"{card.cluster + 1}. {card.name}" for card in report.cards]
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
                case blocks.TableBlock():
                    self._tables.add(section, block)
                case blocks.Picture():
                    self._picture(section, block)
                case blocks.Text():
                    pass  # all of a section's paragraphs are added together, after this loop
                case _:
                    assert_never(block)
        if texts := [block for block in section.blocks if isinstance(block, blocks.Text)]:
            self._texts(section, texts)

    def _overview(self, block: blocks.Overview) -> None:
        for run in blocks.split_evenly(len(self._names), _BARS_A_SLIDE):
            slide = self.deck.slide(block.findings[-1].headline)
            shares = {
                series.label: [series.values[i].value for i in run]
                for series in block.series
                if series.is_share
            }
            *grey, key = shares
            if grey:
                key = f"Grey: {grey[0].lower()}. Colour: {key[0].lower()}{key[1:]}."
            self.deck.text(slide, (BODY_LEFT, 84, 600, 16), [small(key)])
            names, colors = [self._names[i] for i in run], [self._colors[i] for i in run]
            charts.bar_chart(
                slide, (BODY_LEFT, 102, 610, BODY_BOTTOM - 102), names, shares, colors, "0%"
            )
            points = [Words(point, 16) for point in block.points_under(block.findings[-1])]
            if sum(point.height(216) + 10 for point in points) > BODY_BOTTOM - 110:
                points = [replace(point, size=13) for point in points]
            self.deck.shape(
                slide, (BODY_LEFT + BODY_WIDTH - 240, 92, 240, BODY_BOTTOM - 98), PAPER.tint, points
            )

    def _at_a_glance(self, block: blocks.Overview) -> None:
        size, between = (16, "\n") if len(self._names) <= 5 else (11, " · ")
        rest = BODY_WIDTH - 30 - 104 * len(block.series)
        widths = [30, 0.42 * rest, 0.58 * rest, *[104] * len(block.series)]
        across = Words("", size, bold=True).letters_in(widths[1] - 12)
        header = [small(""), small("Cluster"), small("What sets it apart")]
        header += [small(series.label, PP_ALIGN.RIGHT) for series in block.series]
        rows = [
            [
                self._tables.number(card.cluster, card.cluster, size),
                Words(trait_by_trait(shortened(card.name, 120), across), size, bold=True),
                Words(block.about(card, between), max(10, size - 3), PAPER.muted),
                *(
                    Words(s.values[card.cluster].text, size, align=PP_ALIGN.RIGHT)
                    for s in block.series
                ),
            ]
            for card in self._report.cards
        ]
        self._tables.add_rows(
            Section("The clusters at a glance", "", ()), widths, header, rows, tallest=110
        )

    def _rates(self, section: Section, block: blocks.Rates) -> None:
        outcome = block.outcome
        for clusters in blocks.split_evenly(len(self._names), _BARS_A_SLIDE):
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
                [[*self._colors, NO_CLUSTER_COLOR][i] for i in run],
                "0%" if outcome.is_rate and highs.max() > 0.1 else outcome.values[-1].format,
                labelled=False,
            )
            charts.add_intervals(chart, (values - lows).tolist(), (highs - values).tolist())

    def _profile(self, section: Section, block: blocks.ProfileChart) -> None:
        for run in blocks.split_evenly(len(self._names), _LINES_A_SLIDE):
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
            slide,
            (BODY_LEFT, 31, 34, 34),
            fill,
            [self._tables.number(cluster, cluster, 16)],
            is_round=True,
        )
        self._tiles(slide, cluster, block.series)
        sentence = Words(card.sentence, 18 if len(card.sentence) <= 110 else 15)
        deck.text(slide, (BODY_LEFT, _UNDER_TILES, _PANEL, sentence.height(_PANEL)), [sentence])
        y = _UNDER_TILES + 12 + sentence.height(_PANEL)
        if card.facts:
            rows = [[small(""), small("Here", PP_ALIGN.RIGHT), small("All", PP_ALIGN.RIGHT)]]
            rows += [
                [
                    Words(fact.label, 13),
                    Words(fact.text, 13, bold=True, align=PP_ALIGN.RIGHT),
                    Words(fact.whole.text, 13, PAPER.muted, align=PP_ALIGN.RIGHT),
                ]
                for fact in card.facts
            ]
            y = deck.table(slide, BODY_LEFT, y, [_PANEL - 175, 100, 75], rows, 28) + 14
        for rule, figures in block.rules[cluster][:1]:
            words = Words(f"{rule}. {figures}", 12, PAPER.muted, lead="Rule:")
            if y + (height := words.height(_PANEL)) <= BODY_BOTTOM + 8:
                deck.text(slide, (BODY_LEFT, y, _PANEL, height), [words])
                y += height + 8
        bottom = float(BODY_BOTTOM)
        if card.note:
            slide.notes_slide.notes_text_frame.text = printable(card.note)
            note = Words(textwrap.shorten(card.note, 520, placeholder="…"), 13)
            beside = y + note.height(_PANEL - 24) + 20 <= BODY_BOTTOM
            x, width = (
                (BODY_LEFT, _PANEL)
                if beside
                else (BODY_LEFT + _PANEL + 36, BODY_WIDTH - _PANEL - 36)
            )
            height = note.height(width - 24) + 20
            deck.shape(
                slide,
                (x, y if beside else BODY_BOTTOM - height, width, height),
                PAPER.window,
                [note],
            )
            bottom -= 0 if beside else height + 6
        self._distances(slide, card, block, bottom)

    def _tiles(self, slide: Any, cluster: int, series: Sequence[blocks.Series]) -> None:
        """Add tiles with the cluster's size and its value in each series of the overview."""
        tiles = [(f"{self._report.cards[cluster].rows:,}", self._report.noun.capitalize())]
        tiles += [(each.values[cluster].text, each.label) for each in series]
        pitch = (BODY_WIDTH + 12) / max(3, len(tiles))
        for place, (figure, label) in enumerate(tiles):
            words = [Words(figure, 26, bold=True), small(shortened(label, 72))]
            self.deck.shape(
                slide, (BODY_LEFT + place * pitch, 82, pitch - 12, 70), PAPER.window, words
            )

    def _distances(self, slide: Any, card: Card, block: blocks.Cards, bottom: float) -> None:
        lines = [line for line in block.profile if np.isfinite(line.effects[card.cluster])]
        if not lines or len(self._names) == 1:
            return
        lines.sort(key=lambda line: -line.effects[card.cluster])
        x, width = BODY_LEFT + _PANEL + 36, BODY_WIDTH - _PANEL - 36
        about = f"Bars run from the average of all {self._report.noun}. Figures are this cluster's."
        self.deck.text(slide, (x, _UNDER_TILES + 2, width, 16), [small(about, PP_ALIGN.RIGHT)])
        chart = charts.bar_chart(
            slide,
            (x, _UNDER_TILES + 18, width, min(bottom - _UNDER_TILES - 14, 40 + 90 * len(lines))),
            [line.label for line in lines],
            {"Standard deviations from the average": [n.effects[card.cluster] for n in lines]},
            [self._fill(card.cluster)],
            charts.EFFECT_FORMAT,
        )
        charts.label_bars(chart, [line.values[card.cluster].text for line in lines])
        # Widen the axis to leave room for the bars' labels.
        reach = 1.35 * blocks.reach_of(block.profile)
        chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = -reach, reach

    def _picture(self, section: Section, block: blocks.Picture) -> None:
        slide, png = self.deck.slide(section.title, section.lead), self._pictures[block]
        size = QImage.fromData(png).size()
        scale = min(
            BODY_WIDTH / size.width(), (BODY_BOTTOM - BODY_TOP) / size.height(), _LARGEST_SCALE
        )
        place = box(BODY_LEFT, BODY_TOP, scale * size.width(), scale * size.height())
        picture = slide.shapes.add_picture(io.BytesIO(png), *place)
        picture._element.nvPicPr.cNvPr.set("descr", block.about)

    def _texts(self, section: Section, texts: Sequence[blocks.Text]) -> None:
        paragraphs, in_notes = [], ""
        for text in texts:
            if text.style != "code":
                parts = textwrap.wrap(text.text, _CHARACTERS_A_PARAGRAPH, break_on_hyphens=False)
                paragraphs += [
                    Words(p, 14, lead=text.run_in * (not n)) for n, p in enumerate(parts)
                ]
            elif len(text.text) <= _LONGEST_CODE:
                paragraphs.append(Words(text.text, 11, font="Consolas"))
            else:
                paragraphs.append(Words("It is in this slide's notes.", 13, PAPER.muted))
                in_notes = text.text
        for run in split_to_fit(
            [words.height(BODY_WIDTH) + 8 for words in paragraphs], BODY_BOTTOM - 70
        ):
            slide = self.deck.slide(section.title)
            self.deck.text(
                slide, (BODY_LEFT, 84, BODY_WIDTH, BODY_BOTTOM - 84), [paragraphs[i] for i in run]
            )
        if in_notes:
            slide.notes_slide.notes_text_frame.text = printable(in_notes)
