"""Finds the columns that say how much was paid: an amount, a quantity and a refund.

The values decide which columns can be these. A name then chooses among the ones that can.
"""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.shape.form.lines import Sampled, is_constant_within
from kmeans_core.shape.form.marks import says_returned
from kmeans_core.tables.values.numerals import CURRENCY
from kmeans_core.vocabulary import orders

# These limits were set by judgement, and tried on the exports of tests/core/shape/exports.py.
_SIGNS_NEEDED = 2  # the signs of money (see `_signs_of_money`) that an amount column must show
_LARGEST_USUAL_QUANTITY = 50
_MOST = 0.9
# The slope against quantity that divides unit prices (slope 0) from line totals (slope 1).
_PROPORTIONAL = 0.5
_MOST_COMPARED = 12  # the most amount columns that are compared in pairs


def is_serial(column: Sampled) -> bool:
    """Return whether the numbers are ids or time stamps: whole, and varying little or by steps."""
    if not column.is_whole or column.n_distinct < 10 or column.known.min() < 0:
        return False
    values = np.unique(column.known)
    is_narrow = values[0] >= 1_000 and values[-1] < 2 * values[0]
    is_long = values[0] >= 10_000 and values[-1] < 10 * values[0] and (values % 10 > 0).mean() > 0.8
    steps = np.diff(column.known)
    is_sorted = max((steps >= 0).mean(), (steps <= 0).mean()) > 0.99
    is_count = len(values) > _MOST * max(values[-1] - values[0] + 1, len(column.known))
    return bool(is_narrow or is_long or is_sorted or is_count)


def amount_candidates(columns: Sequence[Sampled], *, is_about_payments: bool) -> list[Sampled]:
    """Return the columns that may hold what was paid, the likeliest first.

    Fees, taxes, costs and discounts are parts of what was paid, so the largest amount comes first.
    """
    found = [
        column
        for column in columns
        if _may_be_money(column) and _signs_of_money(column) + is_about_payments >= _SIGNS_NEEDED
    ]
    found = [c for c in found if not any(_is_running_total(c, other) for other in found)]

    def rank(column: Sampled) -> tuple[bool, bool, float]:
        is_named = bool(column.words & (orders.TOTALS | orders.PRICES))
        is_other = bool(column.words & orders.NOT_THE_SALE)
        return is_other, not is_named, -np.abs(column.known).mean() * _nonzero_share(column) ** 0.5

    return sorted(found, key=rank)[:_MOST_COMPARED]


def _nonzero_share(column: Sampled) -> float:
    return np.count_nonzero(column.known) / len(column.numbers)


def _has_currency_sign(column: Sampled) -> bool:
    return bool(re.fullmatch(CURRENCY, (column.column.prefix + column.column.suffix).strip()))


def _may_be_money(column: Sampled) -> bool:
    if column.column.kind != "number" or not column.known.any():
        return False
    if _has_currency_sign(column):
        return True
    style = column.column.style
    has_other_unit = style.prefix or style.suffix or style.duration or style.order or style.yes_no
    is_code = column.is_whole and (is_serial(column) or column.words & orders.ID_ENDINGS)
    return not (has_other_unit or is_code or (may_be_quantity(column) and not _is_named(column)))


def _is_named(column: Sampled) -> bool:
    is_count = bool(column.words & orders.QUANTITIES)
    return bool(column.words & (orders.TOTALS | orders.PRICES)) and not is_count


def _signs_of_money(column: Sampled) -> int:
    """Score the signs that a column holds money, as opposed to marks, weights or durations."""
    sizes = np.abs(column.known[column.known != 0])
    cents = np.round(sizes * 100, 6)
    has_cents = (cents % 1 == 0).mean() > _MOST and (cents % 10 != 0).mean() > 0.1
    # Money has a long upper tail, from a few large payments. Exam marks and body measurements have
    # none.
    low, middle, high = np.quantile(sizes, [0.05, 0.5, 0.95])
    has_long_tail = high > 3 * low and high - middle > 1.5 * (middle - low)
    # Prices and donations repeat a few of the values that their range allows.
    values, counts = np.unique(cents, return_counts=True)
    possible = (high - low) * (1 if column.is_whole else 10 if not has_cents else 100)
    usual = np.searchsorted(np.cumsum(np.sort(counts)[::-1]), 0.7 * len(sizes)) + 1
    is_price_list = usual < min(possible, len(sizes)) / 5 and (len(values) > 1 or has_cents)
    # Values that bunch under a ceiling suggest marks out of 10.
    has_ceiling = high - middle < 0.75 * (middle - low)
    signs = has_cents and not has_ceiling, has_long_tail, is_price_list
    return 2 * _has_currency_sign(column) + 2 * _is_named(column) + sum(map(int, signs))


def _is_running_total(column: Sampled, other: Sampled) -> bool:
    """Return whether `column` is a balance, which changes by `other` from line to line."""
    change, step = np.abs(np.diff(column.numbers)), np.abs(other.numbers)
    matches = (np.isclose(change, each) & (each > 0) for each in (step[1:], step[:-1]))
    return column is not other and len(change) > 0 and max(m.mean() for m in matches) > 0.5


