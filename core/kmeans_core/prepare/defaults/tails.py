"""Chooses a log or a square root for a column whose few largest values would dominate."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.base.wording import percent
from kmeans_core.prepare.transforms import FORMS, find_log_unit, form_for
from kmeans_core.recipe.recipe import Transform

MOST_ZEROS_FOR_LOG = 0.25
_HEAVY = "It has a heavy tail, and its few largest values would otherwise decide all."


def transform_for(values: Floats) -> tuple[Transform, str]:
    """Return the default transform for a column's known values, and the reason for it."""
    # Divide by the column's typical unit, so that the choice of transform is the same in any unit.
    values = values / find_log_unit(values)
    # Drop the few most extreme values, so that a typing slip cannot decide the transform.
    lone = 1 + len(values) // 2_000
    body = np.sort(values)[lone:-lone] if len(values) >= 30 else values
    skew, kurtosis = _skew_and_kurtosis(body)
    two_tails = body.min() < 0 < body.max() and kurtosis > 6
    # A skewness of 1 to 1.5 is a heavy tail only if the 99th percentile is five times the median.
    usual, large = np.quantile(np.abs(values), [0.5, 0.99])
    if not two_tails and abs(skew) < (1 if large >= 5 * usual else 1.5):
        return "none", "It has no heavy tail that a log would tame."
    zeros = float((values == 0).mean())
    if zeros > MOST_ZEROS_FOR_LOG:
        return "none", f"{percent(zeros)} of it is zero: a log would only split zero from non-zero."

    def tames(transform: Transform) -> bool:
        new_skew, new_kurtosis = _skew_and_kurtosis(FORMS[form_for(transform, values)].apply(body))
        # Accept a transform that reverses the skew, unless that makes it over a quarter stronger.
        overshoots = new_skew * skew < 0 and abs(new_skew) < 1.25 * abs(skew)
        return (
            abs(new_skew) < 0.75 * abs(skew)
            or overshoots
            or (two_tails and new_kurtosis < kurtosis / 2)
        )

    if tames("log"):
        if zeros and _zeros_would_decide(values):
            return "sqrt", f"{_HEAVY} A log would mostly tell zero from non-zero."
        return "log", _HEAVY
    return "none", "It has a heavy tail, but not one that a log would tame."


def _zeros_would_decide(values: Floats) -> bool:
    """Return whether being zero or not would explain over half of the variance of the logs."""
    logs = FORMS[form_for("log", values)].apply(values)
    return bool(np.corrcoef(logs, values == 0)[0, 1] ** 2 > 0.5)


def _skew_and_kurtosis(values: Floats) -> tuple[float, float]:
    """Return the skewness and the excess kurtosis, both of which are 0 for a normal spread."""
    # Scale the values to at most 1, so that their fourth power cannot overflow.
    scaled = values / (np.abs(values).max() or 1.0)
    scaled -= scaled.mean()
    scaled /= scaled.std() or 1.0
    squares = scaled * scaled
    return float((squares * scaled).mean()), float((squares * squares).mean() - 3)
