"""Finds the columns that say nearly the same as another, such as one height in two units."""

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.prepare.defaults.correlated import ranks_of, strong_pairs, unit_columns

# The rank correlation that makes two columns near-copies. One amount in two units reaches it, and
# so does a radius beside its area. Pearson's would also be near 1 wherever groups lie far apart.
NEAR_COPY = 0.98
# If every column has a rank correlation of `_ONE_FACTOR` with the mean of all, as an animal's
# measurements do, the groups lie in their small differences. Only pairs that reach `_SAME_AMOUNT`
# are then copies.
_ONE_FACTOR, _SAME_AMOUNT = 0.9, 0.999
# The fewest rows on which near-copies are sought, since on fewer, two columns may rank alike by
# chance.
_FEWEST_ROWS = 20


def near_copies(columns: dict[str, Floats]) -> dict[str, str]:
    """Return each near-copy's original: the fuller of the two, or else the less skewed.

    At least two columns stay. Their order in `columns` decides only between two that differ in
    nothing but their unit, and so give the same clusters.
    """
    names = sorted(columns, key=lambda name: _skewness_key(columns[name]))
    if len(names) < 3 or len(columns[names[0]]) < _FEWEST_ROWS:
        return {}
    unit = unit_columns(np.array([ranks_of(columns[name]) for name in names]).T)
    least = _SAME_AMOUNT if _share_one_factor(unit) else NEAR_COPY
    originals: dict[str, str] = {}
    standing: set[str] = set()  # the columns that are kept in place of a copy
    # Missing values weaken these rough correlations, so they only shortlist the pairs to be
    # measured exactly.
    for firsts, seconds, rough in strong_pairs(unit, 0.7):
        gappy = {i for i in np.union1d(firsts, seconds) if np.isnan(columns[names[i]]).any()}
        worth = (np.abs(rough) >= least) | np.isin(firsts, [*gappy]) | np.isin(seconds, [*gappy])
        for first, second in zip(firsts[worth].tolist(), seconds[worth].tolist(), strict=True):
            pair = [names[first], names[second]]
            if pair[0] in originals or pair[1] in originals or len(names) - len(originals) <= 2:
                continue
            if gappy.isdisjoint((first, second)) or _agree(
                columns[pair[0]], columns[pair[1]], least
            ):
                kept, copy = sorted(pair, key=lambda name: np.isnan(columns[name]).sum())
                # A column that was kept in place of an earlier copy must not be left out itself.
                if copy in standing:
                    kept, copy = copy, kept
                if copy not in standing:
                    originals[copy] = kept
                    standing.add(kept)
    return originals


def _skewness_key(values: Floats) -> tuple[float, float]:
    """Return the size of the skewness, and the skewness, without the digits that rounding moves."""
    unit = unit_columns(values[:, None])
    skewness = round(float((unit * unit * unit).sum()) * len(values) ** 0.5, 6)
    return abs(skewness), skewness


def _share_one_factor(unit: Floats) -> bool:
    """Return whether every column correlates strongly with the mean of all columns."""
    common = unit @ np.sign(unit[:, 0] @ unit)
    return bool((np.abs(common @ unit) > _ONE_FACTOR * np.linalg.norm(common)).all())


def _agree(first: Floats, second: Floats, least: float) -> bool:
    both = ~np.isnan(first + second)
    unit = unit_columns(np.column_stack([ranks_of(first[both]), ranks_of(second[both])]))
    return bool(both.sum() >= _FEWEST_ROWS and abs(unit[:, 0] @ unit[:, 1]) >= least)
