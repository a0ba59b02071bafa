"""Reads the files of SPSS, Stata and SAS, with their value labels and missing codes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_core.base.arrays import Floats
from kmeans_core.base.notices import UserError
from kmeans_core.base.threads import parallel_map
from kmeans_core.tables.formats.isolated import Child, LibraryFailed, run_isolated
from kmeans_core.tables.formats.python_cells import mixed_cells
from kmeans_core.tables.formats.source import Opening, Source, grid_of, unreadable
from kmeans_core.tables.formats.spss_stata_sas import library
from kmeans_core.tables.formats.spss_stata_sas.library import NumberColumn, Variable
from kmeans_core.tables.formats.spss_stata_sas.time_formats import TimeFormat, time_format
from kmeans_core.tables.formats.spss_stata_sas.transport import first_data_set
from kmeans_core.tables.options import IMPORT_OPTIONS
from kmeans_core.tables.values.arrow_buffers import from_numpy, from_texts, to_floats, to_numpy
from kmeans_core.tables.values.cells import WINDOW_ROWS, CellType, as_text, cell_types, mixed
from kmeans_core.tables.values.durations import is_on_the_clock
from kmeans_core.vocabulary.cells import NO_ANSWER
from kmeans_core.vocabulary.ratings import SIGNS_OF_A_RATING

# Cells in the first read, which is small for a quick preview, and in later ones, which are large
# because each rescans the file from its start.
_CELLS_AT_ONCE = 100_000, 5_000_000
_POINTS_OF_A_RATING = 4
_GRADED = re.compile(SIGNS_OF_A_RATING, re.IGNORECASE)
_LETTERED = from_texts(["", *(f".{chr(byte)}" for byte in range(1, 128))])

Run = list[NumberColumn | pa.Array]  # a batch of rows, as a list of columns


def read_labelled(form: str, opening: Opening) -> Source:
    path, encoding = opening.path.absolute(), opening.options.encoding
    child = opening.cleanup.enter_context(run_isolated(path.stat().st_size, opening.progress))
    with _explained(path.name, form):
        variables, n_rows = child.call(library.read_dictionary, form, path, encoding)
        if not variables:
            raise LibraryFailed
        rows_file = path
        if form == "SAS transport":
            rows_file = first_data_set(opening, sum(variable.width for variable in variables))
        runs = _library_runs(child, form, rows_file, encoding, len(variables), n_rows)
        first = next(runs, [from_texts([])] * len(variables))
    head = [
        NumberColumn(c.values[:WINDOW_ROWS]) if isinstance(c, NumberColumn) else c for c in first
    ]
    times = [
        time_format(form, variable.display, column.values)
        if isinstance(column, NumberColumn)
        else None
        for variable, column in zip(variables, head, strict=True)
    ]

    def grids(runs: Iterator[Run]) -> Iterator[pa.Table]:
        done = 0
        with _explained(path.name, form):
            for run in runs:
                opening.progress.check()
                columns = zip(run, variables, times, strict=True)
                grid = grid_of(parallel_map(lambda each: _cells(*each), columns))
                done += grid.num_rows
                source.fraction = min(done / max(n_rows or done, 1), 1)
                yield grid

    declared = dict(enumerate(map(_declared, head, variables, times)))
    headers = [variable.name for variable in variables]
    source = Source(path.name, grids(chain([first], runs)), headers, declared)
    return source


@contextmanager
def _explained(name: str, form: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        text = f"The text in {name} cannot be decoded. Choose its encoding."
        raise UserError(text, IMPORT_OPTIONS) from None
    except LibraryFailed as error:
        raise unreadable(name, form, error) from None


def _library_runs(
    child: Child, form: str, path: Path, encoding: str | None, width: int, n_rows: int
) -> Iterator[Run]:
    count, later = (max(cells // width, 1_000) for cells in _CELLS_AT_ONCE)
    done = 0
    # Allow the reading process more time and memory, as a compressed file has many cells a byte.
    child.size += 8 * min(later, n_rows or later) * width
    while True:
        run = child.call(library.read_rows, form, path, encoding, done, count)
        given = len(run[0].values if isinstance(run[0], NumberColumn) else run[0])
        yield [each if isinstance(each, NumberColumn) else from_texts(each) for each in run]
        done += given
        if given < count or done == n_rows:
            return
        count = later


def _cells(
    column: NumberColumn | pa.Array, variable: Variable, time: TimeFormat | None
) -> pa.Array:
    if not isinstance(column, NumberColumn):
        return column
    values, letters = column
    gaps = np.isnan(values)
    if variable.type == "float" and not time:
        # Convert 4-byte floats by way of text, so that 5.1 does not become 5.099999904632568.
        values = to_floats(from_numpy(values.astype(np.float32)).cast(pa.string()))
    cells = numbers = from_numpy(values, gaps if gaps.any() else None)
    is_bare = np.zeros(len(values), bool)
    if time:
        cells = time.cells(values)
        # In a date column, keep missing codes and values outside the calendar as plain numbers.
        is_bare = to_numpy(cells.is_null()) & ~gaps
        if time.kind != "duration":
            is_bare |= _is_within(values, variable.missing)
    if letters is None and not is_bare.any():
        return cells
    texts = pc.if_else(from_numpy(is_bare), as_text(numbers), as_text(cells))
    types = np.where(is_bare, CellType.NUMBER, cell_types(cells))
    if letters is not None:
        texts = pc.if_else(from_numpy(letters > 0), _LETTERED.take(from_numpy(letters)), texts)
        types[letters > 0] = CellType.TEXT
    return mixed(texts, types)


def _is_within(values: Floats, ranges: list[tuple[float, float]]) -> np.ndarray:
    found = np.zeros(len(values), bool)
    for low, high in ranges:
        found |= (values >= low) & (values <= high)
    return found


def _declared(
    first: NumberColumn | pa.Array, variable: Variable, time: TimeFormat | None
) -> dict[str, Any]:
    """Return the file's metadata on a variable as settings for parsing its column."""
    declared: dict[str, Any] = {"description": variable.description}
    if not isinstance(first, NumberColumn):
        missing = tuple(low for low, _ in variable.missing)
        declared |= {"labels": tuple(sorted(variable.labels.items())), "missing_values": missing}
        return declared | ({"kind": "category"} if variable.labels else {})
    # Sort the labels by code, which is the order of a rating, with codes such as .a last.
    labels = dict(sorted(variable.labels.items(), key=lambda pair: (type(pair[0]) is str, pair[0])))
    codes = [f".{code}" if isinstance(code, str) else code for code in labels]
    texts = as_text(mixed_cells(codes)).to_pylist() if codes else []
    declared |= {
        "labels": tuple(zip(texts, labels.values(), strict=True)),
        "missing_ranges": tuple(variable.missing),
        "otherwise_numbers": True,
    }
    if variable.display.startswith("PCT"):  # SPSS stores 42.8% as 42.8
        declared["suffix"] = "%"
    if time and time.kind == "duration":
        kind = "text" if _is_time_of_day(first.values, variable, time) else "number"
        return declared | {"kind": kind, "duration": time.duration}
    if time or not labels:
        return declared | {"kind": "date" if time else "number"}
    # Treat codes labelled like "Don't know" as missing, since many files forget to declare that.
    silent = [code for code, label in labels.items() if re.match(NO_ANSWER, label)]
    undeclared = [
        (c, c) for c in silent if not isinstance(c, str) and (c, c) not in variable.missing
    ]
    missing_ranges = [*variable.missing, *undeclared]
    values = first.values
    used = np.unique(values[~np.isnan(values) & ~_is_within(values, missing_ranges)])
    all_labelled = len(used) > 0 and labels.keys() >= set(used.tolist())
    grades = [label for code, label in labels.items() if code not in silent]
    rating = variable.measure != "nominal" and _is_rating(grades)
    rating |= variable.measure == "ordinal" and len(used) >= _POINTS_OF_A_RATING
    if all_labelled and not rating:
        return declared | {"kind": "category"}
    return declared | {"kind": "number", "missing_ranges": tuple(missing_ranges)}


def _is_time_of_day(values: Floats, variable: Variable, time: TimeFormat) -> bool:
    """Return whether the values are times of day. The same format also serves durations."""
    known = values[~np.isnan(values) & ~_is_within(values, variable.missing)]
    return not time.elapsed and is_on_the_clock(as_text(time.cells(known)), variable.name)


def _is_rating(labels: list[str]) -> bool:
    """Return whether labels such as "agree" mark a rating, which few files declare as ordinal."""
    return len(labels) >= _POINTS_OF_A_RATING and sum(map(bool, map(_GRADED.search, labels))) >= 2
