"""Defines the blocks that a report is made of, such as text, tables and charts.

Each format draws every kind of block in its own way. A new section that uses these kinds needs only
a function in `content`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np

from kmeans_core.base.wording import level_label, shortened
from kmeans_core.insight.rules.explain import RuleNode
from kmeans_core.present.grid import Grid, NumberCell
from kmeans_core.present.map_axes import Axis
from kmeans_core.present.report.deck.slides import Slide
from kmeans_core.present.summary.answers import AnswerPanel
from kmeans_core.present.summary.cards import Card
from kmeans_core.present.summary.curves import Curves
from kmeans_core.present.summary.highlights import Outcome, ProfileLine
from kmeans_core.run.result import Result
from kmeans_core.run.segments.hierarchy import Branches

_NARROWEST_CELL, _WIDEST_CELL = 8, 14  # a table cell's width in characters; longer text wraps


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["body", "note", "code"] = "body"
    lead: str = ""  # a short heading at the start of the paragraph

    @property
    def run_in(self) -> str:
        """Return the paragraph's bold opening with a full stop, or "" if it has none."""
        return f"{self.lead}." if self.lead else ""


@dataclass(frozen=True)
class Series:
    """Holds one figure for each cluster, to be drawn as bars."""

    label: str
    values: Sequence[NumberCell]
    details: Sequence[str]  # a second figure for each bar, such as the count behind a share
    is_share: bool = True  # whether the bars add up to 100%


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str  # the finding's explanation, in a sentence or two


@dataclass(frozen=True)
class Overview:
    """Holds a report's opening: the main findings, the verdict, and bars for each cluster."""

    # The report's findings, the most important first. The last is about the clusters' shares.
    findings: Sequence[Finding]
    verdict: str
    series: Sequence[Series]

    def points_under(self, main: Finding) -> list[str]:
        """Return the sentences under a report's headline: its detail, other findings, verdict."""
        others = (f"{f.headline}. {f.detail}".strip() for f in self.findings if f is not main)
        return [*filter(None, (main.detail, *others, self.verdict))]

    def about(self, card: Card, between: str = " · ") -> str:
        """Return the line under a cluster's name: the user's note, or what sets it apart."""
        facts = between.join(
            level_label(fact.label, fact.text) for fact in card.facts if fact.stands_out
        )
        return shortened(card.note, 200) or facts or card.sentence

    def length(self, series: Series, cluster: int) -> float:
        """Return a bar's length from 0 to 1. All series of shares use the same scale."""
        alike = [s for s in self.series if s.is_share] if series.is_share else [series]
        values = np.nan_to_num([figure.value for each in alike for figure in each.values])
        value = np.nan_to_num(series.values[cluster].value)
        return float(value / values.max()) if values.min() >= 0 and values.max() > 0 else 0.0


@dataclass(frozen=True)
class Cards:
    """Holds the detailed description of each cluster: its rules, profile and bars."""

    # For each cluster, pairs of a rule and its accuracy in words.
    rules: Sequence[Sequence[tuple[str, str]]]
    profile: Sequence[ProfileLine]
    series: Sequence[Series]


@dataclass(frozen=True)
class Rates:
    """Holds the chart of the outcome in each cluster, with confidence intervals."""

    outcome: Outcome
    headline: str

    def place(self, figure: NumberCell) -> float:
        """Return a figure's position, 0 to 1, on an axis that spans all intervals, or NaN."""
        outcome = self.outcome
        ends = np.array([f.value for f in (*outcome.lows, *outcome.values, *outcome.highs)])
        low = 0.0 if outcome.is_rate else np.nanmin(ends)
        return float((figure.value - low) / (np.nanmax(ends) - low or 1))


@dataclass(frozen=True)
class ProfileChart:
    """Holds the chart of each cluster's distance from the average in the main columns."""

    lines: Sequence[ProfileLine]

    @property
    def reach(self) -> float:
        return reach_of(self.lines)


def reach_of(lines: Sequence[ProfileLine]) -> float:
    """Return an axis limit, in standard deviations, that covers every bar of the profile chart."""
    effects = np.nan_to_num([line.effects for line in lines])
    return float(np.ceil(2 * np.abs(effects).max(initial=0.5)) / 2)


