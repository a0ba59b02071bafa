"""Describes how often a short questionnaire (a typing tool) assigns people to the right segment."""

from collections.abc import Mapping

import numpy as np

from kmeans_core.base.wording import percent, plural
from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.present.grid import Cell, Grid, Heading, NumberCell, Row
from kmeans_core.store.typing_tool.short_forms import FOLDS, Version
from kmeans_core.store.typing_tool.versions import Versions


def hit_rate_grid(versions: Versions) -> Grid:
    """Return a table of the share of rows assigned correctly, by question count and segment."""
    names = versions.all[0].saved.model.names
    headings = [Heading("Hit rate"), *(Heading(name, at, at) for at, name in enumerate(names))]
    labels = labels_of(
        [*map(versions.result.table.column, versions.result.model.preparation.spans)]
    )
    return Grid(headings, [_row(version, labels) for version in versions.all])


def _row(version: Version, labels: Mapping[str, str]) -> Row:
    count, rates = len(version.questions), (version.hit_rate, *version.segment_hit_rates)
    what = "All columns, by the full model" if version.is_full_model else labels[version.added]

    def cell(index: int) -> Cell:
        text = percent(rates[index])
        return Cell(text, figures=(NumberCell(text, rates[index], "0%"),))

    return Row(f"{count}. {what}", cell, tip=version.added)


def version_in_words(versions: Versions, version: Version) -> str:
    """Return one or two sentences on how often a questionnaire assigns the right segment."""
    rows, rate = versions.result.rows_are, percent(version.hit_rate)
    asked = plural(len(version.questions), "question")
    if version.is_full_model:
        return f"With all columns ({asked}), {rate} of the {rows} get the right segment."
    weakest = int(np.nanargmin(version.segment_hit_rates))
    name = version.saved.model.names[weakest]
    return (
        f"With {asked}, {rate} of held-out {rows} get the right segment. The hardest to recognise "
        f"is “{name}”, at {percent(version.segment_hit_rates[weakest])}."
    )


def method_in_words(versions: Versions) -> str:
    """Return a note on how the segment-assigning questions were chosen and tested."""
    words = (
        "Each line adds one question, chosen by stepwise discriminant analysis (Wilks' lambda; "
        f"Jennrich 1977). Hit rates come from {FOLDS}-fold cross-validation, in which each fold "
        "chooses its own questions."
    )
    if versions.all[-1].is_full_model:
        return f"{words} The last line is the model that made the segments, tested on its own rows."
    return f"{words} Formulas cannot hold this model itself, so no line reproduces it exactly."
