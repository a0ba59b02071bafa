"""Reads and writes Parquet."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kmeans_core.base.arrays import slices
from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.formats.outgoing import Batch, Target
from kmeans_core.tables.formats.source import Opening, Source, grid_of, unreadable
from kmeans_core.tables.table import Column
from kmeans_core.tables.values.arrow_buffers import (
    from_numpy,
    matches_pattern,
    to_bytes,
    to_numpy,
    whole,
)
from kmeans_core.tables.values.cells import (
    MIXED,
    Cells,
    as_text,
    cell_types,
    is_blank,
    is_number_type,
    mixed,
    narrowed,
    pieces,
    storable,
    windows,
)
from kmeans_core.tables.values.number_formats import number_format, shown
from kmeans_core.tables.values.numerals import NOT_AN_AMOUNT, read_numbers
from kmeans_core.tables.values.parse import Style

_CELLS_AT_ONCE = 1_000_000
_FEWEST_ROWS = 1_000
_BYTES_AT_ONCE = 64 << 20
_ROWS_FOR_REPEATS = 16_000
_NUMBER_FORMAT = b"number_format"  # the key of a column's number format in Parquet metadata


def read_parquet(opening: Opening) -> Source:
    name, file = opening.path.name, opening.file

    def refusal(error: Exception) -> Exception:
        if "crypt" in str(error).lower():
            return UserError(f"{name} is encrypted. Save a copy that is not, and open that.")
        return unreadable(name, "Parquet", error)

    try:
        # Read the INT96 timestamps of Spark and Impala as microseconds. As nanoseconds they would
        # overflow outside the years 1677 to 2262.
        parquet = pq.ParquetFile(
            file, buffer_size=1 << 18, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        schema = parquet.schema_arrow
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise refusal(error) from None

    counted, unnamed = _pandas_index(schema, parquet.metadata.num_rows)

    def grids() -> Iterator[pa.Table]:
        done = 0
        try:
            for batch in parquet.iter_batches(_rows_to_read(parquet.metadata)):
                batch.validate(full=True)
                places = np.arange(done, done + batch.num_rows)
                index = [from_numpy(rows.start + rows.step * places) for rows in counted.values()]
                done += batch.num_rows
                source.fraction = done / max(parquet.metadata.num_rows, done, 1)
                yield grid_of([*index, *map(_cells, batch.columns, schema)])
        except (pa.ArrowException, OSError) as error:
            raise refusal(error) from None

    headers = [*counted, *schema.names]
    declared: dict[int, dict[str, Any]] = {
        place: {"kind": "text"} for place, header in enumerate(headers) if header in unnamed
    }
    for place, field in enumerate(schema, len(counted)):
        code = (field.metadata or {}).get(_NUMBER_FORMAT, b"").decode(errors="replace")
        if code and pa.types.is_floating(field.type):
            declared[place] = number_format(code).style_fields() | {"number_format": code}
    source = Source(name, grids(), headers, declared, streams=True)
    return source


def _pandas_index(schema: pa.Schema, n_rows: int) -> tuple[dict[str, range], set[str]]:
    """Return the named indexes that pandas stored as ranges, and the unnamed index's columns.

    An unnamed index labels the rows and measures nothing, so it is read as text.
    """
    try:
        entries = (schema.pandas_metadata or {}).get("index_columns", ())
        counted = {
            str(entry["name"]): range(entry["start"], entry["stop"], entry["step"])
            for entry in entries
            if isinstance(entry, dict) and entry["name"] not in (None, *schema.names)
        }
    except (ValueError, KeyError, TypeError):  # the pandas metadata is malformed, so ignore it
        counted = {}
    # Ignore a stored pandas index of the wrong length, left by a program that filtered the rows.
    counted = {name: rows for name, rows in counted.items() if len(rows) == n_rows}
    return counted, {name for name in schema.names if re.fullmatch(r"__index_level_\d+__", name)}


def _rows_to_read(metadata: pq.FileMetaData) -> int:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = max((group.total_byte_size / max(group.num_rows, 1) for group in groups), default=1)
    return min(_rows_at_once(metadata.num_columns), int(_BYTES_AT_ONCE / max(row_bytes, 1)) + 1)


def _cells(column: pa.Array, field: pa.Field) -> pa.Array:
    """Return a column's cells, with pandas' periods (such as months) turned from counts to text."""
    about = field.metadata or {}
    if isinstance(column, pa.ExtensionArray) and column.type.extension_name == "pandas.period":
        column, frequency = column.storage, column.type.freq
    # Recognise a column of pandas periods by its metadata, since pandas may not be loaded.
    elif about.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(about[b"ARROW:extension:metadata"])["freq"]
    else:
        return storable(column)
    import pandas as pd

    periods = pd.PeriodIndex.from_ordinals(to_numpy(column, pd.NaT.value), freq=frequency)
    return storable(pa.array(periods.astype("str"), from_pandas=True))


def write_parquet(batches: Iterable[Batch], target: Target) -> list[Notice]:
    path, progress = target.path, target.progress
    with ExitStack() as stack:
        file, writer = stack.enter_context(path.open("wb")), None
        for batch in batches:
            names = batch.headers
            # Parquet needs distinct, non-empty names.
            if "" in names or len(set(names)) < len(names):
                names = [*(column.name for column in batch.table.columns), *batch.added]
            columns = [_typed(column, batch, progress) for column in batch.table.columns]
            columns += batch.added.values()
            step = _rows_at_once(len(names))  # write small row groups, so that Cancel is quick
            if writer is None:
                plain = map(pa.field, names, (storable(cells[:0]).type for cells in columns))
                schema = pa.schema(map(_with_format, plain, batch.styles))
                repeating = [*compress(names, (_repeats(cells[:step]) for cells in columns))]
                writer = pq.ParquetWriter(file, schema, use_dictionary=repeating)
                stack.enter_context(writer)
            for rows in slices(batch.table.n_rows, step):
                batch.report(progress, rows.start)
                group = [storable(cells[rows]) for cells in columns]
                writer.write_table(pa.Table.from_arrays(group, schema=writer.schema))
    return []


def _repeats(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Return whether values repeat enough for dictionary encoding to be worth its time."""
    if not is_number_type(cells.type):
        return True
    return len((first := cells[:_ROWS_FOR_REPEATS]).unique()) <= len(first) / 2


