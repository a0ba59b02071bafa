"""Reads the files of SPSS, Stata and SAS, with their value labels and missing codes."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyreadstat

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Cancelled, Progress
from kmeans_core.tables.formats.python_cells import mixed_cells
from kmeans_core.tables.formats.read_ahead import give_way
from kmeans_core.tables.formats.source import Opening, Source, damaged, grid_of
from kmeans_core.tables.formats.spss_stata_sas.spss_trial import crashes_the_library
from kmeans_core.tables.options import IMPORT_OPTIONS
from kmeans_core.tables.values.arrow_buffers import among, from_numpy, whole
from kmeans_core.tables.values.cells import MIXED, Cells, CellType, as_text, cell_types, windows
from kmeans_core.tables.values.parse import NO_ANSWER, Style, read_values

_READERS: dict[str, tuple[Any, dict[str, Any]]] = {
    "SPSS": (pyreadstat.read_sav, {"user_missing": True}),
    "SPSS portable": (pyreadstat.read_por, {}),
    "Stata": (pyreadstat.read_dta, {"user_missing": True}),
    "SAS": (pyreadstat.read_sas7bdat, {"user_missing": True}),
    "SAS transport": (pyreadstat.read_xport, {}),
}
_SIGNS_OF_DAMAGE = (
    *(pyreadstat.ReadstatError, pyreadstat.PyreadstatError),
    *(ValueError, IndexError, TypeError),  # what the library's Python makes of a garbled header
)
_CELLS_AT_ONCE = 200_000, 3_000_000  # first few, for a quick preview; each read starts at the top
_TRANSPORT_RECORD = 80  # bytes
_POINTS_OF_A_RATING = 4
_GRADED = re.compile(r"agree|satisf|likely|important|\bvery\b|somewhat|often|always", re.IGNORECASE)


class _WatchedFile(io.FileIO):
    """The library holds Python's lock but for its reads, so Cancel and the window get in here."""

    def __init__(self, path: Path, progress: Progress) -> None:
        super().__init__(path)
        self.progress = progress

    def readinto(self, buffer: Any) -> int | None:
        give_way()
        try:
            self.progress.check()
        except Cancelled:
            return 0  # the library stops at what it takes for the end of the file
        return super().readinto(buffer)


def read_labelled(form: str, opening: Opening) -> Source:
    path, options, progress = opening.path, opening.options, opening.progress
    reader, settings = _READERS[form]
    if options.encoding and form != "SPSS portable":
        settings = {**settings, "encoding": options.encoding}

    def read(**which: Any) -> tuple[dict[str, list[Any]], Any]:
        try:
            with io.BufferedReader(_WatchedFile(path, progress), 1 << 18) as file:
                return reader(file, output_format="dict", **settings, **which)
        except _SIGNS_OF_DAMAGE as error:
            if isinstance(error, UnicodeError) or "encoding" in str(error):
                text = f"The text in {path.name} cannot be decoded. Choose its encoding."
                raise UserError(text, IMPORT_OPTIONS) from None
            raise damaged(path.name, form) from None
        except OverflowError:
            raise UserError(
                f"{path.name} has a date outside the years 1 to 9999. Mend it in {form.split()[0]}."
            ) from None
        finally:
            progress.check()

    if form == "SAS transport" and path.stat().st_size % _TRANSPORT_RECORD:
        raise damaged(path.name, form)
    if form == "SPSS" and crashes_the_library(path, progress):
        raise damaged(path.name, form)
    outline = read(metadataonly=True)[1]
    n_rows, width = outline.number_rows, max(outline.number_columns, 1)
    first_rows, later_rows = (max(cells // width, 1_000) for cells in _CELLS_AT_ONCE)

    def grid(data: dict[str, list[Any]]) -> pa.Table:
        return grid_of([_cells(data.pop(name), name, meta, progress) for name in meta.column_names])

    def grids(part: pa.Table) -> Iterator[pa.Table]:
        done, asked = 0, first_rows
        while part.num_rows:
            done += part.num_rows
            source.fraction = min(done / (n_rows or done), 1)
            yield part
            if part.num_rows < asked or done == n_rows:
                return
            part, asked = grid(read(row_offset=done, row_limit=later_rows)[0]), later_rows

    data, meta = read(row_limit=first_rows)
    first = grid(data)
    declared = {
        place: _declared(name, first.column(place), meta)
        for place, name in enumerate(meta.column_names)
    }
    source = Source(path.name, grids(first), [name or "" for name in meta.column_names], declared)
    return source


def _cells(values: list[Any], name: str, meta: Any, progress: Progress) -> Cells:
    # Stata's short floats arrive widened: 5.1 as 5.099999904632568.
    precision = np.float32 if meta.readstat_variable_types[name] == "float" else np.float64
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers: np.ndarray = np.array(values, precision)
        cells = from_numpy(numbers, np.isnan(numbers))
        spelled = cells if precision is np.float64 else cells.cast(pa.string())
        return pa.chunked_array([spelled.cast(pa.float64())])
    has_letters = meta.readstat_variable_types[name] != "string" and str in kinds
    parts = []
    for rows in windows(len(values)):
        progress.check()
        some = list(map(_code, values[rows])) if has_letters else values[rows]
        parts.append(mixed_cells(some, precision))
    return pa.chunked_array(parts, MIXED)


def _code(value: Any) -> Any:
    """Stata's and SAS's own missing codes are written .a, .b and so on."""
    return f".{value}" if isinstance(value, str) else value


def _declared(name: str, cells: Cells, meta: Any) -> dict[str, Any]:
    """What the file says of a variable, as fields of its `Style`."""
    is_text = meta.readstat_variable_types[name] == "string"
    ranges = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
    labels = meta.variable_value_labels.get(name, {})
    codes = as_text(mixed_cells([code if is_text else _code(code) for code in labels])).to_pylist()
    style = Style(
        "number",
        labels=tuple(zip(codes, labels.values(), strict=True)),
        missing_values=tuple(low for low, _ in ranges) if is_text else (),
        missing_ranges=() if is_text else tuple(ranges),
    )
    declared = {key: getattr(style, key) for key in ("labels", "missing_values", "missing_ranges")}
    if is_text:
        return declared | ({"kind": "category"} if labels else {})
    first = whole(cells)
    if np.isin(cell_types(first), (CellType.DATE, CellType.MOMENT, CellType.TIME)).any():
        return declared
    # Many files label "Don't know" and forget to declare it missing. It is no amount.
    silent = [code for code, label in labels.items() if re.match(NO_ANSWER, label)]
    undeclared = [(c, c) for c in silent if not isinstance(c, str) and (c, c) not in ranges]
    answers = replace(style, missing_ranges=(*ranges, *undeclared))
    used = as_text(first).filter(from_numpy(~np.isnan(read_values(first, answers)))).unique()
    named = len(used) > 0 and among(used, codes).all()
    grades = [label for code, label in labels.items() if code not in silent]
    rating = meta.variable_measure.get(name) != "nominal" and _is_rating(grades)
    rating |= meta.variable_measure.get(name) == "ordinal" and len(used) >= _POINTS_OF_A_RATING
    declared["otherwise_numbers"] = True
    if named and not rating:
        return declared | {"kind": "category"}
    return declared | {"kind": "number", "missing_ranges": answers.missing_ranges}


def _is_rating(labels: list[str]) -> bool:
    """Few files mark their ratings as ordinal, but the labels give them away."""
    return len(labels) >= _POINTS_OF_A_RATING and sum(map(bool, map(_GRADED.search, labels))) >= 2
