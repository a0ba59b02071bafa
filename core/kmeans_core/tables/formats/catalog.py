"""Tells a file's format by its first bytes, since its name may mislead, and opens its reader."""

import codecs
import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.tables.formats.source import Source, damaged
from kmeans_core.tables.formats.text.delimited import read_delimited
from kmeans_core.tables.options import (
    PARQUET_SUFFIXES,
    STATISTICS_SUFFIXES,
    TEXT_SUFFIXES,
    WORKBOOK_SUFFIXES,
    ReadOptions,
)

_SIGNATURES = {
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"PAR1\x15": "Parquet",
    b"$FL2": "SPSS",
    b"$FL3": "SPSS",
    b"<stata_dta>": "Stata",
    bytes(12) + b"\xc2\xea\x81\x60": "SAS",
    b"HEADER RECORD*******LIB": "SAS transport",
    b"\x1f\x8b": "gzip",
}
_NO_SIGNATURE = {".dta": "Stata", ".por": "SPSS portable"}  # as old versions of Stata wrote it
_NOT_TABLES = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format": "a database",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<table": "a web page",
    b"<?xml": "an XML document",
    b'[{"': "a JSON document",
    b'{"': "a JSON document",
}
_USUAL_SUFFIXES = {
    "text": TEXT_SUFFIXES,
    "gzip": TEXT_SUFFIXES,
    "workbook": WORKBOOK_SUFFIXES,
    "Parquet": PARQUET_SUFFIXES,
}


@contextmanager
def open_source(path: Path, options: ReadOptions, progress: Progress) -> Iterator[Source]:
    check_options(options)
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path.name or path} is a folder or a device. Choose a file.")
        with path.open("rb") as file:
            form = _format_of(path, file.read(512))
            file.seek(0)
            source = _reader(form, path, file, options, progress)
            if options.sheet is not None and form != "workbook":
                source.note(
                    Notice("no-sheets", f"{path.name} is no workbook, so it has no sheets.")
                )
            suffix = path.suffix.lower()
            if suffix in _suffixes_of_others(form):
                text = f"{path.name} is named {suffix} but is a {form} file, and was read as one."
                source.note(Notice("mislabelled", text))
            yield source
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise damaged(path.name, "gzip") from None
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check its name and its folder.") from None
    except PermissionError:
        raise UserError(
            f"{path.name} cannot be read: it is locked by another program, or not yours to read."
        ) from None
    except OSError as error:
        raise UserError(f"{path.name} cannot be read: {error.strerror or error}.") from error


def _reader(
    form: str, path: Path, file: IO[bytes], options: ReadOptions, progress: Progress
) -> Source:
    if form == "workbook":
        from kmeans_core.tables.formats.workbooks.read_sheet import read_workbook

        return read_workbook(path, options, progress)
    if form == "Parquet":
        from kmeans_core.tables.formats.parquet import read_parquet

        return read_parquet(path.name, file)
    if form not in ("text", "gzip"):
        from kmeans_core.tables.formats.spss_stata_sas.read_labelled import read_statistics

        return read_statistics(path, form, options, progress)
    size = max(os.fstat(file.fileno()).st_size, 1)
    stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if form == "gzip" else file
    return read_delimited(path.name, stream, lambda: file.tell() / size, options, progress)


def _format_of(path: Path, start: bytes) -> str:
    for signature, form in _SIGNATURES.items():
        if start.startswith(signature):
            return form
    bare = start.removeprefix(codecs.BOM_UTF8).lstrip().lower()
    for signature, what in _NOT_TABLES.items():
        if bare.startswith(signature.lower()):
            raise UserError(
                f"{path.name} is {what}, not a table that can be opened. Save it as CSV or xlsx."
            )
    if b"ENCRYPTEDSAV" in start:
        raise UserError(f"{path.name} is protected by a password. Save a copy without one.")
    return _NO_SIGNATURE.get(path.suffix.lower(), "text") if start else "text"


def _suffixes_of_others(form: str) -> set[str]:
    every = {*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *STATISTICS_SUFFIXES}
    return every.difference(_USUAL_SUFFIXES.get(form, STATISTICS_SUFFIXES))


def check_options(options: ReadOptions) -> None:
    separator = options.separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise UserError(f"{separator!r} cannot be the separator. Give one character, such as ;")
    if options.decimal not in (None, ".", ","):
        raise UserError(f"{options.decimal!r} cannot be the decimal mark. Give a point or a comma.")
    if (options.header_row or 0) < 0:
        raise UserError("The header row is counted from 1. Give 0 for no header.")
    if options.sample is not None and options.sample < 1:
        raise UserError("A sample needs at least one row.")
    try:
        "a".encode(options.encoding or "utf-8")
    except LookupError:
        raise UserError(
            f'"{options.encoding}" is not an encoding. Give one such as utf-8 or cp1252.'
        ) from None
