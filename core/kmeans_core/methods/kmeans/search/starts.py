"""Makes starting centres for runs of k-means: by k-means++, or by changing earlier runs."""

import numpy as np
from numpy.random import Generator

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.lloyd import LiftedPoints
from kmeans_core.methods.kmeans.search.sample import Precision, SearchSample, means_and_sizes
from kmeans_core.numerics.blocks import Reals


def kmeans_plus_plus(
    sample: SearchSample, runs: int, k: int, rng: Generator, progress: Progress, greedy: bool = True
) -> tuple[SearchSample, Reals]:
    """Return the sample, and k starting centres for each run (Arthur and Vassilvitskii 2007).

    Each centre is a row drawn by its squared distance from the centres so far. The greedy form
    draws several, and keeps the one that lowers the cost most. The sample comes back in a higher
    precision if the costs are too small for float32.
    """
    first = sample.points[_draw(sample, np.ones_like(sample.lifted[:1]), runs, rng)[0]]
    centers, nearest = [first], sample.squares(first[:, None])[:, 0]
    candidates = 2 + int(np.log(k)) if greedy else 1
    for _ in range(1, k):
        progress.check()
        center, nearest = _best_addition(sample, nearest, candidates, rng)
        centers.append(center)
    precise = sample.at_least(sample.precision_for((nearest @ sample.weights).min()))
    if precise is sample:
        return sample, np.stack(centers, axis=1)
    return kmeans_plus_plus(precise, runs, k, rng, progress, greedy)


def draw_centers(
    points: Floats, weights: Floats, k: int, rng: Generator, progress: Progress
) -> Floats:
    """Return k of the `points`, drawn by plain k-means++. Some repeat if too few are distinct."""
    sample = SearchSample.whole(LiftedPoints(points, progress), weights, progress)
    sample, (centers,) = kmeans_plus_plus(
        sample.at_least(Precision.FLOAT64), 1, k, rng, progress, greedy=False
    )
    # The sample holds rounded offsets from its origin, so look up the table's own rows as centres.
    return points[sample.squares(centers[None])[0].argmin(axis=1)]


def random_swap(sample: SearchSample, parents: Reals, rng: Generator) -> Reals:
    """Return each parent with one centre moved: from where it helps little to a far row.

    This is the random swap of Fränti (2018). `parents` has the shape (runs, k, d).
    """
    runs, k, _ = parents.shape
    squares = sample.squares(parents)
    nearest = squares.min(axis=1)
    own = squares == nearest[:, None]
    np.copyto(squares, np.inf, where=own)
    second = squares.min(axis=1)
    detours = np.where(second < np.inf, second - nearest, 0)
    # Reuse this large array to hold 1 where a centre is a row's nearest, and 0 elsewhere.
    np.copyto(squares, own)
    losses = np.matvec(squares, detours * sample.weights)
    least_missed = (losses * rng.lognormal(size=losses.shape)).argmin(axis=1)
    children = parents.copy()
    children[np.arange(runs), least_missed], _ = _best_addition(sample, nearest, 2 + k // 16, rng)
    return children


def split_and_merge(sample: SearchSample, parents: Reals, rng: Generator) -> Reals:
    """Return each parent with one cluster added, and then two of its clusters merged.

    With fewer clusters than real groups, a whole group may have to change cluster. Lloyd's
    iterations, which move single rows, cannot do that.
    """
    runs, k, _ = parents.shape
    each = np.arange(runs)
    added, _ = _best_addition(sample, sample.squares(parents).min(axis=1), 1, rng)
    donors = np.square(parents - added[:, None]).sum(axis=2).argmin(axis=1)
    centers = np.concatenate([parents, added[:, None]], axis=1)
    for _ in range(2):
        squares = sample.squares(centers)
        shares = np.equal(squares, squares.min(axis=1, keepdims=True), out=squares)
        centers, sizes = means_and_sizes(sample.sums(shares), centers)

    # Ward's criterion: a merge costs the squared distance over the sum of the inverse sizes.
    lengths, sizes = np.square(centers).sum(axis=2), np.maximum(sizes, 1e-9)
    apart = lengths[:, :, None] + lengths[:, None] - 2 * centers @ centers.transpose(0, 2, 1)
    costs = apart / (1 / sizes[:, :, None] + 1 / sizes[:, None])
    costs *= rng.lognormal(0, 0.1, costs.shape)
    costs[:, np.tri(k + 1, dtype=bool)] = costs[each, donors, k] = np.inf
    first, second = np.divmod(costs.reshape(runs, -1).argmin(axis=1), k + 1)
    share = sizes[each, second] / (sizes[each, first] + sizes[each, second])
    centers[each, first] += share[:, None] * (centers[each, second] - centers[each, first])
    centers[each, second] = centers[:, k]
    return centers[:, :k]


def crossover(parents: Reals, mates: Reals, rng: Generator) -> Reals:
    """Cross two sets of centres: take one's near a random centre, and the other's elsewhere.

    This combines improvements that two runs made in different regions.
    """
    runs, k = np.arange(len(parents))[:, None], parents.shape[1]
    pivots = parents[runs, rng.integers(k, size=runs.shape)]
    own, other = (c[runs, np.square(c - pivots).sum(axis=2).argsort()] for c in (parents, mates))
    near = np.arange(k) < rng.integers(1, k, size=runs.shape)
    return np.where(near[..., None], own, other)


def _best_addition(
    sample: SearchSample, nearest: Reals, trials: int, rng: Generator
) -> tuple[Reals, Reals]:
    """Return for each run the best of `trials` drawn rows to add as a centre.

    `nearest` holds each row's squared distance from its run's nearest centre. The second result is
    the same with the new centre added.
    """
    candidates = sample.points[_draw(sample, nearest, trials, rng)]
    squares = sample.squares(candidates)
    np.minimum(squares, nearest[:, None], out=squares)
    best = np.arange(len(nearest)), (squares @ sample.weights).argmin(axis=1)
    return candidates[best], squares[best]


def _draw(sample: SearchSample, squares: Reals, count: int, rng: Generator) -> Ints:
    """Return `count` row indices for each run, drawn in proportion to weight times `squares`."""
    ladders = (np.maximum(squares, 0) * sample.weights).cumsum(axis=1)
    marks = (rng.random((len(ladders), count)) * ladders[:, -1:]).astype(ladders.dtype)
    return (ladders[:, None] > marks[..., None]).argmax(axis=2)
