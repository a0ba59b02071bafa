"""Tests k classes against k - 1 by the bootstrap likelihood-ratio test (McLachlan 1987)."""

from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import Progress
from kmeans_core.methods.mixture.em import EM
from kmeans_core.methods.mixture.observations import Observations
from kmeans_core.methods.mixture.search import MixtureSearch

DRAWS = 99  # the number of bootstrap samples, which makes the smallest p-value 0.01
# The bootstrap stops early once this many samples beat the real likelihood ratio (Besag and
# Clifford 1991).
_ENOUGH_ABOVE = 10
_STARTS = 10


def bootstrap_p(search: MixtureSearch, k: int, progress: Progress) -> float:
    """Return how often tables drawn from the fit of k - 1 classes gain as much from one more.

    The weights must be frequencies.
    """
    em, rng = search.table, np.random.default_rng([search.seed, k, 1])
    smaller, larger = (search.of_table(count, progress).sums for count in (k - 1, k))
    real, above = _gain(em, smaller, larger, progress), 0
    for draw in range(1, DRAWS + 1):
        progress.report(f"Testing {k} classes against {k - 1}", draw / DRAWS)
        data = _simulated(em, smaller, rng).merged(progress)
        if len(data) >= k:
            again = MixtureSearch(data, em.form, search.seed + draw, _STARTS)
            fits = (again.of_table(count, progress).sums for count in (k - 1, k))
            above += _gain(again.table, next(fits), next(fits), progress) >= real
        if above == _ENOUGH_ABOVE:
            return above / draw
    return (above + 1) / (DRAWS + 1)


def _gain(em: EM, smaller: Floats, larger: Floats, progress: Progress) -> float:
    return em.memberships(larger, progress)[1] - em.memberships(smaller, progress)[1]


def _simulated(em: EM, sums: Floats, rng: np.random.Generator) -> Observations:
    """Return as many people as the real table has, drawn from a fit, with the same gaps."""
    found, real = em.maximize(sums), em.data
    people = real.take(np.arange(len(real)).repeat(real.weights.round().astype(np.intp)))
    classes = rng.choice(sums.shape[1], len(people), p=found.shares[0])
    codes, numbers = people.codes.copy(), people.numbers.copy()
    for item, (first, count) in enumerate(zip(real.offsets, real.levels, strict=True)):
        ends = found.probabilities[0, :, first : first + count - 1].cumsum(axis=1)
        drawn = (rng.random((len(people), 1)) > ends[classes]).sum(axis=1)
        codes[:, item] = np.where(codes[:, item] < 0, -1, drawn)
    for place, root in enumerate(np.linalg.cholesky(found.gaussians.covariances()[0])):
        noise = rng.standard_normal((np.count_nonzero(classes == place), real.width))
        numbers[classes == place] = found.gaussians.means[0, place] + noise @ root.T
    numbers[np.isnan(people.numbers)] = np.nan
    return replace(people, codes=codes, numbers=numbers, weights=np.ones(len(people)))
