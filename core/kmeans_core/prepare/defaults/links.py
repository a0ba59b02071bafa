"""Finds the columns that are linked, which means that they correlate with another column.

A lone flag splits the rows by itself and says nothing that the column did not say. Flags that
agree with each other point at groups behind them, as in a latent class model.
"""

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.prepare.defaults.correlated import BLOCK, strong_pairs, unit_columns

LINK = 0.3  # two columns are linked from this correlation, Cohen's (1988) medium effect
# A category's levels with a smaller share of the rows are ignored, since they correlate strongly by
# chance.
_RARE_LEVEL = 0.05
_MOST_PAIRS = 5_000  # The most pairs of columns searched for a hierarchy, such as town and country.


def linked_numbers(columns: dict[str, Floats]) -> int:
    """Return how many of the number columns correlate with another."""
    if len(columns) < 2:
        return 0
    unit = unit_columns(np.array([*columns.values()]).T)
    linked = np.zeros(len(columns), bool)
    for first, second, _ in strong_pairs(unit, least_link(*unit.shape)):
        linked[first] = linked[second] = True
    return int(linked.sum())


def linked_categories(columns: dict[str, Ints]) -> list[str]:
    """Return the categories that correlate with another. Each holds levels, with -1 for a gap."""
    names = _without_coarser(columns)
    owners, indicators = [], []
    for at, name in enumerate(names):
        codes = columns[name]
        counts = np.bincount(codes[codes >= 0], minlength=1)
        levels = np.flatnonzero(counts >= max(3, _RARE_LEVEL * counts.sum()))
        # A category with two levels needs only one dummy variable, so keep that of the rarer level.
        if np.count_nonzero(counts) == 2:
            levels = levels[[counts[levels].argmin()]] if len(levels) == 2 else levels[:0]
        owners += [at] * len(levels)
        indicators += [np.where(codes < 0, np.nan, codes == level) for level in levels]
    if not indicators:
        return []
    values, owner = np.array(indicators).T, np.array(owners)
    shares = np.nanmean(values, axis=0)
    odds = shares / np.maximum(1 - shares, 1e-9)
    linked = np.zeros(len(names), bool)
    for first, second, size in strong_pairs(unit_columns(values), least_link(*values.shape)):
        # Ignore the correlation of flags that are never set together: they are the dummy variables
        # of one category.
        exclusive = np.isclose(size, -np.sqrt(odds[first] * odds[second]))
        counted = (owner[first] != owner[second]) & ~exclusive
        linked[owner[first[counted]]] = linked[owner[second[counted]]] = True
    return [name for name, is_linked in zip(names, linked, strict=True) if is_linked]


def least_link(n_rows: int, n_columns: int) -> float:
    """Return the smallest correlation that counts as a link, which must be beyond chance.

    The largest of m correlations that arise by chance is about sqrt(2 ln m / n_rows).
    """
    # Set the limit as if ten times as many correlations were tested, so that chance seldom reaches
    # it.
    tries = 10 * min(n_columns, 3 * BLOCK)
    return max(LINK, float(np.sqrt(2 * np.log(tries) / n_rows)))


def _without_coarser(columns: dict[str, Ints]) -> list[str]:
    """Return the names without those that only group another's levels, as countries do towns."""
    names = list(columns)
    sizes = [len(np.unique(codes)) for codes in columns.values()]

    reach = max(8, _MOST_PAIRS // max(1, 2 * len(names)))

    def follows_from(coarse: int, fine: int) -> bool:
        if sizes[fine] <= max(sizes[coarse] - 1, 2):
            return False
        if sizes[fine] == sizes[coarse] and fine >= coarse:
            return False
        coarser, finer = columns[names[coarse]], columns[names[fine]]
        return len(np.unique(finer * (coarser.max() + 2) + coarser)) == sizes[fine]

    return [
        name
        for at, name in enumerate(names)
        if not any(
            follows_from(at, other)
            for other in range(max(0, at - reach), min(len(names), at + reach + 1))
        )
    ]
