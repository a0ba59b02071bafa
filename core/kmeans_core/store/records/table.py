"""A table as JSON and Arrow, for the project file. Nothing is guessed or parsed again."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from kmeans_core.base.notices import Fix, Notice
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.table import Column, Table
from kmeans_core.tables.values.arrow_buffers import from_numpy, to_numpy
from kmeans_core.tables.values.parse import Style


def table_to_parts(table: Table) -> tuple[dict[str, Any], pa.Table]:
    """The Arrow table has `cells_0`, `cells_1` and so on, and `numbers_N` for numbers and dates."""
    arrays = {}
    for place, column in enumerate(table.columns):
        arrays[f"cells_{place}"] = column.cells
        if column.numbers is not None:
            arrays[f"numbers_{place}"] = from_numpy(column.numbers)
    meta = {
        "name": table.name,
        "path": None if table.path is None else str(table.path.absolute()),
        "options": asdict(table.options),
        "reading": asdict(table.reading),
        "sheets": list(table.sheets),
        "notices": [_notice_to_json(notice) for notice in table.notices],
        "source_rows": table.source_rows,
        "columns": [_column_to_json(column) for column in table.columns],
    }
    return meta, pa.table(arrays)


def table_from_parts(meta: dict[str, Any], arrow: pa.Table) -> Table:
    """Raises KeyError, TypeError or ValueError if the parts are not what `table_to_parts` gave."""
    columns = []
    for place, entry in enumerate(meta["columns"]):
        style = Style(**{name: _tuples(value) for name, value in entry["style"].items()})
        column = Column(entry["name"], entry["header"], arrow[f"cells_{place}"], style)
        if column.kind in ("number", "date"):
            column = column.with_numbers(to_numpy(arrow[f"numbers_{place}"]))
        columns.append(column)
    notices = (
        Notice(n["name"], n["text"], tuple(Fix(**fix) for fix in n["fixes"]), tuple(n["rows"]))
        for n in meta["notices"]
    )
    return Table(
        tuple(columns),
        meta["name"],
        None if meta["path"] is None else Path(meta["path"]),
        ReadOptions(**meta["options"]),
        ReadOptions(**meta["reading"]),
        tuple(meta["sheets"]),
        tuple(notices),
        meta["source_rows"],
    )


def _column_to_json(column: Column) -> dict[str, Any]:
    return {"name": column.name, "header": column.header, "style": asdict(column.style)}


def _notice_to_json(notice: Notice) -> dict[str, Any]:
    fixes = [asdict(fix) for fix in notice.fixes]
    return {"name": notice.name, "text": notice.text, "fixes": fixes, "rows": list(notice.rows)}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value
