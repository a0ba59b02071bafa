"""Calls pyreadstat. These functions run in a child process, since the library can crash."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kmeans_core.tables.formats.isolated import AllowancePassed, LibraryFailed

_READERS: dict[str, tuple[str, dict[str, Any]]] = {
    "SPSS": ("read_sav", {"user_missing": True}),
    "SPSS portable": ("read_por", {}),
    "Stata": ("read_dta", {"user_missing": True}),
    "SAS": ("read_sas7bdat", {"user_missing": True}),
    "SAS transport": ("read_xport", {}),
}


@dataclass(frozen=True)
class Variable:
    """Holds the metadata that a file stores about one column."""

    name: str
    type: str  # the variable's storage type: "string", "double", "float", "int8" and so on
    display: str  # the variable's display format, such as DATE11 or %td
    description: str
    labels: dict[Any, str]  # the label of each code
    missing: list[tuple[Any, Any]]  # ranges of codes that are declared missing
    # SPSS's level of measurement: "nominal", "ordinal", "scale" or "unknown".
    measure: str = "unknown"
    width: int = 0  # the variable's storage width, in bytes


class NumberColumn(NamedTuple):
    values: np.ndarray  # the column's numbers, NaN where missing; short floats may stay float32
    # For Stata's and SAS's missing values .a to .z, each row's letter as a byte, or 0 if it has
    # none.
    letters: np.ndarray | None = None


def read_dictionary(form: str, path: Path, encoding: str | None) -> tuple[list[Variable], int]:
    """Return the file's variables, and its count of rows or 0 if it does not state one."""
    meta = _read(form, path, encoding, metadataonly=True)[1]
    variables = [
        Variable(
            name or "",
            meta.readstat_variable_types[name],
            meta.original_variable_types.get(name) or "",
            description or "",
            meta.variable_value_labels.get(name, {}),
            [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())],
            meta.variable_measure.get(name, "unknown"),
            meta.variable_storage_width[name],
        )
        for name, description in zip(meta.column_names, meta.column_labels, strict=True)
    ]
    return variables, meta.number_rows or 0


def read_rows(
    form: str, path: Path, encoding: str | None, start: int, count: int
) -> list[NumberColumn | list[str]]:
    data, meta = _read(form, path, encoding, row_offset=start, row_limit=count)
    return [
        [text or "" for text in data.pop(name)]
        if meta.readstat_variable_types[name] == "string"
        else _numbers(data.pop(name))
        for name in meta.column_names
    ]


def _numbers(values: list[Any]) -> NumberColumn:
    try:
        return NumberColumn(np.array(values, float))
    except ValueError:
        letters = np.array([ord(each) if type(each) is str else 0 for each in values], np.uint8)
        return NumberColumn(
            np.array([None if type(v) is str else v for v in values], float), letters
        )


def _read(form: str, path: Path, encoding: str | None, **which: Any) -> tuple[Any, Any]:
    import pyreadstat

    reader, settings = _READERS[form]
    if encoding and form != "SPSS portable":
        which["encoding"] = encoding
    try:
        # Convert dates ourselves: pyreadstat knows only some date formats, and wraps durations at
        # 24 hours.
        return getattr(pyreadstat, reader)(
            path, output_format="dict", disable_datetime_conversion=True, **settings, **which
        )
    except MemoryError:
        raise AllowancePassed from None
    except Exception as error:  # a damaged header can make pyreadstat raise any error
        if isinstance(error, UnicodeError) or "encoding" in str(error):
            raise UnicodeError from None
        raise LibraryFailed from None


def write_rows(
    form: str,
    path: Path,
    variables: Sequence[Variable],
    columns: Sequence[NumberColumn | list[str]],
) -> None:
    import pandas as pd
    import pyreadstat

    data, letters = {}, {}
    for variable, column in zip(variables, columns, strict=True):
        values: Any = column.values if isinstance(column, NumberColumn) else column
        if form == "Stata" and isinstance(column, NumberColumn) and column.letters is not None:
            values = np.where(
                column.letters, column.letters.view("S1").astype(str), values.astype(object)
            )
            labelled = (code for code in variable.labels if isinstance(code, str))
            letters[variable.name] = sorted({*map(chr, set(column.letters) - {0}), *labelled})
        data[variable.name] = values
    settings: dict[str, Any] = {
        "column_labels": [each.description or None for each in variables],
        "variable_value_labels": {each.name: each.labels for each in variables if each.labels},
        "variable_format": {each.name: each.display for each in variables if each.display},
    }
    try:
        if form == "Stata":
            frame = pd.DataFrame(data)
            pyreadstat.write_dta(frame, path, version=14, missing_user_values=letters, **settings)
        else:
            settings["missing_ranges"] = {
                each.name: [lo if lo == hi else {"lo": lo, "hi": hi} for lo, hi in each.missing]
                for each in variables
                if each.missing
            }
            settings["variable_measure"] = {each.name: each.measure for each in variables}
            pyreadstat.write_sav(pd.DataFrame(data), path, row_compress=True, **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        if "Unable to write data" in str(error):  # match the message, as ReadStat sets no errno
            raise OSError("the disk took no more data, and may be full") from None
        raise LibraryFailed(str(error)) from None
