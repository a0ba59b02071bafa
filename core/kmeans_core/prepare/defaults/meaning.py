"""Says what a column means. The defaults, profiles, checks and exports all ask here.

A column's format is `Column.format`, whose default `formats.py` guesses. Its short label is
`Column.label`.
"""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.memo import memoize
from kmeans_core.prepare.columns import known_values
from kmeans_core.prepare.defaults.missing_codes import plain_codes
from kmeans_core.prepare.defaults.patterns import Tally
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.prepare.defaults.roles import Role, role_of
from kmeans_core.tables.table import Column
from kmeans_core.vocabulary.names import added_by_export

_ENOUGH_FRACTIONS = 100_000


@dataclass(frozen=True)
class Meaning:
    """Holds what a column's values stand for.

    `meaning_of` reads it from the column alone. `advise` refines it by comparing the columns.
    """

    role: Role
    order: tuple[str, ...] = ()  # the levels from low to high, where their words have an order
    gap_codes: tuple[str, ...] = ()  # the values that mean "missing", such as 99 or "Don't know"
    sources: tuple[str, ...] = ()  # the columns that this column was computed from

    @property
    def has_a_mean(self) -> bool:
        """Return False for numbers such as ids, whose average says nothing about a cluster."""
        return self.role not in ("id", "code", "weight", "design")

    @property
    def varies(self) -> bool:
        """Return whether the column is neither constant nor exported by an earlier clustering."""
        return self.role not in ("constant", "exported")


@memoize
def meaning_of(column: Column) -> Meaning:
    """Return what the column means, judged by all of its values in any order."""
    if added_by_export(column.name):
        return Meaning("exported")
    if column.style.names_source:
        return Meaning("source")
    if column.kind == "category":
        order = order_of(column.categories()[1])
        if order is None:
            return Meaning("category")
        return Meaning("rating" if order.is_rating else "category", order.levels, order.off_scale)
    if column.kind != "number":
        return Meaning("time" if column.kind == "date" else "text")
    known = known_values(column)
    tally = _tally(known)
    if len(tally.values) < 2:
        return Meaning("constant")
    codes = () if column.style.computed else plain_codes(known)
    if codes:
        kept = ~np.isin(tally.values, [float(code) for code in codes])
        tally = Tally(tally.values[kept], tally.counts[kept])
    meaning = Meaning(role_of(column.name, tally))
    return Meaning(meaning.role, gap_codes=codes) if meaning.has_a_mean else meaning


def _tally(known: Floats) -> Tally:
    """Return the count of each value, or only a sample's if the column is long and has fractions.

    Exact counts are slow, and matter only for whole numbers and the halves that tied ranks have.
    """
    if len(known) > _ENOUGH_FRACTIONS:
        sample = known[sample_rows(len(known), _ENOUGH_FRACTIONS)]
        if len(np.unique(sample % 0.5)) > 2:
            return Tally.of(np.append(sample, [known.min(), known.max()]))
    return Tally.of(known)
