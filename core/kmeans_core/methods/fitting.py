"""Puts a distance and a method together, for a whole table or for any subset of its points.

A distance is a *metric*: a matrix by which the points are multiplied before a method sees them.
"""

from dataclasses import dataclass

from kmeans_core.base.arrays import Floats
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.methods.columns import Columns, Gaps
from kmeans_core.methods.labeller import Assignment, Fit
from kmeans_core.methods.method import Method
from kmeans_core.methods.trials.choice import adapted_metric
from kmeans_core.numerics.covariance import decorrelating_matrix
from kmeans_core.numerics.distances import apply_metric


def fit_metric(
    distance: str, points: Floats, k: int, seed: int, progress: Progress, columns: Columns = ()
) -> Floats | None:
    """Return the metric of a distance, with shape (d, d'), or None for the plain distance.

    Only the adapted distance depends on k and the seed.
    """
    if distance == "adapted":
        return adapted_metric(points, k, seed, progress, columns)
    return decorrelating_matrix(points, progress) if distance == "decorrelated" else None


def method_in_metric(
    method: type[Method],
    metric: Floats | None,
    points: Floats,
    seed: int,
    weights: Floats | None = None,
    columns: Columns = (),
    gaps: Gaps | None = None,
    covariance: str = "usual",
) -> Method:
    """Return a clustering method set up on the points, after multiplying them by any `metric`."""
    if metric is None:
        return method(points, seed, weights, columns=columns, gaps=gaps, covariance=covariance)
    return method(apply_metric(points, metric), seed, weights)


@dataclass(frozen=True, eq=False)
class MetricFit:
    """Holds a distance, as a matrix that transforms the points, and the clusters found with it."""

    metric: Floats | None
    fit: Fit

    def assign(self, points: Floats, progress: Progress = SILENT) -> Assignment:
        """Assign untransformed points to the clusters, applying the distance's matrix first."""
        return self.fit.labeller.assign(apply_metric(points, self.metric), progress)


def refit(
    method: type[Method],
    distance: str,
    points: Floats,
    k: int,
    seed: int,
    progress: Progress = SILENT,
    *,
    columns: Columns = (),
    gaps: Gaps | None = None,
) -> MetricFit:
    """Fit the distance and then k clusters afresh, using nothing but these prepared points.

    A test of stability needs this, because a metric kept from the whole table would lead every
    subset back to the same clusters.
    """
    metric = fit_metric(distance, points, k, seed, progress, columns)
    ready = method_in_metric(method, metric, points, seed, columns=columns, gaps=gaps)
    return MetricFit(metric, ready.fit(k, progress))
