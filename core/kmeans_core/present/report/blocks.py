"""The parts that a report is made of. They hold no row of the table.

Each format draws every kind of block in its own way. A new section that uses these kinds needs only
a function in `content`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from kmeans_core.base.wording import level_label, shortened
from kmeans_core.insight.rules.explain import RuleNode
from kmeans_core.present.grid import Grid, NumberCell
from kmeans_core.present.map_axes import Axis
from kmeans_core.present.summary.cards import Card
from kmeans_core.present.summary.highlights import Outcome, ProfileLine
from kmeans_core.run.result import Result

_NARROWEST_CELL, _WIDEST_CELL = 8, 14  # in characters; a wider one wraps


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["body", "note", "code"] = "body"
    lead: str = ""  # a few words that head it

    @property
    def run_in(self) -> str:
        """The lead as it stands in bold at the start of the paragraph."""
        return f"{self.lead}." if self.lead else ""


@dataclass(frozen=True)
class Series:
    """A bar for each cluster."""

    label: str
    values: Sequence[NumberCell]
    details: Sequence[str]  # a second figure for each, such as the count behind a share
    is_share: bool = True  # of a whole, so that the bars add up to 100%


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str  # a sentence or two


@dataclass(frozen=True)
class Overview:
    """The story in short: the findings, and then a line for each cluster."""

    findings: Sequence[Finding]  # the main one first; the last is about the shares in `series`
    verdict: str
    series: Sequence[Series]

    def points_under(self, main: Finding) -> list[str]:
        """All else that there is to say, where `main` gives the headline."""
        others = (f"{f.headline}. {f.detail}".strip() for f in self.findings if f is not main)
        return [*filter(None, (main.detail, *others, self.verdict))]

    def about(self, card: Card, between: str = " · ") -> str:
        """A line under a cluster's name: the user's note, or else what sets it apart."""
        facts = between.join(
            level_label(fact.label, fact.text) for fact in card.facts if fact.stands_out
        )
        return shortened(card.note, 200) or facts or card.sentence

    def length(self, series: Series, cluster: int) -> float:
        """Of a bar, from 0 to 1. All shares have one scale, so that they can be compared."""
        alike = [s for s in self.series if s.is_share] if series.is_share else [series]
        values = np.nan_to_num([figure.value for each in alike for figure in each.values])
        value = np.nan_to_num(series.values[cluster].value)
        return float(value / values.max()) if values.min() >= 0 and values.max() > 0 else 0.0


@dataclass(frozen=True)
class Cards:
    """Each cluster at length."""

    rules: Sequence[Sequence[tuple[str, str]]]  # for each cluster: a rule, and how well it does
    profile: Sequence[ProfileLine]
    series: Sequence[Series]


@dataclass(frozen=True)
class Rates:
    """The outcome in each cluster, with intervals."""

    outcome: Outcome
    headline: str

    def place(self, figure: NumberCell) -> float:
        """On an axis from 0 to 1 that holds all intervals. NaN for a figure without a value."""
        outcome = self.outcome
        ends = np.array([f.value for f in (*outcome.lows, *outcome.values, *outcome.highs)])
        low = 0.0 if outcome.is_rate else np.nanmin(ends)
        return float((figure.value - low) / (np.nanmax(ends) - low or 1))


@dataclass(frozen=True)
class ProfileChart:
    """How far each cluster lies from all rows, in the columns that part them most."""

    lines: Sequence[ProfileLine]

    @property
    def reach(self) -> float:
        return reach_of(self.lines)


def reach_of(lines: Sequence[ProfileLine]) -> float:
    """The end of an axis, in standard deviations, that holds every bar of these lines."""
    effects = np.nan_to_num([line.effects for line in lines])
    return float(np.ceil(2 * np.abs(effects).max(initial=0.5)) / 2)


def evenly(count: int, most: int) -> list[list[int]]:
    """The numbers below `count`, in the fewest runs of at most `most`, evenly filled."""
    return [part.tolist() for part in np.array_split(np.arange(count), max(1, -(-count // most)))]


def column_needs(grid: Grid) -> list[int]:
    """Each column's width in characters, with its margin. All clusters get the same."""
    needs = [_NARROWEST_CELL] * len(grid.headings)
    for row in grid.rows:
        for place, cell in enumerate(grid.cells(row)):
            longest = max(map(len, cell.text.split("\n")))
            needs[place] = max(needs[place], min(longest, _WIDEST_CELL) + 1)
    of_clusters = [h.number is not None for h in grid.headings]
    shared = max([_NARROWEST_CELL, *compress(needs, of_clusters)])
    return [shared if own else need for own, need in zip(of_clusters, needs, strict=True)]


def column_widths(grid: Grid, room: float) -> list[float]:
    needs = column_needs(grid)
    return [room * need / sum(needs) for need in needs]


@dataclass(frozen=True)
class TableBlock:
    grid: Grid
    notes: Sequence[str] = ()

    def parts(self, characters: int, most: int) -> Iterator[Grid]:
        """Grids whose cells fit in a line of so many characters, with at most `most` clusters.

        Each repeats the columns that are no cluster's, such as "All rows".
        """
        grid, headings = self.grid, self.grid.headings
        # In a comparison, several columns are the other run's clusters and are headed alike.
        others = [i for i, h in enumerate(headings) if h.number is None and headings.count(h) == 1]
        clusters = [i for i in range(len(headings)) if i not in others]
        needs = column_needs(grid)
        room = characters - sum(needs[i] for i in others)
        across = room // max((needs[i] for i in clusters), default=1)
        if not any(headings[place].text for place in clusters):
            most = across  # the headings are only numbers
        for run in evenly(len(clusters), max(3, min(across, most))):
            places = sorted([*(clusters[i] for i in run), *others])
            yield Grid([headings[i] for i in places], [row.picking(places) for row in grid.rows])


@dataclass(frozen=True, eq=False)
class MapPlot:
    result: Result
    axes: tuple[Axis, Axis]


@dataclass(frozen=True, eq=False)
class ScoresPlot:
    result: Result
    curve: dict[int, float]
    suggested_k: int
    separation: dict[int, float]
    stability: dict[int, float]


@dataclass(frozen=True, eq=False)
class DriversPlot:
    drivers: tuple[dict[str, float], dict[str, float]]
    other_title: str


@dataclass(frozen=True, eq=False)
class Picture:
    """One of the window's own plots."""

    about: str  # for a screen reader
    plot: MapPlot | ScoresPlot | DriversPlot | RuleNode


Block = Text | Overview | Cards | Rates | ProfileChart | TableBlock | Picture
Pictures = Mapping[Picture, bytes]  # as PNG files


@dataclass(frozen=True)
class Section:
    title: str  # the overview has none, as it stands under the report's own
    lead: str  # a sentence or two on how to read it
    blocks: Sequence[Block]
    part: str = ""  # the label of the part that it belongs to


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    noun: str  # what the rows are, such as "customers"
    cards: Sequence[Card]
    colors: Sequence[int]  # each cluster's place in the palette
    sections: Sequence[Section]

    @property
    def pictures(self) -> list[Picture]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Picture)]
