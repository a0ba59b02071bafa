"""The tables of results, as text and shading. The window, command line and report all show these.

Cells are worked out when they are looked at, since a wide table has far more than a screen.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from kmeans_core.arrays import Floats
from kmeans_core.comparison import Comparison
from kmeans_core.findings import Findings
from kmeans_core.insight.profiles import CategoryProfile, NumberProfile, Profile
from kmeans_core.insight.rules import Rule
from kmeans_core.insight.silhouette import Silhouette
from kmeans_core.insight.stability import Stability
from kmeans_core.progress import SILENT, Progress
from kmeans_core.result import Result
from kmeans_core.wording import counted, number, percent

if TYPE_CHECKING:
    from kmeans_core.store.apply import Applied

Statistic = Literal["mean", "median", "center"]
STATISTICS: dict[Statistic, str] = {
    "mean": "Mean",
    "median": "Median (middle half)",
    "center": "Centre, transformed back",
}
VERDICT_WORDS = {"clear": "clear groups", "weak": "overlapping groups", "none": "no natural groups"}
LEVELS_SHOWN = 6
FULL_SHADE = 1.5  # standard deviations
FEW_KNOWN = 0.8  # of the rows; below it a column's rows with a value are shown


@dataclass(frozen=True)
class Cell:
    text: str = ""
    shade: float = 0.0  # from -1, far below the whole, to 1, far above
    tip: str = ""


@dataclass(frozen=True)
class Heading:
    text: str
    number: int | None = None  # of the cluster, from 0
    color: int | None = None  # the cluster whose colour it wears

    @property
    def plain(self) -> str:
        return self.text if self.number is None else f"{self.number + 1} {self.text}"


@dataclass(frozen=True)
class Row:
    label: str
    cell: Callable[[int], Cell] | None = None  # None makes the row a section's title
    tip: str = ""
    minor: bool = False
    cluster: int | None = None  # where the row is a cluster; its label is then the name

    @property
    def plain(self) -> str:
        return Heading(self.label, self.cluster).plain

    def picking(self, places: Sequence[int | None]) -> "Row":
        """This row with the cells at `places`, and an empty cell for None."""

        def picked(index: int) -> Cell:
            place = places[index]
            return Cell() if place is None or self.cell is None else self.cell(place)

        return replace(self, cell=picked) if self.cell else self


@dataclass(frozen=True)
class Grid:
    headings: Sequence[Heading] = ()
    rows: Sequence[Row] = ()

    def cells(self, row: Row) -> list[Cell]:
        return [row.cell(i) if row.cell else Cell() for i in range(len(self.headings))]

    def in_parts(self, most: int) -> Iterator["Grid"]:
        """For a page, which cannot scroll: grids of at most `most` columns, evenly filled."""
        parts = -(-len(self.headings) // most)
        for part in np.array_split(np.arange(len(self.headings)), parts):
            places = part.tolist()
            rows = [row.picking(places) for row in self.rows]
            yield Grid([self.headings[place] for place in places], rows)

    def as_text(self) -> list[list[str]]:
        body = [[row.plain, *(cell.text for cell in self.cells(row))] for row in self.rows]
        return [["", *(heading.plain for heading in self.headings)], *body]


def rows_in_words(result: Result) -> str:
    """As in "1,135 of 1,494 rows, 359 left out"."""
    table, left_out = result.table, result.table.n_rows - result.rows_used
    words = f"All {counted(table.n_rows, 'row')}"
    if left_out:
        words = f"{result.rows_used:,} of {counted(table.n_rows, 'row')}, {left_out:,} left out"
    return words + (f", a sample of {table.source_rows:,}" if table.source_rows else "")


def rules_in_words(rules: Sequence[Rule]) -> list[tuple[str, str]]:
    """Each rule of one cluster, with how well it does."""
    return [
        (
            f"or {rule.text}" if place else rule.text,
            f"Covers {percent(rule.coverage)} of the cluster; "
            f"{percent(rule.precision)} right on {counted(rule.matched, 'row')}.",
        )
        for place, rule in enumerate(rules)
    ] or [("No short rule picks this cluster out", "Its rows differ a little in many columns.")]


def other_run_title(pin: int | None) -> str:
    return "raw values" if pin is None else f"pin {pin + 1}"


def settings_in_words(comparison: Comparison, other_title: str) -> str:
    differences = [
        f"{name}: {here} here, {there} in {other_title}."
        for name, here, there in comparison.settings
    ]
    return " ".join(differences) or "The settings are the same. Change one to see what it does."


def cluster_headings(names: Sequence[str]) -> list[Heading]:
    return [Heading(name, i, i) for i, name in enumerate(names)]


def size_row(label: str, sizes: Sequence[int]) -> Row:
    """`sizes` end with the total."""
    return Row(label, lambda i: Cell(f"{sizes[i]:,} ({percent(sizes[i] / max(1, sizes[-1]))})"))


def profile_grid(
    result: Result,
    findings: Findings,
    statistic: Statistic = "mean",
    progress: Progress = SILENT,
    *,
    used_only: bool = False,
    search: str = "",
) -> Grid:
    """Clusters side by side with all rows, in the columns that `search` finds."""
    if statistic == "median":
        used, others = findings.with_quartiles(progress)
    else:
        used, others = (
            findings.used_profiles(progress),
            [] if used_only else findings.other_profiles(progress),
        )
    centers = findings.centers_in_own_units(progress) if statistic == "center" else {}
    wanted = search.strip().casefold()
    used, others = (
        [p for p in part if wanted in p.column.name.casefold()] for part in (used, others)
    )
    sizes = [*result.sizes, result.rows_used]
    rows = [size_row("Rows", sizes)]
    for found in used:
        rows += _profile_rows(found, sizes, statistic, centers.get(found.column.name))
    if others:
        as_means = " (means)" if statistic == "center" else ""
        rows.append(Row(f"Not used for clustering{as_means}"))
    for found in others:
        rows += _profile_rows(found, sizes, statistic)
    return Grid([*cluster_headings(result.names), Heading("All rows")], rows)


def firmness_rows(findings: Findings, progress: Progress = SILENT) -> list[Row]:
    """To go under a `profile_grid`."""
    if findings.result.k == 1:
        return []
    silhouette, stability = findings.silhouette(progress), findings.stability(progress)

    def scores(found: Silhouette | Stability) -> Callable[[int], Cell]:
        values = [*found.per_cluster, found.overall]
        return lambda i: Cell(number(values[i], 2))

    apart = (
        "Silhouette: how much nearer rows are to their own cluster than to the next, from -1 to 1. "
        f"On a seeded sample of {counted(silhouette.sample_size, 'row')} that keeps small clusters."
    )
    again = "Stability: how fully a cluster comes back when the rows are resampled, from 0 to 1."
    return [
        Row("How firm the clusters are"),
        Row("Separation", scores(silhouette), apart),
        Row("Stability", scores(stability), again),
    ]


def side_by_side(comparison: Comparison, other_title: str) -> Grid:
    """Both runs' sizes and means, each cluster above its counterpart."""
    this, other, pairs = comparison.this, comparison.other, comparison.pairs
    headings = [
        Heading("Unmatched") if i is None else Heading(this.names[i], i, i) for i, _ in pairs
    ]

    def aligned(row: Row, side: int) -> Row:
        row = row.picking([*(pair[side] for pair in pairs), -1])
        return replace(row, label=f"in {other_title}", minor=True) if side else row

    sizes = [[*result.sizes, result.rows_used] for result in (this, other)]
    counterparts = [*(f"{j + 1} {name}" for j, name in enumerate(other.names)), ""]
    matched = aligned(Row("", lambda j: Cell(counterparts[j], tip=counterparts[j])), 1)
    rows = [replace(matched, label=f"Match in {other_title}")]
    rows += [aligned(size_row("Rows", sizes[side]), side) for side in (0, 1)]
    for both in comparison.profiles:
        here, there = ([r for r in _profile_rows(both[s], sizes[s]) if not r.minor] for s in (0, 1))
        theirs = {row.label: row for row in there}
        for row in here:
            rows += [aligned(row, 0), aligned(theirs.get(row.label, Row("", lambda _: Cell())), 1)]
    return Grid([*headings, Heading("All rows")], rows)


