"""Builds the two extra sheets of an exported workbook: cluster means, and settings."""

import numpy as np

from kmeans_core.insight.profiles.profile import value_text
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.recipe.words import describe_settings
from kmeans_core.run.result import Result
from kmeans_core.tables.write import Sheets


def summary_sheets(result: Result) -> Sheets:
    return {"Centres": _centres(result), "Settings": _settings(result)}


def _centres(result: Result) -> list[list[object]]:
    sizes = [*result.sizes, result.rows_used]
    rows: list[list[object]] = [
        ["Cluster", *range(1, result.k + 1), None],
        ["Name", *result.names, "All rows"],
        ["Rows", *sizes],
        ["Share", *result.shares, 1.0],
    ]
    used = {choice.name for choice in result.recipe.used}
    for column in sorted(result.table.columns, key=lambda column: column.name not in used):
        if column.numbers is None:
            continue
        if column.name not in used and not meaning_of(column).has_a_mean:
            continue
        means = result.groups.means(column.numbers).tolist()
        cells = (value_text(column, mean) if column.kind == "date" else mean for mean in means)
        label = f"Mean {column.name}" + ("" if column.name in used else " (not used)")
        rows.append(
            [label, *(None if np.isnan(m) else c for m, c in zip(means, cells, strict=True))]
        )
    return rows


def _settings(result: Result) -> list[list[object]]:
    settings: list[list[object]] = [[*pair] for pair in describe_settings(result.recipe).items()]
    return [
        ["Setting", "Value"],
        ["Source", result.table.name],
        *settings,
        ["Rows used", result.rows_used],
        ["Rows left out", result.table.n_rows - result.rows_used],
        ["Cost", result.cost],
    ]
