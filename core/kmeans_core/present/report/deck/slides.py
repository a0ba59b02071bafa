"""Defines the main slides of a deck as plain data. Slides call a cluster a segment."""

from collections.abc import Sequence
from dataclasses import dataclass

from kmeans_core.present.grid import Cell, NumberCell
from kmeans_core.present.summary.curves import Curves

MOST_SEGMENTS = 14  # the most segments that one slide lists; more would need type under 10 points
AVERAGE_INDEX = 100


@dataclass(frozen=True)
class Segment:
    """Names a segment in a table or chart. Its cluster is None for a line such as "All rows"."""

    name: str
    cluster: int | None = None


@dataclass(frozen=True)
class Point:
    """Holds a short statement, or a figure with its label, for the side of a slide."""

    heading: str
    text: str


@dataclass(frozen=True)
class Measure:
    """Holds a heading and one figure for each line of a table."""

    label: str
    values: Sequence[NumberCell]


@dataclass(frozen=True)
class Bars:
    """Holds a bar chart for each measure, with a bar for each segment."""

    segments: Sequence[Segment]
    measures: Sequence[Measure]  # the measures to chart, all on the same scale
    details: Measure | None = None  # a further measure, shown as text beside the bars
    # The share at which a dashed line is drawn, on a scale up to 100%.
    threshold: float | None = None


@dataclass(frozen=True)
class SegmentTable:
    """Holds a table with a line for each segment."""

    segments: Sequence[Segment]
    headings: Sequence[str]
    cells: Sequence[Sequence[Cell]]  # the table's cells: for each segment, one under each heading
    has_sentences: bool = False  # whether the last column holds text and not figures


@dataclass(frozen=True)
class Lines:
    """Holds a line chart of a series, with a line for each segment."""

    segments: Sequence[Segment]
    curves: Curves


@dataclass(frozen=True)
class IndexLine:
    """Holds a segment's mean or share beside that of all rows."""

    label: str
    value: NumberCell
    whole: NumberCell
    index: float  # the segment's value as a percentage of that of all rows
    effect: float  # the segment's difference from all rows, in standard deviations
    subject: str  # the column's short label, as a segment's name would hold it
    predicate: str = ""  # for a share, what its rows do, as in "rank Alien first"


@dataclass(frozen=True)
class Portrait:
    """Holds one segment's main figures, and how it differs from all rows."""

    cluster: int
    figures: Sequence[Point]
    sentence: str
    note: str  # the user's own note on the segment
    # The lines that compare the segment with all rows, in groups with a heading each.
    groups: Sequence[tuple[str, Sequence[IndexLine]]]


@dataclass(frozen=True)
class Flow:
    """Holds how many rows went from each earlier segment to each present one."""

    before: Sequence[tuple[Segment, int]]  # each earlier segment, with its number of rows
    now: Sequence[tuple[Segment, int]]
    # Each band of the flow chart: its index in `before` and in `now`, its number of rows, and
    # whether they changed segment.
    bands: Sequence[tuple[int, int, int, bool]]


@dataclass(frozen=True)
class Slide:
    title: str  # the slide's finding, as a sentence
    body: Bars | SegmentTable | Lines | Portrait | Flow
    points: Sequence[Point] = ()
    footnote: str = ""  # a note on how to read the slide
    notes: str = ""  # the speaker's notes


def quoted(name: str) -> str:
    return f"“{name}”"
