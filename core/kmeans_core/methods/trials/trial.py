"""One trial clustering of the sample, and the measures of how convincing it is.

Likelihoods are natural logs, for each row, and relative to one cluster that holds all rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT
from kmeans_core.methods.k_scores import count_groups
from kmeans_core.methods.trials.lloyd import log_volume_ratio
from kmeans_core.methods.trials.views import LOSS_OF_HALVING, Views
from kmeans_core.numerics.blocks import one_hot
from kmeans_core.numerics.covariance import whitening
from kmeans_core.numerics.silhouette import quick_silhouette
from kmeans_core.numerics.smoothing import jitter
from kmeans_core.numerics.valleys import VALLEY, border_shares

# The least evidence score at which a table counts as having groups. Generated tables without any
# seldom reach it.
_LEAST_EVIDENCE = 0.05
# A border between clusters that was fitted with many parameters for few rows looks emptier than it
# is. So this multiple of the parameters per row is added to its density; it was fitted on tables
# with known groups.
_BORDER_OPTIMISM = 2.0
# The densities at which a border counts as empty and as full, as shares of the density at a centre.
# They were fitted on tables with known groups.
_EMPTY_BORDER, _FULL_BORDER = 0.2, 0.8
# Clusters that lose more silhouette than this when rounded values are smoothed depend on the
# rounding; a judgement.
_LOSS_TO_JITTER = 0.1


@dataclass(frozen=True, eq=False)
class Trial:
    views: Views
    labels: Ints  # each row's cluster; no cluster is empty
    adapted: bool  # whether the trial used a distance adapted to its own clusters
    # The amount taken off this trial's likelihood for being the best of many starts, which is
    # partly luck.
    search_penalty: float = 0.0

    @property
    def k(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.labels, self.views.weights).astype(float)

    @property
    def groups(self) -> int:
        """Return how many of the clusters are more than a few outliers."""
        return count_groups(self.sizes)

    @cached_property
    def between(self) -> float:
        """Return the Euclidean between-cluster sum of squares."""
        return float(self.sizes @ (self.centers_in(self.views.plain) ** 2).sum(axis=1))

    @cached_property
    def value_likelihood(self) -> float:
        """Return the classification log-likelihood of the values, which rises with separation."""
        return self._classification_likelihood(self.views.white)

    @cached_property
    def rank_likelihood(self) -> float:
        """Return the classification log-likelihood of the ranks, which ignores skew and tails."""
        return self._classification_likelihood(self.views.ranked)

    @property
    def likelihood(self) -> float:
        """Return the mean log-likelihood of values and ranks, less a penalty for many starts."""
        return (self.value_likelihood + self.rank_likelihood) / 2 - self.search_penalty

    @property
    def parameters_per_row(self) -> float:
        """Return the free parameters of the centres beyond the first, divided by the row count."""
        return (self.k - 1) * self.views.dimensions / len(self.labels)

    @property
    def bic_penalty(self) -> float:
        """Return the BIC's penalty. A likelihood less this is the ICL (Biernacki et al. 2000)."""
        return self.parameters_per_row * float(np.log(len(self.labels))) / 2

    @property
    def evidence(self) -> float:
        """Return how much better the ranks fit these clusters than the halves of one normal would.

        Clusters that are fitted to noise gain about one unit for each parameter, which is deducted.
        """
        return self.rank_likelihood + LOSS_OF_HALVING - self.parameters_per_row

    @cached_property
    def shows_groups(self) -> bool:
        """Return whether the clusters are more than slices of one cloud.

        Ranks cannot show groups that differ in one column alone, so valleys between them also do.
        """
        if self.groups < 2:
            return False
        return self.evidence > _LEAST_EVIDENCE or self.is_set_apart(self._border_shares.max())

    def is_set_apart(self, border: float) -> bool:
        """Return whether a border's density is a real dip, not due to chance or discrete values."""
        if border > VALLEY or self.value_likelihood <= self.parameters_per_row:
            return False
        return self.evidence > _LEAST_EVIDENCE or not self._needs_discrete_steps()

    @property
    def mean_border(self) -> float:
        """Return the relative density at each cluster's most crowded border, averaged over them."""
        return float(self._border_shares.mean())

    def has_valleys(self, depth: float) -> bool:
        """Return whether the density at every border is at most `depth` times that at a centre."""
        return bool(self._border_shares.max() <= depth)

    @property
    def overlaps(self) -> Floats:
        """Return each cluster's overlap with others, from 0 (empty borders) to 1 (a full one)."""
        densities = self._border_shares + _BORDER_OPTIMISM * self.parameters_per_row
        return np.interp(densities, [_EMPTY_BORDER, _FULL_BORDER], [0.0, 1.0])

    @cached_property
    def silhouette(self) -> float:
        """Return the mean silhouette on half-whitened rows, which favour neither distance."""
        return self._silhouette_in(self.views.half_white)

    @cached_property
    def metric(self) -> Floats:
        """Return the matrix that transforms the whitened rows so that the clusters are round."""
        centers, shares = self.centers_in(self.views.white), self.sizes / self.sizes.sum()
        return whitening(np.eye(centers.shape[1]) - (centers.T * shares) @ centers)

    @property
    def points(self) -> Floats:
        """Return the sampled rows, transformed so that Euclidean distance is this clustering's."""
        return self.views.white @ self.metric if self.adapted else self.views.plain

    def centers_in(self, points: Floats) -> Floats:
        return (one_hot(self.labels, self.k) * self.views.weights) @ points / self.sizes[:, None]

    def _needs_discrete_steps(self) -> bool:
        """Return whether the clusters lose their separation once discrete values are jittered."""
        rows = self.views.rows
        smoothed = self._silhouette_in(jitter(rows, 0, SILENT))
        return self._silhouette_in(rows) - smoothed > _LOSS_TO_JITTER

    @cached_property
    def _border_shares(self) -> Floats:
        points = self.points
        return border_shares(points, self.views.weights, self.labels, self.centers_in(points))

    def _silhouette_in(self, points: Floats) -> float:
        return quick_silhouette(points, self.labels, self.centers_in(points), self.views.weights)

    def _classification_likelihood(self, white: Floats) -> float:
        """Return the classification log-likelihood per row, for Gaussians of equal covariance.

        It is the log of the volume saved by clustering, less the entropy of the labels.
        """
        shares = self.sizes / self.sizes.sum()
        saved = log_volume_ratio(white, self.views.weights, self.labels)
        return saved + float(shares @ np.log(shares))
