"""Finds the column, such as spend, whose total the summary splits among the clusters."""

from collections.abc import Sequence

import numpy as np

from kmeans_core.insight.profiles.profile import NumberProfile, Profile
from kmeans_core.prepare.defaults.batteries import HIGHEST_RATING
from kmeans_core.shape.formula.syntax import parse
from kmeans_core.shape.steps import Step
from kmeans_core.tables.table import numbers_of
from kmeans_core.vocabulary import amounts
from kmeans_core.vocabulary.names import parsed


def can_be_totalled(found: Profile) -> bool:
    """Return whether a column is an amount that can be summed, with no negative cluster total."""
    if not isinstance(found, NumberProfile):
        return False
    column = found.column
    is_amount = (
        column.kind == "number" and not column.style.order and column.format.kind != "percent"
    )
    return bool(is_amount and found.means[-1] > 0 and not (found.means < 0).any())


def main_amount(profiles: Sequence[Profile], steps: Sequence[Step]) -> NumberProfile | None:
    """Return the best column to total by cluster: money if any, or else a sum made by grouping.

    Among several, the largest total wins, since the others are often its parts.
    """
    summed = {
        name
        for step in steps
        if step.group_key
        for name, formula in step.column_formulas().items()
        if (top := parse(formula)).kind == "call" and top.value == "sum"
    }
    numbers = [p for p in profiles if isinstance(p, NumberProfile) and can_be_totalled(p)]
    money = [found for found in numbers if _is_money(found)]
    sums = [found for found in numbers if found.column.name in summed]
    spent = [found for found in money if not parsed(found.column.name).has(amounts.SETTLED)]
    return max(spent or money or sums, key=lambda p: p.means[-1] * p.masses[-1], default=None)


def _is_money(found: NumberProfile) -> bool:
    name = parsed(found.column.name)
    subject = set(name.subject)
    is_named = bool(subject & amounts.MONEY) or (
        bool(subject & amounts.SUMS) and set(name.words) <= amounts.SUMS | amounts.DEALS
    )
    if not is_named or name.has(amounts.NOT_ADDITIVE):
        return False
    if subject <= {"total", "sum", "value"} and found.column.format.kind != "money":
        return False  # "Total" without a currency sign may be a test score
    return bool(np.nanmax(numbers_of(found.column)) > HIGHEST_RATING)
