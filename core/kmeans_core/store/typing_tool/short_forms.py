"""Finds the fewest questions that reproduce the segments, and tests them on held-out rows.

A short form is a linear discriminant on some of the columns. It is an ordinary `Model`, so the code
that writes the full model's formulas writes its formulas too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kmeans_core.base.arrays import Floats, Ints, Mask, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.methods.size_limits.priced_centers import PricedCenters
from kmeans_core.numerics.stepwise import ClusterMoments
from kmeans_core.prepare.columns import gaps
from kmeans_core.prepare.notes import RowNotes
from kmeans_core.prepare.preparation import Preparation, RowRules
from kmeans_core.prepare.steps import UNMARKED, CategoryStep, ColumnStep, NumberStep
from kmeans_core.run.model import Model
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import WITHHELD
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.table import Column, numbers_of

FOLDS = 5
MOST_QUESTIONS = 40  # the most questions in a shortened questionnaire
# The most rows on which a short form is tested. This many give its hit rate to within 0.7 points.
_MOST_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Version:
    """Holds a questionnaire of one length, and how often it assigns a row the right segment."""

    saved: SavedModel  # the tool's model, whose columns are the questions
    hit_rate: float
    segment_hit_rates: tuple[float, ...]
    # Whether this is the fitted model itself. If not, it is a linear discriminant with
    # cross-validated hit rates.
    is_full_model: bool = False
    added: str = ""  # the question that this version adds to the next shorter one

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.saved.columns)


def hit_rates(result: Result, rows: Ints, hits: Mask) -> tuple[float, tuple[float, ...]]:
    """Return the weighted share of rows that were assigned correctly, in all and by segment."""
    labels, weights = result.labels[rows], _weights(result, rows)
    right, whole = (np.bincount(labels, each, result.k) for each in (weights * hits, weights))
    by_segment = np.divide(right, whole, out=np.full(result.k, np.nan), where=whole > 0)
    return float(right.sum() / whole.sum()), tuple(by_segment.tolist())


def short_forms(result: Result, shared: SavedModel, most: int, progress: Progress) -> list[Version]:
    """Return segment classifiers that use 1 to `most` questions, chosen by forward selection.

    Every fold of the cross-validation chooses its own questions, so the choice is tested too.
    """
    rows = result.prepared.rows[sample_rows(result.rows_used, _MOST_ROWS)]
    table, labels, weights = result.table, result.labels[rows], _weights(result, rows)
    own = (_alone(step, table.column(step.name), rows) for step in shared.model.preparation.steps)
    steps = [step for step in own if step]
    if not (most := min(most, len(steps))):
        return []
    others = RowNotes(table.n_rows)
    others.leave_out(~np.isin(np.arange(table.n_rows), rows), "not in the sample")
    every = Preparation(tuple(steps))
    points, spans = every.apply(table, others, progress).points, [*every.spans.values()]
    counted = np.array([step.fill != UNMARKED for step in steps])
    answered = np.array([~gaps(table.column(step.name))[rows] for step in steps]).T & counted

    def columns_of(chosen: Sequence[int]) -> Ints:
        return np.concatenate([np.arange(spans[i].start, spans[i].stop) for i in chosen])

    # Make stratified folds: dealing out the rows in the order of their labels gives each fold its
    # share of every segment.
    shuffled = np.random.default_rng(0).permutation(len(rows))
    folds = np.empty(len(rows), int)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(rows)) % FOLDS
    hits = np.zeros((most, len(rows)), bool)
    for fold in range(FOLDS):
        progress.report("Choosing the questions", fold / FOLDS)
        test = folds == fold
        moments = ClusterMoments.of(points[~test], labels[~test], weights[~test], result.k)
        order, held_out = moments.forward_order(spans, most, progress), points[test]
        for count in range(1, most + 1):
            columns = columns_of(chosen := order[:count])
            matrix, centers, prices = moments.classifier(columns)
            found = PricedCenters(centers, prices).assign(held_out[:, columns] @ matrix).labels
            known = answered[test][:, chosen].sum(axis=1)
            is_placed = known >= _least_known(result, [steps[i] for i in chosen])
            hits[count - 1, test] = is_placed & (found == labels[test])

    moments = ClusterMoments.of(points, labels, weights, result.k)
    order, described = (
        moments.forward_order(spans, most, progress),
        {c.name: c for c in shared.columns},
    )
    forms = []
    for count in range(1, most + 1):
        chosen = sorted(order[:count])  # questions are asked in the table's order
        asked, added = tuple(steps[i] for i in chosen), steps[order[count - 1]].name
        matrix, centers, prices = moments.classifier(columns_of(chosen))
        preparation = Preparation(asked, RowRules(least_known=_least_known(result, asked)))
        model = Model(preparation, matrix, PricedCenters(centers, prices), shared.model.names)
        saved = replace(shared, model=model, columns=tuple(described[s.name] for s in asked))
        forms.append(Version(saved, *hit_rates(result, rows, hits[count - 1]), added=added))
    return forms


def _weights(result: Result, rows: Ints) -> Floats:
    weights = result.prepared.table_weights
    return np.ones(len(rows)) if weights is None else weights[rows]


def _least_known(result: Result, steps: Sequence[ColumnStep]) -> int:
    """Return how many questions, tick boxes aside, a person must answer to get a segment: half.

    Latent classes need only one answer, and a tick box counts as that one.
    """
    counted = sum(step.fill != UNMARKED for step in steps)
    return (
        int(counted == len(steps)) if result.recipe.algorithm.models_answers else (counted + 1) // 2
    )


def _alone(step: ColumnStep, column: Column, rows: Ints) -> ColumnStep | None:
    """Return a column's encoder that fills blanks with the median or mode, or None if it is empty.

    Levels that the privacy checks withheld count as the average, so no weight describes them.
    """
    if isinstance(step, NumberStep):
        values = numbers_of(column)[rows]
        if not len(values := values[~np.isnan(values)]):
            return None
        return replace(step, fill=float(np.median(values)), ground=None)
    levels = tuple(level for level in step.levels if level != WITHHELD)
    if not (named := (*levels, *step.pooled)):
        return None
    ticks = UNMARKED if step.fill == UNMARKED else None
    plain = CategoryStep(step.name, levels, step.pooled, (), step.factor or 1.0, ticks)
    slots = plain.slots(column)[rows]
    counts = np.bincount(slots[slots >= 0], minlength=len(levels) + bool(step.pooled))
    fill = named[int(counts.argmax())] if ticks is None else ticks
    return replace(plain, shares=tuple((counts / max(counts.sum(), 1)).tolist()), fill=fill)
