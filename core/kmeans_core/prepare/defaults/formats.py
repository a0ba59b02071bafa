"""Guesses the formats that a file does not write in its cells: shares, and money in plain numbers.

A wrong "72%" or "$" misleads where a plain number does not, so each rule needs two signs.
"""

import re
from collections.abc import Iterable

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.numerals import CURRENCY
from kmeans_core.vocabulary import amounts
from kmeans_core.vocabulary.names import names_money, parsed

# The part of a column of shares that may exceed 100%, as when a customer buys in 13 months of a
# "year".
_MOST_ABOVE_ONE = 0.005
# A column of shares has many values of exactly 0 and 1. Each of the two must fill this part of the
# rows, and two rows or more.
_PILE = 0.02
# With up to 11 values from 0 to 1, the column may be a rating from 0 to 10 that was rescaled.
_MOST_RATING_STEPS = 11
# Matches a currency in brackets or at the end of a name: "Price ($)", "amount_usd", "Spend EUR".
_ENDS_IN_CURRENCY = re.compile(rf"(?i)[\s_(\[]({CURRENCY})[)\]]?$")
_CODES = re.compile(r"[A-Z]{3}")
_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£"}


def guess_formats(table: Table, names: Iterable[str] | None = None) -> dict[str, str]:
    """Return a format for those of the named columns, or of all, whose cells have no unit."""
    columns = table.columns if names is None else map(table.column, names)
    plain = [c for c in columns if _is_bare_number(c)]
    has_money = any(names_money(column.name) for column in plain)
    currency = _only_currency(table) if has_money else ""
    is_in_hundreds = any(_holds_percentages(column) for column in table.columns)
    guesses = {c.name: _guess(c, currency, is_in_hundreds) for c in plain}
    return {name: guess for name, guess in guesses.items() if guess}


def _guess(column: Column, currency: str, is_in_hundreds: bool) -> str:
    """Guess a column's display format, such as "%" or a currency, or return "" for none.

    `is_in_hundreds` says that other columns write 72% as 72.
    """
    if sign := _currency_in_name(column.name):
        return sign
    if _holds_percentages(column):
        return "%"
    if _lies_within_one(values := _known(column)):
        # If other columns write 72% as 72, then 0.5 in a percent column may mean half a percent.
        if _names_percent(column.name):
            return "" if is_in_hundreds or "%" in column.name else "share"
        # A name with "rate" suggests a share, but not if it is a rate of exchange or a rate per
        # thousand.
        said = parsed(column.name)
        if (said.has(amounts.SHARES) and not said.has(amounts.NOT_SHARES)) or _piles_at_both_ends(
            values
        ):
            return "share"
    return currency if names_money(column.name) else ""


def _is_bare_number(column: Column) -> bool:
    is_coded = column.style.order or column.style.yes_no
    return column.kind == "number" and column.format.is_plain and not is_coded


def _known(column: Column) -> Floats:
    values = numbers_of(column)
    return values[~np.isnan(values)] if column.missing else values


def _names_percent(name: str) -> bool:
    return "%" in name or parsed(name).has(amounts.PERCENTS)


def _holds_percentages(column: Column) -> bool:
    """Return whether the name says percent, and the values pass 1 but stay within 100."""
    if not (_names_percent(column.name) and _is_bare_number(column)):
        return False
    # A % after a number in the name, as in "Sales at 20% VAT", is not the column's unit.
    if re.search(r"\d\s*%", column.name):
        return False
    sizes = np.abs(_known(column))
    return bool(len(sizes) and (sizes > 2).any() and (sizes > 100).mean() <= _MOST_ABOVE_ONE)


def _lies_within_one(values: Floats) -> bool:
    if not len(values) or values.min() < 0 or values.max() > 2:
        return False
    return bool((values > 1).mean() <= _MOST_ABOVE_ONE and ((values > 0) & (values < 1)).any())


def _piles_at_both_ends(values: Floats) -> bool:
    fewest = max(2, _PILE * len(values))
    is_piled = min(np.count_nonzero(values == end) for end in (0, 1)) >= fewest
    return bool(is_piled and len(np.unique(values)) > _MOST_RATING_STEPS)


def _currency_in_name(name: str) -> str:
    """Return the currency that ends a name, unless the figures are in thousands or the like."""
    found = _ENDS_IN_CURRENCY.search(name)
    if not found or parsed(name).has(amounts.MULTIPLES) or re.search(r"\d000|\b000", name):
        return ""
    sign = found[1].upper()
    if sign[0].isalpha() and "$" not in sign:
        # Letters that spell a currency often mean something else, as in "Height (ft)", "First try"
        # or "History of CAD".
        is_money = sign in _SIGNS or names_money(name[: found.start()])
        return _SIGNS.get(sign, sign) if is_money and _CODES.fullmatch(sign) else ""
    return sign


def _only_currency(table: Table) -> str:
    """Return the currency that a column such as Currency states for every row, or ""."""
    stated = set[str]()
    for column in table.columns:
        levels = {*map(str.upper, column.categories()[1])} if column.kind == "category" else set()
        if any(re.fullmatch(CURRENCY, level) for level in levels):
            stated |= levels
    code = stated.pop() if len(stated) == 1 else ""
    return _SIGNS.get(code, code)
