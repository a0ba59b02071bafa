"""The envelope of a saved file: a zip of JSON and Parquet parts, with a format and a version."""

import errno
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.records import BadRecord, Record, from_record, to_record
from kmeans_core.base.wording import shortened
from kmeans_core.tables.values.cells import Cells

FORMAT_VERSION = 3
ZIP_START = b"PK\x03\x04"
_CELLS_A_GROUP = 500_000  # about 30 ms of work between two chances to cancel
_BYTES_A_READ = 1 << 24
# What zipfile, json and Arrow raise for bytes that they cannot take apart. zipfile has a
# RuntimeError for a flag that says "encrypted", and json a RecursionError for endless nesting.
_UNREADABLE = (
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    ValueError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
)


def stamp(kind: str) -> Record:
    """The first fields of a "project" or a "model"."""
    return {"format": f"kmeans-studio-{kind}", "version": FORMAT_VERSION}


def check_stamp(record: Record, kind: str, path: Path) -> None:
    if record.get("format") != stamp(kind)["format"]:
        raise foreign(path, kind)
    if from_record(record.get("version"), int, "version") > FORMAT_VERSION:
        raise UserError(
            f"{path.name} was saved by a newer version of K-Means Studio. Update to open it."
        )


def foreign(path: Path, kind: str) -> UserError:
    return UserError(f"{path.name} is not a K-Means Studio {kind}. Choose a file that it saved.")


def first_bytes(path: Path) -> bytes:
    """Enough to tell a zip from JSON. A file that cannot be read at all is reported here."""
    try:
        with path.open("rb") as file:
            return file.read(len(ZIP_START))
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Choose another file.") from error


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Only a `BadRecord` means damage. Any other error is a fault of the program's own."""
    try:
        yield
    except BadRecord as error:
        raise UserError(
            f"{path.name} is damaged or incomplete ({shortened(str(error), 200)}). "
            "Copy it again, or open a backup."
        ) from error


@contextmanager
def unpacking(part: str) -> Iterator[None]:
    """Goes around a library's reading of a file's bytes, and around nothing else."""
    try:
        yield
    except MemoryError:
        raise
    except _UNREADABLE as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # a bad seek
            raise UserError(f"The file cannot be read: {error.strerror}.") from error
        raise BadRecord(f"{part} cannot be read") from error


def read_json(content: bytes) -> Record:
    with unpacking("its JSON"):
        parsed = json.loads(content)
    return from_record(parsed, Record)


def json_bytes(record: object) -> bytes:
    return json.dumps(to_record(record), ensure_ascii=False, indent=1).encode(
        errors="backslashreplace"
    )


def write_archived_table(
    archive: zipfile.ZipFile, name: str, columns: Mapping[str, Cells], progress: Progress
) -> None:
    """Write the columns into the archive, a group of rows at a time so that Cancel is heard."""
    import pyarrow.parquet as pq  # slow to import, and most commands touch no project

    step = max(10_000, _CELLS_A_GROUP // max(1, len(columns)))
    n_rows = max(map(len, columns.values()), default=0)
    schema = pa.schema((key, cells.type) for key, cells in columns.items())
    with (
        archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as part,
        pq.ParquetWriter(part, schema, write_statistics=False) as writer,
    ):
        for start in range(0, n_rows, step):
            progress.report("Saving", start / n_rows)
            group = [cells[start : start + step] for cells in columns.values()]
            writer.write_table(pa.table(group, schema=schema))


def read_archived_table(archive: zipfile.ZipFile, name: str, progress: Progress) -> pa.Table:
    import pyarrow.parquet as pq

    with unpacking(name):
        # Read from end to end, so that the zip's checksum is tested before Parquet sees a byte.
        copy = pa.BufferOutputStream()
        with archive.open(name) as part:
            while chunk := part.read(_BYTES_A_READ):
                progress.check()
                copy.write(chunk)
        file = pq.ParquetFile(pa.BufferReader(copy.getvalue()))
        groups = []
        for group in range(file.num_row_groups):
            progress.report("Opening", group / file.num_row_groups)
            groups.append(file.read_row_group(group))
        return pa.concat_tables(groups) if groups else file.read()
