"""Finds statuses and currencies in a new file for which the per-customer totals have no rule."""

from collections.abc import Iterator

from kmeans_core.base.notices import Notice
from kmeans_core.run.result import Result
from kmeans_core.run.working_table import names_of
from kmeans_core.shape.form.answers import CellValue, values_in_words
from kmeans_core.shape.form.marks import standard_marks
from kmeans_core.shape.form.recognise import CHECK_FORM, form_of
from kmeans_core.shape.steps import Summarise
from kmeans_core.tables.table import Table
from kmeans_core.tables.values.parse import level_key


def new_mark_notices(before: Result, source: Table) -> Iterator[Notice]:
    """Yield a notice if the new file brings a failed status, a refund or another currency.

    The per-customer totals keep the rules chosen for the earlier file, which had no such lines.
    """
    steps = (step for step in before.working.steps if isinstance(step, Summarise))
    if any(form_of(step.summaries).amount for step in steps) and (
        marks := list(_new_marks(before.source, source))
    ):
        text = (
            f"There are now lines where {values_in_words(marks)}. The earlier file had none, so "
            "the summary has no rule for them."
        )
        yield Notice("new-marks", text, (CHECK_FORM,))


def _new_marks(old: Table, new: Table) -> Iterator[CellValue]:
    shared = (c for c in new.columns if c.kind == "category" and c.name in names_of(old))
    for column in shared:
        if marks := standard_marks(column.categories()[1]):
            seen = set(map(level_key, old.column(column.name).categories()[1]))
            yield from ((column.name, mark) for mark in marks if level_key(mark) not in seen)
