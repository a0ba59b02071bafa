"""Finds an id that repeats, and the summaries that an analyst would build for it.

For orders these are recency, frequency and monetary value (RFM). This loads no library but NumPy
and Arrow, since it looks at every table that is opened.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import Ints, sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.frame import Frame, View
from kmeans_core.shape.steps import Aggregate
from kmeans_core.tables.column_names import free_name, name_among
from kmeans_core.tables.ids import IdRule, choose_rule, id_codes
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.cells import take
from kmeans_core.vocabulary import orders
from kmeans_core.vocabulary.folding import words_in
from kmeans_core.vocabulary.names import id_words, names_people

_FEWEST_IDS = 10
_FEWEST_ROWS_AN_ID = 1.2  # with fewer rows an id on average, repeats are likely duplicates
_ROWS_LOOKED_AT = 100_000
_CONSTANT_SHARE = 0.99  # of ids must have one value; a few customers move, or have a typo
_PAIRS_EXPECTED = 100  # repeats expected in a sample; under a quarter of them is then no chance
_MOST_MEANS = 30


def repeating_id(table: Table, progress: Progress = SILENT) -> tuple[str, int] | None:
    """Return the name of a customer id column whose ids repeat, and how many ids it has."""
    found: list[tuple[Column, int, bool]] = []
    for column in table.columns:
        if names_people(column.name) and _may_hold_ids(column):
            if _hardly_repeats(column, progress):
                found.append((column, 0, False))
                continue
            codes, keys = id_codes(column, choose_rule(column), progress)
            if len(keys) >= _FEWEST_IDS:
                repeats = np.count_nonzero(codes >= 0) >= _FEWEST_ROWS_AN_ID * len(keys)
                found.append((column, len(keys), bool(repeats)))
    # If a column like CustomerID is unique, each row is a customer already. A unique column called
    # just ID only numbers the rows, and says nothing.
    if any(not repeats and id_words(c.name) != {"id"} for c, _, repeats in found):
        return None
    repeating = [(column, count) for column, count, repeats in found if repeats]
    if not repeating:
        return None
    column, count = min(
        repeating, key=lambda pair: bool(id_words(pair[0].name) & {"name", "email"})
    )
    return column.name, count


def _hardly_repeats(column: Column, progress: Progress) -> bool:
    """Return whether a sample shows that few ids repeat, which spares sorting millions of them.

    As in the birthday problem, two rows with one id are both drawn with a probability of the
    sampling fraction squared. That gives the number of repeats to expect in the sample.
    """
    n_rows, spare_share = len(column.cells), 1 - 1 / _FEWEST_ROWS_AN_ID
    if n_rows <= _ROWS_LOOKED_AT:
        return False
    rows = sample_rows(n_rows, int((2 * _PAIRS_EXPECTED * n_rows / spare_share) ** 0.5))
    sample = replace(column, cells=pa.chunked_array([take(column.cells, rows)]))
    codes, keys = id_codes(sample, choose_rule(sample), progress)
    known = np.count_nonzero(codes >= 0)
    least_expected = spare_share * known * len(rows) / n_rows  # if the ids did repeat
    return bool(least_expected >= _PAIRS_EXPECTED and known - len(keys) < least_expected / 4)


def _may_hold_ids(column: Column) -> bool:
    """Return false for dates, for fractions, and for counts such as "emails sent"."""
    if column.kind != "number":
        return column.kind != "date"
    values = numbers_of(column)[:_ROWS_LOOKED_AT]
    known = values[~np.isnan(values)]
    if words_in(column.name)[0] in ("n", "num", "number") and known.min(initial=np.inf) < 100:
        return False
    says_id = bool(id_words(column.name) & (orders.IDENTIFIERS - {"email", "n", "num", "number"}))
    return not (known % 1).any() and (says_id or bool((known > 0).all()))


def suggested_summaries(
    frame: Frame, per: str, progress: Progress = SILENT, rule: IdRule | None = None
) -> tuple[Aggregate, ...]:
    """Return default summaries for one row per `per`.

    They are recency, frequency and spend where the columns allow, or else means, and then each
    column that is constant within an id.
    """
    per = name_among(per, list(frame.views), "The table")
    head = {name: _head(view) for name, view in frame.views.items()}
    key = head.pop(per)
    ids = key.ids(rule or choose_rule(key.column), progress)[0]
    varying, constant = [], []
    for view in head.values():
        codes = view.identities(progress)[0]
        if not _is_constant_within(ids, codes):
            varying.append(view.column)
        elif len(np.unique(codes[codes >= 0])) > 1:
            constant.append(view.column)

    # Look for the order and the price among all columns, also those constant within each id.
    every = [view.column for view in head.values()]
    order = _order_column(every)
    frequency = Aggregate("Rows", "count()")
    if order:
        noun = orders.OCCASIONS[min(id_words(order.name) & orders.OCCASIONS.keys())]
        frequency = Aggregate(noun, f"distinct({written_name(order.name)})")
        # An order's total that stands on each of its lines would be counted many times.
        lines = head[order.name].identities(progress)[0]
        if len(np.unique(lines)) * _FEWEST_ROWS_AN_ID <= len(lines):
            every = [
                column
                for column in every
                if not id_words(column.name) & orders.TOTALS
                or not _is_constant_within(lines, head[column.name].identities(progress)[0])
            ]
    summaries = [*_recency(varying), frequency, *(_spend(every) or _means(varying))]
    summaries += [
        Aggregate(column.name, f"only({written_name(column.name)})") for column in constant
    ]
    names = [per]
    for summary in summaries:
        names.append(free_name(summary.name, names))
    return tuple(Aggregate(name, s.formula) for name, s in zip(names[1:], summaries, strict=True))


def _head(view: View) -> View:
    """Return a view of only the first rows, which are enough for a suggestion."""
    column = view.column
    if len(column.cells) <= _ROWS_LOOKED_AT:
        return view
    if view.kept is None:
        return View(replace(column, cells=column.cells[:_ROWS_LOOKED_AT]))
    end = np.flatnonzero(view.kept)[:_ROWS_LOOKED_AT][-1] + 1
    return View(replace(column, cells=column.cells[:end]), view.kept[:end])


def _is_constant_within(ids: Ints, codes: Ints) -> bool:
    """Return whether nearly every id has the same code in all its rows."""
    known = (ids >= 0) & (codes >= 0)
    ids, codes = ids[known], codes[known]
    if not len(ids):
        return True
    some_value = np.zeros(ids.max() + 1, codes.dtype)
    some_value[ids] = codes
    mixed = len(np.unique(ids[codes != some_value[ids]]))
    return bool(mixed <= (1 - _CONSTANT_SHARE) * np.count_nonzero(np.bincount(ids) > 1))


def _recency(columns: list[Column]) -> Iterator[Aggregate]:
    """Yield "Days since last" for the date column that most likely dates the purchase."""

    def rank(column: Column) -> tuple[bool, bool]:
        words = id_words(column.name)
        return bool(words & orders.LATER_DATES), words.isdisjoint(orders.OCCASIONS)

    if dates := [column for column in columns if column.kind == "date"]:
        yield Aggregate("Days since last", f"days_since({written_name(min(dates, key=rank).name)})")


def _order_column(columns: list[Column]) -> Column | None:
    """Return the column whose name says that it holds order or invoice numbers."""
    for column in columns:
        words = id_words(column.name)
        rest = words - orders.IDENTIFIERS - {"sales"}
        is_amount = column.kind == "number" and words <= orders.OCCASIONS_WITH_AMOUNTS
        if rest and rest <= orders.OCCASIONS.keys() and column.kind != "date" and not is_amount:
            return column
    return None


def _spend(columns: list[Column]) -> list[Aggregate]:
    """Return the total spend, from quantity times price or from an amount column, if any."""

    def named(words: frozenset[str], but: frozenset[str] = frozenset()) -> str:
        for column in columns:
            own = id_words(column.name)
            unfit = orders.NOT_THE_SALE | but | {"id", "no", "code"}
            if column.kind == "number" and own & words and not own & unfit:
                return written_name(column.name)
        return ""

    quantity = named(orders.QUANTITIES, but=orders.PRICES)
    price = named(orders.PRICES, but=orders.TOTALS)
    total = named(orders.TOTALS, but=orders.QUANTITIES)
    in_currency = (
        c.name for c in columns if c.prefix and not id_words(c.name) & orders.NOT_THE_SALE
    )
    formula = f"{quantity} * {price}" if quantity and price else total or price
    formula = formula or next(map(written_name, in_currency), "")
    return [Aggregate("Spend", f"sum({formula})")] if formula else []


def _means(columns: list[Column]) -> list[Aggregate]:
    measures = [
        c for c in columns if c.kind == "number" and not id_words(c.name) & orders.IDENTIFIERS
    ]
    return [
        Aggregate(f"Mean {column.name}", f"mean({written_name(column.name)})")
        for column in measures[:_MOST_MEANS]
    ]
