"""Finds the values that mark a line as failed or returned, and its currency or kind of action."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask
from kmeans_core.shape.form.answers import CellValue
from kmeans_core.shape.form.lines import MOST_MARKS, Sampled, is_constant_within
from kmeans_core.tables.values.numerals import CURRENCY
from kmeans_core.vocabulary import orders
from kmeans_core.vocabulary.folding import words_in

_FEWEST_ACTORS = 5  # The fewest people who must have a value for a model file to name it.
_FEWEST_RETRIES = 5
_NEARLY_ALL = 0.95


def lines_with(column: Sampled, value: str) -> Mask:
    """Return which sampled lines hold this value of a category."""
    codes, levels = column.column.categories()
    return codes == (levels.index(value) if value in levels else -2 if value else -1)


def is_currency(value: str) -> bool:
    return any(re.fullmatch(CURRENCY, each) for each in (value, value.upper()))


def may_be_currency(value: str) -> bool:
    """Return whether the value is a currency, or has the three letters of a currency's code."""
    return is_currency(value) or bool(re.fullmatch("[A-Z]{3}|[a-z]{3}", value))


def names_currencies(values: Sequence[str]) -> bool:
    """Return whether a column's values are currencies. Rarer codes pass beside a well-known one."""
    values = [value for value in values if value]
    return any(map(is_currency, values)) and all(map(may_be_currency, values))


def currencies_in(values: Iterable[str]) -> tuple[str, ...]:
    """Return the currencies that each need a column of spend, or none if there is only one."""
    codes = tuple(values)
    return codes if len(set(codes) - {""}) > 1 else ()


def says_failed(value: str) -> bool:
    """Return whether a status says that no money was paid, as "Failed" and "Not paid" do."""
    words = words_in(value)
    is_negated = not orders.NEGATIONS.isdisjoint(words)
    return _has(words, orders.PAID if is_negated else orders.FAILED)


def says_returned(value: str) -> bool:
    """Return whether a status says that all the money went back."""
    words = words_in(value)
    is_qualified = _has(words, orders.PARTLY) or not orders.NEGATIONS.isdisjoint(words)
    return not is_qualified and (not orders.RETURNS.isdisjoint(words) or _has(words, orders.UNDONE))


def standard_marks(values: Sequence[str]) -> list[str]:
    """Return those of a column's values that are currencies, or words for a failure or a return."""
    if len(values) > MOST_MARKS:
        return []
    if names_currencies(values):
        return list(values)
    return [value for value in values if says_failed(value) or says_returned(value)]


def _has(words: Sequence[str], stems: frozenset[str]) -> bool:
    return any(word.startswith(tuple(stems)) for word in words)


def failures_and_returns(
    columns: Sequence[Sampled], people: Ints, orders_of_lines: Ints | None, amounts: Floats
) -> tuple[tuple[CellValue, ...], tuple[CellValue, ...]]:
    """Return the values that mark a line to leave out, and those that mark a return.

    `columns` are those that may hold a status. `amounts` has each line's amount with its sign.
    """
    left_out: list[CellValue] = []
    returns: list[CellValue] = []
    has_negatives = bool((amounts < 0).any())
    for column in columns:
        values = column.value_counts
        # Skip a status that is the same on all of a person's lines. It describes the person, as a
        # cancelled subscription does.
        if column.n_distinct > 1 and is_constant_within(people, column.codes):
            continue
        retried = set(_retried(column, orders_of_lines, amounts))
        failed, returned = [], []
        for value in filter(None, values):
            own = amounts[lines_with(column, value)]
            if (own < 0).sum() > (own > 0).sum():
                continue  # these lines are negative already, so they need no rule
            meaning = _meaning(column, value)
            if says_returned(meaning) and not orders.RETURNS.isdisjoint(words_in(meaning)):
                returned.append(value)
            elif says_returned(meaning):
                # The value marks the sale itself as refunded. Leave such lines out, unless negative
                # lines cancel them already.
                failed += [value] * (not has_negatives)
            elif says_failed(meaning) or value in retried:
                failed.append(value)
        if len(failed) + len(returned) < len(set(values) - {""}) or "" in values:
            # If only an order's first line has its status and total, leave out the lines with a
            # blank status too.
            if failed and "" in values and np.isnan(amounts[lines_with(column, "")]).all():
                failed.append("")
            left_out += [(column.name, value) for value in failed]
            returns += [(column.name, value) for value in returned]
    return tuple(left_out), tuple(returns)


