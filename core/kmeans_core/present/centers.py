"""Gives the clusters' centres in z units, and their sums of squares, as papers report them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Mask
from kmeans_core.base.wording import decimals_for
from kmeans_core.insight.profiles.groups import Groups
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.numerics.blocks import blocks
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.present.grid import Cell, Row, shade_of
from kmeans_core.present.summary import figures
from kmeans_core.run.result import Result
from kmeans_core.tables.table import numbers_of


def z_centers(found: NumberProfile, result: Result) -> Floats:
    """Return each cluster's mean z-score in a transformed column, followed by 0 for all rows.

    A cluster that is hidden for privacy gets NaN, and is left out of the overall mean and
    deviation.
    """
    labels = np.where(np.append(found.known[:-1] > 0, False)[result.labels], result.labels, -1)
    values, seen_as = numbers_of(found.column), FORMS[found.form].apply
    groups = Groups(labels, result.k, result.groups.weights).for_column(values)
    means = groups.means(values, seen_as)
    deviation = groups.variance(values, means[-1], seen_as) ** 0.5 if found.deviation else 0.0
    return (means - means[-1]) / (deviation or np.inf)


def z_row(found: NumberProfile, result: Result, label: str) -> Row:
    numbers = [figures.plain(z, 2) for z in z_centers(found, result)]
    cells = [Cell(z.text, shade_of(np.nan_to_num(z.value)), figures=(z,)) for z in numbers]
    return Row(label + ("" if found.form == "none" else f" ({found.form})"), cells.__getitem__)


@dataclass(frozen=True, eq=False)
class SumsOfSquares:
    """Holds the within-cluster and total sums of squares, in the distance that the fit used."""

    within: Floats  # each cluster's sum of squared distances from its rows to its centre
    total: float  # the sum of squared distances from all rows to their mean

    @property
    def between_share(self) -> float:
        return 1 - float(np.nansum(self.within)) / self.total if self.total else 0.0


def sums_of_squares(result: Result, shown: Mask | None = None) -> SumsOfSquares:
    """Return the weighted sums of squares. A cluster that is not `shown` is in none of them."""
    labels, squares = result.assignment.labels, result.assignment.squared_distances
    shown = np.ones(result.k, bool) if shown is None else shown
    weights = shown[labels] * (1.0 if result.prepared.weights is None else result.prepared.weights)
    within = np.where(shown, np.bincount(labels, squares * weights, result.k), np.nan)
    # A row with missing values has no complete point. In the total it counts as its cluster's
    # centre, plus its squared distance from that.
    has_gaps = np.zeros(len(labels), bool)
    has_gaps[result.prepared.gaps.rows if result.prepared.gaps else []] = True
    total, sums = float(squares[has_gaps] @ weights[has_gaps]), np.zeros(result.points.shape[1])
    for rows in blocks(len(labels), len(sums)):
        centers = result.model.centers[labels[rows]]
        points = np.where(has_gaps[rows, None], centers, result.points[rows])
        total += float(weights[rows] @ np.square(points).sum(axis=1))
        sums += weights[rows] @ points
    return SumsOfSquares(within, total - float(sums @ sums) / (weights.sum() or 1))


def squares_rows(result: Result, shown: Mask | None = None) -> Iterator[Row]:
    """Yield rows for a table with a column for each cluster and one for all rows.

    Row weights are scaled to a mean of 1, so that a survey's sums are not in the millions.
    """
    found, weights = sums_of_squares(result, shown), result.prepared.weights
    sums = np.append(found.within, np.nansum(found.within))
    sums /= 1 if weights is None else weights.mean()
    numbers = [figures.plain(each, decimals_for(sums[-1], 4)) for each in sums]
    within = [Cell(number.text, figures=(number,)) for number in numbers]
    share = figures.share(found.between_share, 1)
    between = [*[Cell()] * result.k, Cell(share.text, figures=(share,))]
    yield Row("Sum of squares")
    yield Row("Within", within.__getitem__, "The rows' squared distances from their centre.")
    yield Row("Share between clusters", between.__getitem__, "1 less within over total (R²).")
