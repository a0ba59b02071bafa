"""The envelope of a saved file: a zip of JSON and Parquet parts, with a format and a version."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress

Record = dict[str, Any]

FORMAT_VERSION = 1
ZIP_START = b"PK\x03\x04"
_CELLS_A_GROUP = 500_000  # about 30 ms of work between two chances to cancel
_BYTES_A_READ = 1 << 24
_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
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
    if record["version"] > FORMAT_VERSION:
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
    """Whatever goes wrong in taking a saved file apart means that the file is not as written."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except _SIGNS_OF_DAMAGE as error:
        raise UserError(
            f"{path.name} is damaged or incomplete. Copy it again, or open a backup."
        ) from error


def json_bytes(record: Mapping[str, Any]) -> bytes:
    return json.dumps(record, ensure_ascii=False, indent=1).encode(errors="backslashreplace")


def write_parquet(archive: zipfile.ZipFile, name: str, table: pa.Table, progress: Progress) -> None:
    step = max(10_000, _CELLS_A_GROUP // max(1, table.num_columns))
    with (
        archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as part,
        pq.ParquetWriter(part, table.schema, write_statistics=False) as writer,
    ):
        for start in range(0, table.num_rows, step):
            progress.report("Saving", start / table.num_rows)
            writer.write_table(table.slice(start, step))


def read_parquet(archive: zipfile.ZipFile, name: str, progress: Progress) -> pa.Table:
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
