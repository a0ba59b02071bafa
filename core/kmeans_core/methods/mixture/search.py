"""Looks for the likeliest mixture of k classes, from many starts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.base.progress import Progress
from kmeans_core.methods.kmeans.fit import quick_fit
from kmeans_core.methods.kmeans.nearest import NearestCenter
from kmeans_core.methods.mixture.em import EM
from kmeans_core.methods.mixture.gaussians import CovarianceForm
from kmeans_core.methods.mixture.observations import Observations
from kmeans_core.numerics.covariance import covariance, least_kurtosis_projection, whitening

# The distinct rows on which EM starts are compared, and those on which numbers of classes are.
SEARCH_ROWS, TABLE_ROWS = 3_000, 30_000
# About how many multiplications one EM step may take over all starts. This sets the number of
# starts.
_WORK = 6_000_000
# The fewest and the most EM starts. Categorical answers need more than numbers, since k-means gives
# them no good start.
_STARTS_FOR_ANSWERS, _STARTS_FOR_NUMBERS = (20, 100), (4, 40)
# EM starts whose log-likelihoods differ by less than this have found the same classes.
_SAME_OPTIMUM = 0.05
# The gains in log-likelihood per distinct row below which the search, and then the last fit, end.
# The likelihood of categorical answers is much flatter near its peak than that of numbers.
_FOR_ANSWERS, _FOR_NUMBERS = (2e-6, 1e-8), (1e-5, 1e-6)
_K_MEANS_ROWS = 600  # the number of rows on which k-means finds starts for EM
_MOST_CYCLES = 300
# The multiplications allowed for continuing a fit on more rows, and the fewest EM cycles that it
# gets regardless.
_WORK_TO_REFINE, _FEWEST_CYCLES = 3e9, 1
# The share of each row that a start spreads over all classes, so that no answer is ruled out.
_SOFTNESS = 0.2


@dataclass(frozen=True, eq=False)
class Solution:
    """Holds the best EM run's sufficient statistics, and how many runs reached its optimum."""

    sums: Floats
    starts: int
    starts_at_best: int


