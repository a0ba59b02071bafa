"""Tables without groups that resemble a given one, to measure it against.

They are drawn from a Gaussian copula with one hump in each column, as in the unimodal null of
Helgeson, Vock and Bair (2021), "Nonparametric cluster significance testing".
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

# Flags show no valley, so a strong enough hidden trait would explain any two camps. Flags and
# categories that agree more closely than this, as a tetrachoric correlation, count as groups.
_STRONGEST_TRAIT = 0.6


def tables_like(sample: Floats, spans: Sequence[slice], seed: int) -> Iterator[Floats]:
    """Endless tables with the skew, tails, steps, levels and correlations of `sample`.

    Each span is one column of the source table: a number, or the indicators of a category.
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
        # Exactly uncorrelated draws, or chance would add its correlations to the sample's own.
        draws = rng.standard_normal((n, len(mixer)))
        hidden = np.linalg.qr(draws - draws.mean(axis=0))[0] @ mixer
        # Numbers are drawn afresh, since a sample has small lumps that its smoothed margin lacks.
        drawn = _normal_quantiles(n).searchsorted(z_scores(hidden)).clip(max=n - 1)
        places = np.where(is_choice, hidden.argsort(axis=0).argsort(axis=0), drawn)
        table = np.empty_like(sample)
        for span, margin, rows in zip(spans, margins, places.T, strict=True):
            table[:, span] = margin[rows]
        yield table


def _orders(sample: Floats, spans: Sequence[slice]) -> Floats:
    """A number for each row and span. Levels line up along the first principal component."""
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
    """Of the Gaussian columns that would give these, once cut into the same steps."""
    scores = np.column_stack([normal_scores(order) for order in orders.T])
    scores /= normal_scores(np.arange(len(orders), dtype=float)).std()  # 1 where nothing ties
    # Steps weaken a correlation by the share of each Gaussian's spread that they keep.
    scores /= column_scales(scores) ** 2
    correlations = scores.T @ scores / len(scores)
    limits = np.where(is_choice & is_choice[:, None], _STRONGEST_TRAIT, 1)
    correlations = correlations.clip(-limits, limits)
    np.fill_diagonal(correlations, 1)
    return correlations


def _mixer(correlations: Floats, most: int) -> Floats:
    """Takes at most `most` uncorrelated columns to columns with these correlations."""
    variances, directions = np.linalg.eigh(correlations)
    return (directions * np.sqrt(variances.clip(0))).T[-most:]


@cache
def _normal_quantiles(n: int) -> Floats:
    quantiles = np.array([NormalDist().inv_cdf((i + 0.5) / n) for i in range(n)])
    return quantiles / quantiles.std()
