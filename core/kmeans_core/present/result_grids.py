"""Builds the tables of a result's profiles, of two compared runs, and of an applied model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.base.wording import capitalised, level_label, number, percent, plural
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile
from kmeans_core.insight.stability import Stability
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.numerics.silhouette import Silhouette
from kmeans_core.prepare.columns import is_mark
from kmeans_core.prepare.fitting import RARE_SHARE
from kmeans_core.present.centers import squares_rows, z_row
from kmeans_core.present.grid import Cell, Grid, Heading, Row, shade_of
from kmeans_core.present.summary import figures
from kmeans_core.run.compare.two_runs import Comparison
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.store.view_state import Statistic

if TYPE_CHECKING:
    from kmeans_core.store.apply import Applied

STATISTICS: dict[Statistic, str] = {
    "mean": "Mean",
    "median": "Median (middle half)",
    "center": "Centre, transformed back",
    "z": "Centre, in z units",
}
LEVELS_SHOWN = 6
LARGE_SHARE = 0.1
_LIFT = "lift"
FEW_KNOWN = 0.8  # the table gives a column's count of known values if their share is below this


def cluster_headings(names: Sequence[str]) -> list[Heading]:
    return [Heading(name, i, i) for i, name in enumerate(names)]


def _size_row(result: Result) -> Row:
    sizes, shares = result.groups.sizes, result.groups.shares

    def cell(i: int) -> Cell:
        both = figures.plain(sizes[i]), figures.share(shares[i])
        return Cell(f"{sizes[i]:,} ({percent(shares[i])})", figures=both)

    label = capitalised(result.rows_are) + " (weighted share)" * bool(result.recipe.row_weight)
    return Row(label, cell, parts=("n", "%"))


def _share_cell(share: float) -> Cell:
    return Cell(percent(share), figures=(figures.share(share),))


def _size_rows(result: Result) -> Iterator[Row]:
    sizes, shares = [*result.sizes, result.rows_used], [*result.shares, 1.0]
    if not (weight := result.recipe.row_weight):
        yield _size_row(result)
        return
    yield Row(
        capitalised(result.rows_are),
        lambda i: Cell(f"{sizes[i]:,}", figures=(figures.plain(sizes[i]),)),
    )
    tip = f"Each row counts by its {weight}, here and in all means and rates."
    yield Row("Weighted share", lambda i: _share_cell(shares[i]), tip)


def _total_rows(result: Result, profiles: Sequence[Profile]) -> Iterator[Row]:
    """Yield a table row of each cluster's total in a column, if the fit had to make those equal."""
    for found in profiles:
        if isinstance(found, NumberProfile) and result.recipe.size_limit == EqualTotal(
            found.column.name
        ):
            cells = [Cell(total.text, figures=(total,)) for total in figures.totals(found)]
            yield Row(f"Total of {found.column.title}", cells.__getitem__)


def profile_grid(
    result: Result,
    used: Sequence[Profile],
    others: Sequence[Profile],
    statistic: Statistic = "mean",
    centers: Mapping[str, Floats] | None = None,
    labels: Mapping[str, str] | None = None,
) -> Grid:
    """Return the table of each cluster's means or shares, beside those of all rows.

    The statistic "median" needs profiles with quartiles, and "center" needs `centers`. A column
    that has an entry in `labels` goes by that, and its tooltip has the full name.
    """
    sizes = [*result.sizes, result.rows_used]
    rows = [*_size_rows(result), *_total_rows(result, [*used, *others])]

    def title(found: Profile) -> str:
        return (labels or {}).get(found.column.name, found.column.title)

    def lines(found: Profile, centers: Floats | None = None) -> list[Row]:
        own = [*_profile_rows(found, sizes, statistic, centers, title(found))]
        if isinstance(found, CategoryProfile) and found.outcome is None and len(found.levels) == 2:
            # Show only one of a category's two levels, since it implies the other.
            del own[1 - figures.telling_level(found)]
        return own

    for found in used:
        if statistic == "z" and isinstance(found, NumberProfile):
            rows.append(z_row(found, result, title(found)))
            continue
        own = lines(found, (centers or {}).get(found.column.name))
        # Omit the ratio to all rows (lift) for a clustered column, in which the clusters are bound
        # to differ.
        rows += [row for row in own if not (row.minor and row.label == _LIFT)]
    if statistic == "z":
        rows += squares_rows(result)
    if others:
        as_means = " (means)" if statistic in ("center", "z") else ""
        rows.append(Row(f"Not used for clustering{as_means}"))
    for found in others:
        rows += lines(found)
    return Grid([*cluster_headings(result.names), Heading(f"All {result.rows_are}")], rows)


