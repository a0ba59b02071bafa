"""Guesses the roles of a transaction table's columns from their values. Names only break ties."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.progress import Progress
from kmeans_core.shape.form import amounts, marks
from kmeans_core.shape.form.answers import Form
from kmeans_core.shape.form.lines import (
    Sampled,
    is_constant_within,
    mixed_share,
    rows_of_some_people,
    sample_columns,
    stretches_of_rows,
    typical_span,
)
from kmeans_core.shape.frame import Frame
from kmeans_core.tables.ids import IdRule, choose_rule
from kmeans_core.vocabulary import orders
from kmeans_core.vocabulary.names import names_people

FEWEST_IDS = 10
FEWEST_ROWS_AN_ID = 1.2  # With fewer rows per id on average, repeated ids are probably duplicates.
# The most days that one order may span. A payment is retried for about two weeks, and a
# subscription runs longer.
_LONGEST_ORDER = 14
_MOST = 0.9


class Lines:
    """All transactions of a sample of people, from which the columns' roles are guessed."""

    def __init__(self, frame: Frame, per: str, rule: IdRule | None, progress: Progress) -> None:
        key = frame.views[per]
        people = key.ids(rule or choose_rule(key.column), progress)[0]
        rows = rows_of_some_people(people)
        self.people = people[rows]
        self.by_name = sample_columns(frame, rows, progress)
        filled = [c for name, c in self.by_name.items() if name != per and c.n_filled]
        # Leave the column of source file names out of the guesses, though the user may still pick
        # it.
        self.columns = [c for c in filled if not c.column.style.names_source]
        # The columns that differ among a person's lines. The others describe the person.
        self.varying = [c for c in self.columns if not is_constant_within(self.people, c.codes)]
        # The columns whose values can mark a line as failed, or as some kind of action.
        self.marks = [c for c in filled if len(c.value_counts) > 1]

    def guess(self) -> Form:
        """Guess which columns hold the date, the order, the amount and the kind of action."""
        when = date_column(self.varying)
        order = self._order_column(when)
        form = Form(when=when.name if when else "", order=order.name if order else "")
        form = self._with_money(form, order)
        # Without amounts or repeats, the supposed order id may only number the lines, so trust it
        # only by its name.
        if not (form.amount or self._repeats(order)):
            form = replace(form, order=_named(order))
        paid = self.by_name[form.amount].numbers if form.amount else np.zeros(1)
        is_log = np.count_nonzero(np.nan_to_num(paid)) < len(self.people) / 4
        if when and is_log:
            # Leave out columns that follow from the date, such as month or weekday, since they are
            # not kinds of action.
            days = np.unique(np.floor(when.numbers), return_inverse=True)[1]
            kinds = [c for c in self.varying if mixed_share(days, c.codes) > 0.1]
            action = marks.action_column(kinds, self.people)
            # Count actions, unless the lines hold several measurements, as a clinic's visits do.
            if action and (action.words & orders.ACTIONS or len(self.measures(form)) < 2):
                return self.counting(form, action.name)
        return form

    def counting(self, form: Form, action: str) -> Form:
        """Return the columns' roles, changed to count each common action in the named column."""
        if not action:
            return replace(form, action="", actions=(), other_actions=False)
        common, others = marks.common_actions(self.by_name[action], self.people)
        return replace(form, action=action, actions=common, other_actions=others)

    def currency_columns(self) -> list[Sampled]:
        return [c for c in self.columns if marks.names_currencies(list(c.value_counts))]

    def measures(self, form: Form) -> list[Sampled]:
        """Return the number columns that measure something about each line, unlike an id."""
        return [
            column
            for column in self.varying
            if column.column.kind == "number"
            and column.name != form.order
            and not (column.words & orders.IDENTIFIERS or amounts.is_serial(column))
        ]

    def _repeats(self, column: Sampled | None) -> bool:
        return column is not None and column.n_filled > 1.02 * column.n_distinct

    def _order_column(self, when: Sampled | None) -> Sampled | None:
        """Return the likely column of order ids, each of which has one person and one time."""

        ids = [
            column
            for column in self.varying
            if column.may_hold_ids
            and column.n_filled >= len(self.people) / 2
            and not names_people(column.name)
        ]

        def fits(column: Sampled) -> bool:
            if when and typical_span(column.codes, when.numbers) > _LONGEST_ORDER:
                return False
            # Judge a column of unique values apart, since each of its values trivially belongs to
            # one person.
            if not self._repeats(column):
                return column.column.kind != "number" or amounts.is_serial(column)
            return mixed_share(column.codes, self.people) < 1 - _MOST

        # Order numbers that start again for each person, or each till, can be recognised only by
        # the column's name.
        named = (
            column
            for column in ids
            if _named(column)
            and column.words - orders.IDENTIFIERS <= orders.OCCASIONS.keys()
            and not amounts.amount_candidates([column], is_about_payments=False)
        )
        # Take the column with the fewest values, since an order id spans several lines and a line
        # id does not.
        return min(
            filter(fits, ids),
            key=lambda c: (not self._repeats(c), not _named(c), -c.n_filled, c.n_distinct),
            default=next(named, None),
        )

    def _with_money(self, form: Form, order: Sampled | None) -> Form:
        """Add guesses at the amount, its currency, and the transactions that do not count."""
        currencies = self.currency_columns()
        has_status = any(marks.says_failed(v) for c in self.columns for v in c.value_counts)
        numbers = [c for c in self.columns if c is not order and c.column.kind == "number"]
        has_baskets = self._repeats(order) and any(map(amounts.may_be_quantity, numbers))
        is_about_payments = bool(currencies) or has_status or has_baskets
        found = amounts.amount_candidates(numbers, is_about_payments=is_about_payments)
        # Prefer amounts that vary within a person. One that never does is a price plan at best, or
        # else an income.
        found = [c for c in found if c in self.varying] or [
            c for c in found if has_status or c.words & (orders.TOTALS | orders.PRICES)
        ]
        if not found:
            return form
        lines = order.codes if order else None
        amount, quantity = self._amount_and_quantity(found, numbers, lines)
        currency = self._currency_of(amount, currencies)
        signed = amount.numbers * (quantity.numbers if quantity else 1)
        statuses = [c for c in self.marks if c in self.columns and c not in currencies]
        left_out, returns = marks.failures_and_returns(statuses, self.people, lines, signed)
        if form.when and not returns and not (signed < 0).any():
            days = self.by_name[form.when].numbers
            mirrored = marks.mirrored_values(statuses, self.people, signed, days)
            returns = tuple(each for each in mirrored if each not in left_out)
        form = replace(
            form,
            amount=amount.name,
            quantity=quantity.name if quantity else "",
            negative_returns=bool((signed < 0).sum() < (signed > 0).sum()),
            left_out=left_out,
            returns=returns,
        )
        if currency and (codes := marks.currencies_in(currency.value_counts)):
            form = replace(form, currency=currency.name, currencies=codes)
        if not quantity and (refund := amounts.refund_of(amount, numbers)):
            form = replace(form, refund=refund.name)
        if order and not quantity:
            form = replace(form, once_per_order=self._counts_once(form, amount, order))
        return form

    def _counts_once(self, form: Form, amount: Sampled, order: Sampled) -> bool:
        """Return whether an amount that an order's lines share was paid only once.

        That holds for its total, and for a payment tried on several days, but not for the price
        of three equal tickets.
        """
        counted = order.codes.copy()
        for name, value in form.left_out:
            counted[marks.lines_with(self.by_name[name], value)] = -1
        if not amounts.is_repeated_total(amount, counted):
            return False
        is_retried = form.when and typical_span(counted, self.by_name[form.when].numbers) >= 1
        return bool(amounts.grows_with_lines(amount, counted) or is_retried or _named(amount))

    def _amount_and_quantity(
        self, found: Sequence[Sampled], numbers: Sequence[Sampled], order: Ints | None
    ) -> tuple[Sampled, Sampled | None]:
        """Return the column of amounts, and that of quantities if amounts are unit prices."""
        if total := amounts.line_total(found, numbers):
            return total, None
        best = found[0]
        if amounts.is_repeated_total(best, order) or best.n_filled < _MOST * len(self.people):
            # The amount is an order's total, on each of its lines or on the first.
            return best, None
        counts = [c for c in numbers if c in self.varying or c.words & orders.QUANTITIES]
        return best, amounts.quantity_for(best, counts, order)

    def _currency_of(self, amount: Sampled, currencies: Sequence[Sampled]) -> Sampled | None:
        """Return the currency column that stands nearest the amount, or after it in a tie."""
        place = self.columns.index(amount) + 0.25
        return min(currencies, key=lambda c: abs(self.columns.index(c) - place), default=None)


