"""One trial clustering of the sample, and the measures of how convincing it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import SILENT
from kmeans_core.methods.k_scores import count_groups
from kmeans_core.methods.trials.settle import log_shrinkage
from kmeans_core.methods.trials.views import HALVED_HUMP, Views
from kmeans_core.numerics.blocks import one_hot
from kmeans_core.numerics.covariance import whitening
from kmeans_core.numerics.silhouette import quick_silhouette
from kmeans_core.numerics.smoothing import jitter
from kmeans_core.numerics.valleys import DEEP_VALLEY, VALLEY, border_shares

# The weights were fitted for the highest adjusted Rand index on tables with known groups, as
# docs/accuracy.md describes. The mean hardly moves when any of them changes by a half.
_AGREEMENT, _PRICE, _PRICE_OF_SMALLNESS = 1.0, 0.05, 0.15  # in log likelihood a row
_FLATTERY = 2.0  # a border with many parameters for its rows looks emptier than it is
_RANK_FIT, _BALANCE = 0.15, 0.1  # in silhouette
_STEPS = 0.1  # the silhouette that is lost when the steps are smoothed away
# Larger samples are charged for each parameter as this one is, so that their scores compare.
_CHARGED_ROWS = 1_200


@dataclass(frozen=True, eq=False)
class Trial:
    views: Views
    labels: Ints  # no cluster is empty
    adapted: bool  # whether it was fitted in the distance adapted to its own clusters
    agreement: float | None = None  # with the other trials; above 10 clusters each is fitted alone

    @property
    def k(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.labels, self.views.weights).astype(float)

    @property
    def groups(self) -> int:
        return count_groups(self.sizes)

    @cached_property
    def merit(self) -> float:
        """How convincing it is, beside other trials of the same sample."""
        shortfalls = np.log(self.sizes.mean() / self.sizes).clip(0)
        if self.agreement is None:
            # The ICL will not pay for many clusters that touch, but the silhouette finds them.
            return self.separation - _BALANCE * float(self.blurs.max() * shortfalls.max())
        # Finer cuts fit any real table better, so a cluster has a price unless a gap sets it apart.
        price = self.blurs @ (_PRICE * (1 - 1 / self.k) + _PRICE_OF_SMALLNESS * shortfalls)
        # The values show how wide the gaps are, and the ranks are not misled by skew or tails.
        fit = (self.likelihood + self._rank_likelihood - self._charge) / 2
        return float(fit - price + _AGREEMENT * self.agreement)

    @property
    def separation(self) -> float:
        """A measure that compares between samples, and between few clusters and many."""
        return self.silhouette + _RANK_FIT * (self._rank_likelihood - self._charge)

    @cached_property
    def silhouette(self) -> float:
        """Every trial is measured in one space. In its own, an adapted one would flatter itself."""
        return self._silhouette_in(self.views.halfway)

    @cached_property
    def rests_on_steps(self) -> bool:
        """Whether only the steps between counts, ratings or categories keep the clusters apart."""
        rows = self.views.rows
        return self._silhouette_in(rows) - self._silhouette_in(jitter(rows, 0, SILENT)) > _STEPS

    @cached_property
    def likelihood(self) -> float:
        """What a row gains over there being one cluster, by the ICL (Biernacki et al. 2000)."""
        return self._gain(self.views.white) - self._charge

    @property
    def is_tighter_than_chance(self) -> bool:
        """As `likelihood` above zero, but with the milder charge that `evidence` has."""
        return self.likelihood + self._charge > self.parameters_a_row

    @property
    def evidence(self) -> float:
        """How much better the ranks fit these clusters than the halves of one hump would.

        Ranks take no notice of skew, tails or a pile of zeros, all of which pass for groups in the
        values themselves. Clusters fitted to noise gain about one unit for each parameter.
        """
        return self._rank_likelihood + HALVED_HUMP - self.parameters_a_row

    @cached_property
    def metric(self) -> Floats:
        """Takes `views.white` to where the clusters are round, with a variance of 1."""
        centers, shares = self.centers_in(self.views.white), self.sizes / self.sizes.sum()
        inside = np.eye(centers.shape[1]) - (centers.T * shares) @ centers
        return whitening(inside)

    @property
    def points(self) -> Floats:
        """The sample in the distance that this trial was fitted in."""
        return self.views.white @ self.metric if self.adapted else self.views.plain

    @property
    def blurs(self) -> Floats:
        """For each cluster, from 0 where a deep valley surrounds it to 1 where none does."""
        fair = self._borders + _FLATTERY * self.parameters_a_row
        return np.interp(fair, [DEEP_VALLEY, VALLEY], [0.0, 1.0])

    def has_valleys(self, depth: float) -> bool:
        return bool(self._borders.max() <= depth)

    @cached_property
    def _borders(self) -> Floats:
        points = self.points
        return border_shares(points, self.views.weights, self.labels, self.centers_in(points))

    def centers_in(self, points: Floats) -> Floats:
        return (one_hot(self.labels, self.k) * self.views.weights) @ points / self.sizes[:, None]

    def _silhouette_in(self, points: Floats) -> float:
        return quick_silhouette(points, self.labels, self.centers_in(points), self.views.weights)

    @cached_property
    def _rank_likelihood(self) -> float:
        return self._gain(self.views.ranked)

    def _gain(self, white: Floats) -> float:
        """Normal clusters of one shape: the volume that they save, less the cost of the labels."""
        shares = self.sizes / self.sizes.sum()
        (saved,) = log_shrinkage(white, self.views.weights, self.labels[None])
        return float(saved + shares @ np.log(shares))

    @property
    def parameters_a_row(self) -> float:
        return self._parameters / len(self.labels)

    @property
    def _parameters(self) -> float:
        return (self.k - 1) * self.views.dimensions

    @property
    def _charge(self) -> float:
        """The BIC's, for each row."""
        rows = min(len(self.labels), _CHARGED_ROWS)
        return self._parameters * float(np.log(rows)) / (2 * rows)
