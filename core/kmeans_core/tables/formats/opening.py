"""Opens the right reader for a file or database. A file's first bytes tell its format."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import assert_never

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.tables.formats.catalog import CSV, FORMATS, Format, format_named
from kmeans_core.tables.formats.source import Opening, Source, damaged
from kmeans_core.tables.formats.text.delimited import read_delimited
from kmeans_core.tables.inputs import (
    AppendedInput,
    DatabaseInput,
    FileInput,
    Input,
    MemoryInput,
    PastedInput,
    StackedInput,
)
from kmeans_core.tables.options import ReadOptions

SourceOpener = Callable[[], AbstractContextManager[Source]]

_NOT_TABLES = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"<!doctype html": "a web page",
    b"<html": "a web page",
    b"<table": "a web page",
    b"<?xml": "an XML document",
    b'[{"': "a JSON document",
    b'{"': "a JSON document",
}


@contextmanager
def open_source(input: Input, progress: Progress) -> Iterator[Source]:
    """Open a file or database for one pass through its rows. A file's order is always the same."""
    check_options(input.options)
    match input:
        case FileInput():
            with _open_file(input.path, input.options, progress) as source:
                yield source
        case DatabaseInput():
            with repeatable(input, progress) as opener:
                assert opener is not None
                with opener() as source:
                    yield source
        case PastedInput():
            yield _open_text(input.text, input.options, progress)
        case StackedInput():
            raise TypeError("A stack is opened one file at a time")
        case MemoryInput() | AppendedInput():
            raise UserError("This table has no file to read again.")
        case _:
            assert_never(input)


@contextmanager
def repeatable(input: Input, progress: Progress) -> Iterator[SourceOpener | None]:
    """Download a database's rows so that every pass reads the same ones. Yield None for a file."""
    if not input.database:
        yield None
        return
    # Imported late, since it loads sqlglot.
    from kmeans_core.tables.formats.databases.rows import downloaded

    check_options(input.options)
    with downloaded(input.database, progress) as start_pass:
        yield lambda: nullcontext(start_pass())


def _open_text(text: str, options: ReadOptions, progress: Progress) -> Source:
    data = text.encode(errors="replace")
    stream, decoded = io.BytesIO(data), replace(options, encoding="utf-8")
    return read_delimited(
        "Pasted table", stream, lambda: stream.tell() / max(len(data), 1), decoded, progress
    )


@contextmanager
def _open_file(path: Path, options: ReadOptions, progress: Progress) -> Iterator[Source]:
    try:
        if path.exists() and not path.is_file():
            raise UserError(f"{path.name or path} is a folder or a device. Choose a file.")
        with path.open("rb") as file, ExitStack() as cleanup:
            form = _format_of(path, file.read(512))
            file.seek(0)
            source = form.read(Opening(path, file, options, progress, cleanup))
            if options.sheet is not None and not form.has_sheets:
                source.note(
                    Notice("no-sheets", f"{path.name} is no workbook, so it has no sheets.")
                )
            if (claimed := format_named(path)) and claimed.read is not form.read:
                text = (
                    f"{path.name} is named {path.suffix.lower()}, but its content is "
                    f"{form.title}, and it was read as that."
                )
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


def _format_of(path: Path, start: bytes) -> Format:
    for form in FORMATS:
        if start.startswith(form.signatures):
            return form
    bare = start.removeprefix(codecs.BOM_UTF8).lstrip().lower()
    for signature, what in _NOT_TABLES.items():
        if bare.startswith(signature.lower()):
            raise UserError(
                f"{path.name} is {what}, not a table that can be opened. Save it as CSV or xlsx."
            )
    if b"ENCRYPTEDSAV" in start:
        raise UserError(f"{path.name} is protected by a password. Save a copy without one.")
    claimed = format_named(path)
    return claimed if start and claimed and claimed.trusts_suffix else CSV


def check_options(options: ReadOptions) -> None:
    separator = options.separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise UserError(f"{separator!r} cannot be the separator. Give one character, such as ;")
    if options.decimal not in (None, ".", ","):
        raise UserError(f"{options.decimal!r} cannot be the decimal mark. Give a point or a comma.")
    if options.all_sheets and options.sheet is not None:
        raise UserError("Choose either one sheet or all sheets.")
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
