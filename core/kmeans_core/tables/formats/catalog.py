"""The file formats, each declared once.

To add a format, write its reader (which returns a `Source`) and, if it can be exported, its writer
(which takes `Batch`es), and add one `Format` to `FORMATS`. The file dialogs, the command line, the
bundle's file types and the tests over every writer follow from that list.

The window imports this module as it starts, so each reader and writer is imported only inside the
small function that calls it. A plain import statement also lets PyInstaller find the module.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.wording import join_names

if TYPE_CHECKING:
    from kmeans_core.tables.formats.outgoing import Batch, Target
    from kmeans_core.tables.formats.source import Opening, Source


@dataclass(frozen=True)
class Format:
    """Describes one file format: its extensions, its reader and any writer."""

    title: str  # the format's name in file dialogs
    suffixes: tuple[str, ...]  # file extensions; an export uses the first
    read: Callable[[Opening], Source]
    write: Callable[[Iterable[Batch], Target], list[Notice]] | None = None
    signatures: tuple[bytes, ...] = ()  # the bytes that files of this format begin with
    trusts_suffix: bool = False  # accept a file by its extension, as some have no signature
    has_sheets: bool = False
    has_labels: bool = False  # whether the format stores value labels, as SPSS and Stata do
    # Given a count of rows and of columns, raises an error if the format cannot hold them.
    check_size: Callable[[int, int], None] = lambda rows, columns: None

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


def _read_text(opening: Opening) -> Source:
    from kmeans_core.tables.formats.text.text_file import read_text_file

    return read_text_file(opening)


def _write_text(separator: str | None, batches: Iterable[Batch], target: Target) -> list[Notice]:
    from kmeans_core.tables.formats.text.write_csv import write_csv

    return write_csv(batches, target, separator)


def _read_workbook(opening: Opening) -> Source:
    from kmeans_core.tables.formats.workbooks.read_sheet import read_workbook

    return read_workbook(opening)


def _write_xlsx(batches: Iterable[Batch], target: Target) -> list[Notice]:
    from kmeans_core.tables.formats.workbooks.write_xlsx import write_xlsx

    return write_xlsx(batches, target)


def _check_sheet(rows: int, columns: int) -> None:
    from kmeans_core.tables.formats.workbooks.write_xlsx import check_fit

    check_fit(rows + 1, columns)


def _read_parquet(opening: Opening) -> Source:
    from kmeans_core.tables.formats.parquet import read_parquet

    return read_parquet(opening)


def _write_parquet(batches: Iterable[Batch], target: Target) -> list[Notice]:
    from kmeans_core.tables.formats.parquet import write_parquet

    return write_parquet(batches, target)


def _read_labelled(form: str, opening: Opening) -> Source:
    from kmeans_core.tables.formats.spss_stata_sas.read_labelled import read_labelled

    return read_labelled(form, opening)


def _write_labelled(form: str, batches: Iterable[Batch], target: Target) -> list[Notice]:
    from kmeans_core.tables.formats.spss_stata_sas.write_labelled import write_labelled

    return write_labelled(form, batches, target)


def _read_database(opening: Opening) -> Source:
    from kmeans_core.tables.formats.databases.files import read_database_file

    return read_database_file(opening)


SQLITE_SIGNATURE = b"SQLite format 3\0"
CSV = Format(
    "CSV",
    (".csv", ".txt", ".dat", ".psv", ".arff", ".gz"),
    _read_text,
    partial(_write_text, None),
    # The signature is that of gzip-compressed text. Files with no signature are read as text too.
    signatures=(b"\x1f\x8b",),
)
XLSX = Format(
    "Excel workbook",
    (".xlsx", ".xlsm", ".xlsb", ".xls"),
    _read_workbook,
    _write_xlsx,
    signatures=(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    has_sheets=True,
    check_size=_check_sheet,
)
FORMATS = [
    CSV,
    XLSX,
    Format("OpenDocument spreadsheet", (".ods",), _read_workbook, has_sheets=True),
    Format("Parquet", (".parquet", ".pq"), _read_parquet, _write_parquet, (b"PAR1\x15",)),
    Format("Tab-separated text", (".tsv", ".tab"), _read_text, partial(_write_text, "\t")),
    Format(
        "SPSS",
        (".sav", ".zsav"),
        partial(_read_labelled, "SPSS"),
        partial(_write_labelled, "SPSS"),
        signatures=(b"$FL2", b"$FL3"),
        has_labels=True,
    ),
    Format(
        "SPSS portable", (".por",), partial(_read_labelled, "SPSS portable"), trusts_suffix=True
    ),
    Format(
        "Stata",
        (".dta",),
        partial(_read_labelled, "Stata"),
        partial(_write_labelled, "Stata"),
        signatures=(b"<stata_dta>",),
        has_labels=True,
        trusts_suffix=True,  # files before Stata 13 have no signature
    ),
    Format(
        "SAS",
        (".sas7bdat",),
        partial(_read_labelled, "SAS"),
        signatures=(bytes(12) + b"\xc2\xea\x81\x60",),
    ),
    Format(
        "SAS transport",
        (".xpt",),
        partial(_read_labelled, "SAS transport"),
        signatures=(b"HEADER RECORD*******LIB",),
    ),
    Format(
        "SQLite or DuckDB database",
        (".sqlite", ".sqlite3", ".duckdb", ".ddb", ".db"),
        _read_database,
        signatures=(SQLITE_SIGNATURE,),
        trusts_suffix=True,  # a DuckDB file starts with a checksum, not a fixed signature
        has_sheets=True,
    ),
]

WRITABLE = [form for form in FORMATS if form.write]
READ_SUFFIXES = tuple(suffix for form in FORMATS for suffix in form.suffixes)
# The extensions of the files that are read from a folder. They leave out .db, since Windows keeps a
# Thumbs.db in many folders.
FOLDER_SUFFIXES = tuple(suffix for suffix in READ_SUFFIXES if suffix != ".db")
WRITE_SUFFIXES = tuple(form.suffix for form in WRITABLE)


def format_named(path: Path) -> Format | None:
    """Return the format that a file's extension names, or None."""
    return next((form for form in FORMATS if path.suffix.lower() in form.suffixes), None)


def format_to_write(path: Path) -> Format:
    """Return the format that a path's extension names, or refuse if it cannot be written."""
    for form in WRITABLE:
        if path.suffix.lower() == form.suffix:
            return form
    endings = join_names(WRITE_SUFFIXES, len(WRITE_SUFFIXES), "or")
    raise UserError(f"{path.name} cannot be written. Give a name that ends in {endings}.")
