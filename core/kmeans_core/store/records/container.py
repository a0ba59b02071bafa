"""Reads and writes the parts of a saved file: JSON, Parquet in a zip, and the format version."""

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
# The cells in one Parquet row group. This many take about 30 ms, which is the wait for Cancel.
_CELLS_A_GROUP = 500_000
_BYTES_A_READ = 1 << 24
# The errors that zipfile, json and Arrow raise for damaged bytes. RuntimeError covers a zip that is
# flagged as encrypted, and JSON that is nested too deeply.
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
    """Return the format and version fields that begin a saved "project" or "model"."""
    return {"format": f"kmeans-studio-{kind}", "version": FORMAT_VERSION}


def check_stamp(record: Record, kind: str, path: Path) -> None:
    """Refuse a file that is not of this kind, or that a newer version of the app saved."""
    if record.get("format") != stamp(kind)["format"]:
        raise wrong_kind_error(path, kind)
    if from_record(record.get("version"), int, "version") > FORMAT_VERSION:
        raise UserError(
            f"{path.name} was saved by a newer version of K-Means Studio. Update to open it."
        )


def wrong_kind_error(path: Path, kind: str) -> UserError:
    """Return the error for a file that is not a "project" or "model" of this app."""
    return UserError(f"{path.name} is not a K-Means Studio {kind}. Choose a file that it saved.")


def first_bytes(path: Path) -> bytes:
    """Return the first bytes of a file, enough to tell a zip from JSON, or raise `UserError`."""
    try:
        with path.open("rb") as file:
            return file.read(len(ZIP_START))
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Choose another file.") from error


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Turn a `BadRecord` raised in the block into a message that the file is damaged.

    Other errors pass through, since they are faults of the program and not of the file.
    """
    try:
        yield
    except BadRecord as error:
        raise UserError(
            f"{path.name} is damaged or incomplete ({shortened(str(error), 200)}). "
            "Copy it again, or open a backup."
        ) from error


@contextmanager
def unpacking(part: str) -> Iterator[None]:
    """Turn a library's errors about unreadable bytes into `BadRecord`.

    Wrap only the library's call, or the program's own faults would be reported as damage.
    """
    try:
        yield
    except MemoryError:
        raise
    except _UNREADABLE as error:
        # Report an error of the disk as such, not as a damaged file. EINVAL does mean damage: it
        # comes from a seek to a corrupt offset.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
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
    """Write the columns into the zip as Parquet, in row groups so that it can be cancelled."""
    import pyarrow.parquet as pq  # imported late because it is slow to load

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
    """Read a Parquet part of the zip, in row groups so that it can be cancelled."""
    import pyarrow.parquet as pq

    with unpacking(name):
        # Copy the whole part first, so that the zip's checksum is verified before Parquet parses
        # it.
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