def firmness_rows(findings: Findings, progress: Progress = SILENT) -> list[Row]:
    """Return the rows of separation and stability that go under a `profile_grid`."""
    if findings.result.k == 1:
        return []
    silhouette, stability = findings.silhouette(progress), findings.stability(progress)

    def scores(found: Silhouette | Stability) -> Callable[[int], Cell]:
        values = [*found.per_cluster, found.overall]
        return lambda i: Cell(number(values[i], 2))

    apart = (
        "Silhouette: how much nearer rows are to their own cluster than to the next, from -1 to 1. "
        f"On a seeded sample of {plural(silhouette.sample_size, 'row')} that keeps small clusters."
    )
    again = "Stability: how fully a cluster comes back when the rows are resampled, from 0 to 1."
    return [
        Row("How firm the clusters are"),
        Row("Separation", scores(silhouette), apart),
        Row("Stability", scores(stability), again),
    ]


def side_by_side(comparison: Comparison, other_title: str) -> Grid:
    """Return a table of both runs' sizes and means, with matching clusters in one column."""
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
    rows += [aligned(_size_row(result), side) for side, result in enumerate((this, other))]
    for both in comparison.profiles:
        here, there = ([r for r in _profile_rows(both[s], sizes[s]) if not r.minor] for s in (0, 1))
        theirs = {row.label: row for row in there}
        for row in here:
            rows += [aligned(row, 0), aligned(theirs.get(row.label, Row("", lambda _: Cell())), 1)]
    return Grid([*headings, Heading(f"All {this.rows_are}")], rows)


def moved_grid(comparison: Comparison) -> tuple[Grid, list[int]]:
    """Return the row counts by this run's cluster (down) and the other's (across).

    Also return the other run's clusters, in the order of the columns.
    """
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
            return Cell(f"{count:,}", shade, f"{this.counted(count)} {what}. Click to see them.")

        return Row(this.names[cluster], cell, cluster=cluster)

    headings = [Heading("", j, i) for i, j in across]
    return Grid(headings, [row(i) for i in range(this.k)]), [j for _, j in across]


def applied_grid(applied: "Applied") -> Grid:
    """Return a table of each cluster's share of a new file, beside its share in the fit."""
    counts = applied.sizes, applied.old_sizes
    new, old = (np.array(sizes) / max(1, sum(sizes)) for sizes in counts)

    def row(cluster: int) -> Row:
        change = new[cluster] - old[cluster]
        cells = (
            Cell(f"{applied.sizes[cluster]:,}"),
            Cell(percent(new[cluster])),
            Cell(percent(old[cluster])),
            Cell(f"{100 * change:+z.1f} points", shade_of(10 * change)),
        )
        return Row(applied.names[cluster], cells.__getitem__, cluster=cluster)

    headings = [Heading(words) for words in ("Rows", "Share now", "In the fit", "Change")]
    return Grid(headings, [row(cluster) for cluster in range(len(applied.names))])


def _profile_rows(
    found: Profile,
    sizes: Sequence[int],
    statistic: Statistic = "mean",
    centers: Floats | None = None,
    title: str = "",
) -> Iterator[Row]:
    title = title or found.column.title
    tip = (
        f"{percent(found.strength)} of the variation in {found.column.title} lies between clusters."
    )
    if isinstance(found, NumberProfile):
        has_quartiles = statistic == "median" and found.quartiles is not None
        cell = partial(_number_cell, found, statistic=statistic, centers=centers)
        label = title + " (not weighted)" * found.is_row_weight
        yield Row(label, cell, tip, parts=figures.QUARTILES * has_quartiles)
    else:
        yield from _category_rows(found, title, tip)
    if found.known[-1] < FEW_KNOWN * sizes[-1]:
        counts = [f"{count:,}" if count else "–" for count in found.known.tolist()]
        yield Row(
            "known for",
            lambda i: Cell(counts[i], figures=(figures.plain(found.known[i]),)),
            minor=True,
        )


