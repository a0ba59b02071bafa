"""Defines the figures by which papers compare mixtures, as poLCA and Mplus compute them."""

import math
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats


@dataclass(frozen=True)
class FitStatistics:
    """Says how well a mixture of k classes fits. Lower is better for AIC and both BICs."""

    k: int
    log_likelihood: float  # The log-likelihood of the columns as transformed, before any scaling.
    parameters: int
    n: int  # the sample size: the rows or, if they have frequencies, the sum of those
    # The relative entropy: 1 if every row's class is certain, 0 if none is, and None for one class.
    entropy: float | None
    smallest_share: float  # the smallest class's share in the model
    starts: int
    starts_at_best: int  # the number of EM starts that ended at the best likelihood
    is_collapsed: bool = False  # whether every start left a class with too few rows to estimate
    # The p-value of the bootstrap likelihood-ratio test against k - 1 classes, if it has been run.
    bootstrap_p: float | None = None

    @property
    def aic(self) -> float:
        """Return Akaike's (1974) information criterion."""
        return -2 * self.log_likelihood + 2 * self.parameters

    @property
    def bic(self) -> float:
        """Return the Bayesian information criterion (Schwarz 1978). mclust prints its negative."""
        return -2 * self.log_likelihood + self.parameters * math.log(self.n)

    @property
    def adjusted_bic(self) -> float:
        """Return the sample-size adjusted BIC (Sclove 1987)."""
        return -2 * self.log_likelihood + self.parameters * math.log((self.n + 2) / 24)


def relative_entropy(memberships: Floats, weights: Floats) -> float | None:
    """Return the entropy of Ramaswamy et al. (1993) for memberships of shape (classes, rows)."""
    if len(memberships) == 1:
        return None
    doubt = -sum(float((own * np.log(own)) @ weights) for own in memberships)
    return 1 - doubt / (float(weights.sum()) * math.log(len(memberships)))
