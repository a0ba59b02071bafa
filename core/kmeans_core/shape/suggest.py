"""Finds an id that repeats, and the summaries that an analyst would build for it.

For orders these are recency, frequency and monetary value (RFM). This loads no library but NumPy
and Arrow, since it looks at every table that is opened.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kmeans_core.base.arrays import sample_rows
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.shape.form.answers import Form
from kmeans_core.shape.form.guess import FEWEST_IDS, FEWEST_ROWS_AN_ID, Lines, person_column
from kmeans_core.shape.form.lines import ROWS_LOOKED_AT
from kmeans_core.shape.formula.tokens import written_name
from kmeans_core.shape.frame import Frame
from kmeans_core.shape.steps import Aggregate
from kmeans_core.tables.column_names import free_name, name_among
from kmeans_core.tables.ids import IdRule, choose_rule, id_codes
from kmeans_core.tables.table import Column, Table, numbers_of
from kmeans_core.tables.values.cells import take
from kmeans_core.vocabulary import orders
from kmeans_core.vocabulary.folding import words_in
from kmeans_core.vocabulary.names import id_words, names_people

# The repeats that a sample must be expected to hold, so that finding under a quarter of them is not
# chance.
_PAIRS_EXPECTED = 100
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
            if len(keys) >= FEWEST_IDS:
                repeats = np.count_nonzero(codes >= 0) >= FEWEST_ROWS_AN_ID * len(keys)
                found.append((column, len(keys), bool(repeats)))
    # Offer no summary if a column like CustomerID is unique, since each row is a customer already.
    # A unique column called just ID only numbers the rows, and says nothing.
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
    n_rows, spare_share = len(column.cells), 1 - 1 / FEWEST_ROWS_AN_ID
    if n_rows <= ROWS_LOOKED_AT:
        return False
    rows = sample_rows(n_rows, int((2 * _PAIRS_EXPECTED * n_rows / spare_share) ** 0.5))
    sample = replace(column, cells=pa.chunked_array([take(column.cells, rows)]))
    codes, keys = id_codes(sample, choose_rule(sample), progress)
    known = np.count_nonzero(codes >= 0)
    # The fewest repeats that the sample would hold if the ids did repeat.
    least_expected = spare_share * known * len(rows) / n_rows
    return bool(least_expected >= _PAIRS_EXPECTED and known - len(keys) < least_expected / 4)


def _may_hold_ids(column: Column) -> bool:
    """Return whether a column could hold ids, unlike dates, fractions or counts."""
    if column.kind != "number":
        return column.kind != "date"
    values = numbers_of(column)[:ROWS_LOOKED_AT]
    known = values[~np.isnan(values)]
    if words_in(column.name)[0] in ("n", "num", "number") and known.min(initial=np.inf) < 100:
        return False
    says_id = bool(id_words(column.name) & (orders.IDENTIFIERS - {"email", "n", "num", "number"}))
    return not (known % 1).any() and (says_id or bool((known > 0).all()))


def likely_person(table: Table, progress: Progress = SILENT) -> str | None:
    """Return the column that most likely says who each line is about, whatever it is called."""
    found = repeating_id(table, progress)
    return found[0] if found else person_column(Frame.of(table.columns), progress)


def beside_a_spread(summaries: Iterable[Aggregate]) -> tuple[Aggregate, ...]:
    """Return the suggested aggregates that only copy a constant of each id, such as its country."""
    return tuple(summary for summary in summaries if summary.is_trait)


def suggested_summaries(
    frame: Frame, per: str, progress: Progress = SILENT, rule: IdRule | None = None
) -> tuple[Aggregate, ...]:
    """Return the default aggregates for grouping the rows by an id column."""
    per = name_among(per, list(frame.views), "The table")
    lines = Lines(frame, per, rule, progress)
    return summaries_for(lines.guess(), lines, per)


def summaries_for(form: Form, lines: Lines, per: str) -> tuple[Aggregate, ...]:
    """Return per-customer columns such as recency and spend, then those constant within an id.

    Where there is no spend, each number column also gets its mean.
    """
    made = [(figure.name, figure.formula) for figure in form.figures()]
    if not form.amount:
        measures = [column.name for column in lines.measures(form)]
        made += [(f"Mean {name}", f"mean({written_name(name)})") for name in measures[:_MOST_MEANS]]
    made += [
        (column.name, f"only({written_name(column.name)})")
        for column in lines.columns
        if column not in lines.varying and column.n_distinct > 1
    ]
    names = [per]
    for name, _ in made:
        names.append(free_name(name, names))
    return tuple(Aggregate(name, each[1]) for name, each in zip(names[1:], made, strict=True))
