"""Draws reference tables: random tables that resemble a real one but have no groups.

They come from a Gaussian copula with one peak in each column, as in the unimodal null of Helgeson,
Vock and Bair (2021), "Nonparametric cluster significance testing".
"""

from collections.abc import Iterator, Sequence
from functools import cache
from statistics import NormalDist

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.insight.verdict.margins import one_humped
from kmeans_core.numerics.covariance import column_scales, z_scores
from kmeans_core.numerics.normal_scores import normal_scores
from kmeans_core.numerics.pca import principal_components

# The highest (tetrachoric) correlation that a reference table keeps between two yes/no or category
# columns. Without a limit it would copy any two groups in such columns, and none would be detected.
_MOST_CATEGORY_CORRELATION = 0.6


def tables_like(sample: Floats, spans: Sequence[slice], seed: int) -> Iterator[Floats]:
    """Yield endless tables without groups that keep the distributions and correlations of `sample`.

    Each span selects what one table column became in `sample`: one array column for a number, or
    one for each level of a category.
    """
    n, orders = len(sample), _orders(sample, spans)
    margins = [
        one_humped(order)[:, None] if span.stop - span.start == 1 else sample[order.argsort(), span]
        for span, order in zip(spans, orders.T, strict=True)
    ]
    is_choice = np.array([m.shape[1] > 1 or len(np.unique(m)) <= 2 for m in margins])
    mixer = _mixer(_hidden_correlations(orders, is_choice), n - 1)
    rng = np.random.default_rng([seed, 1])
    while True:
        # Make the random draws exactly uncorrelated by a QR decomposition, so that chance adds no
        # correlation of its own.
        draws = rng.standard_normal((n, len(mixer)))
        hidden = np.linalg.qr(draws - draws.mean(axis=0))[0] @ mixer
        # Numbers are drawn with replacement, so that a reference has chance lumps as a real sample
        # does. Categories are only reordered, so that each level keeps its count.
        drawn = _normal_quantiles(n).searchsorted(z_scores(hidden)).clip(max=n - 1)
        places = np.where(is_choice, hidden.argsort(axis=0).argsort(axis=0), drawn)
        table = np.empty_like(sample)
        for span, margin, rows in zip(spans, margins, places.T, strict=True):
            table[:, span] = margin[rows]
        yield table


def _orders(sample: Floats, spans: Sequence[slice]) -> Floats:
    """Return one number for each row and table column, by which the rows can be ranked.

    A category's levels have no order, so they are ranked by their mean on the first principal
    component.
    """
    orders = sample[:, [span.start for span in spans]]
    if len(spans) < sample.shape[1]:
        along = principal_components(sample).place(sample, 0)
        for order, span in zip(orders.T, spans, strict=True):
            if span.stop - span.start > 1:
                levels = sample[:, span].argmax(axis=1)
                means = np.bincount(levels, along) / np.maximum(np.bincount(levels), 1)
                order[:] = means.argsort().argsort()[levels]
    return orders


def _hidden_correlations(orders: Floats, is_choice: np.ndarray) -> Floats:
    """Return the correlations of normal variables that, once rounded, give these columns."""
    scores = np.column_stack([normal_scores(order) for order in orders.T])
    # Scale the scores so that ranks without ties have a standard deviation of 1.
    scores /= normal_scores(np.arange(len(orders), dtype=float)).std()
    # Scale the scores up to undo the weakening of correlations by tied values, as in a rating.
    scores /= column_scales(scores) ** 2
    correlations = scores.T @ scores / len(scores)
    limits = np.where(is_choice & is_choice[:, None], _MOST_CATEGORY_CORRELATION, 1)
    correlations = correlations.clip(-limits, limits)
    np.fill_diagonal(correlations, 1)
    return correlations


def _mixer(correlations: Floats, most: int) -> Floats:
    """Return a matrix that turns up to `most` uncorrelated columns into ones so correlated."""
    variances, directions = np.linalg.eigh(correlations)
    return (directions * np.sqrt(variances.clip(0))).T[-most:]


@cache
def _normal_quantiles(n: int) -> Floats:
    quantiles = np.array([NormalDist().inv_cdf((i + 0.5) / n) for i in range(n)])
    return quantiles / quantiles.std()
