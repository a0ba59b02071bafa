"""Finds columns that are near-copies of each other, so that a name or a chart shows only one."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.insight.profiles.phrases import FEWEST_HOLDERS
from kmeans_core.insight.profiles.profile import Profile
from kmeans_core.insight.profiles.subjects import sampled
from kmeans_core.tables.table import Column

SAME_TRAIT_CORRELATION = 0.85  # columns that are this correlated are near-copies
_CANDIDATES = 6  # the columns examined for each one wanted, as some will be near-copies


class Copies:
    """Answers whether two columns are near-copies, and remembers the answers."""

    def __init__(self) -> None:
        self._known: dict[frozenset[str], bool] = {}

    def are(self, one: Profile, other: Profile) -> bool:
        pair = frozenset((one.column.name, other.column.name))
        if pair not in self._known:
            self._known[pair] = (
                len(pair) == 1 or _association(one.column, other.column) >= SAME_TRAIT_CORRELATION
            )
        return self._known[pair]

    def without(
        self, ranked: Sequence[Profile], limit: int, first: Sequence[Profile] = ()
    ) -> list[Profile]:
        """Return up to `limit` columns: `first`, then the top ranked that copy no earlier one."""
        chosen = [*first[:limit]]
        for found in ranked[: _CANDIDATES * limit]:
            if len(chosen) < limit and not any(self.are(found, other) for other in chosen):
                chosen.append(found)
        return chosen


def _association(one: Column, other: Column) -> float:
    """Return the canonical correlation of two columns, from 0 to 1 (Hotelling 1936).

    That is Spearman's correlation for two numbers, and the correlation ratio for a number and a
    category.
    """
    values = [sampled(c.categories()[0] if c.numbers is None else c.numbers) for c in (one, other)]
    known = ~np.isnan(values[0] + values[1])
    if known.sum() < 2 * FEWEST_HOLDERS:
        return 0.0
    first, second = (_basis(c, v[known]) for c, v in zip((one, other), values, strict=True))
    return float(np.linalg.svd(first.T @ second, compute_uv=False).max(initial=0))


def _basis(column: Column, values: Floats) -> Floats:
    """Return an orthonormal basis for a number's centred ranks, or a category's indicators."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if column.numbers is None:
        spanning = places[:, None] == np.flatnonzero(counts >= FEWEST_HOLDERS)
    else:
        spanning = (counts.cumsum() - counts / 2)[places, None]
    directions, lengths, _ = np.linalg.svd(spanning - spanning.mean(axis=0), full_matrices=False)
    return directions[:, lengths > 1e-6]
