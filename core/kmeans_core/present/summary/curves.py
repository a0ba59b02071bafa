"""Builds a curve for each cluster: its means across ordered columns, such as months."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.insight.profiles.profile import NumberProfile
from kmeans_core.present.grid import NumberCell
from kmeans_core.present.summary import figures
from kmeans_core.present.summary.evidence import Evidence


@dataclass(frozen=True, eq=False)
class Curves:
    """Holds each cluster's means across ordered columns, such as months, in their own units."""

    title: str
    columns: tuple[str, ...]
    labels: tuple[str, ...]  # each column's label, without the words that all the labels share
    # Each cluster's mean in each column, shape (clusters, columns); NaN where it has no value.
    means: Floats
    texts: tuple[tuple[NumberCell, ...], ...]  # the clusters' means, formatted for display

    @property
    def positions(self) -> Floats:
        """Return each column's x position: its label if those are rising numbers, or its index."""
        try:
            numbers = np.array([float(label) for label in self.labels])
        except ValueError:
            numbers = np.zeros(2)
        is_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
        return numbers if is_rising else np.arange(len(self.labels), dtype=np.float64)


def curves_of(evidence: Evidence) -> Iterator[Curves]:
    """Yield the clusters' mean curves for each set of ordered columns, such as months."""
    result = evidence.findings.result
    for names in result.recipe.series:
        points = [p for p in map(evidence.named, names) if isinstance(p, NumberProfile)]
        if len(points) < 2:
            continue
        shared, labels = _split_labels([point.column.title for point in points])
        means = np.array([np.where(p.known > 0, p.means, np.nan)[:-1] for p in points]).T
        yield Curves(
            f"{shared or 'The series'}, by cluster",
            tuple(point.column.name for point in points),
            labels,
            means,
            tuple(tuple(map(figures.in_units, points, row)) for row in means),
        )


def _split_labels(titles: Sequence[str]) -> tuple[str, tuple[str, ...]]:
    """Return the words with which all titles start, and the rest of each title."""
    first = titles[0]
    word_starts = (place + 1 for place, letter in enumerate(first) if letter in " _")
    cut = max((n for n in word_starts if all(t.startswith(first[:n]) for t in titles)), default=0)
    return first[:cut].strip(" _"), tuple(title[cut:] for title in titles)
