"""One cluster against all rows, in the columns that set it apart."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from kmeans_core.base.arrays import Floats, sample_rows
from kmeans_core.base.progress import Progress
from kmeans_core.insight.profiles.naming import Trait, traits
from kmeans_core.insight.profiles.profile import CategoryProfile, value_text
from kmeans_core.prepare.steps import NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.run.findings import Findings
from kmeans_core.tables.table import numbers_of
from kmeans_gui.base import theme
from kmeans_gui.plots.drawing import CENTER, LEFT, RIGHT, Drawing

MOST_COLUMNS, BINS, MOST_LEVELS = 12, 24, 5
_TILE = QSizeF(250, 150)


@dataclass(frozen=True, eq=False)
class Distribution:
    trait: Trait
    inside: Floats  # the share of the cluster's rows in each bin
    overall: Floats
    marks: tuple[str, ...]  # a category's levels, or a number's low end, middle and high end
    is_category: bool


def distributions(findings: Findings, cluster: int, progress: Progress) -> list[Distribution]:
    """Runs on a worker. The strongest trait comes first."""
    result = findings.result
    profiles = {found.column.name: found for found in findings.used_profiles(progress)}
    forms = {s.name: s.form for s in result.model.preparation.steps if isinstance(s, NumberStep)}
    members = np.flatnonzero(result.labels == cluster)
    samples = [rows[sample_rows(len(rows), 50_000)] for rows in (members, result.prepared.rows)]
    found = []
    for trait in traits(list(profiles.values()), cluster, MOST_COLUMNS):
        progress.check()
        profile = profiles[trait.column]
        if isinstance(profile, CategoryProfile):
            shares = np.nan_to_num(profile.shares)
            shown = np.sort(np.argsort(-shares[cluster] - shares[-1])[:MOST_LEVELS])
            levels = tuple(profile.levels[level] for level in shown)
            found.append(
                Distribution(trait, shares[cluster, shown], shares[-1, shown], levels, True)
            )
            continue
        form = FORMS[forms[trait.column]]
        groups = [form.apply(numbers_of(profile.column)[rows]) for rows in samples]
        groups = [values[~np.isnan(values)] for values in groups]
        edges = _edges(groups)
        inside, overall = (
            np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / max(1, len(values))
            for values in groups
        )
        ends = form.inverse(np.linspace(edges[0], edges[-1], 3))
        marks = tuple(value_text(profile.column, value) for value in ends)
        found.append(Distribution(trait, inside, overall, marks, False))
    return found


def _edges(groups: list[Floats]) -> Floats:
    """Bins over nearly all of each group; the few rows beyond count in the outermost."""
    ends = [np.quantile(v, [0.005, 0.995], method="nearest") for v in groups if len(v)]
    low, high = (float(np.min(ends)), float(np.max(ends))) if ends else (0.0, 1.0)
    high = high if high > low else low + max(1.0, abs(low))
    whole = all(np.array_equal(values, np.rint(values)) for values in groups)
    bins = int(high - low) + 1 if whole and high - low < 1.5 * BINS else BINS
    return np.linspace(low, high, bins + 1)


class DistributionsDrawing(Drawing):
    def __init__(self) -> None:
        super().__init__("What sets the cluster apart")
        self.shown: list[Distribution] = []
        self._cluster = 0

    def show_distributions(self, shown: list[Distribution], cluster: int = 0) -> None:
        self.shown, self._cluster = shown, cluster
        self._fit()

    def resizeEvent(self, event: object) -> None:
        super().resizeEvent(event)
        if hasattr(self, "shown"):
            self._fit()

    def draw(self, painter: QPainter, room: QRectF) -> None:
        across = self._across()
        width = room.width() / across
        for index, distribution in enumerate(self.shown):
            line, place = divmod(index, across)
            tile = QRectF(place * width, line * _TILE.height(), width, _TILE.height())
            self._draw_tile(painter, tile.adjusted(0, 2, -18, -10), distribution)

    def _across(self) -> int:
        return max(1, int(self.width() // _TILE.width()))

    def _fit(self) -> None:
        self.need(QSizeF(0, -(-len(self.shown) // self._across()) * _TILE.height() + 8))

    def _draw_tile(self, painter: QPainter, tile: QRectF, shown: Distribution) -> None:
        line, trait = self.line_height, shown.trait
        title = QRectF(tile.left(), tile.top(), tile.width(), line)
        self.write(painter, title, trait.words if shown.is_category else trait.column, bold=True)
        figures = f"{trait.value} here, {trait.whole} in all rows"
        self.write(painter, title.translated(0, line), figures, color=self.colors.muted)

        bars = tile.adjusted(0, 2 * line + 2, 0, -line - 2)
        step = bars.width() / len(shown.inside)
        scale = bars.height() / (max(shown.inside.max(), shown.overall.max()) or 1)
        for shares, color, inset in (
            (shown.overall, QColor(self.colors.edge), 0.04),
            (shown.inside, theme.cluster_color(self._cluster), 0.22),
        ):
            for index, share in enumerate(shares.tolist()):
                left = bars.left() + (index + inset) * step
                painter.fillRect(
                    QRectF(left, bars.bottom(), step * (1 - 2 * inset), -share * scale), color
                )
        width = tile.width() / len(shown.marks)
        for index, mark in enumerate(shown.marks):
            box = QRectF(tile.left() + index * width, bars.bottom() + 2, width, line)
            align = CENTER if shown.is_category else (LEFT, CENTER, RIGHT)[index]
            self.write(painter, box, mark, align, self.colors.muted)
