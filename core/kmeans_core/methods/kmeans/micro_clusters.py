"""Summarises a sample by micro-clusters: the means of small cells of nearby rows.

The idea is from BIRCH (Zhang, Ramakrishnan and Livny 1996). Clustering the means, weighted by the
cells' sizes, is clustering the sample with each cell kept whole. That ranks rival clusterings far
better than a random sample with as many rows as there are cells.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.coreset import inverse_cdf, stratified_uniforms
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.nearest import packed_argmin
from kmeans_core.methods.kmeans.search.descend import run_lloyd
from kmeans_core.methods.kmeans.search.sample import SearchSample
from kmeans_core.methods.kmeans.search.starts import kmeans_plus_plus
from kmeans_core.numerics.blocks import Reals, map_blocks


def build_micro_clusters(
    sample: SearchSample, cells: int, rng: Generator, progress: Progress
) -> SearchSample:
    """Return about `cells` means of nearby rows, each weighted by the rows that it stands for.

    The sample is first cut into regions, each around a centre called its hub, and then each region
    into cells. So a row is compared with some dozens of centres and not with all.
    """
    few = sample.part(rng.integers(len(sample), size=cells), progress)
    few, hubs = kmeans_plus_plus(few, 1, math.isqrt(cells) * 3 // 4, rng, progress)
    hubs, _ = run_lloyd(few, hubs, 0, progress, limit=2)
    sample = sample.at_least(few.precision)
    regions, squares = _nearest(sample, hubs[0], progress)

    order = regions.astype(np.int16).argsort(kind="stable")
    # Pick a seed row for each micro-cluster. More are drawn where rows are many or far from their
    # region's centre, so the micro-clusters are smaller there.
    chances = np.sqrt(sample.weights * np.maximum(squares, 0), dtype=np.float64)[order]
    seeds, _ = inverse_cdf(stratified_uniforms(chances.sum(), cells, rng), chances)
    parts = []
    edges = [0, *np.bincount(regions).cumsum()]
    for hub, (start, stop) in zip(hubs[0], pairwise(edges), strict=False):
        if start == stop:
            continue
        rows, own = order[start:stop], order[seeds[slice(*seeds.searchsorted([start, stop]))]]
        centers = sample.points[own if len(own) else rows[:1]]
        # If all seeds are far from most of the region's rows, add its centre as a seed. Otherwise
        # those rows would join the micro-cluster of an outlier.
        if len(own) and np.mean(9 * squares[rows] < squares[own].min()) > 0.5:
            centers = np.concatenate([hub[None], centers])
        parts.append(_cell_sums(sample.part(rows, progress), centers, progress))
    sums = np.concatenate(parts, dtype=np.float64)
    sums = sums[sums[:, -1] > 0]
    means = LiftedPoints(sums[:, :-1] / sums[:, -1:] + sample.origin, progress)
    return SearchSample.whole(means, sums[:, -1], progress)


def _nearest(sample: SearchSample, centers: Reals, progress: Progress) -> tuple[Ints, Reals]:
    """Return each row's nearest centre, and its squared distance from it."""

    def pick(rows: slice) -> tuple[Ints, Ints]:
        return packed_argmin(sample.squares(centers[None], rows)[0])

    parts = map_blocks(pick, len(sample), 2 * len(centers), progress)
    bits, labels = map(np.concatenate, zip(*parts, strict=True))
    return labels, bits.view(centers.dtype)


def _cell_sums(region: SearchSample, centers: Reals, progress: Progress) -> Reals:
    """Return for each centre the weighted sum of the rows nearest to it, and their total weight."""

    def add_up(rows: slice) -> Reals:
        squares = region.squares(centers[None], rows)
        # `packed_argmin` breaks ties between a row's distances, so that no row falls into two
        # micro-clusters.
        first, _ = packed_argmin(squares)
        return region.sums(np.equal(squares.view(first.dtype), first, out=squares), rows)[0]

    return np.add.reduce(map_blocks(add_up, len(region), 2 * len(centers), progress))
