"""Writes the formulas that put a number in bands, and that combine a category's values."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.notices import UserError
from kmeans_core.base.rounding import round_significant
from kmeans_core.base.wording import shortened
from kmeans_core.shape.assist.conditions import value_counts
from kmeans_core.shape.formula.fields import is_percent
from kmeans_core.shape.formula.syntax import parse
from kmeans_core.shape.formula.tokens import written_name, written_text
from kmeans_core.tables.table import Column, numbers_of

MOST_BANDS = 20  # each band nests the formula deeper, and databases limit that depth
_INSPECTED_ROWS = 200_000
_FEWEST_NAMED = 5  # a shared model may not name a value that fewer people hold


def _known(column: Column) -> Floats:
    values = numbers_of(column)[sample_rows(len(column.cells), _INSPECTED_ROWS)]
    return values[~np.isnan(values)]


def plain_number(value: float) -> str:
    """Return the number as a formula has it, without an exponent or marks for thousands."""
    return np.format_float_positional(value + 0.0, trim="-")


def suggested_limits(column: Column) -> list[float]:
    """Return round numbers near the quartiles, with rows between each and the next."""
    values = np.sort(_known(column))
    if not len(values):
        return []
    shares = np.array([0.25, 0.5, 0.75])
    quartiles = np.quantile(values, shares, method="inverted_cdf")
    # Raise a quartile that equals the lowest value, or the first band would be empty.
    second = values[min(values.searchsorted(values[0], "right"), len(values) - 1)]
    quartiles = np.maximum(quartiles, second)
    wanted = values.searchsorted(quartiles)
    for figures in range(1, 14):
        limits = round_significant(quartiles, figures)
        if (np.abs(values.searchsorted(limits) - wanted) <= 0.05 * len(values)).all():
            break
    below = values.searchsorted(limits)
    useful = (np.diff(below, prepend=0) > 0) & (below < len(values))
    return [float(limit) for limit in limits[useful]]


def parse_limits(typed: str) -> list[float]:
    """Return the limits in a text such as "18, 35, 65", from low to high."""
    if unclear := re.search(r"[\d.]+(,\d+)+", typed):
        raise UserError(
            f"{shortened(unclear[0])} could be one number or several. Put a space between limits, "
            "and write each as in 1500 or 2.5."
        )
    limits = set()
    for word in filter(None, re.split(r"[\s,;]+", typed.replace("−", "-"))):
        if not re.fullmatch(r"-?(\d{1,15}\.?\d*|\.\d+)%?", word):
            raise UserError(f"{shortened(word)} is no number. Write limits as in: 18, 35, 65.")
        limits.add(float(word.removesuffix("%")))
    if len(limits) >= MOST_BANDS:
        raise UserError(f"There may be {MOST_BANDS} bands. Give fewer limits.")
    return sorted(limits)


def band_shares(column: Column, limits: Sequence[float]) -> dict[str, float]:
    """Return the name of each band, and its share of the values. A limit begins its band.

    The names are numbered, so that the bands sort in order wherever they are exported to.
    """
    values = _known(column)
    is_whole = not (np.append(values, limits) % 1).any()

    def shown(value: float) -> str:
        return f"{column.prefix}{plain_number(value)}{column.suffix}"

    def between(low: float, high: float) -> str:
        if not is_whole:
            return f"{shown(low)} to under {shown(high)}"
        return shown(low) if high == low + 1 else f"{shown(low)} to {shown(high - 1)}"

    middle = (between(low, high) for low, high in pairwise(limits))
    names = [f"Under {shown(limits[0])}", *middle, f"{shown(limits[-1])} or more"]
    counts = np.bincount(np.searchsorted(limits, values, side="right"), minlength=len(names))
    shares = (counts / max(len(values), 1)).tolist()
    width = len(str(len(names)))
    return {f"{place + 1:0{width}}: {name}": shares[place] for place, name in enumerate(names)}


def bands_formula(column: Column, limits: Sequence[float]) -> str:
    """Return the formula that names each value's band."""
    *names, formula = map(written_text, band_shares(column, limits))
    sign = "%" * is_percent((column.prefix, column.suffix))
    for limit, name in reversed([*zip(limits, names, strict=True)]):
        test = f"{written_name(column.name)} < {plain_number(limit)}{sign}"
        formula = f"if({test}, {name}, {formula})"
    return formula


def bands_in(formula: str) -> tuple[str, list[float]] | None:
    """Return the column and the limits of a formula that `bands_formula` wrote, or else None."""
    part, names, limits = parse(formula), set(), []
    while (part.kind, part.value, len(part.arguments)) == ("call", "if", 3):
        test, band, part = part.arguments
        if test.value != "<" or test.kind != "call" or not re.match(r"\d+: ", band.value):
            return None
        column, limit = test.arguments
        names.add(column.value if column.kind == "name" else "")
        try:
            limits += parse_limits(formula[limit.start : limit.end])
        except UserError:
            return None
    is_bands = part.kind == "text" and len(names) == 1 and all(names)
    return (names.pop(), limits) if is_bands else None


def catch_all_group(column: Column, groups: Mapping[str, Collection[str]]) -> str | None:
    """Return the merged category that takes in all of a column's rare values, if there is one.

    Its formula lists the other values instead. It then names no rare value, so the model can be
    shared, and it takes in the values that later files bring.
    """
    rare = {value for value, count in value_counts(column)[0] if count < _FEWEST_NAMED}
    return next((name for name, values in groups.items() if rare and rare <= {*values}), None)


def combined_formula(column: Column, groups: Mapping[str, Collection[str]]) -> str:
    """Return the formula that gives each group's values its name, and leaves the others."""
    formula = name = written_name(column.name)

    def among(values: Collection[str]) -> str:
        return f"{name} in ({', '.join(map(written_text, values))})"

    if (rest := catch_all_group(column, groups)) is not None:
        taken = {value for values in groups.values() for value in values}
        others = [value for value, _ in value_counts(column)[0] if value not in taken]
        test = " or ".join([*[among(others)] * bool(others), f"{name} is blank"])
        formula = f"if({test}, {name}, {written_text(rest)})"
    for group, values in reversed([*groups.items()]):
        if group != rest:
            formula = f"if({among(values)}, {written_text(group)}, {formula})"
    return formula