def _named(column: Sampled | None) -> str:
    """Return the column's name if it speaks of orders, visits or the like, and otherwise ""."""
    return column.name if column and column.words & orders.OCCASIONS.keys() else ""


def date_column(columns: Sequence[Sampled]) -> Sampled | None:
    """Return the column that dates the lines, or None if there is none.

    Nearly every line has that date, and it comes before those of payment, shipping and the like.
    """
    dates = [column for column in columns if column.column.kind == "date" and column.n_filled]
    if not dates:
        return None

    def n_days(column: Sampled) -> int:
        return len(np.unique(np.floor(column.known)))

    most_days = max(map(n_days, dates))
    dates = [column for column in dates if n_days(column) >= most_days / 2]
    most_filled = max(column.n_filled for column in dates)
    dates = [column for column in dates if column.n_filled >= 0.98 * most_filled]
    # Drop date columns that end over a year before the latest one, such as dates of birth or of
    # joining.
    ends = {column: float(np.quantile(column.known, 0.95)) for column in dates}
    dates = [column for column in dates if ends[column] > max(ends.values()) - 365] or dates
    return min(dates, key=lambda c: (bool(c.words & orders.LATER_DATES), round(c.known.mean(), 2)))


def person_column(frame: Frame, progress: Progress) -> str | None:
    """Return the column that most likely says who each line is about, judged by its values.

    A person comes back at other times, unlike an order. An order belongs to one person, and a
    person does not fix the price, unlike a product.
    """
    columns = list(sample_columns(frame, stretches_of_rows(frame.n_rows), progress).values())
    when = date_column(columns)
    days: Floats | None = when.numbers if when else None
    ids = [
        c for c in columns if c.may_hold_ids and not (_is_measure(c) or c.column.style.names_source)
    ]
    repeating = [c for c in ids if FEWEST_IDS <= c.n_distinct <= c.n_filled / FEWEST_ROWS_AN_ID]
    lasting = [c for c in repeating if days is None or typical_span(c.codes, days) >= 1]
    brief = [c for c in repeating if c not in lasting]
    prices = [c for c in columns if c.column.kind == "number" and c not in ids and c.n_distinct > 5]

    def rank(column: Sampled) -> tuple[bool, bool, bool, bool, int]:
        holds_orders = any(is_constant_within(each.codes, column.codes) for each in brief)
        fixes_price = any(mixed_share(column.codes, each.codes) < 0.5 for each in prices)
        holds_emails = choose_rule(column.column) == "loose"
        is_filled = column.n_filled > len(column.codes) / 2
        return is_filled, holds_emails, holds_orders, not fixes_price, column.n_distinct

    best = max(lasting or repeating, key=rank, default=None)
    return best.name if best else None


def _is_measure(column: Sampled) -> bool:
    """Return whether whole numbers bunch together as measurements do. Ids are spread evenly."""
    if column.column.kind != "number" or amounts.is_serial(column):
        return False
    low, middle, high = np.quantile(column.known, [0, 0.5, 1])
    is_dense = column.n_distinct > 0.7 * (high - low + 1)
    return not (is_dense and abs(middle - (low + high) / 2) < 0.15 * (high - low))