def moved_grid(comparison: Comparison) -> tuple[Grid, list[int]]:
    """Rows by cluster here (down) and there (across); and the other run's clusters in order."""
    counts, this = comparison.overlap.counts, comparison.this
    across = [(i, j) for i, j in comparison.pairs if j is not None]

    def row(cluster: int) -> Row:
        def cell(index: int) -> Cell:
            match, other = across[index]
            count = int(counts[cluster, other])
            if not count:
                return Cell("·")
            shade = (0.15 + 0.85 * count / this.sizes[cluster]) * (-0.5 if match == cluster else 1)
            what = "stayed together" if match == cluster else "moved"
            return Cell(f"{count:,}", shade, f"{counted(count, 'row')} {what}. Click to see them.")

        return Row(this.names[cluster], cell, cluster=cluster)

    headings = [Heading("", j, i) for i, j in across]
    return Grid(headings, [row(i) for i in range(this.k)]), [j for _, j in across]


def applied_grid(applied: "Applied") -> Grid:
    """Each cluster's share of the new rows, beside its share of the rows in the fit."""
    counts = applied.sizes, applied.old_sizes
    new, old = (np.array(sizes) / max(1, sum(sizes)) for sizes in counts)

    def row(cluster: int) -> Row:
        change = new[cluster] - old[cluster]
        cells = (
            Cell(f"{applied.sizes[cluster]:,}"),
            Cell(percent(new[cluster])),
            Cell(percent(old[cluster])),
            Cell(f"{100 * change:+z.1f} points", _shade(10 * change)),
        )
        return Row(applied.names[cluster], cells.__getitem__, cluster=cluster)

    headings = [Heading(words) for words in ("Rows", "Share now", "In the fit", "Change")]
    return Grid(headings, [row(cluster) for cluster in range(len(applied.names))])


