"""Tells whether the file that a sample was drawn from is still the same."""

import hashlib
from pathlib import Path

from kmeans_core.tables.table import Table

_PIECES, _PIECE_BYTES = 256, 16 << 10


def fingerprint(path: Path) -> str:
    """A digest of the size and of pieces from all over the file: all of it, up to 4 MB.

    The time of the last change is no part of it, since copying a file changes that too.
    """
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    step = max(size // _PIECES, _PIECE_BYTES)
    with path.open("rb") as file:
        for start in (*range(0, size, step), max(size - _PIECE_BYTES, 0)):
            file.seek(start)
            digest.update(file.read(_PIECE_BYTES))
    return digest.hexdigest()[:32]


def file_was_replaced(table: Table) -> bool:
    """For a sample. False if its file cannot be read, which reading it will explain better."""
    if table.path is None or not table.fingerprint:
        return False
    try:
        return fingerprint(table.path) != table.fingerprint
    except OSError:
        return False
