"""Builds the profile plot of latent classes: each class's probability of each answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats, Ints
from kmeans_core.base.wording import level_label
from kmeans_core.insight.profiles.profile import CategoryProfile, Profile, value_text
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.prepare.columns import is_mark
from kmeans_core.present.grid import Cell, Grid, NumberCell, Row
from kmeans_core.present.result_grids import cluster_headings
from kmeans_core.present.summary.evidence import Evidence
from kmeans_core.run.result import Result
from kmeans_core.store.privacy.people import is_few, people_in_working_rows, tiny_clusters
from kmeans_core.tables.table import Column

_MOST_JOINED = 8  # how many yes-no columns share a panel, so that each has room for its name
_MOST_LEVELS = 12  # a panel shows at most this many answers: a category's commonest ones


@dataclass(frozen=True, eq=False)
class AnswerPanel:
    """Holds one panel of a latent class plot: each class's probability of a set of answers."""

    title: str
    columns: tuple[str, ...]
    labels: tuple[str, ...]
    # Each class's probability of each answer, shape (clusters, answers); NaN for a cluster that is
    # not described.
    probabilities: Floats


def has_answers(result: Result) -> bool:
    """Return whether the result is a mixture with categorical items, as latent classes are."""
    return isinstance(result.model.labeller, Mixture) and bool(result.model.labeller.items)


def answer_panels(evidence: Evidence, *, is_private: bool) -> tuple[AnswerPanel, ...]:
    """Return a latent class plot's panels of answer probabilities, or none for other methods.

    A probability is the answer's share among the rows, each counted by its probability of the
    cluster. For the fitted classes that is the model's own parameter, and it follows any edit.
    """
    result = evidence.findings.result
    mixture = result.model.labeller
    if not (isinstance(mixture, Mixture) and mixture.items) or result.memberships is None:
        return ()
    places = {at for item in mixture.items for at in range(item.span.start, item.span.stop)}
    weights = np.nan_to_num(result.memberships).T.copy()
    if result.groups.weights is not None:
        weights *= result.groups.weights
    if is_private:  # for privacy, the rows of a tiny cluster are neither described nor counted
        tiny = np.flatnonzero(tiny_clusters(result))
        weights[tiny], weights[:, np.isin(result.labels, tiny)] = 0, 0
    panels = [
        _panel(result, found, evidence.label(found), weights, is_private)
        for name, span in result.model.preparation.spans.items()
        if span.start in places and (found := evidence.named(name))
    ]
    yes_no = [panel for panel in panels if len(panel.labels) == 2]
    return (*_one_answer_each(yes_no), *(p for p in panels if len(p.labels) not in (0, 2)))


def _panel(
    result: Result, found: Profile, title: str, weights: Floats, is_private: bool
) -> AnswerPanel:
    column, is_placed = result.table.column(found.column.name), result.labels >= 0
    codes, labels = _answers(column, is_placed)
    counts = np.array([np.bincount(codes + 1, own, len(labels) + 1)[1:] for own in weights])
    totals = counts.sum(axis=1, keepdims=True)
    is_shown = counts.sum(axis=0) > 0
    if is_private:
        is_shown &= ~is_few(people_in_working_rows(result, codes, len(labels)))
        if isinstance(found, CategoryProfile) and column.numbers is None and not is_mark(column):
            is_shown &= np.isin(labels, found.levels)
    commonest = np.argsort(-counts.sum(axis=0) * is_shown, kind="stable")[:_MOST_LEVELS]
    shown = np.sort(commonest[is_shown[commonest]])
    probabilities = counts[:, shown] / np.where(totals > 0, totals, np.nan)
    return AnswerPanel(title, (column.name,), tuple(labels[i] for i in shown), probabilities)


def _answers(column: Column, is_placed: np.ndarray) -> tuple[Ints, Sequence[str]]:
    """Return each row's answer, or -1 for a gap or a row left out, and the answers in words."""
    if column.numbers is None:
        codes, levels = column.categories()
        if is_mark(column):
            codes, levels = codes + 1, ("blank", "ticked")
        return np.where(is_placed, codes, -1), levels
    is_known, order = is_placed & ~np.isnan(column.numbers), column.style.order
    values = np.unique(column.numbers[is_known])
    words = [order[int(value) - 1] if order else _value(column, value) for value in values.tolist()]
    return np.where(is_known, values.searchsorted(column.numbers), -1), words


def _value(column: Column, value: float) -> str:
    return f"{value:g}" if column.kind == "number" else value_text(column, value)


def _one_answer_each(panels: Sequence[AnswerPanel]) -> tuple[AnswerPanel, ...]:
    """Merge the plot panels of yes-no columns, showing only each column's second answer."""
    runs = np.array_split(np.arange(len(panels)), max(1, -(-len(panels) // _MOST_JOINED)))
    return tuple(
        AnswerPanel(
            "",
            tuple(panels[i].columns[0] for i in run),
            tuple(level_label(panels[i].title, panels[i].labels[1]) for i in run),
            np.column_stack([panels[i].probabilities[:, 1] for i in run]),
        )
        for run in runs
        if len(run)
    )


def answers_grid(panels: Sequence[AnswerPanel], names: Sequence[str]) -> Grid:
    """Return the probabilities as a table, with a row for each answer."""

    def cell(value: float) -> Cell:
        text = "" if np.isnan(value) else f"{value:.3f}"
        return Cell(text, figures=(NumberCell(text, value, "0.000"),))

    rows = []
    for panel in panels:
        for label, values in zip(panel.labels, panel.probabilities.T.tolist(), strict=True):
            cells = [*map(cell, values)]
            title = level_label(panel.title, label) if panel.title else label
            rows.append(Row(title, cells.__getitem__))
    return Grid(cluster_headings(names), rows)
