"""Estimates the classes' Gaussians from sums over the rows, for the four forms of covariance.

A Gaussian's log density is linear in a row's values and their products, its *features*. So one
matrix product scores all classes of all starts, and another gives the sums for the next estimate.
Arrays of parameters begin with the axes (starts, classes).
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from kmeans_core.base.arrays import Floats, Ints

LOG_2_PI = math.log(2 * math.pi)
TINY = 1e-10  # a floor for counts, to avoid dividing by 0 or taking its log


@dataclass(frozen=True)
class CovarianceForm:
    """Describes a form of covariance. In mclust's terms the four are EEI, VVI, EEE and VVV."""

    is_correlated: bool  # whether the columns may be correlated within a class
    is_pooled: bool  # whether all classes have the same covariance

    def parameters(self, k: int, d: int) -> int:
        """Return the number of free means, variances and covariances."""
        each = d * (d + 1) // 2 if self.is_correlated else d
        return k * d + each * (1 if self.is_pooled else k)

    def n_features(self, d: int) -> int:
        return d + d * (d + 1) // 2 if self.is_correlated else 3 * d


COVARIANCE_FORMS = {
    "equal": CovarianceForm(is_correlated=False, is_pooled=True),
    "varying": CovarianceForm(is_correlated=False, is_pooled=False),
    "shared": CovarianceForm(is_correlated=True, is_pooled=True),
    "full": CovarianceForm(is_correlated=True, is_pooled=False),
}


@cache
def pairs(d: int) -> tuple[Ints, Ints, Ints]:
    """Return both indices of each pair of columns i <= j, and a (d, d) table of pair numbers."""
    first, second = np.triu_indices(d)
    places = np.empty((d, d), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return first, second, places


def write_features(numbers: Floats, form: CovarianceForm, out: Floats) -> None:
    """Write the rows' features into `out`. A gap counts as 0.

    They are the values and then their products or, without correlations, the values, their squares
    and whether each is known.
    """
    d, is_known = numbers.shape[1], ~np.isnan(numbers)
    values = out[:, :d]
    values[:] = np.where(is_known, numbers, 0)
    if form.is_correlated:
        for column, start in enumerate(d + pairs(d)[2].diagonal()):
            products = out[:, start : start + d - column]
            np.multiply(values[:, column, None], values[:, column:], out=products)
    else:
        out[:, d : 2 * d], out[:, 2 * d :] = values**2, is_known


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Holds each class's Gaussian, and its log density as a linear function of the features."""

    means: Floats
    # Each class's variances along `directions`, the covariance's eigenvectors in units of the least
    # allowed variances. Without correlations, these are the columns' own variances.
    variances: Floats
    directions: Floats | None
    precisions: Floats | None  # the inverses of the covariances, if columns are correlated
    slopes: Floats  # the log density's coefficient of each feature
    intercepts: Floats | float

    def covariances(self) -> Floats:
        if self.directions is None:
            found = self.variances[..., None] * np.eye(self.means.shape[-1])
        else:
            found = (self.directions * self.variances[..., None, :]) @ self.directions.mT
        return np.broadcast_to(found, (*self.means.shape, self.means.shape[-1]))


def estimate_gaussians(
    sizes: Floats, sums: Floats, form: CovarianceForm, floors: Floats
) -> Gaussians:
    """Return the likeliest Gaussians whose variances are no smaller than `floors`.

    `sums` holds each class's sums of the features. Without a floor, a class that shrinks onto a few
    rows or one value would have an endless likelihood (Hathaway 1985; Ingrassia 2004).
    """
    if form.is_correlated and len(floors):
        return _correlated(sizes, sums, form, floors)
    d = len(floors)
    totals, squares, counts = sums[..., :d], sums[..., d : 2 * d], sums[..., 2 * d :].clip(TINY)
    means = totals / counts
    scatter = squares - totals * means
    if form.is_pooled:
        scatter, counts = scatter.sum(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    variances = np.broadcast_to(np.maximum(scatter / counts, floors), means.shape)
    pulls = means / variances
    if_known = -(pulls * means + np.log(variances) + LOG_2_PI) / 2
    slopes = np.concatenate([pulls, -0.5 / variances, if_known], axis=-1)
    return Gaussians(means, variances, None, None, slopes, 0.0)


def _correlated(sizes: Floats, sums: Floats, form: CovarianceForm, floors: Floats) -> Gaussians:
    d, counts = len(floors), sizes[..., None, None]
    first, second, places = pairs(d)
    means = sums[..., :d] / sizes[..., None]
    scatter = sums[..., d + places] - sums[..., :d, None] * means[..., None, :]
    if form.is_pooled:
        scatter, counts = scatter.sum(axis=1, keepdims=True), counts.sum(axis=1, keepdims=True)
    units = np.sqrt(floors)[:, None]
    variances, vectors = np.linalg.eigh(scatter / (counts * (units * units.T)))
    variances, inverse = variances.clip(1), vectors / units
    precisions = (inverse / variances[..., None, :]) @ inverse.mT
    precisions = np.broadcast_to(precisions, (*means.shape, d))
    pulls = (precisions @ means[..., None])[..., 0]
    log_volumes = np.log(variances).sum(axis=-1) + np.log(floors).sum() + d * LOG_2_PI
    of_products = precisions[..., first, second] * np.where(first == second, -0.5, -1)
    intercepts = -((pulls * means).sum(axis=-1) + log_volumes) / 2
    slopes = np.concatenate([pulls, of_products], axis=-1)
    return Gaussians(means, variances, vectors * units, precisions, slopes, intercepts)