def applied_in_words(applied: "Applied") -> str:
    return (
        f"Of {counted(applied.rows, 'row')}, {applied.rows - applied.unplaced:,} got a cluster and "
        f"{applied.unplaced:,} could not be placed. Far from every centre: {applied.far:,}."
    )


def _shade(effect: float) -> float:
    return float(np.clip(effect / FULL_SHADE, -1, 1))


def _profile_rows(
    found: Profile,
    sizes: Sequence[int],
    statistic: Statistic = "mean",
    centers: Floats | None = None,
) -> Iterator[Row]:
    tip = (
        f"{percent(found.strength)} of the variation in {found.column.name} lies between clusters."
    )
    if isinstance(found, NumberProfile):
        yield Row(found.column.name, lambda i: _number_cell(found, i, statistic, centers), tip)
    else:
        yield from _category_rows(found, tip)
    if found.known[-1] < FEW_KNOWN * sizes[-1]:
        yield Row("known for", lambda i: Cell(counted(int(found.known[i]), "row")), minor=True)


def _number_cell(
    found: NumberProfile, i: int, statistic: Statistic, centers: Floats | None
) -> Cell:
    text = mean = found.text(found.means[i])
    if statistic == "median" and found.quartiles is not None:
        lower, median, upper = (found.text(value) for value in found.quartiles[i])
        text = f"{median} ({lower} to {upper})" if found.known[i] else median
    elif statistic == "center" and centers is not None:
        text = found.text(centers[i])
    tip = f"Mean {mean}, from {counted(int(found.known[i]), 'row')} with a value."
    return Cell(text, _shade(found.effects[i]), tip)


def _category_rows(found: CategoryProfile, tip: str) -> Iterator[Row]:
    shares, effects, lifts = found.shares, found.effects, found.lifts

    def row(level: int) -> Row:
        def cell(i: int) -> Cell:
            count, share = int(found.counts[i, level]), shares[i, level]
            text, effect = percent(share), effects[i, level]
            if found.outcome is not None and found.known[i]:
                text = f"{count:,} · {share:.1%}"
                # A rare outcome can double and still move by little of a standard deviation.
                effect = max(effect, 0.5 * (lifts[i, level] - 1), key=abs) if count >= 5 else effect
            detail = f"{count:,} of {counted(int(found.known[i]), 'row')}."
            return Cell(text, _shade(effect), detail)

        return Row(f"{found.column.name}: {found.levels[level]}", cell, tip)

    if (outcome := found.outcome) is not None:
        yield row(outcome)
        explained = "Lift: the cluster's rate as a multiple of the rate in all rows."

        def lift(i: int) -> Cell:
            return Cell("–" if np.isnan(lifts[i, outcome]) else f"{lifts[i, outcome]:.1f}×")

        yield Row("lift", lift, explained, minor=True)
        return
    most_telling = np.argsort(-(found.known @ effects**2), kind="stable")
    shown = len(found.levels) if len(found.levels) <= LEVELS_SHOWN + 1 else LEVELS_SHOWN
    yield from (row(level) for level in sorted(most_telling[:shown]))
    if len(rest := most_telling[shown:]):
        label = counted(len(rest), "other value")
        yield Row(label, lambda i: Cell(percent(shares[i, rest].sum())), minor=True)
