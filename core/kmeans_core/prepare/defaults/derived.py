"""Finds the columns that were computed from others, such as a total, an average or a score."""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.numerics.neighbours import nearest_neighbours
from kmeans_core.prepare.defaults.correlated import unit_columns

# A column counts as computed from others if they leave under `_UNEXPLAINED` of its variance, which
# allows for rounding. Those others must typically have `_MORE_IN_EACH_TERM` times as much variance
# of their own as it leaves. Both are judgements.
_UNEXPLAINED, _MORE_IN_EACH_TERM = 0.005, 50
# The least standardised regression slope at which a column counts as a term of a weighted sum.
_LEAST_TERM = 0.02
# A column that correlates this much with one other column is its near-copy, and not a sum.
_ONE_TERM = 0.99
_MOST_COLUMNS, _MOST_ROWS, _FEWEST_ROWS, _ROWS_A_COLUMN = 200, 500, 30, 4
_RIDGE = 1e-7  # added so that the correlation matrix is invertible despite an exact formula


def derived_columns(columns: dict[str, Floats]) -> dict[str, tuple[str, ...]]:
    """Return each column that is a weighted sum of other columns, with the names of those.

    Any column of such an equation follows from the rest. The result is taken to be the one with the
    highest variance inflation factor, since a sum varies more than its parts. Units play no part.
    """
    if not 3 <= len(columns) <= _MOST_COLUMNS:
        return {}
    names, values = _without_gaps(columns)
    if len(names) < 3 or len(values) < max(_FEWEST_ROWS, _ROWS_A_COLUMN * len(names)):
        return {}
    unit = unit_columns(values)
    correlations = unit.T @ unit
    np.fill_diagonal(correlations, 1 + _RIDGE)
    free, explained = list(range(len(names))), []
    while (own := _own_shares(correlations, free)).min() < _UNEXPLAINED:
        explained.append(free.pop(int(own.argmin())))
    if len(explained) > len(free):
        # When most columns follow from the others, they trace a smooth curve such as a spectrum,
        # and none is a total.
        return {}
    found = {}
    for result in explained:
        slopes = np.linalg.solve(correlations[np.ix_(free, free)], correlations[free, result])
        is_term = np.abs(slopes) > _LEAST_TERM
        terms = np.array(free)[is_term]
        errors = unit[:, result] - unit[:, free] @ slopes
        if (
            len(terms) >= 2
            and np.abs(correlations[result, terms]).max() < _ONE_TERM
            # Require some positive slopes, since a share of a whole (100 minus the other shares) is
            # not a total.
            and slopes[slopes > 0].sum() > np.abs(slopes).sum() / 4
            and np.median(own[is_term]) > _MORE_IN_EACH_TERM * (errors @ errors)
            and _holds_between_neighbours(unit, result, terms, errors)
        ):
            found[names[result]] = tuple(sorted(names[term] for term in terms))
    return found


def is_plain_sum(total: Floats, parts: list[Floats]) -> bool:
    """Return whether `total` is the sum of `parts`, but for rounding and a few faulty rows."""
    return bool(np.isclose(np.nansum(parts, axis=0), total, rtol=0.002, atol=0).mean() >= 0.9)


def _without_gaps(columns: dict[str, Floats]) -> tuple[list[str], Floats]:
    """Return the fullest columns that leave a third of the rows complete, and those rows."""
    gaps = {name: np.isnan(values) for name, values in columns.items()}
    names: list[str] = []
    whole = np.ones(len(next(iter(gaps.values()))), bool)
    for name in sorted(gaps, key=lambda name: gaps[name].sum()):
        if not names or (whole & ~gaps[name]).mean() >= 1 / 3:
            names.append(name)
            whole &= ~gaps[name]
    return names, np.column_stack([columns[name][whole] for name in names])


def _own_shares(correlations: Floats, among: list[int]) -> Floats:
    """Return the share of each column's variance that the others `among` them do not explain."""
    return 1 / np.diag(np.linalg.inv(correlations[np.ix_(among, among)]))


def _holds_between_neighbours(unit: Floats, result: int, terms: Ints, errors: Floats) -> bool:
    """Return whether a fitted linear relation also explains the differences between similar rows.

    Groups that lie far apart, or one huge value, give a close fit without any formula.
    """
    rows = np.unique(unit[:, terms], axis=0, return_index=True)[1]
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    if len(rows) < 4:
        return False
    nearest = rows[nearest_neighbours(unit[np.ix_(rows, terms)], most=1)[:, 0]]
    missed, actual = errors[rows] - errors[nearest], unit[rows, result] - unit[nearest, result]
    return bool(np.quantile(np.abs(missed), 0.75) < 0.4 * np.quantile(np.abs(actual), 0.75))