def _meaning(column: Sampled, value: str) -> str:
    """Return a value in words. In a yes/no column called Paid, "no" means "not Paid"."""
    if not column.column.style.yes_no:
        return value
    is_yes = column.numbers[lines_with(column, value)].any()
    return column.name if is_yes else f"not {column.name}"


def _retried(column: Sampled, orders_of_lines: Ints | None, amounts: Floats) -> Iterator[str]:
    """Yield the values that mark failed attempts at a payment, in whatever language.

    An order that is retried has several lines with one amount. The commonest status is on at most
    one of them, and an attempt is any other status that nearly only such orders have.
    """
    if orders_of_lines is None:
        return
    usual, *others = column.value_counts
    known = (orders_of_lines >= 0) & ~np.isnan(amounts)
    groups, n_orders = orders_of_lines[known], orders_of_lines.max() + 1
    successes = np.bincount(groups[lines_with(column, usual)[known]], minlength=n_orders)
    same_amount = is_constant_within(groups, np.unique(amounts[known], return_inverse=True)[1])
    if not same_amount or np.count_nonzero(successes > 1) > (1 - _NEARLY_ALL) * n_orders:
        return
    for value in filter(None, others):
        own = np.unique(groups[lines_with(column, value)[known]])
        if np.count_nonzero(successes[own]) >= max(_FEWEST_RETRIES, len(own) / 2):
            yield value


def mirrored_values(
    columns: Sequence[Sampled], people: Ints, amounts: Floats, days: Floats
) -> Iterator[CellValue]:
    """Yield the values that mark refunds, in whatever language.

    Such lines are few, and each repeats an amount that the person paid before. Others seldom do.
    """
    by_time = np.lexsort((days, amounts, people))
    is_repeat = np.zeros(len(people), bool)
    is_repeat[by_time[1:]] = (
        (np.diff(people[by_time]) == 0)
        & (np.diff(amounts[by_time]) == 0)
        & (np.diff(days[by_time]) > 0)
    )
    for column in columns:
        for value in filter(None, column.value_counts):
            own = lines_with(column, value)
            is_few = _FEWEST_RETRIES <= own.sum() < len(own) / 4
            if is_few and is_repeat[own].mean() > _NEARLY_ALL and is_repeat[~own].mean() < 0.1:
                yield column.name, value


def common_actions(column: Sampled, people: Ints) -> tuple[tuple[str, ...], bool]:
    """Return the actions that enough people did to get a column each, and if others remain."""
    values = column.value_counts
    common = tuple(
        value
        for value in filter(None, values)
        if len(np.unique(people[lines_with(column, value)])) >= _FEWEST_ACTORS
    )
    return common, len(common) < len(values)


def action_column(columns: Sequence[Sampled], people: Ints) -> Sampled | None:
    """Return the category that says what was done in a log, or None if there is none.

    A person does several things, so it is the column in which people have the most variety
    (the conditional entropy given the person). A device or a course changes far less often.
    """

    def entropy(codes: Ints) -> float:
        shares = np.unique(codes, return_counts=True)[1] / len(codes)
        return float(-(shares * np.log(shares)).sum())

    def variety(column: Sampled) -> float:
        return entropy(people.astype(np.int64) * (column.codes.max() + 2) + column.codes + 1)

    candidates = [
        column
        for column in columns
        if column.n_filled >= _NEARLY_ALL * len(people)
        and not column.column.style.yes_no
        and len(common_actions(column, people)[0]) > 1
    ]
    return max(candidates, key=lambda c: (bool(c.words & orders.ACTIONS), variety(c)), default=None)
