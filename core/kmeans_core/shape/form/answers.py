"""Holds which columns of a transaction table mean what, and writes per-customer formulas for it.

A step stores only the formulas. `recognise.py` recovers the columns' roles from those.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kmeans_core.base.wording import join_names, shortened
from kmeans_core.shape.formula.tokens import written_name, written_text
from kmeans_core.vocabulary import orders
from kmeans_core.vocabulary.names import id_words

CellValue = tuple[str, str]  # a column's name and one of its values; "" stands for a blank


class Figure(NamedTuple):
    """One per-customer column, such as recency or spend, with its name and formula."""

    role: str  # what the column is for, which stays the same when its formula changes
    name: str
    formula: str
    meaning: str  # the formula in words


@dataclass(frozen=True)
class Form:
    """Says which columns of a transaction table hold the date, order, amount and so on."""

    when: str = ""
    order: str = ""  # the column of order ids; without one, each line counts as an order
    amount: str = ""  # the column of line totals, or of unit prices if `quantity` is set
    quantity: str = ""
    refund: str = ""  # the column with the part of the amount that was paid back
    once_per_order: bool = False  # whether the amount is the order's total, repeated on its lines
    negative_returns: bool = False  # whether a negative quantity or amount marks a return
    returns: tuple[CellValue, ...] = ()  # values that mark a return, whatever its sign
    left_out: tuple[CellValue, ...] = ()  # values that mark a line which does not count
    currency: str = ""
    currencies: tuple[str, ...] = ()  # the currencies that each get a column of spend
    action: str = ""
    actions: tuple[str, ...] = ()  # the kinds of action that each get a column of counts
    other_actions: bool = False  # whether all remaining kinds of action share one column of counts

    def figures(self) -> list[Figure]:
        """Return the columns to make: recency, frequency, spend and the counts of actions."""
        return [*self._recency(), self._frequency(), *self._spend(), *self._action_counts()]

    def rules(self) -> list[str]:
        """Return sentences that tell the user which transactions are counted."""
        said = []
        if self.left_out:
            said.append(f"Lines where {values_in_words(self.left_out)} are left out.")
        if marks := self.returns_in_words():
            said.append(
                f"Returns ({marks}) lower the spend, and are neither orders nor recent purchases."
            )
        return said

    def returns_in_words(self) -> str:
        """Return what marks a return, such as "Quantity is below 0", or "" if nothing does."""
        signs = " or ".join(self._signed())
        marks = signs and f"{signs} is below 0", values_in_words(self.returns)
        return ", or ".join(filter(None, marks))

    def counted_test(self) -> str:
        """Return the condition that a transaction counts, or "" if all do."""
        return _all_of(_lists(self.left_out, "not in"))

    def return_test(self) -> str:
        """Return the condition that a transaction is a return that counts, or "" if none can be."""
        signs = [f"{written_name(name)} < 0" for name in self._signed()]
        marks = " or ".join([*signs, *_lists(self.returns, "in")])
        return marks and _all_of([self.counted_test(), f"({marks})"])

    def _signed(self) -> list[str]:
        """Return the columns in which a negative number marks a return."""
        if not (self.negative_returns and self.amount):
            return []
        return [name for name in (self.quantity, self.amount) if name]

    def _purchase_test(self) -> str:
        """Return the condition that a transaction is a purchase: neither excluded nor a return."""
        # Write "not < 0" and not ">= 0", so that a line with a blank amount still counts.
        signs = [f"not {written_name(name)} < 0" for name in self._signed()]
        return _all_of([self.counted_test(), *signs, *_lists(self.returns, "not in")])

    def _recency(self) -> Iterator[Figure]:
        if self.when:
            date, test = written_name(self.when), self._purchase_test()
            last = f"max(if({test}, {date}))" if test else date
            yield Figure("when", "Days since last", f"days_since({last})", f"from {self.when}")

    def _frequency(self) -> Figure:
        test = self._purchase_test()
        if not self.order:
            return Figure("order", "Rows", f"count({test})", "the number of lines")
        nouns = id_words(self.order) & orders.OCCASIONS.keys()
        noun = orders.OCCASIONS[min(nouns)] if nouns else "Orders" if self.amount else "Visits"
        formula = f"distinct({_where(test, written_name(self.order))})"
        return Figure("order", noun, formula, f"different values of {self.order}")

    def _spend(self) -> Iterator[Figure]:
        if not self.amount:
            return
        factors = [name for name in (self.quantity, self.amount) if name]
        value, words = " * ".join(map(written_name, factors)), " × ".join(factors)
        if self.refund:
            value += f" - abs(ifblank({written_name(self.refund)}, 0))"
            words += f" less {self.refund}"
        if self.returns:
            value = f"if({' or '.join(_lists(self.returns, 'in'))}, -abs({value}), {value})"
        is_once = self.once_per_order and self.order
        words = f"the total of {words}" + (f", once for each {self.order}" if is_once else "")

        def total(*tests: str) -> str:
            summed = _where(_all_of([self.counted_test(), *tests]), value)
            if is_once:
                return f"sum_once({summed}, {written_name(self.order)})"
            return f"sum({summed})"

        if not self.currencies:
            yield Figure("spend", "Spend", total(), words)
        for code in self.currencies:
            formula = total(f"{written_name(self.currency)} = {written_text(code)}")
            name = f"Spend {code.upper()}" if code else "Spend, no currency"
            yield Figure(f"spend {code}", name, formula, f"{words}, for each {self.currency} apart")

    def _action_counts(self) -> Iterator[Figure]:
        column, words = written_name(self.action), f"a count for each {self.action}"
        tests = {action: f"{column} = {written_text(action)}" for action in self.actions}
        for action, test in tests.items():
            formula = f"count({_all_of([self.counted_test(), test])})"
            yield Figure(f"action {action}", shortened(action, 100), formula, words)
        if self.actions and self.other_actions:
            others = _lists([(self.action, action) for action in self.actions], "not in")
            formula = f"count({_all_of([self.counted_test(), *others])})"
            yield Figure("other actions", f"Other {shortened(self.action, 100)}", formula, words)


def values_in_words(values: Sequence[CellValue]) -> str:
    """Return pairs of a column and a value in words, such as "Status is Failed or Voided"."""
    return ", or ".join(
        f"{name} is {join_names([shortened(value) or 'blank' for value in own], 6, 'or')}"
        for name, own in _by_column(values).items()
    )


def _by_column(values: Sequence[CellValue]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, value in values:
        found.setdefault(name, []).append(value)
    return found


def _lists(values: Sequence[CellValue], operator: str) -> list[str]:
    """Return a condition for each column in these pairs, such as `Status not in ('Failed')`."""
    return [
        f"{written_name(name)} {operator} ({', '.join(map(written_text, own))})"
        for name, own in _by_column(values).items()
    ]


def _all_of(tests: Sequence[str]) -> str:
    return " and ".join(filter(None, tests))


def _where(test: str, value: str) -> str:
    return f"if({test}, {value})" if test else value
