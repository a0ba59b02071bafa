"""Runs a stepwise discriminant analysis, which adds variables by Wilks' lambda (Jennrich 1977)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress

# The share of each column's variance that is added to the covariances. It keeps them invertible
# where columns are copies of each other, or constant within the clusters.
_RIDGE = 0.001


@dataclass(frozen=True, eq=False)
class ClusterMoments:
    """Holds the weighted means and covariances from which linear discriminants are made."""

    shares: Floats  # each cluster's share of the rows
    means: Floats  # each cluster's mean, shape (k, d)
    within: Floats  # the pooled covariance within the clusters, shape (d, d)
    total: Floats  # the covariance of all rows, shape (d, d)

    @classmethod
    def of(cls, points: Floats, labels: Ints, weights: Floats, k: int) -> Self:
        """Compute the clusters' means, and the within-cluster and total covariance matrices."""
        members = (labels == np.arange(k)[:, None]) * (weights / weights.sum())
        shares = np.maximum(members.sum(axis=1), 1e-300)
        means = members @ points / shares[:, None]
        residuals = (points - means[labels]) * np.sqrt(members.sum(axis=0))[:, None]
        apart = (means - shares @ means) * np.sqrt(shares)[:, None]
        within, between = residuals.T @ residuals, apart.T @ apart
        variances = within.diagonal() + between.diagonal()
        within += np.diag(np.where(variances > 1e-20, _RIDGE * variances, 1))
        return cls(shares, means, within, within + between)

    def forward_order(self, variables: Sequence[slice], most: int, progress: Progress) -> list[int]:
        """Return the indices of `most` variables, each of which lowers Wilks' lambda the most.

        A variable is a slice of the columns, so that a category's levels enter together.
        """
        # The two covariance matrices are updated as each chosen variable is regressed out.
        within, total = self.within.copy(), self.total.copy()

        def log_lambda(index: int) -> float:
            block = variables[index], variables[index]
            return float(np.linalg.slogdet(within[block])[1] - np.linalg.slogdet(total[block])[1])

        order: list[int] = []
        while len(order) < most:
            progress.check()
            order.append(min((i for i in range(len(variables)) if i not in order), key=log_lambda))
            span = variables[order[-1]]
            for matrix in (within, total):
                matrix -= matrix[:, span] @ np.linalg.solve(matrix[span, span], matrix[span])
        return order

    def classifier(self, columns: Ints) -> tuple[Floats, Floats, Floats]:
        """Return Fisher's linear classifier for these columns: a matrix, centres and penalties.

        A row x joins the centre with the least `|x @ matrix - centre|² + penalty`.
        """
        root = np.linalg.cholesky(self.within[np.ix_(columns, columns)])
        matrix = np.linalg.inv(root).T
        return matrix, self.means[:, columns] @ matrix, -2 * np.log(self.shares)
