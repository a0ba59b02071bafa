"""Histograms of one cluster against all rows, in the columns that distinguish it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, QSize, QSizeF
from PySide6.QtGui import QColor, QPainter

from kmeans_core.base.arrays import Floats, Ints, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.insight.profiles.naming import Trait, traits
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, value_text
from kmeans_core.insight.profiles.short_labels import labels_of_long_names
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.prepare.transforms import FORMS, Form
from kmeans_core.present.histograms import bin_edges, densities
from kmeans_core.run.findings import Findings
from kmeans_core.run.result import Result
from kmeans_core.tables.table import numbers_of
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import CENTER, LEFT, RIGHT, Drawing
from kmeans_gui.plots.saving.page import LegendEntry

MOST_DISTRIBUTIONS, MOST_LEVEL_BARS = 12, 5
_TILE = QSizeF(250, 150)


@dataclass(frozen=True, eq=False)
class Distribution:
    trait: Trait
    title: str
    inside: Floats  # the cluster's bar heights; `overall` has those of all rows
    overall: Floats
    edges: Floats  # the bins' edges, scaled to run from 0 to 1
    marks: tuple[str, ...]  # the axis labels: a category's levels, or numbers from low to high
    is_category: bool


def distributions(findings: Findings, cluster: int, progress: Progress) -> list[Distribution]:
    """Return the cluster's distributions, the most distinguishing first. Call it on a worker."""
    result = findings.result
    profiles = {found.column.name: found for found in findings.used_profiles(progress)}
    forms = {s.name: s.form for s in result.model.preparation.steps if isinstance(s, NumberStep)}
    members = np.flatnonzero(result.labels == cluster)
    samples = [rows[sample_rows(len(rows), 50_000)] for rows in (members, result.prepared.rows)]
    found = []
    for trait in traits(list(profiles.values()), cluster, MOST_DISTRIBUTIONS):
        progress.check()
        profile = profiles[trait.column]
        if isinstance(profile, CategoryProfile):
            shares = np.nan_to_num(profile.shares)
            shown = np.sort(np.argsort(-shares[cluster] - shares[-1])[:MOST_LEVEL_BARS])
            if order := meaning_of(profile.column).order:
                places = {level: place for place, level in enumerate(order)}
                shown = shown[np.argsort([places.get(profile.levels[i], np.inf) for i in shown])]
            levels = tuple(profile.levels[level] for level in shown)
            bars = shares[cluster, shown], shares[-1, shown], np.linspace(0, 1, len(shown) + 1)
            found.append(Distribution(trait, trait.words, *bars, levels, True))
            continue
        found.append(_of_numbers(trait, profile, FORMS[forms[trait.column]], samples, result))
    return found


def _of_numbers(
    trait: Trait, profile: NumberProfile, form: Form, samples: list[Ints], result: Result
) -> Distribution:
    column, weights = profile.column, result.groups.weights
    samples = [rows[~np.isnan(numbers_of(column)[rows])] for rows in samples]
    groups = [numbers_of(column)[rows] for rows in samples]
    edges, (low, high) = bin_edges(groups, form)
    inside, overall = (
        densities(form.apply(values), edges, None if weights is None else weights[rows])
        for values, rows in zip(groups, samples, strict=True)
    )
    middle = float(form.inverse(np.array([edges[0] + edges[-1]]) / 2)[0])
    if low % 1 == high % 1 == 0 and high - low > 10:
        middle = round(middle)
    marks = [value_text(column, value) for value in (low, middle, high)]
    if order := column.style.order:
        marks = [order[int(low) - 1], order[int(high) - 1]]
    places = (edges - edges[0]) / (edges[-1] - edges[0])
    title = labels_of_long_names(result.table).get(column.name, column.title)
    return Distribution(trait, title, inside, overall, places, tuple(marks), False)


class DistributionsDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__("What sets the cluster apart")
        self.shown: list[Distribution] = []
        self._cluster, self._name = 0, ""

    def show_distributions(
        self, shown: list[Distribution], cluster: int = 0, name: str = ""
    ) -> None:
        self.shown, self._cluster, self._name = shown, cluster, name
        self.title = f"What sets cluster {cluster + 1} apart"
        self.fit_height()

    def least_size(self, width: float) -> QSize:
        return QSize(0, int(-(-len(self.shown) // _across(width - 12)) * _TILE.height()) + 8)

    def legend(self) -> list[LegendEntry]:
        return [
            LegendEntry(self._name, cluster=self._cluster),
            LegendEntry("All rows", QColor(self.colors.edge), 1),
        ]

    def draw(self, painter: QPainter, room: QRectF) -> None:
        across = _across(room.width())
        width, height = room.width() / across, _TILE.height()
        if self.is_printing and self.shown:
            height = room.height() / -(-len(self.shown) // across)
        for index, distribution in enumerate(self.shown):
            line, place = divmod(index, across)
            tile = QRectF(place * width, line * height, width, height)
            self._draw_tile(painter, tile.adjusted(0, 2, -18, -10), distribution)

    def _draw_tile(self, painter: QPainter, tile: QRectF, shown: Distribution) -> None:
        line, trait = self.line_height, shown.trait
        title = QRectF(tile.left(), tile.top(), tile.width(), line)
        self.write(painter, title, shown.title, bold=True)
        figures = f"{trait.value} here, {trait.whole} overall"
        self.write(painter, title.translated(0, line), figures, color=self.colors.muted)

        bars = tile.adjusted(0, 2 * line + 2, 0, -line - 2)
        lefts, steps = bars.left() + shown.edges * bars.width(), np.diff(shown.edges) * bars.width()
        scale = bars.height() / (max(shown.inside.max(), shown.overall.max()) or 1)
        for shares, color, inset in (
            (shown.overall, QColor(self.colors.edge), 0.04),
            (shown.inside, theme.cluster_color(self._cluster), 0.22),
        ):
            for left, step, share in zip(lefts, steps, shares, strict=False):
                bar = QRectF(left, bars.bottom() - share * scale, step, share * scale)
                painter.fillRect(bar.adjusted(inset * step, 0, -inset * step, 0), color)
        width = tile.width() / len(shown.marks)
        for index, mark in enumerate(shown.marks):
            box = QRectF(tile.left() + index * width, bars.bottom() + 2, width, line)
            align = (
                CENTER
                if shown.is_category
                else {0: LEFT, len(shown.marks) - 1: RIGHT}.get(index, CENTER)
            )
            self.write(painter, box, mark, align, self.colors.muted)


def _across(width: float) -> int:
    return max(1, int(width // _TILE.width()))
