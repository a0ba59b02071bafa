"""What one column says of itself, without regard to the others."""

from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.prepare.columns import known_values
from kmeans_core.prepare.defaults.missing_codes import likely_code, looks_coded, plain_codes
from kmeans_core.prepare.defaults.ratings import order_of
from kmeans_core.prepare.defaults.roles import Role, added_by_export, role_of
from kmeans_core.prepare.defaults.tails import transform_for
from kmeans_core.recipe.recipe import Transform
from kmeans_core.tables.table import Column, numbers_of

INSPECTED_ROWS = 20_000
_OPENING_ROWS = 200

_REASONS = {
    "category": "It holds categories. Tick it to cluster on it; otherwise it describes clusters.",
    "date": "It holds dates, which say when and not what.",
    "text": "It holds free text or ids.",
    "measurement": "It is a measurement or a count.",
    "flag": "It holds a yes/no flag or one of two codes, and would split the rows by itself.",
    "label": "It looks like a class label: its numbers are names, not amounts.",
    "outcome": "It looks like an outcome, which tests the clusters only if it had no say in them.",
    "year": "It holds years, which say when and not what.",
    "time": "It is a date or a time of day, written as a number.",
    "survey": "It describes how the survey was sampled, not who answered.",
    "code": "It looks like a code: its numbers are names, not amounts.",
    "id": "It looks like an id: near numbers do not mean similar rows.",
    "rank": "It is a rank, which spreads the rows evenly whatever groups they form.",
    "coordinate": "It is a map coordinate, and would cut the clusters into regions.",
}
RATING = "It is a rating."
ROLES_WITHOUT_A_MEAN = ("id", "code", "survey")


@dataclass(frozen=True)
class Battery:
    """Ratings on one scale, and what is done about the habits of those who gave them."""

    names: tuple[str, ...]
    level_out: bool = False
    has_straightliners: bool = False


@dataclass(frozen=True)
class Advice:
    """The default for one column, and why."""

    use: bool
    use_reason: str
    role: Role | None = None  # of a number column that varies
    transform: Transform = "none"
    transform_reason: str = ""
    missing_values: tuple[str, ...] = ()
    order: tuple[str, ...] = ()  # a category's levels from low to high, where they have an order
    battery: Battery | None = None
    family: str = ""  # the name of a total, for it and its parts, which are transformed alike
    too_sparse: bool = False  # left out for its gaps alone


def advise_alone(column: Column, sample: Ints | None = None) -> Advice:
    if added_by_export(column.name):
        return Advice(False, "It holds the result of an earlier clustering.")
    if column.kind == "category" and (order := order_of(column.categories()[1])):
        reason = RATING if order.is_rating else _REASONS["category"]
        return Advice(order.is_rating, reason, missing_values=order.off_scale, order=order.levels)
    if column.kind != "number":
        return Advice(False, _REASONS[column.kind])
    n_rows = len(column.cells)
    if column.missing == n_rows:
        return Advice(False, "It is empty.")
    values = known_values(column, sample_rows(n_rows, INSPECTED_ROWS) if sample is None else sample)
    if len(values) < 2 or values.min() == values.max():
        values = known_values(column)  # a sample can miss the few rows that differ
    if values.min() == values.max():
        return Advice(False, "It has the same value in every row.")
    codes = () if column.style.computed else plain_codes(_with_extremes(values, column))
    uncoded = values[~np.isin(values, [float(code) for code in codes])] if codes else values
    opening = numbers_of(column)[:_OPENING_ROWS]
    role = role_of(column.name, uncoded, n_rows - column.missing, opening)
    if role != "measurement":
        marks = () if role in ROLES_WITHOUT_A_MEAN else codes
        return Advice(False, _REASONS[role], role, missing_values=marks)
    code = likely_code(uncoded)
    transform = transform_for(uncoded if code is None else uncoded[uncoded != code])
    return Advice(True, _REASONS[role], role, *transform, codes)


def _with_extremes(sample: Floats, column: Column) -> Floats:
    """A code is a column's lowest or highest value, and may be too rare for a sample to hold."""
    everything = numbers_of(column)
    if len(everything) <= INSPECTED_ROWS:
        return sample
    ends = (np.fmin.reduce(everything), np.fmax.reduce(everything))
    missed = [end for end in ends if looks_coded(end) and end not in sample]
    return np.concatenate([sample, *(everything[everything == end] for end in missed)])
