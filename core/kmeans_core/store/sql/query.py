"""Builds the scoring query as a sqlglot tree, so that every name in it is quoted as data.

Not every dialect can hide helper columns from `SELECT *`, so the query has none: each cluster's
cost is one expression over the source's own columns.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from sqlglot import exp

from kmeans_core.base.arrays import Floats
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.run.model import Model
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.sql.columns import CategoryInSql, NumberInSql
from kmeans_core.store.sql.nodes import (
    SOURCE,
    Node,
    case,
    cell,
    cheapest,
    double,
    quoted,
    text,
    total,
)

_LINE_WIDTH = 200  # keeps most columns' terms on one line each


def scoring_query(saved: SavedModel, table: Sequence[str], dialect: str) -> str:
    model, stem = saved.model, saved.label_column
    columns = [
        NumberInSql(column, step, saved.reading, dialect)
        if isinstance(step, NumberStep)
        else CategoryInSql(column, step, dialect)
        for column, step in zip(saved.columns, model.preparation.steps, strict=True)
    ]
    obstacles = [(test, f"Left out: {why}") for c in columns for test, why in c.obstacles()]
    remarks = [remark for column in columns for remark in column.remarks()]

    label = case([(test, exp.null()) for test, _ in obstacles], _nearest(model, columns, dialect))
    path = reduce(lambda schema, name: exp.Dot(this=schema, expression=name), map(quoted, table))
    source = exp.Table(this=path, alias=exp.TableAlias(this=quoted(SOURCE)))
    labelled = exp.select(exp.Star(), label.as_(quoted(stem))).from_(source)

    names = [(exp.Literal.number(i), text(name, dialect)) for i, name in enumerate(model.names, 1)]
    notes = [(test, text(note, dialect)) for test, note in obstacles + remarks]
    query = exp.select(
        exp.Star(),
        case(names, of=cell(stem)).as_(quoted(f"{stem}_name")),
        case(notes).as_(quoted(f"{stem}_note")),
    ).from_(labelled.subquery(quoted(SOURCE)))
    return query.sql(dialect, copy=False, pretty=True, max_text_width=_LINE_WIDTH)


def _nearest(model: Model, columns: Sequence[NumberInSql | CategoryInSql], dialect: str) -> Node:
    parts = list(zip(columns, model.preparation.spans.values(), strict=True))

    def cost(center: Floats) -> Node:
        if model.metric is None:
            return total([column.squared_gap(center[span]) for column, span in parts])
        # |xM - c|² less |xM|², which all clusters share, is linear: d terms in place of d².
        slopes = -2 * model.metric @ center
        terms = [column.weighted(slopes[span]) for column, span in parts]
        return total([*terms, double(float(center @ center))])

    centers = model.labeller.centers
    order = np.lexsort(centers.T[::-1]).tolist()  # the one in which `NearestCenter` settles ties
    return cheapest({cluster + 1: cost(centers[cluster]) for cluster in order}, dialect)