def split_evenly(count: int, most: int) -> list[list[int]]:
    """Split `range(count)` evenly into the fewest runs of at most `most` numbers."""
    return [part.tolist() for part in np.array_split(np.arange(count), max(1, -(-count // most)))]


def column_needs(grid: Grid) -> list[int]:
    """Return the width in characters that each column needs. All clusters get the same."""
    needs = [_NARROWEST_CELL] * len(grid.headings)
    for row in grid.rows:
        for place, cell in enumerate(grid.cells(row)):
            longest = max(map(len, cell.text.split("\n")))
            needs[place] = max(needs[place], min(longest, _WIDEST_CELL) + 1)
    of_clusters = [h.number is not None for h in grid.headings]
    shared = max([_NARROWEST_CELL, *compress(needs, of_clusters)])
    return [shared if own else need for own, need in zip(of_clusters, needs, strict=True)]


def column_widths(grid: Grid, room: float) -> list[float]:
    """Divide the width `room` among the grid's columns, in proportion to their needs."""
    needs = column_needs(grid)
    return [room * need / sum(needs) for need in needs]


@dataclass(frozen=True)
class TableBlock:
    grid: Grid
    notes: Sequence[str] = ()

    def parts(self, characters: int, most: int) -> Iterator[Grid]:
        """Split the table into grids at most `characters` wide, with at most `most` clusters.

        Columns that are not clusters, such as "All rows", are repeated in each.
        """
        grid, headings = self.grid, self.grid.headings
        # Columns that share a heading, such as "Unmatched" in a comparison, count as clusters too.
        others = [i for i, h in enumerate(headings) if h.number is None and headings.count(h) == 1]
        clusters = [i for i in range(len(headings)) if i not in others]
        needs = column_needs(grid)
        room = characters - sum(needs[i] for i in others)
        across = room // max((needs[i] for i in clusters), default=1)
        if not any(headings[place].text for place in clusters):
            # Headings that are only cluster numbers are narrow, so show as many clusters as fit.
            most = across
        for run in split_evenly(len(clusters), max(3, min(across, most))):
            places = sorted([*(clusters[i] for i in run), *others])
            yield Grid([headings[i] for i in places], [row.picking(places) for row in grid.rows])


@dataclass(frozen=True, eq=False)
class MapPlot:
    result: Result
    axes: tuple[Axis, Axis]


@dataclass(frozen=True, eq=False)
class ScoresPlot:
    """Describes the plot of each k's cost, separation and stability."""

    result: Result
    curve: dict[int, float]
    suggested_k: int
    separation: dict[int, float]
    stability: dict[int, float]


@dataclass(frozen=True, eq=False)
class DriversPlot:
    """Describes the plot of how much each column separates the clusters in two runs."""

    drivers: tuple[dict[str, float], dict[str, float]]
    other_title: str


@dataclass(frozen=True, eq=False)
class CurvesPlot:
    """Describes a line chart of each cluster's means across ordered columns, such as months."""

    curves: Curves
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class DendrogramPlot:
    result: Result
    branches: Branches


@dataclass(frozen=True, eq=False)
class AnswersPlot:
    """Describes the profile plot of latent classes."""

    panels: Sequence[AnswerPanel]
    names: Sequence[str]


@dataclass(frozen=True, eq=False)
class Picture:
    """Describes a plot that the window's code draws into the report as an image."""

    about: str  # the picture's alternative text, for screen readers
    plot: MapPlot | ScoresPlot | DriversPlot | CurvesPlot | AnswersPlot | DendrogramPlot | RuleNode


Block = Text | Overview | Cards | Rates | ProfileChart | TableBlock | Picture
Pictures = Mapping[Picture, bytes]  # each picture's contents, as a PNG file


@dataclass(frozen=True)
class Section:
    title: str  # the section's heading; the overview has none
    lead: str  # a sentence or two on how to read the section
    blocks: Sequence[Block]
    part: str = ""  # the label of the report part that made this section


@dataclass(frozen=True)
class Report:
    """Holds a whole report as plain data, ready for any format to draw."""

    title: str
    subtitle: str
    noun: str  # the word for the table's rows, such as "customers"
    cards: Sequence[Card]
    colors: Sequence[int]  # each cluster's index in the palette
    sections: Sequence[Section]
    # The main slides of a slide deck. The sections then form its appendix.
    slides: Sequence[Slide] = ()
    template: Path | None = None  # the PowerPoint file whose design the slides use

    @property
    def pictures(self) -> list[Picture]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Picture)]