def _number_cell(
    found: NumberProfile, i: int, statistic: Statistic, centers: Floats | None
) -> Cell:
    mean = found.text(found.means[i])
    text, shown, values = (
        figures.with_answer(mean, found, found.means[i]),
        found.means,
        [found.means[i]],
    )
    if statistic == "median" and found.quartiles is not None:
        shown, values = found.quartiles[:, 1], [*found.quartiles[i, [1, 0, 2]]]
        lower, median, upper = (
            found.text(value, found.quartile_decimals) for value in found.quartiles[i]
        )
        text = f"{median} ({lower} to {upper})" if found.known[i] else median
    elif statistic == "center" and centers is not None:
        text, shown, values = found.text(centers[i]), centers, [centers[i]]
    whole, word = found.text(found.means[-1]), figures.answer(found, found.means[i])
    tip = f"Mean {mean}{f' ({word})' * bool(word)}, from {plural(int(found.known[i]), 'value')}."
    tip += f" Overall: {whole}."
    points_that_way = np.sign(shown[i] - shown[-1]) == np.sign(found.effects[i])
    own = tuple(figures.in_units(found, value) for value in values)
    return Cell(text, shade_of(found.effects[i]) if points_that_way else 0.0, tip, own)


def _category_rows(found: CategoryProfile, title: str, tip: str) -> Iterator[Row]:
    shares, effects, lifts = found.shares, found.effects, found.lifts

    parts = () if found.outcome is None else ("n", "%")

    def row(level: int) -> Row:
        def cell(i: int) -> Cell:
            count, share = int(found.counts[i, level]), shares[i, level]
            text, effect = percent(share), effects[i, level]
            if found.outcome is not None and found.known[i]:
                text = f"{count:,} ({share:.1%})"
                # Shade by the ratio to all rows (lift) if that gives a stronger shade: a rare
                # outcome can double and still have a small standardised effect.
                effect = max(effect, 0.5 * (lifts[i, level] - 1), key=abs) if count >= 5 else effect
            detail = f"{count:,} of {int(found.known[i]):,}."
            own = figures.plain(count), figures.share(share, int(found.outcome is not None))
            return Cell(text, shade_of(effect), detail, own if parts else own[1:])

        # Do not append the answer to the label of a tick-box column whose name already holds it.
        answer, column = " ".join(found.levels[level].split()), found.column
        is_named = " ".join(answer.split()) in " ".join(column.name.split())
        is_implied = title != column.title and is_mark(column) and is_named
        return Row(title if is_implied else level_label(title, answer), cell, tip, parts=parts)

    if (outcome := found.outcome) is not None:
        yield row(outcome)
        explained = "Lift: the cluster's rate as a multiple of the rate in all rows."

        def lift(i: int) -> Cell:
            figure = figures.plain(lifts[i, outcome], 1, "×")
            return Cell(figure.text, figures=(figure,))

        yield Row(_LIFT, lift, explained, minor=True)
        return
    # Rank common levels before middling and rare ones, and within each of those by how much the
    # clusters differ.
    size = np.digitize(shares[-1], [RARE_SHARE, LARGE_SHARE])
    most_telling = np.lexsort((-(found.known @ effects**2), -size))
    shown = len(found.levels) if len(found.levels) <= LEVELS_SHOWN + 1 else LEVELS_SHOWN
    yield from (row(level) for level in sorted(most_telling[:shown]))
    if len(rest := most_telling[shown:]):
        label = plural(len(rest), "other value")
        yield Row(label, lambda i: _share_cell(shares[i, rest].sum()), minor=True)
