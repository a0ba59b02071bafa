"""Offers to make one row per customer, or to add each one's recency.

It loads neither DuckDB nor sqlglot.
"""

from collections.abc import Sequence

import numpy as np

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.shape.form.lines import ROWS_LOOKED_AT
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.mentions import columns_read
from kmeans_core.shape.steps import Compute, Step, Summarise, group_keys
from kmeans_core.shape.suggest import repeating_id, suggested_summaries
from kmeans_core.tables.column_names import free_name
from kmeans_core.tables.table import Table, numbers_of
from kmeans_core.vocabulary.names import id_words, names_people
from kmeans_core.vocabulary.orders import OCCASIONS

# The fewest distinct days in a column of visits. One with fewer holds the waves of a survey, or the
# day of the export.
_FEWEST_DAYS = 10
_LONGEST_ABSENCE = 3_653  # A date that is typically more days old than this is a date of birth.
# Dates look like last visits if this share of them lies in the last tenth of their range: twice an
# even spread.
_RECENT_SHARE = 0.2


def suggested_summary(table: Table, per: str, progress: Progress = SILENT) -> Summarise:
    """Return the step that groups the rows by an id column, with the default aggregates."""
    return Summarise(per, suggested_summaries(Frame.of(table.columns), per, progress))


def summary_offer(
    table: Table, steps: Sequence[Step], progress: Progress = SILENT
) -> Notice | None:
    """Return a notice that offers to make one row per customer, if the table's ids repeat.

    If each row is a customer already, it offers to add their recency instead.
    """
    if group_keys(steps):
        return None
    if (found := repeating_id(table, progress)) is None:
        return _recency_offer(table, steps)
    per, count = found
    step = suggested_summary(table, per, progress)
    text = (
        f"{per} repeats: these {table.n_rows:,} rows have {count:,} different ones. "
        f"Each row is clustered by itself, so one {per} can fall into several clusters."
    )
    changes = {"steps": (*steps, step)}
    return Notice("repeating-id", text, (Fix(step.label(), "recipe", changes),))


def _recency_offer(table: Table, steps: Sequence[Step]) -> Notice | None:
    """Return a notice that offers the days since a date that looks like each row's last order.

    Such dates crowd towards their end, since active customers have all been seen lately. In a
    table of people, a name that speaks of orders or visits will also do. The latest one is taken.
    """
    names = [column.name for column in table.columns]
    has_people, typical_days = any(map(names_people, names)), {}
    for column in (column for column in table.columns if column.kind == "date"):
        days = numbers_of(column)[:: 1 + table.n_rows // ROWS_LOOKED_AT]
        if len(np.unique(np.floor(days := days[~np.isnan(days)]))) < _FEWEST_DAYS:
            continue
        first, middle, last = np.quantile(days, [0.01, 0.5, 0.99])
        is_crowded = (days > last - (last - first) / 10).mean() > _RECENT_SHARE
        is_named = has_people and not id_words(column.name).isdisjoint(OCCASIONS)
        if last - middle < _LONGEST_ABSENCE and (is_crowded or is_named):
            typical_days[column.name] = (is_crowded, middle)
    name = max(typical_days, key=typical_days.__getitem__, default=None)
    if name is None or columns_read(steps, [name]):
        return None
    step = Compute(free_name(f"Days since {name}", names), f"days_since({written_name(name)})")
    text = f"{name} is not used. The days since then would tell recent rows from lapsed ones."
    fix = Fix(f"Add {step.name}", "recipe", {"steps": (*steps, step)})
    return Notice("unused-date", text, (fix,))