def _with_format(field: pa.Field, style: Style | None) -> pa.Field:
    """Return the field with its number format as metadata, so that 0.428 reopens as 42.8%."""
    if style and (style.prefix or style.suffix) and style.number_format:
        return field.with_metadata({_NUMBER_FORMAT: style.number_format})
    return field


def _rows_at_once(width: int) -> int:
    return max(_CELLS_AT_ONCE // max(width, 1), _FEWEST_ROWS)


def _has_codes(texts: pa.Array) -> bool:
    """Return whether any cell would lose digits as a number, like 00731 or a very long id."""
    offsets, data = to_bytes(texts)
    first = data.take(offsets[:-1], mode="clip") if len(data) else np.zeros(len(texts))
    suspect = (np.diff(offsets) >= 16) | (first == ord("0")) | (first <= ord(" "))
    return bool(matches_pattern(texts.filter(from_numpy(suspect)), NOT_AN_AMOUNT).any())


def _typed(column: Column, batch: Batch, progress: Progress) -> Cells:
    """Return a column's cells for Parquet, with text turned into numbers if nothing is lost.

    A streamed file's text stays text, since its later cells are not known yet.
    """
    cells = column.cells
    if cells.type == MIXED:
        parts = [piece for _, piece in pieces(cells)]
        plain = pa.chunked_array([mixed(as_text(part), cell_types(part)) for part in parts])
        if batch.is_whole and (typed_cells := narrowed(plain)).type != MIXED:
            return typed_cells  # the cells have one type, and differed only in format
        return pa.chunked_array([shown(part, column.style, exact=True) for part in parts])
    if not (batch.is_whole and batch.table.reading.separator and column.kind == "number"):
        return cells
    if column.style.notation:
        return cells
    decimal = column.style.decimal

    # Reuse the column's parsed numbers if it has the plain style, with no units or missing marks.
    plain = Style("number", decimal, column.style.day_first, otherwise_numbers=True)
    numbers = column.parse(progress) if column.style == plain else None

    def typed(rows: slice) -> pa.Array | None:
        progress.check()
        texts = as_text(whole(cells[rows]))
        values = read_numbers(texts, decimal) if numbers is None else numbers[rows]
        gaps = np.isnan(values)
        if not is_blank(texts.filter(from_numpy(gaps))).all() or _has_codes(texts):
            return None
        has_mark = (to_bytes(texts)[1] == ord(decimal)).any()
        has_fractions = has_mark or (values[~gaps] % 1).any()
        is_whole = not has_fractions and np.abs(values[~gaps]).max(initial=0) < 2**53
        return from_numpy(values, gaps).cast(pa.int64() if is_whole else pa.float64())

    parts = parallel_map(typed, windows(len(cells)))
    if any(part is None for part in parts):
        return cells
    columns = (pa.table([part], ["cells"]) for part in parts)
    return pa.concat_tables(columns, promote_options="permissive").column(0)