def may_be_quantity(column: Sampled) -> bool:
    """Return whether the numbers count items: small, whole, seldom 0, and mostly at the low end."""
    if column.column.kind != "number" or _has_currency_sign(column) or not column.n_filled:
        return False
    if column.words & orders.QUANTITIES and not column.words & orders.PRICES:
        return True
    sizes = np.abs(column.known)
    if not column.is_whole or (sizes == 0).mean() > 0.05 or column.column.style.order:
        return False
    is_low = np.median(sizes) <= min(_LARGEST_USUAL_QUANTITY, (sizes.max() + 1) / 2 + 1)
    return bool(is_low and (sizes == 1).mean() > 0.05)


def quantity_for(price: Sampled, columns: Sequence[Sampled], order: Ints | None) -> Sampled | None:
    """Return the quantity by which `price` must be multiplied, or None if it is a total."""
    if price.words & orders.TOTALS and not price.words & orders.PRICES:
        return None
    # A column whose values recur from line to line probably holds unit prices.
    is_price = price.words & orders.PRICES or price.n_distinct < price.n_filled / 2
    counts = [
        column
        for column in columns
        if column is not price and may_be_quantity(column) and not _numbers_lines(column, order)
    ]
    if not counts or any(_grows_with(price, column) for column in counts):
        return None
    named = [column for column in counts if column.words & orders.QUANTITIES]
    return named[0] if named else max(counts, key=_falls_off) if is_price else None


def _falls_off(column: Sampled) -> float:
    """Return how much commoner 1 is than the column's largest value: a sign of quantities."""
    sizes = np.abs(column.known)
    return float((sizes == 1).sum() / (sizes == sizes.max()).sum())


def _numbers_lines(column: Sampled, order: Ints | None) -> bool:
    """Return whether the column numbers each order's lines as 1, 2, 3."""
    if order is None or column.n_distinct < 2:
        return False
    known = (order >= 0) & (column.codes >= 0)
    sizes, sums = np.bincount(order[known]), np.bincount(order[known], column.numbers[known])
    return bool((sizes > 1).any() and (sums == sizes * (sizes + 1) / 2)[sizes > 1].mean() > _MOST)


def _both_filled(first: Sampled, second: Sampled) -> Mask:
    return (np.abs(first.numbers) > 0) & (np.abs(second.numbers) > 0)


def _grows_with(amount: Sampled, count: Sampled) -> bool:
    """Return whether the amount is about proportional to the count, so includes it already."""
    known = _both_filled(amount, count)
    return _slope(count.numbers[known], amount.numbers[known]) > _PROPORTIONAL


def _slope(counts: Floats | Ints, amounts: Floats) -> float:
    """Return the slope of amounts against counts on log scales, or 0 if the counts are equal."""
    x, y = np.log(np.abs(counts)), np.log(np.abs(amounts))
    return float(np.cov(x, y)[0, 1] / x.var(ddof=1)) if len(x) > 2 and np.ptp(x) else 0.0


def line_total(amounts: Sequence[Sampled], columns: Sequence[Sampled]) -> Sampled | None:
    """Return the amount that equals a quantity times another amount, give or take a discount."""
    for count in filter(may_be_quantity, columns):
        for total, price in permutations(amounts, 2):
            several = _both_filled(total, price) & (np.abs(count.numbers) > 1)
            if count in (total, price) or several.sum() < 5 or total.words & orders.NOT_THE_SALE:
                continue
            ratios = np.abs(total.numbers / (count.numbers * price.numbers + 1e-12))[several]
            if ((ratios > 0.65) & (ratios < 1.3)).mean() > _MOST:
                return total
    return None


def is_repeated_total(amount: Sampled, order: Ints | None) -> bool:
    """Return whether the amount is an order's total that stands on each of its lines."""
    if order is None or amount.n_distinct < 2:
        return False
    sizes = np.bincount(order[(order >= 0) & (amount.codes >= 0)])
    # Ignore signs, since an order's refund may repeat its total with a minus sign.
    codes = np.unique(np.abs(amount.numbers), return_inverse=True)[1]
    codes[amount.codes < 0] = -1
    return int(np.count_nonzero(sizes > 1)) >= 5 and is_constant_within(order, codes)


def grows_with_lines(amount: Sampled, order: Ints) -> bool:
    """Return whether orders with more lines have larger amounts, as totals do and prices do not."""
    known = (order >= 0) & (np.abs(amount.numbers) > 0)
    sizes = np.bincount(order[known])[order[known]]
    return _slope(sizes, amount.numbers[known]) > _PROPORTIONAL


def refund_of(amount: Sampled, columns: Sequence[Sampled]) -> Sampled | None:
    """Return the column that is mostly 0, never above the amount, and often all of it."""
    for column in columns:
        if column is amount or column.column.kind != "number":
            continue
        paid_back = _both_filled(column, amount)
        if not 0 < paid_back.sum() < amount.n_filled / 2:
            continue
        shares = np.abs(column.numbers[paid_back] / amount.numbers[paid_back])
        is_often_all = np.isclose(shares, 1).mean() > 0.25
        if shares.max() < 1.001 and (is_often_all or says_returned(column.name)):
            return column
    return None
