"""Draws a coreset: a weighted sample whose k-means cost is close to the whole table's.

This is the lightweight coreset of Bachem, Lucic and Krause (2018).
"""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.kmeans.nearest import squared_distances
from kmeans_core.numerics.blocks import Reals, approximate_median, map_blocks
from kmeans_core.numerics.content_order import stratified_sample

_ROWS_FOR_THE_MIDDLE = 63
# The working memory that one row needs, counted in numbers. It sets the size of a block of rows.
_WIDTH = 4


def coreset(
    points: Floats,
    size: int,
    seed: int | np.random.Generator,
    order: Ints | None = None,
    progress: Progress = SILENT,
) -> tuple[Ints, Floats]:
    """Return at most `size` row numbers, and how many rows of the table each stands for.

    A uniform sample would miss the far rows that make most of the cost of a long-tailed table.
    So half of the chances are even, and half go by squared distance from the middle.
    The rows are drawn and returned in `order`, or else in the order of the table.
    """
    order = np.arange(len(points)) if order is None else order
    if len(points) <= size:
        return order, np.ones(len(points))
    middle = approximate_median(points[stratified_sample(order, _ROWS_FOR_THE_MIDDLE)])
    squares = squared_distances(points, middle[None], np.zeros(len(points), np.int32), progress)
    places, weights = draw_coreset(squares[order], size, np.random.default_rng(seed), progress)
    return order[places], weights


def draw_coreset(
    squares: Reals, size: int, rng: np.random.Generator, progress: Progress
) -> tuple[Ints, Floats]:
    """Return a coreset's row indices and weights, from squared distances to the middle."""
    n_rows = len(squares)

    def capped(rows: slice) -> Reals:
        return np.minimum(squares[rows], cap)

    def totals(rows: slice) -> tuple[float, int, int]:
        return capped(rows).sum(dtype=np.float64), rows.start, rows.stop - rows.start

    # A row cannot be drawn twice, so the chances of the farthest rows are capped. Otherwise they
    # would use up draws that other rows need.
    cap = float(np.finfo(squares.dtype).max)
    for tries_left in reversed(range(8)):
        sums, starts, lengths = np.transpose(map_blocks(totals, n_rows, _WIDTH, progress))
        enough = float(4 * sums.sum() / size)
        if not (tries_left and 0 < enough < min(cap, float(squares.max())) / 2):
            break
        cap = enough
    even = sums.sum() / n_rows or 1.0
    edges = np.cumsum([0, *(sums + even * lengths)])
    marks = stratified_uniforms(edges[-1], size, rng)

    def draw(rows: slice) -> tuple[Ints, Floats]:
        block = starts.searchsorted(rows.start)
        own = marks[slice(*marks.searchsorted(edges[block : block + 2]))] - edges[block]
        chances = np.add(capped(rows), even, dtype=np.float64)
        places, times = inverse_cdf(own, chances)
        expected = chances[places] * (size / edges[-1])
        # A row with two or more expected draws is sure to be in the sample, so it gets the weight
        # 1.
        return places + rows.start, np.where(expected >= 2, 1, times / expected)

    drawn, weights = zip(*map_blocks(draw, n_rows, _WIDTH, progress), strict=True)
    return np.concatenate(drawn), np.concatenate(weights)


def stratified_uniforms(total: float, count: int, rng: np.random.Generator) -> Floats:
    """Return one uniform random number from each of `count` equal parts of 0 to `total`."""
    return (np.arange(count) + rng.random(count)) * (total / count)


def inverse_cdf(marks: Floats, chances: Reals) -> tuple[Ints, Ints]:
    """Return the indices that the rising `marks` select, and how often each is selected.

    Index i takes the marks that fall into its stretch of the cumulative sum of `chances`.
    """
    places = np.minimum(np.cumsum(chances).searchsorted(marks, "right"), len(chances) - 1)
    firsts = np.flatnonzero(np.diff(places, prepend=-1))
    return places[firsts], np.diff(firsts, append=len(places))