class MixtureSearch:
    """Fits any number of classes to one set of observations, and remembers each fit."""

    def __init__(
        self, data: Observations, form: CovarianceForm, seed: int, starts: int | None = None,
        most_work: float = np.inf,
    ) -> None:  # fmt: skip
        """Set up the search. Without `starts`, a smaller table gets more of them.

        `most_work` cuts each run of EM short, after about that many multiplications.
        """
        self.seed, self._starts, self._most_work = seed, starts, most_work
        self._rough_gain, self._fine_gain = _FOR_NUMBERS if data.width else _FOR_ANSWERS
        self.whole = EM(data, form)
        self.table = self._on_sample(self.whole, TABLE_ROWS)
        self._searched = self._on_sample(self.table, SEARCH_ROWS)
        # The number of distinct rows in the search's sample.
        self.distinct = len(self._searched.data)

    def _on_sample(self, em: EM, most: int) -> EM:
        return em if len(em.data) <= most else EM(em.data.sample(most, self.seed), em.form)

    @memoize
    def rough(self, k: int, progress: Progress) -> Solution:
        """Run EM roughly from many starts on up to `SEARCH_ROWS` rows, and return the best run."""
        em = self._searched
        starts = self._first_sums(k, progress)
        tolerance = self._rough_gain * len(em.data)
        cycles = _cycles_within(self._most_work, em, starts)
        sums, found = em.converge(starts, tolerance, cycles, progress)
        ranks = em.ranks(sums, found)
        at_best = int((ranks > ranks.max() - max(_SAME_OPTIMUM, 5 * tolerance)).sum())
        return Solution(sums[[ranks.argmax()]], len(starts), at_best)

    @memoize
    def of_table(self, k: int, progress: Progress) -> Solution:
        """Return the best EM run, continued to its optimum on up to `TABLE_ROWS` rows."""
        return self._refined(self.rough(k, progress), self.table, progress)

    @memoize
    def of_whole(self, k: int, progress: Progress) -> Solution:
        """Return the best EM run, continued to its optimum on all rows."""
        found = self.of_table(k, progress)
        return found if self.whole is self.table else self._refined(found, self.whole, progress)

    def _first_sums(self, k: int, progress: Progress) -> Floats:
        """Return EM's starting states: some from k-means, and the others around random rows."""
        em, rng = self._searched, np.random.default_rng([self.seed, k])
        data, space = em.data, self._space
        fewest, most = _STARTS_FOR_ANSWERS if len(data.levels) > data.width else _STARTS_FOR_NUMBERS
        # Count a row with missing cells six times if columns are correlated, since it takes about
        # that much longer.
        rows = len(data) + 5 * em.form.is_correlated * np.isnan(data.numbers).any(axis=1).sum()
        count = self._starts or int(np.clip(_WORK / (rows * k * em.n_features), fewest, most))
        labels: list[Ints] = [np.zeros(len(data), np.intp)]
        if k > 1:
            labels = [self._by_k_means(view, k, progress) for view in self._views[:count]]
            for _ in range(count - len(labels)):
                seeds = space[rng.choice(len(data), k, replace=False)]
                # Give each row its nearest seed row, with noise to break the many ties among
                # categorical answers.
                nearness = space @ seeds.T - np.square(seeds).sum(axis=1) / 2
                labels.append((nearness + rng.uniform(0, 0.1, nearness.shape)).argmax(axis=1))
        memberships = (np.array(labels)[:, None] == np.arange(k)[:, None]).astype(float)
        # Smooth only the counts of answers across classes, since smoothing would blur tight groups
        # of numbers.
        sums, n_counts = self._filled.sums_of(memberships, progress), 1 + sum(data.levels)
        counts = sums[..., 1:n_counts]
        counts += _SOFTNESS * (counts.mean(axis=1, keepdims=True) - counts)
        return sums

    def _by_k_means(self, view: Floats, k: int, progress: Progress) -> Ints:
        some = sample_rows(len(view), max(_K_MEANS_ROWS, 30 * k), self.seed)
        weights = self._searched.data.weights[some]
        centers = quick_fit(view[some], k, self.seed, weights=weights, progress=progress).centers
        return NearestCenter(centers).labels(view, progress)

    @cached_property
    def _filled(self) -> EM:
        """Return the search rows with each missing number at its column's mean, which is 0."""
        data, form = self._searched.data, self._searched.form
        if not (form.is_correlated and np.isnan(data.numbers).any()):
            return self._searched
        return EM(replace(data, numbers=np.nan_to_num(data.numbers)), form)

    @cached_property
    def _space(self) -> Floats:
        """Return the search rows as points: their numbers, and an indicator for each level."""
        data = self._searched.data
        indicators = np.empty((len(data), sum(data.levels)))
        data.indicators(indicators)
        return np.hstack([np.nan_to_num(data.numbers), indicators])

    @cached_property
    def _views(self) -> list[Floats]:
        """Return the versions of the rows on which k-means finds starts for EM.

        Whitened versions are added for correlated Gaussians, since they reveal tilted groups.
        """
        width = self._searched.data.width
        if width < 2 or not self._searched.form.is_correlated:
            return [self._space]
        numbers = self._space[:, :width]
        white = numbers @ whitening(covariance(numbers))
        return [self._space, white, least_kurtosis_projection(white)]

    def _refined(self, found: Solution, em: EM, progress: Progress) -> Solution:
        cycles = _cycles_within(min(self._most_work, _WORK_TO_REFINE), em, found.sums)
        sums, _ = em.converge(found.sums, self._fine_gain * len(em.data), cycles, progress)
        return replace(found, sums=sums)


def _cycles_within(work: float, em: EM, sums: Floats) -> int:
    """Return how many EM cycles from the starts `sums` take about `work` multiplications."""
    # A cycle has three steps, each of two matrix products.
    return int(np.clip(work / (6 * len(em.data) * sums.size), _FEWEST_CYCLES, _MOST_CYCLES))
