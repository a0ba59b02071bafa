"""Builds the two extra sheets of an exported workbook: cluster means, and settings."""

import numpy as np

from kmeans_core.base.wording import capitalised, decimals_for
from kmeans_core.prepare.defaults.meaning import meaning_of
from kmeans_core.recipe.words import describe_settings
from kmeans_core.run.result import Result
from kmeans_core.tables.formats.outgoing import Formatted
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.display import LOWEST_IN_A_SHEET
from kmeans_core.tables.write import Sheets


def summary_sheets(result: Result) -> Sheets:
    return {"Centres": _centres(result), "Settings": _settings(result)}


def _centres(result: Result) -> list[list[object]]:
    sizes = [*result.sizes, result.rows_used]
    rows: list[list[object]] = [
        ["Cluster", *range(1, result.k + 1), None],
        ["Name", *result.names, f"All {result.rows_are}"],
        [capitalised(result.rows_are), *sizes],
        ["Share", *(Formatted(share, "0.0%") for share in (*result.shares, 1.0))],
    ]
    used = {choice.name for choice in result.recipe.used}
    for column in sorted(result.table.columns, key=lambda column: column.name not in used):
        if column.numbers is None:
            continue
        if column.name not in used and not meaning_of(column).has_a_mean:
            continue
        means = result.groups.means(column.numbers).tolist()
        decimals = min(
            decimals_for(max(np.nan_to_num(np.abs(means))), 3 + (column.format.kind != "percent")),
            8,
        )
        cells = (_cell(column, mean, decimals) for mean in means)
        label = f"Mean {column.name}" + ("" if column.name in used else " (not used)")
        rows.append(
            [label, *(None if np.isnan(m) else c for m, c in zip(means, cells, strict=True))]
        )
    return rows


def _cell(column: Column, mean: float, decimals: int) -> Formatted | str:
    """Return a mean in its column's format, or as text where a sheet's calendar ends."""
    value, code = column.format.spreadsheet_cell(mean, decimals)
    is_too_low = value < LOWEST_IN_A_SHEET.get(code, -np.inf)
    return column.format.text(mean) if is_too_low else Formatted(value, code)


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
